---
- name: Create the account that workloads run as
  ansible.builtin.user:
    name: "{{ benchmark_user_name }}"
    comment: sgxlab workloads
    system: true
    home: /var/lib/sgxlab-work
    shell: /usr/sbin/nologin
