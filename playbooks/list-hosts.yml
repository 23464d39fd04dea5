---
# Tells the runner which hosts the inventory and --limit select. It connects to none of them.
- name: List the hosts that run experiments
  hosts: all:!load_generators
  gather_facts: false
  tasks:
    - name: Describe the host
      ansible.builtin.debug:
        msg:
          practice: "{{ sgxlab_practice | default(false) | bool }}"
          connection: "{{ hostvars[inventory_hostname].ansible_connection | default('') }}"
          redirected: "{{ hostvars[inventory_hostname].keys() | intersect(addressing) | length > 0 }}"
      vars:
        addressing: [ansible_host, ansible_port, ansible_user]
