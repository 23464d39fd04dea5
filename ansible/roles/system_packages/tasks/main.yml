---
# Asking dpkg first keeps a second run from touching the network, and lets a prepared host do without one.
- name: Ask which packages are installed
  ansible.builtin.command:
    argv: "{{ ['dpkg-query', '--show', '--showformat=${db:Status-Status}\\n'] + system_packages_names }}"
  register: system_packages_query
  check_mode: false
  changed_when: false
  failed_when: system_packages_query.rc > 1

- name: Install the missing packages
  ansible.builtin.apt:
    name: "{{ system_packages_names }}"
    install_recommends: false
    update_cache: true
    lock_timeout: 600
  when: system_packages_query.rc != 0 or system_packages_query.stdout_lines | unique != ['installed']
