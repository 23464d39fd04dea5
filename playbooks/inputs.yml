---
- name: Build what the hosts need
  hosts: all:!load_generators
  gather_facts: false
  become: false
  vars_files:
    - vars/controller.yml
  tasks:
    # Host by host, because each may name its own base. All but the first find the image in the cache.
    - name: Build the guest image with Packer, unless it is cached
      ansible.builtin.command:
        argv: "{{ sgxlab_command + ['image', '--json'] + (base if has_guests else ['--without-guests']) }}"
        chdir: "{{ lookup('ansible.builtin.env', 'PWD') or playbook_dir }}"
      delegate_to: localhost
      connection: local
      vars:
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
        has_guests: "{{ sgxlab_has_guests | default(true) | bool }}"
        base: "{{ ['--base', sgxlab_guest_base] if sgxlab_guest_base is defined else [] }}"
      throttle: 1
      check_mode: false
      changed_when: false
      register: sgxlab_image_command
