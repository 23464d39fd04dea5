---
# Removes what site.yml added. See docs/provisioning.md.
- name: Start practice hosts
  ansible.builtin.import_playbook: practice-hosts.yml

- name: Remove sgxlab from the hosts
  hosts: all:!load_generators
  gather_facts: false
  become: true
  roles:
    - idle_host
    - teardown

- name: Remove the experiments' packages from the load generators
  hosts: all:&load_generators
  gather_facts: false
  become: true
  tasks:
    - name: Remove them only on request, as on the hosts
      when: sgxlab_remove_packages | default(false) | bool
      block:
        - name: Refuse a machine that a run holds
          ansible.builtin.include_role:
            name: idle_host

        - name: Remove the packages
          ansible.builtin.include_role:
            name: system_packages
            tasks_from: remove
