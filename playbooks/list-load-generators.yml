---
# Tells the runner which machines may load servers. It connects to none of them.
- name: List the load generators
  hosts: load_generators
  gather_facts: false
  tasks:
    - name: Give the address by which hosts reach it
      ansible.builtin.debug:
        msg: "{{ sgxlab_address | default('') }}"
