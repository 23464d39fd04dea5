---
- name: Take our rules out of libvirt's files
  ansible.builtin.replace:
    path: "{{ item }}"
    regexp: '(?s)^# BEGIN sgxlab\n.*?^# END sgxlab\n'
  loop:
    - /etc/libvirt/qemu.conf
    - "{{ sgx_access_local_rules }}"
    - "{{ sgx_access_daemon_rules }}"
  register: sgx_access_edit
  failed_when: sgx_access_edit is failed and 'does not exist' not in sgx_access_edit.msg
  notify:
    - Restart libvirt
    - Reload libvirt's own profile

- name: Stop remounting /dev  # noqa: command-instead-of-module
  ansible.builtin.shell:
    cmd: systemctl disable --now {{ sgx_access_exec_unit }} && mount -o remount,noexec /dev
    removes: /etc/systemd/system/{{ sgx_access_exec_unit }}

- name: Take QEMU's account out of the devices' groups
  ansible.builtin.shell:
    cmd: for group in sgx sgx_prv; do gpasswd --delete {{ sgx_access_qemu_user | quote }} "$group" || true; done
    removes: "{{ sgx_access_udev_rules }}"

- name: Remove our own files
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop:
    - "{{ sgx_access_drop_in }}"
    - "{{ sgx_access_udev_rules }}"
    - /etc/systemd/system/{{ sgx_access_exec_unit }}

- name: Put the changes into effect
  ansible.builtin.meta: flush_handlers
