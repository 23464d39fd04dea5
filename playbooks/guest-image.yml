---
# Packer runs this inside the guest image that it builds.
- name: Provision the guest image
  hosts: all
  gather_facts: false
  roles:
    - benchmark_user
    - guest_system
