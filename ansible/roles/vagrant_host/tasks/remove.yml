---
- name: Take away the access to libvirt that site.yml gave
  ansible.builtin.shell:
    cmd: while read -r account; do gpasswd --delete "$account" libvirt || true; done < /etc/sgxlab/libvirt-members
    removes: /etc/sgxlab/libvirt-members
