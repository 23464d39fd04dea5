#!/bin/sh
# Installs the missing packages of a list beside this file: controller-packages.txt, unless another is named.
# This is sgxlab's only use of sudo on the controller.
set -eu

list=$(dirname "$0")/${1:-controller-packages.txt}
if ! command -v dpkg-query > /dev/null; then
    echo "This is not Debian or Ubuntu: install the equivalents of $list yourself." >&2
    exit 0
fi

wanted=$(sed 's/#.*//' "$list")
# Ubuntu 22.04's own Python is too old.
if grep -qsx 'VERSION_CODENAME=jammy' /etc/os-release; then
    wanted="$wanted python3.11-venv"
fi
# Ubuntu has Chromium only as a snap, so the browser test is skipped there.
if grep -qsE '^ID(_LIKE)?=.*ubuntu' /etc/os-release; then
    wanted=$(echo "$wanted" | sed 's/chromium-headless-shell//')
fi

missing=
for package in $wanted; do
    if [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2> /dev/null)" != installed ]; then
        missing="$missing $package"
    fi
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
echo "Installing system packages${as_root:+ with sudo}:$missing"
if [ -n "$as_root" ] && ! sudo true; then
    # Local experiments may well do without them, and whatever does need one names it.
    echo "Going on without them. An administrator can run: apt-get install$missing" >&2
    exit 0
fi
# One unreachable third-party source makes the update fail, though the lists that matter are fine.
$as_root apt-get update -qq || true
install="env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends"
# The tests start sshd themselves, on loopback; the package must not start its own.
case $missing in
    *openssh-server*) install="sh $(dirname "$0")/../ansible/roles/system_packages/files/install-dormant.sh" ;;
esac
# shellcheck disable=SC2086
$as_root $install $missing > /dev/null
