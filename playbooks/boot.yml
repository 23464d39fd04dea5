---
# The runner plays this for `kernel` and `kernel_args`, once it has found that the host may be rebooted.
- name: Boot a menu entry once
  hosts: all
  gather_facts: false
  become: true
  roles:
    - boot_entry
