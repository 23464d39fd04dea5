---
- name: Remove the packages that were noted as missing
  ansible.builtin.shell:
    cmd: |
      set -e
      xargs apt-get remove --yes -o DPkg::Lock::Timeout=600 < {{ system_packages_record | quote }}
      rm {{ system_packages_record | quote }}
      rmdir --ignore-fail-on-non-empty {{ system_packages_record | dirname | quote }}
    removes: "{{ system_packages_record }}"
  environment:
    DEBIAN_FRONTEND: noninteractive
