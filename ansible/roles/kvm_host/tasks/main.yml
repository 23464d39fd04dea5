---
- name: Install QEMU and libvirt
  ansible.builtin.include_role:
    name: system_packages
  vars:
    system_packages_names: "{{ kvm_host_packages }}"

- name: Start libvirt
  ansible.builtin.systemd_service:
    name: libvirtd.socket
    state: started
    enabled: true
  # Under --check, the unit may not be installed yet.
  when: not (ansible_check_mode and system_packages_would_install is changed)

- name: Create the folder for guests' disks
  ansible.builtin.file:
    path: /var/lib/libvirt/images/sgxlab/guests
    state: directory
    owner: root
    group: root
    mode: "0755"
