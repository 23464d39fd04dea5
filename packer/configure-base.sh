#!/bin/sh
# Runs inside the guest's base disk while it is made.

mkdir -p /etc/default/grub.d
# Multicast lookups would listen on the network and wake the guest.
mkdir -p /etc/systemd/resolved.conf.d
printf '[Resolve]\nLLMNR=no\nMulticastDNS=no\n' > /etc/systemd/resolved.conf.d/sgxlab.conf
