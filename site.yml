---
# Makes each inventory host a KVM host that runs enclaves, on bare metal and in guests. See docs/provisioning.md.
- name: Start practice hosts
  ansible.builtin.import_playbook: playbooks/practice-hosts.yml

- name: Check the hosts
  ansible.builtin.import_playbook: playbooks/check.yml

- name: Build the guest image
  ansible.builtin.import_playbook: playbooks/inputs.yml

- name: Provision the hosts
  ansible.builtin.import_playbook: playbooks/hosts.yml
