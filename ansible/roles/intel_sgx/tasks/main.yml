---
- name: Ask which distribution the host runs
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution]

- name: Install what Intel's installer needs
  ansible.builtin.include_role:
    name: system_packages
  vars:
    system_packages_names: "{{ intel_sgx_packages }}"

- name: Bring the SDK up to date
  ansible.builtin.include_tasks: part.yml
  vars:
    intel_sgx_kind: sdk

- name: See to the runtime
  when: intel_sgx_with_runtime | bool
  block:
    - name: Ask whose runtime the host has
      ansible.builtin.shell:
        cmd: |
          if [ "$(dpkg-query --show --showformat='${db:Status-Status}' libsgx-urts)" != installed ]; then
              echo missing
          elif [ -e {{ intel_sgx_parts.runtime.record | quote }} ]; then
              echo ours
          else
              echo theirs
          fi
      register: intel_sgx_runtime
      check_mode: false
      changed_when: false

    - name: Keep a runtime that someone else installed
      ansible.builtin.debug:
        msg: The host already has libsgx-urts, which stays. Remove it to get the one that matches the SDK.
      when: intel_sgx_runtime.stdout == 'theirs'

    - name: Bring the runtime up to date
      ansible.builtin.include_tasks: part.yml
      vars:
        intel_sgx_kind: runtime
        intel_sgx_missing: "{{ intel_sgx_runtime.stdout == 'missing' }}"
      when: intel_sgx_runtime.stdout != 'theirs'
