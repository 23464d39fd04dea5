---
# A bridge that the host already has, which puts guests on the lab's network. Empty gives NAT.
guest_network_bridge: "{{ sgxlab_bridge | default('') }}"

# For NAT. Clear of libvirt's 192.168.122.0/24, Vagrant's 192.168.121.0/24 and QEMU's 10.0.2.0/24.
guest_network_subnet: "{{ sgxlab_subnet | default('192.168.147.0/24') }}"
