---
- name: Ask for the version of a Gramine that came from this source
  ansible.builtin.shell:
    cmd: |
      state=$(dpkg-query --show --showformat='${db:Status-Status} ${Version}' gramine)
      if [ "${state%% *}" = installed ] && grep -qsx {{ gramine_origin }} {{ gramine_folder | quote }}/installed-from; then
          echo "${state#* }"
      fi
  register: gramine_installed
  check_mode: false
  changed_when: false
