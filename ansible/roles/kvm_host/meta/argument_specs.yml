---
argument_specs:
  main:
    short_description: Make a Debian or Ubuntu machine a KVM host with libvirt
    options:
      kvm_host_packages:
        type: list
        elements: str
        description: The packages that give QEMU and libvirt.
