---
vagrant_host_packages:
  - vagrant
  - vagrant-libvirt

# Who runs `vagrant up`: the account that Ansible logs in as.
vagrant_host_user: "{{ ansible_facts.env.SUDO_USER | default(ansible_user) | default('root') }}"
