---
# Not in /tmp, which may forbid running programs.
- name: Install through a staging folder
  vars:
    intel_sgx_staging: "{{ intel_sgx_prefix }}/staging"
  block:
    - name: Download the file
      ansible.builtin.include_tasks: download.yml
      when: not intel_sgx_part.file

    - name: Copy the file to the host
      ansible.builtin.copy:
        src: "{{ intel_sgx_part.file or intel_sgx_download.dest }}"
        dest: "{{ intel_sgx_staging }}/{{ intel_sgx_kind }}/"
        mode: "0700"
        directory_mode: "0755"
      register: intel_sgx_copy

    # An SDK that works is put back if the new one does not.
    - name: Run the SDK's installer
      ansible.builtin.shell:
        chdir: "{{ intel_sgx_prefix }}"
        cmd: |
          umask 022
          [ ! -e sgxsdk ] || mv sgxsdk staging/earlier || exit
          {{ intel_sgx_copy.dest | quote }} --prefix="$PWD" && sgxsdk/bin/x64/sgx_sign -version && exit
          rm -rf sgxsdk
          [ ! -e staging/earlier ] || mv staging/earlier sgxsdk
          echo "The installer left no working SDK. Check that it is the one for this distribution." >&2
          exit 1
        stdin: ""
      changed_when: true
      when: intel_sgx_kind == 'sdk'

    - name: Install the runtime's packages
      ansible.builtin.shell:
        chdir: "{{ intel_sgx_staging }}"
        cmd: |
          set -e
          umask 022
          tar -xzf {{ intel_sgx_copy.dest | quote }} --no-same-owner --no-same-permissions
          for package in {{ intel_sgx_runtime_packages | join(' ') }}; do
              file=$(find . -name "${package}_*_amd64.deb" -print -quit)
              if [ -z "$file" ]; then
                  echo "The archive holds no $package. Use Intel's sgx_debian_local_repo.tgz." >&2
                  exit 1
              fi
              set -- "$@" "$file"
          done
          apt-get install --yes --reinstall --allow-downgrades --no-remove --no-install-recommends \
              -o DPkg::Lock::Timeout=600 "$@"
      environment:
        DEBIAN_FRONTEND: noninteractive
      changed_when: true
      when: intel_sgx_kind == 'runtime'

    - name: Record what was installed
      ansible.builtin.copy:
        dest: "{{ intel_sgx_part.record }}"
        content: "{{ intel_sgx_origin }} {{ intel_sgx_sha256 }}\n"
        mode: "0644"
  always:
    - name: Remove the download
      ansible.builtin.file:
        path: "{{ intel_sgx_downloads.path }}"
        state: absent
      delegate_to: localhost
      connection: local
      vars:
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      when: intel_sgx_downloads.path is defined

    - name: Remove the staging folder
      ansible.builtin.file:
        path: "{{ intel_sgx_staging }}"
        state: absent
