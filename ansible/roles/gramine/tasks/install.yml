---
- name: Install the certificates that HTTPS needs
  ansible.builtin.include_role:
    name: system_packages
  vars:
    system_packages_names: [ca-certificates]
  when: gramine_files | length == 0 and [gramine_url, gramine_intel_url] | select('match', 'https:') | list | length > 0

- name: Install through a staging folder
  block:
    - name: Make an empty staging folder
      ansible.builtin.shell:
        cmd: umask 022 && rm -rf {{ gramine_staging | quote }} && mkdir -p {{ gramine_staging | quote }}/sources
      changed_when: true

    - name: Copy the local packages
      ansible.builtin.copy:
        src: "{{ item }}"
        dest: "{{ gramine_staging }}/"
        mode: "0644"
      loop: "{{ gramine_files }}"

    - name: Download the makers' package
      ansible.builtin.command:
        argv:
          - sh
          - -s
          - "{{ gramine_version }}"
          - "{{ gramine_source.gramine_url }}"
          - "{{ gramine_suite }}"
          - "{{ gramine_source.gramine_intel_url }}"
          - "{{ gramine_intel_suites[gramine_suite] }}"
        stdin: "{{ lookup('ansible.builtin.file', 'download.sh') }}"
        chdir: "{{ gramine_staging }}"
      changed_when: true
      when: gramine_files | length == 0

    - name: Choose the packages to install
      ansible.builtin.command:
        argv: [sh, -s, "{{ gramine_folder }}/added"]
        stdin: "{{ lookup('ansible.builtin.file', 'choose.sh') }}"
        chdir: "{{ gramine_staging }}"
      register: gramine_chosen
      changed_when: false

    # A lab without internet may still have the dependencies, or a mirror for some of them.
    - name: Refresh apt's lists for the dependencies of local packages  # noqa: command-instead-of-module
      ansible.builtin.command:
        cmd: apt-get update --quiet=2
      changed_when: false
      failed_when: false
      when: gramine_files | length > 0 and gramine_chosen.stdout | length > 0

    - name: Install them
      ansible.builtin.include_role:
        name: system_packages
        tasks_from: dormant
      vars:
        system_packages_arguments: >-
          {{ ['--reinstall', '--allow-downgrades'] + gramine_chosen.stdout_lines
             + ([] if gramine_files else ['-o', 'Dir::Etc::SourceParts=' ~ gramine_staging ~ '/sources']) }}
      when: gramine_chosen.stdout | length > 0

    - name: Record what was installed
      ansible.builtin.shell:
        cmd: cat staging/added >> added && echo {{ gramine_origin }} > installed-from
        chdir: "{{ gramine_folder }}"
      changed_when: true
  always:
    - name: Remove the staging folder
      ansible.builtin.file:
        path: "{{ gramine_staging }}"
        state: absent

- name: Ask what is installed now
  ansible.builtin.import_tasks: query.yml
