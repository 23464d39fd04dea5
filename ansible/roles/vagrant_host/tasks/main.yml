---
- name: Ask for the distribution and the login account
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution, env]

- name: Install Vagrant
  ansible.builtin.include_role:
    name: system_packages
  vars:
    system_packages_names: "{{ vagrant_host_packages }}"
  when: ansible_facts.distribution == 'Debian'

- name: Say where else to get Vagrant
  ansible.builtin.debug:
    msg: Ubuntu 24.04 has no Vagrant. Install HashiCorp's, then run `vagrant plugin install vagrant-libvirt`.
  when: ansible_facts.distribution != 'Debian'

# The note lets teardown tell this membership from one that the account had before.
- name: Let the login account use libvirt
  ansible.builtin.shell:
    cmd: |
      case " $(id -Gn "$ACCOUNT") " in *' libvirt '*) exit ;; esac
      gpasswd --add "$ACCOUNT" libvirt && echo "$ACCOUNT" >> /etc/sgxlab/libvirt-members
  environment:
    ACCOUNT: "{{ vagrant_host_user }}"
  register: vagrant_host_membership
  changed_when: vagrant_host_membership.stdout | default("") | length > 0
  when: vagrant_host_user != 'root'
