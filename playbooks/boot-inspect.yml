---
# Tells the runner how a host boots. It changes nothing.
- name: Inspect the bootloader
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Read the kernels and GRUB's menu
      ansible.builtin.import_role:
        name: boot_entry
        tasks_from: inspect

    - name: Describe the host
      ansible.builtin.debug:
        msg:
          boot: "{{ boot_entry_inspection.stdout | from_json }}"
          allow_reboot: "{{ sgxlab_allow_reboot | default(false) | bool }}"
