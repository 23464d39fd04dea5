---
# Running guests outlive it.
- name: Restart libvirt
  ansible.builtin.systemd_service:
    name: libvirtd.service
    state: restarted
  when: not ansible_check_mode

- name: Reload libvirt's own profile
  ansible.builtin.shell:
    cmd: if aa-enabled --quiet; then apparmor_parser --replace {{ sgx_access_daemon_profile }}; fi
  changed_when: true
