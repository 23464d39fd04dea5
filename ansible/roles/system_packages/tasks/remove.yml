---
- name: Remove the packages that were noted as missing
  ansible.builtin.shell:
    cmd: xargs apt-get remove --yes -o DPkg::Lock::Timeout=600 < /etc/sgxlab/installed-packages
    removes: /etc/sgxlab/installed-packages
  environment:
    DEBIAN_FRONTEND: noninteractive
