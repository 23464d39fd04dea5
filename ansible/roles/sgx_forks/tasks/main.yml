---
- name: Check the packages' names
  ansible.builtin.assert:
    that: sgx_forks_packages is not string and sgx_forks_unusable | length == 0
    fail_msg: >-
      sgxlab_forks_packages must be a list of full paths of .deb files on the controller.
      These are not: {{ sgx_forks_packages if sgx_forks_packages is string else sgx_forks_unusable | join(', ') }}
    quiet: true
  vars:
    sgx_forks_unusable: >-
      {{ sgx_forks_packages | difference(sgx_forks_packages | select('match', '/.*[.]deb$') | select('file')) }}

- name: Copy the packages
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ sgx_forks_folder }}/"
    mode: "0644"
    directory_mode: "0755"
  loop: "{{ sgx_forks_packages }}"

- name: Install those that the host lacks in that version
  ansible.builtin.shell:
    chdir: "{{ sgx_forks_folder }}"
    cmd: |
      set -e
      for file in {{ sgx_forks_files }}; do
          name=$(dpkg-deb --field "$file" Package)
          state=$(dpkg-query --show --showformat='${db:Status-Status} ${Version}' "$name" 2> /dev/null) || true
          [ "$state" = "installed $(dpkg-deb --field "$file" Version)" ] || set -- "$@" "$file"
          # Teardown removes only what the host did not have in any version.
          [ "${state%% *}" = installed ] || echo "$name" >> added
      done
      [ $# -gt 0 ] || exit 0
      apt-get update || true
      apt-get install --yes --allow-downgrades --no-remove --no-install-recommends -o DPkg::Lock::Timeout=600 "$@"
  environment:
    DEBIAN_FRONTEND: noninteractive
  register: sgx_forks_installation
  changed_when: sgx_forks_installation.stdout | length > 0
  when: sgx_forks_packages | length > 0 and not ansible_check_mode

- name: Run the kernel
  ansible.builtin.include_tasks: kernel.yml
  when: sgx_forks_kernel | length > 0

- name: Load the driver
  when: sgx_forks_driver | length > 0
  block:
    - name: Load the driver now
      ansible.builtin.command:
        argv: [modprobe, "{{ sgx_forks_driver }}"]
        creates: /sys/module/{{ sgx_forks_driver | replace('-', '_') }}

    - name: Load the driver at each boot
      ansible.builtin.copy:
        dest: "{{ sgx_forks_modules_file }}"
        content: "{{ sgx_forks_driver }}\n"
        mode: "0644"

# As libvirt runs it. It may be someone's own build, which root must not run.
- name: Verify that QEMU runs
  ansible.builtin.shell:
    cmd: |
      case $QEMU in /*) runuser -u libvirt-qemu -- "$QEMU" --version && exit ;; esac
      echo "$QEMU does not run as libvirt-qemu. Set sgxlab_qemu to the full path of qemu-system-x86_64 in your package." >&2
      exit 1
  environment:
    QEMU: "{{ sgx_forks_qemu }}"
  changed_when: false
  when: sgx_forks_qemu | length > 0
