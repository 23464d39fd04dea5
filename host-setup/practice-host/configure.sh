#!/bin/sh
# Runs inside an emulated host's new system: an ordinary administrator, as a lab machine would have.

useradd --create-home --shell /bin/bash --password '*' lab
echo 'lab ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/lab
chmod 0440 /etc/sudoers.d/lab

# The resolver of QEMU's user-mode network.
echo 'nameserver 10.0.2.3' > /etc/resolv.conf
