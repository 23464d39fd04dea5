---
- name: Check the local packages
  when: gramine_files | length > 0
  block:
    - name: Check their names
      ansible.builtin.assert:
        that: gramine_files is not string and gramine_unusable | length == 0
        fail_msg: >-
          sgxlab_gramine_files must be a list of full paths of .deb files on the controller.
          These are not: {{ gramine_files if gramine_files is string else gramine_unusable | join(', ') }}
        quiet: true
      vars:
        gramine_unusable: "{{ gramine_files | difference(gramine_files | select('match', '/.*[.]deb$') | select('file')) }}"

    - name: Hash them
      ansible.builtin.stat:
        path: "{{ item }}"
        follow: true
        checksum_algorithm: sha256
      loop: "{{ gramine_files }}"
      delegate_to: localhost
      connection: local
      vars:
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      register: gramine_hashed

- name: Check the distribution
  when: gramine_files | length == 0
  block:
    - name: Ask which distribution it is
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", distribution]

    - name: Check that Gramine's makers publish for it
      ansible.builtin.assert:
        that: gramine_suite in gramine_intel_suites
        fail_msg: >-
          Gramine's makers publish no package for {{ gramine_suite }}, only for {{ gramine_intel_suites | join(', ') }}.
          Use Debian 12 or Ubuntu 24.04 (for guests, set sgxlab_guest_base to debian-12), or name your own packages in
          sgxlab_gramine_files.
        quiet: true

# The record spares later runs the network.
- name: Ask what is installed
  ansible.builtin.import_tasks: query.yml

- name: Say what would be installed
  ansible.builtin.debug:
    msg: Would install Gramine from {{ gramine_files | join(', ') or gramine_url }}
  changed_when: true
  when: gramine_installed.stdout | length == 0 and ansible_check_mode

- name: Fetch and install it
  ansible.builtin.include_tasks: install.yml
  when: gramine_installed.stdout | length == 0 and not ansible_check_mode

- name: Note what guests need to get the same
  ansible.builtin.set_fact:
    gramine_record: "{{ gramine_source | combine({'gramine': gramine_installed.stdout or gramine_version}) }}"
