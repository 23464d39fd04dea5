---
# Packer runs this inside a cloud image that it turns into the guest image.
- name: Let the first boot end
  hosts: all
  gather_facts: false
  tasks:
    - name: Wait for cloud-init
      ansible.builtin.command:
        cmd: cloud-init status --wait --long
      register: cloud_init_status
      changed_when: false
      # 2 means warnings, such as for a mirror that the isolated VM cannot reach.
      failed_when: cloud_init_status.rc not in [0, 2]

- name: Provision it like any guest image, but keep its bootloader
  ansible.builtin.import_playbook: guest-image.yml
  vars:
    guest_system_disk: ""

- name: Part it from the cloud
  hosts: all
  gather_facts: false
  roles:
    - cloud_guest
