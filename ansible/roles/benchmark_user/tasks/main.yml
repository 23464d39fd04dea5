---
- name: Create the group that udev gives the SGX devices to
  ansible.builtin.group:
    name: sgx
    system: true

- name: Create the account that workloads run as
  ansible.builtin.user:
    name: "{{ benchmark_user_name }}"
    comment: sgxlab workloads
    system: true
    groups: [sgx]
    append: true
    home: /var/lib/sgxlab-work
    shell: /usr/sbin/nologin
