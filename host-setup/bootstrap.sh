#!/bin/sh
# Makes a new Debian or Ubuntu machine reachable for site.yml: SSH, Python, and an account with a key and sudo.
# Run it as root on that machine. Running it again changes nothing.
set -eu

usage="usage: bootstrap.sh ACCOUNT PUBLIC_KEY_FILE"

refuse() {
    printf 'error: %s\nfix: %s\n' "$1" "$2" >&2
    exit 2
}

[ $# -eq 2 ] || refuse "an account and a key are needed" "$usage"
account=$1
key_file=$2
case $account in
    root | '' | [!a-z_]* | *[!a-z0-9_-]*)
        refuse "'$account' cannot be the account" "name an ordinary one, in lower-case letters, digits, - and _" ;;
esac
[ -f "$key_file" ] && [ -r "$key_file" ] ||
    refuse "$key_file cannot be read" "copy your public key, such as ~/.ssh/id_ed25519.pub, to this machine"
keys=$(tr -d '\r' < "$key_file" | grep -E '^(ssh|ecdsa|sk)-[^ ]+ AAAA') ||
    refuse "$key_file holds no public SSH key" "give the file whose name ends in .pub"
command -v apt-get > /dev/null || refuse "this is not Debian or Ubuntu" "install Debian 12 or 13, or Ubuntu 24.04"
[ "$(id -u)" = 0 ] || refuse "this needs root" "run it with sudo, or after su -"
PATH=$PATH:/usr/sbin:/sbin

missing=
for package in openssh-server python3 python3-apt sudo; do
    if [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2> /dev/null)" != installed ]; then
        missing="$missing $package"
    fi
done
if [ -n "$missing" ]; then
    apt-get update -qq || true
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi
systemctl enable --now --quiet ssh.service

# The password * matches nothing, yet sshd does not take the account for a locked one.
id "$account" > /dev/null 2>&1 || useradd --create-home --shell /bin/bash --password '*' "$account"

# shellcheck disable=SC2016
printf '%s\n' "$keys" | runuser -u "$account" -- sh -ec '
    umask 077
    mkdir -p ~/.ssh
    while read -r key; do
        grep -qsxF "$key" ~/.ssh/authorized_keys || printf "\n%s\n" "$key" >> ~/.ssh/authorized_keys
    done'

# Runs are unattended, so nobody could type a password.
rule=/etc/sudoers.d/sgxlab-$account
echo "$account ALL=(ALL) NOPASSWD: ALL" > "$rule"
chmod 0440 "$rule"
visudo --check --quiet --file "$rule"

echo "Add this line to your inventory, and connect once with ssh to accept the host key:"
echo "$(hostname) ansible_host=$(hostname -I | cut -d ' ' -f 1) ansible_user=$account"
for key in /etc/ssh/ssh_host_*_key.pub; do
    [ ! -f "$key" ] || ssh-keygen -l -f "$key"
done
