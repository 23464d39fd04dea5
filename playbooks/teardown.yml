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
