---
# Plays on the hosts and delegates, so that it also runs under --limit.
- name: Start practice hosts
  hosts: all:!load_generators
  gather_facts: false
  become: false
  vars_files:
    - vars/controller.yml
  tasks:
    - name: Start the practice host
      ansible.builtin.command:
        argv: "{{ sgxlab_command + ['practice', 'up', '--json', '--name', inventory_hostname] }}"
      delegate_to: localhost
      connection: local
      vars:
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      when: sgxlab_practice | default(false) | bool
      check_mode: false
      changed_when: false
      register: sgxlab_practice_command

    - name: Connect to the practice host through its loopback port  # noqa: var-naming[no-jinja]
      ansible.builtin.set_fact:
        "{{ item.key }}": "{{ item.value }}"
      loop: "{{ sgxlab_practice_command.stdout | default('{}') | from_json | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
