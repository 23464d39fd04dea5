---
# The practice host's image installs this list too, which takes seconds there and many minutes under emulation.
kvm_host_packages:
  - dnsmasq-base
  - iptables
  - kmod
  - libvirt-clients
  - libvirt-daemon-system
  - qemu-system-x86
  - qemu-utils
