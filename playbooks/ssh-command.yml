---
# Lets `sgxlab guest ssh` pass through a host with the inventory's own connection settings.
- name: Describe the way to the host
  hosts: all
  gather_facts: false
  tasks:
    - name: Spell out its SSH command
      sgxlab_ssh_command:
