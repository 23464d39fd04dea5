---
# Makes each inventory host a KVM host with libvirt, the benchmark bundle and the guest image.
- name: Prepare the controller
  ansible.builtin.import_playbook: playbooks/controller.yml

- name: Provision the hosts
  ansible.builtin.import_playbook: playbooks/hosts.yml
