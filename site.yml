---
# Makes each inventory host run enclaves, on its own and, where it has KVM, in guests. See docs/provisioning.md.
- name: Start practice hosts
  ansible.builtin.import_playbook: playbooks/practice-hosts.yml

- name: Check the hosts
  ansible.builtin.import_playbook: playbooks/check.yml

- name: Build the guest image
  ansible.builtin.import_playbook: playbooks/inputs.yml

- name: Provision the hosts
  ansible.builtin.import_playbook: playbooks/hosts.yml
