"""The roles that a host without SGX skips, on a practice host with stand-ins for the devices and Intel's files.

The tests are the steps of one host's life, and run in order.
"""

import json

import pytest
from support.cli import sgxlab, write
from support.intel_site import INSTALLER, RUNTIME, debian_package, installer, runtime_archive, serving
from support.lab import Lab, changed

from sgxlab import assets
from sgxlab.lab.practice import practice_host

pytestmark = pytest.mark.full

NAME = "test-routes"
QEMU = "/opt/qemu-sgx/bin/qemu-system-x86_64"
ROLES = f"""
- import_playbook: {assets.path("playbooks/practice-hosts.yml")}
- hosts: all
  gather_facts: false
  become: true
  roles:
    - sgx_forks
    - {{role: sgx_access, sgx_access_commandline: true, sgx_access_qemu: {QEMU}}}
    - intel_sgx
"""
# QEMU offers the EPC's backend if it can open /dev/sgx_vepc for writing, whatever is behind it.
# 10:235 is autofs, which allows that, and which no guest's cgroup allows unasked.
FAULTS = """
mount -o remount,noexec /dev
test -e /dev/sgx_vepc || mknod -m 660 /dev/sgx_vepc c 10 235
chgrp sgx /dev/sgx_vepc
"""
START_GUEST_WITH_RAW_OPTIONS = """
virsh create --paused /dev/stdin 2>&1 <<'END' || true
<domain type='qemu' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>raw</name> <memory unit='MiB'>32</memory> <os><type arch='x86_64'>hvm</type></os>
  <qemu:commandline>
    <qemu:arg value='-object'/> <qemu:arg value='memory-backend-epc,id=epc,size=2M'/>
  </qemu:commandline>
</domain>
END
"""
NETWORK = f"""
- import_playbook: {assets.path("playbooks/practice-hosts.yml")}
- hosts: all
  gather_facts: false
  become: true
  roles: [guest_network]
"""
PORTS_WHILE_A_GUEST_RUNS = """
virsh -q create --paused /dev/stdin > /dev/null <<'END'
<domain type='qemu'>
  <name>bridged</name> <memory unit='MiB'>32</memory> <os><type arch='x86_64'>hvm</type></os>
  <devices><interface type='network'><source network='sgxlab'/><rom enabled='no'/></interface></devices>
</domain>
END
ls -d /sys/class/net/*/brif/*
virsh -q destroy bridged > /dev/null
"""
LEFTOVERS = """
find /etc /opt /var/lib -name '*sgxlab*' -not -path '/etc/ssh/*' -not -path '/etc/sudoers.d/*'
getent passwd sgxlab || true
"""
CONFIGURATION = """
cat /etc/libvirt/qemu.conf /etc/apparmor.d/local/usr.sbin.libvirtd 2>&1 | grep -v '^cat' | sha256sum
find /etc/apparmor.d /etc/udev /etc/systemd /etc/modules-load.d -name '*sgxlab*'
dpkg-query --show | cut -f 1 | grep sgx
id -Gn libvirt-qemu
findmnt --noheadings --output OPTIONS /dev
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    host = practice_host(NAME)
    host.delete()
    lab = Lab(host, write(tmp_path_factory.mktemp("lab") / "inventory.ini", f"{NAME} sgxlab_practice=true\n"))
    try:
        sgxlab("practice", "up", "--name", NAME)
        lab.playbook("site.yml")
        yield lab
    finally:
        host.delete()


@pytest.fixture(scope="module")
def before(lab):
    lab.root(FAULTS)
    return lab.root(CONFIGURATION)


@pytest.fixture(scope="module")
def apply_roles(lab, before, tmp_path_factory):
    folder = tmp_path_factory.mktemp("routes")
    fork = debian_package(folder, "qemu-sgx", {QEMU[1:]: '#!/bin/sh\nexec qemu-system-x86_64 "$@"\n'})
    with serving(folder / "site") as site, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        site.publish(INSTALLER, installer("published"))
        site.publish(RUNTIME, runtime_archive(folder))
        given = {"sgxlab_intel_url": site.url, "sgxlab_forks_packages": [str(fork)], "sgxlab_qemu": QEMU}
        playbook = write(folder / "roles.yml", ROLES)
        yield lambda *options, **how: lab.playbook(playbook, "-e", json.dumps(given), *options, **how)


def test_raw_options_reach_the_device_only_once_the_roles_have_run(lab, apply_roles):
    assert "invalid object type: memory-backend-epc" in lab.root(START_GUEST_WITH_RAW_OPTIONS)
    apply_roles()
    # The stand-in cannot be mapped, and QEMU gets that far only after opening it.
    assert "unable to map backing store" in lab.root(START_GUEST_WITH_RAW_OPTIONS)


def test_the_runtime_is_installed_and_dev_allows_enclaves(lab):
    installed = lab.root("dpkg-query --show | cut -f 1 | grep sgx").split()
    assert installed == ["libsgx-enclave-common", "libsgx-urts", "qemu-sgx"]
    assert lab.root("/opt/sgxlab/sgxsdk/bin/x64/sgx_sign") == "published"
    assert "noexec" not in lab.root("findmnt /dev")
    assert lab.root("systemctl is-enabled sgxlab-dev-exec") == "enabled"


def test_a_second_run_changes_nothing(apply_roles):
    assert changed(apply_roles()) == 0


def test_another_kernel_is_not_booted_without_consent(apply_roles):
    assert "sgxlab_allow_reboot=true" in apply_roles("-e", "sgxlab_forks_kernel=5.0.0-sgx", status=2)


def test_guests_join_the_labs_bridge_once_it_exists(lab, tmp_path):
    playbook = write(tmp_path / "network.yml", NETWORK)
    assert "The host has no bridge br0" in lab.playbook(playbook, "-e", "sgxlab_bridge=br0", status=2)
    lab.root("ip link add br0 type bridge")
    lab.playbook(playbook, "-e", "sgxlab_bridge=br0")
    assert lab.root(PORTS_WHILE_A_GUEST_RUNS).startswith("/sys/class/net/br0/brif/vnet")
    assert changed(lab.playbook(playbook, "-e", "sgxlab_bridge=br0")) == 0


def test_the_bootstrap_gives_a_new_account_its_key_once_and_sudo(lab):
    script = assets.path("host-setup/bootstrap.sh").read_text()
    lab.root("ssh-keygen -q -t ed25519 -N '' -f /tmp/alice")
    for _ in range(2):
        lab.root(f"set -- alice /tmp/alice.pub\n{script}")
    assert lab.root("grep -c ssh-ed25519 ~alice/.ssh/authorized_keys") == "1"
    assert lab.root("runuser -u alice -- sudo -n id -u") == "0"


def test_teardown_refuses_while_a_run_holds_the_host(lab):
    lab.root("systemd-run --unit=holder flock /run/lock/sgxlab.lock sleep 3600")
    try:
        assert "The host is held" in lab.playbook("playbooks/teardown.yml", status=2)
    finally:
        lab.root("systemctl stop holder")


def test_teardown_leaves_the_host_as_it_was(lab, before):
    lab.playbook("playbooks/teardown.yml")
    assert lab.root(CONFIGURATION) == before
    assert lab.root(LEFTOVERS) == ""
    assert lab.root("virsh net-list --all --name") == "default"


def test_check_mode_on_a_bare_host_reports_changes_and_makes_none(lab, before):
    assert changed(lab.playbook("site.yml", "--check", "-e", "sgxlab_has_sgx=true")) > 0
    assert lab.root(CONFIGURATION) == before
    assert lab.root("ls -d /etc/sgxlab /opt/sgxlab 2> /dev/null; true") == ""
