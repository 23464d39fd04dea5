---
# Unlike apt, dpkg refuses while another package needs them.
- name: Remove Gramine, unless it is someone else's or something needs it
  ansible.builtin.command:
    argv: [xargs, --no-run-if-empty, "--arg-file={{ gramine_folder }}/added", dpkg, --purge]
    removes: "{{ gramine_folder }}/added"
  register: gramine_purge
  failed_when: gramine_purge.rc != 0 and 'dependency problems' not in gramine_purge.stderr
  environment:
    LC_ALL: C

- name: Remove the records
  ansible.builtin.file:
    path: "{{ gramine_folder }}"
    state: absent
