---
# The runner plays this before an experiment whose guests need packages or Gramine.
- name: Bring an experiment's guest image to a host
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Copy the image unless the host has it
      ansible.builtin.import_role:
        name: guest_image
        tasks_from: derived
