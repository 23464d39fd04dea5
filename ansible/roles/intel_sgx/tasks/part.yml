---
- name: Check that Intel has a release for this distribution
  ansible.builtin.assert:
    that: intel_sgx_part.file | length > 0 or ['dcap', 'folder', 'sdk'] is subset(intel_sgx_release | list)
    fail_msg: >-
      No release of Intel's is known for {{ intel_sgx_system }}. Give sgxlab_intel_release with dcap, sdk and folder,
      or name a file in sgxlab_{{ intel_sgx_kind }}_file.
    quiet: true

- name: Check the local file
  when: intel_sgx_part.file | length > 0
  block:
    - name: Hash the local file
      ansible.builtin.stat:
        path: "{{ intel_sgx_part.file }}"
        follow: true
        checksum_algorithm: sha256
      delegate_to: localhost
      connection: local
      vars:
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      register: intel_sgx_local

    - name: Refuse a local file that is missing
      ansible.builtin.fail:
        msg: The controller cannot read {{ intel_sgx_part.file }}. Give its full path in sgxlab_{{ intel_sgx_kind }}_file.
      when: intel_sgx_local.stat.checksum is not defined

    - name: Refuse a local file that is not the pinned one
      ansible.builtin.fail:
        msg: >-
          {{ intel_sgx_part.file }} has the checksum {{ intel_sgx_local.stat.checksum }}, not the one in
          sgxlab_{{ intel_sgx_kind }}_sha256. Fetch it again, or correct that variable.
      when: intel_sgx_part.sha256 not in ['', intel_sgx_local.stat.checksum]

# The record spares later runs the network.
- name: Read what was installed before
  ansible.builtin.command:
    argv: [cat, "{{ intel_sgx_part.record }}"]
  register: intel_sgx_record
  check_mode: false
  changed_when: false
  failed_when: false

- name: Replace it
  when: not intel_sgx_current or intel_sgx_missing | default(false)
  block:
    - name: Say what would be installed
      ansible.builtin.debug:
        msg: Would install {{ intel_sgx_part.file or intel_sgx_origin }}
      changed_when: true
      when: ansible_check_mode

    - name: Fetch and install it
      ansible.builtin.include_tasks: install.yml
      when: not ansible_check_mode
