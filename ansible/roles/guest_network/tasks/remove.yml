---
- name: Remove the guests' network
  ansible.builtin.shell:
    cmd: virsh net-destroy "$NAME"; virsh net-undefine "$NAME"
    removes: /etc/libvirt/qemu/networks/{{ guest_network_name }}.xml
  environment: "{{ guest_network_environment }}"
