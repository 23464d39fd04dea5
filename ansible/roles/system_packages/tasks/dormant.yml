---
- name: Install with apt, and leave services as they are
  ansible.builtin.command:
    argv: "{{ ['sh', '-s', '--'] + system_packages_arguments }}"
    stdin: "{{ lookup('ansible.builtin.file', 'install-dormant.sh') }}"
  changed_when: true
