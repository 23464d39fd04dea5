"""A real `vagrant up` of the generated folder, under emulation."""

import pytest
from support.cli import sgxlab, write
from support.vagrant import INSTALLED, private_session

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not INSTALLED, reason="needs vagrant, vagrant-libvirt, libvirt-daemon and QEMU"),
]

EXPERIMENT = """
    platforms:
      plain: {host: {cpus: "0"}, guest: {vcpus: 1, memory: 768MiB, thp: never}}
      with-epc: {guest: {vcpus: 1, memory: 768MiB, epc: 32MiB}}
    workloads: [{name: nothing, command: 'true'}]
"""


@pytest.fixture(scope="module")
def session():
    with private_session() as started:
        yield started


def folder_for(platform, session):
    folder = session.home / platform
    sgxlab("guest", "vagrant", write(session.home / "e.yml", EXPERIMENT), platform, "--out", folder)
    session.emulate(folder)
    return folder


def test_with_an_epc_it_gets_as_far_as_qemu_opening_the_device(session):
    failed = session.vagrant(folder_for("with-epc", session), "up", status=1)
    assert "invalid object type: memory-backend-epc" in failed.stderr


def test_vagrant_up_boots_the_platforms_guest_with_a_key_of_its_own(session):
    folder = folder_for("plain", session)
    session.vagrant(folder, "up")

    script = "id -un; grep -h . /sys/kernel/mm/*page/enabled .ssh/authorized_keys; grep ^flags /proc/cpuinfo"
    user, thp, *keys, flags = session.vagrant(folder, "ssh", "--no-tty", "-c", script).stdout.splitlines()
    assert (user, thp) == ("root", "always madvise [never]")
    assert keys == [(folder / ".vagrant/id_ed25519.pub").read_text().strip()]
    assert "pku" not in flags.split()

    (name,) = session.virsh("list", "--name").split()
    assert session.virsh("vcpupin", name).split()[-2:] == ["0", "0"]
    assert session.virsh("emulatorpin", name).split()[-2:] == ["*:", "0"]

    session.vagrant(folder, "destroy", "--force")
    assert name not in session.virsh("list", "--all", "--name")
