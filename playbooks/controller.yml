---
# Plays on the hosts and delegates, so that it also runs under --limit.
- name: Build what the hosts need, and start practice hosts
  hosts: all:!load_generators
  gather_facts: false
  become: false
  vars:
    checkout_command: "{{ playbook_dir }}/../.venv/bin/sgxlab"
    sgxlab_command: >-
      {{ [checkout_command] if checkout_command is file else [ansible_playbook_python, '-m', 'sgxlab'] }}
  tasks:
    - name: Build the guest image with Packer, unless it is cached  # noqa: run-once[task]
      ansible.builtin.command:
        argv: "{{ sgxlab_command + ['image', '--json'] }}"
      delegate_to: localhost
      connection: local
      vars: &on_the_controller
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      run_once: true
      check_mode: false
      changed_when: false
      register: sgxlab_image_command

    - name: Start the practice host
      ansible.builtin.command:
        argv: "{{ sgxlab_command + ['practice', 'up', '--json', '--name', inventory_hostname] }}"
      delegate_to: localhost
      connection: local
      vars: *on_the_controller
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
