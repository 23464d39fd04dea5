---
argument_specs:
  main:
    short_description: Install Vagrant with its libvirt provider
    options:
      vagrant_host_packages:
        type: list
        elements: str
        description: The distribution's packages for Vagrant.
