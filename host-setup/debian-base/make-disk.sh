#!/bin/sh
# Turns root.tar in the current folder into disk.qcow2, vmlinuz and initrd.img.
# Runs under fakeroot, which keeps the files' owners without root. Usage: make-disk.sh QEMU_IMG
set -eu

mkdir root
tar -xpf root.tar -C root --numeric-owner
cp root/boot/vmlinuz-* vmlinuz
cp root/boot/initrd.img-* initrd.img

truncate -s 32G disk.raw
echo 'start=2048, type=83, bootable' | sfdisk --quiet --no-tell-kernel --no-reread disk.raw
mke2fs -q -t ext4 -O ^metadata_csum_seed -i 65536 -J size=64 -E offset=1048576,lazy_itable_init=0 \
    -d root disk.raw "$((32 * 1024 - 1))M"
"$1" convert -O qcow2 disk.raw disk.qcow2
rm -rf root root.tar disk.raw
