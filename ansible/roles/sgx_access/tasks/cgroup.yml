---
- name: Look for a device list of the lab's own
  ansible.builtin.command:
    argv: [sed, -n, '/^# BEGIN sgxlab/,/^# END sgxlab/d; /^\s*#/d; /^\s*cgroup_device_acl/,$p', /etc/libvirt/qemu.conf]
  register: sgx_access_own_list
  check_mode: false
  changed_when: false
  failed_when: sgx_access_own_list.rc != 0 and not ansible_check_mode

- name: Refuse to replace that list
  ansible.builtin.fail:
    msg: >-
      /etc/libvirt/qemu.conf has its own cgroup_device_acl. Add {{ sgx_access_guest_devices | join(', ') }} to it,
      and restart libvirtd.
  when:
    - sgx_access_own_list.stdout | length > 0
    - sgx_access_guest_devices | reject('in', sgx_access_own_list.stdout.partition(']')[0]) | length > 0

- name: List the devices that any guest may open
  ansible.builtin.blockinfile:
    path: /etc/libvirt/qemu.conf
    block: cgroup_device_acl = {{ (sgx_access_default_devices + sgx_access_guest_devices) | to_json }}
    marker: "{{ sgx_access_marker }}"
  when: sgx_access_own_list.rc == 0 and not sgx_access_own_list.stdout
  notify: Restart libvirt
