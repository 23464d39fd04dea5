#!/bin/sh
# Runs inside a new Debian system before its kernel is installed.

# Left alone, tiny-initramfs picks the drivers of the machine that builds the image.
mkdir -p /etc/tiny-initramfs
cat > /etc/tiny-initramfs/tiny-initramfs.conf <<'CONF'
AUTO_MODULES=no
MICROCODE=no
INCLUDE_MODULES="virtio_pci virtio_blk virtio_console virtio_net ext4"
CONF
