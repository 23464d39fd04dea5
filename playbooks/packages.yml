---
# The runner plays this for the packages that an experiment needs and a host or load generator lacks.
- name: Install an experiment's packages
  hosts: all
  gather_facts: false
  become: true
  roles:
    - idle_host
    - role: system_packages
      system_packages_names: "{{ sgxlab_packages }}"
      system_packages_dormant: true
