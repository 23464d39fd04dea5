#!/bin/sh
# Runs inside the practice host's new system. Under emulation, each of these costs a boot or a login about a second.

systemctl mask getty.target libvirt-guests.service logrotate.timer systemd-tmpfiles-clean.timer \
    modprobe@.service systemd-binfmt.service proc-sys-fs-binfmt_misc.automount sys-fs-fuse-connections.mount \
    sys-kernel-config.mount dev-mqueue.mount dev-hugepages.mount systemd-network-generator.service \
    systemd-networkd-persistent-storage.service systemd-udev-load-credentials.service \
    systemd-random-seed.service systemd-tmpfiles-setup-dev-early.service systemd-journal-flush.service

mkdir -p /etc/systemd/system-generators
for generator in /usr/lib/systemd/system-generators/*; do
    case $generator in
        *-fstab-*) ;;
        *) ln -s /dev/null "/etc/systemd/system-generators/${generator##*/}" ;;
    esac
done

# Its hardware never changes, so udev need not look for drivers.
printf '%s\n' kvm_amd button evdev virtio_rng > /etc/modules-load.d/practice-host.conf
for rules in /usr/lib/udev/rules.d/*; do
    case $rules in
        *-udev-default.* | *-input-id.* | *-power-switch.* | *-net-setup-link.* | *-systemd.*) ;;
        *) ln -s /dev/null "/etc/udev/rules.d/${rules##*/}" ;;
    esac
done

sed -i '/pam_systemd\|pam_motd\|pam_mail/d' /etc/pam.d/common-session /etc/pam.d/sshd
echo 'KexAlgorithms curve25519-sha256' > /etc/ssh/sshd_config.d/practice-host.conf
echo 'Defaults !use_pty, !syslog, !pam_session, !pam_acct_mgmt, !pam_setcred' > /etc/sudoers.d/practice-host
chmod 0440 /etc/sudoers.d/practice-host
# sshd starts this shell six times for each call. It hands over to bash when someone logs in.
usermod --shell /bin/sh lab
echo 'case $-:${BASH_VERSION:-} in *i*:) exec bash -l ;; esac' >> /home/lab/.profile
