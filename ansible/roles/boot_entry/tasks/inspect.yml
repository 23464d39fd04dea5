---
- name: Read how the host boots
  ansible.builtin.command:
    argv: ["{{ 'python3' if python.startswith('auto') else python }}", -I, "-"]
    stdin: "{{ lookup('ansible.builtin.file', 'describe_boot.py') }}"
  vars:
    python: "{{ ansible_python_interpreter | default('python3') }}"
  register: boot_entry_inspection
  check_mode: false
  changed_when: false
