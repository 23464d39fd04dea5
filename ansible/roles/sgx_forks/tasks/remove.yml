---
- name: Stop loading the driver
  ansible.builtin.file:
    path: "{{ sgx_forks_modules_file }}"
    state: absent

- name: Remove the lab's own packages, except a kernel that runs
  ansible.builtin.shell:
    cmd: |
      set -o pipefail
      sed "/^linux-.*$(uname -r)/d" {{ sgx_forks_folder }}/added | xargs --no-run-if-empty dpkg --purge
    executable: /bin/bash
    removes: "{{ sgx_forks_folder }}/added"
