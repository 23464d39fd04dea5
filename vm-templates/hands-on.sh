#!/bin/sh
# Runs as root in a hands-on guest, with the user's public key in $key.
# Prints the guest's address and its new host key, which reach the user through the host, not the network.
set -eu

# The minimal init has started none of this.
if [ ! -d /run/systemd/system ]; then
    hostname sgxlab
    mkdir -p /dev/pts
    mountpoint -q /dev/pts || mount -t devpts -o gid=5,mode=620 devpts /dev/pts
    [ -e /sys/class/net/eth0 ] || modprobe virtio_net
    card=$(basename "$(dirname /sys/class/net/*/device)")
    ip link set "$card" up
    rm -f /etc/resolv.conf
    touch /etc/resolv.conf
    # cloud-init depends on one of these three.
    if command -v udhcpc; then
        udhcpc -n -t 20 -i "$card"
    elif command -v dhclient; then
        dhclient -1 "$card"
    else
        dhcpcd -4 --waitip --noipv4ll "$card"
    fi >&2
fi

ssh-keygen -q -t ed25519 -N '' -C '' -f /etc/ssh/ssh_host_ed25519_key
mkdir -p /root/.ssh /run/sshd
echo "$key" > /root/.ssh/authorized_keys
/usr/sbin/sshd

for _ in $(seq 60); do
    address=$(ip -4 -o address show scope global | sed -n '1s|.* inet \([0-9.]*\)/.*|\1|p')
    if [ -n "$address" ]; then
        echo "$address"
        exec cat /etc/ssh/ssh_host_ed25519_key.pub
    fi
    sleep 1
done
echo "DHCP gave the guest no address; on a bridge, the lab's server must answer unknown machines" >&2
exit 1
