#!/bin/sh
# Prints each reason why sgxlab should stay on this host for now. Usage: obstacles.sh keep-results|discard-results
export LIBVIRT_DEFAULT_URI=qemu:///system

if [ -e /var/lib/sgxlab/journal.json ]; then
    echo "A killed run left the host changed. Run sgxlab restore first."
fi
if [ "$1" = keep-results ] && [ -n "$(ls -A /var/lib/sgxlab/jobs 2> /dev/null)" ]; then
    echo "The host has results that were never collected. Resume that run with --out," \
        "or give -e sgxlab_discard_results=true."
fi
virsh list --all --uuid 2> /dev/null | while read -r guest; do
    if [ -n "$guest" ] && virsh dumpxml "$guest" | grep -qE "/var/lib/libvirt/images/sgxlab/|network='sgxlab'"; then
        echo "The guest $(virsh domname "$guest" | head -n 1) uses sgxlab's image or network." \
            "Remove it first, with sgxlab guest down or vagrant destroy."
    fi
done
