#!/bin/sh
# Runs inside a new Debian system, and leaves it like a cloud image: cloud-init owns the network and the keys.

rm /etc/systemd/network/80-ethernet.network /etc/ssh/sshd_config.d/sgxlab.conf

mkdir -p /boot/grub
cp -r /usr/lib/grub/i386-pc /boot/grub/
grub-mkimage -O i386-pc -p '(hd0,msdos1)/boot/grub' -o /boot/grub/i386-pc/core.img biosdisk part_msdos ext2
cat > /boot/grub/grub.cfg <<MENU
linux $(echo /boot/vmlinuz-*) root=/dev/vda1 rw console=ttyS0 quiet mitigations=off
initrd $(echo /boot/initrd.img-*)
boot
MENU
