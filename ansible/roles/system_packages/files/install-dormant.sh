#!/bin/sh
# Runs `apt-get install` with these arguments so that no service starts, stops or is left enabled by it.
set -eu
root=${DPKG_ROOT:-}
policy=$root/usr/sbin/policy-rc.d
earlier=$policy.before-sgxlab

# A dangling link enables nothing until its package comes back, so it counts as new then.
boot_links() {
    find "$root/etc/systemd/system" -type l -xtype f 2> /dev/null || true
    find "$root"/etc/rc[2-5S].d -name 'S*' -type l -xtype f 2> /dev/null || true
}

restore() {
    boot_links | grep -vxF -e "$links_before" | while read -r link; do
        case $link in
            "$root"/etc/rc?.d/S*) mv "$link" "${link%/*}/K${link##*/S}" ;;
            *) rm "$link" ;;
        esac
    done
    rm "$policy"
    if [ -e "$earlier" ] || [ -L "$earlier" ]; then
        mv "$earlier" "$policy"
    fi
    if [ -d "$root/run/systemd/system" ]; then
        systemctl daemon-reload
    fi
}

# Two installations at once would take each other's policy for the host's own.
exec 9< "${policy%/*}"
flock 9

links_before=$(boot_links)
if { [ -e "$policy" ] || [ -L "$policy" ]; } && ! grep -qs SGXLAB_DORMANT "$policy"; then
    mv "$policy" "$earlier"
fi
# It binds only this installation, so it is harmless if a power cut leaves it behind.
cat > "$policy" <<'POLICY'
#!/bin/sh
[ -z "${SGXLAB_DORMANT:-}" ] || exit 101
[ ! -x "$0.before-sgxlab" ] || exec "$0.before-sgxlab" "$@"
POLICY
chmod 755 "$policy"
trap restore EXIT
trap 'exit 1' HUP INT TERM

# Ubuntu's needrestart would restart services whose libraries were upgraded.
SGXLAB_DORMANT=1 NEEDRESTART_SUSPEND=1 DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --quiet --no-remove --no-install-recommends -o DPkg::Lock::Timeout=600 \
    -o DPkg::Options::=--force-confold "$@" < /dev/null 9<&-
