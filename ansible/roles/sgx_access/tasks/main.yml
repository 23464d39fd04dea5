---
- name: Open the devices to the two accounts
  ansible.builtin.import_tasks: devices.yml

- name: Open the devices in AppArmor
  ansible.builtin.import_tasks: apparmor.yml
  when: sgx_access_guests | bool

- name: Open the devices in the guests' cgroups
  ansible.builtin.include_tasks: cgroup.yml
  when: sgx_access_commandline | bool

- name: Put the changes into effect
  ansible.builtin.meta: flush_handlers
