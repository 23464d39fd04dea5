---
- name: Ask whether the runtime is ours
  ansible.builtin.stat:
    path: "{{ intel_sgx_prefix }}/runtime-installed-from"
  register: intel_sgx_runtime_record

# Unlike apt, dpkg refuses while another package needs them.
- name: Remove Intel's runtime, unless something else needs it
  ansible.builtin.command:
    argv: "{{ ['dpkg', '--purge'] + intel_sgx_runtime_packages }}"
  register: intel_sgx_purge
  changed_when: intel_sgx_purge.rc == 0
  failed_when: intel_sgx_purge.rc != 0 and 'dependency problems' not in intel_sgx_purge.stderr
  environment:
    LC_ALL: C
  when: intel_sgx_runtime_record.stat.exists
