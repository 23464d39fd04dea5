#!/bin/sh
# Runs inside a new Debian system. The image gets no password and no key: each boot brings its own.

echo '/dev/vda1 / ext4 defaults,noatime 0 0' > /etc/fstab
echo sgxlab > /etc/hostname
printf '127.0.0.1 localhost\n127.0.1.1 sgxlab\n::1 localhost\n' > /etc/hosts

cat > /etc/systemd/network/80-ethernet.network <<'NETWORK'
[Match]
Name=en* eth*

[Network]
DHCP=ipv4

[DHCPv4]
ClientIdentifier=mac
NETWORK
systemctl enable systemd-networkd.service
systemctl mask systemd-networkd-wait-online.service apt-daily.timer apt-daily-upgrade.timer \
    dpkg-db-backup.timer fstrim.timer e2scrub_all.timer e2scrub_reap.service systemd-firstboot.service

rm -f /etc/ssh/ssh_host_*
printf 'HostKey /etc/ssh/ssh_host_ed25519_key\nPasswordAuthentication no\n' > /etc/ssh/sshd_config.d/sgxlab.conf
