"""What `sgxlab guest` and `sgxlab image` refuse before they build or boot anything."""

import pytest
from support.cli import sgxlab, write

EXPERIMENT = """
    platforms:
      bare: {}
      vm: {guest: {vcpus: 1}}
      all-epc: {guest: {epc: max}}
    workloads: [{name: nothing, command: 'true'}]
"""


@pytest.fixture
def file(own_machine):
    return write(own_machine / "e.yml", EXPERIMENT)


@pytest.mark.parametrize("command", ["up", "vagrant"])
def test_a_platform_without_a_guest_is_refused(file, command):
    assert "'bare' has no guest" in sgxlab("guest", command, file, "bare", status=2).stderr


def test_up_needs_exactly_one_host(file):
    inventory = write(file.with_name("hosts.ini"), "a ansible_connection=local\nb ansible_connection=local\n")
    assert "--limit a" in sgxlab("guest", "up", file, "vm", "-i", inventory, status=2).stderr


def test_ssh_without_a_guest_names_the_command_that_starts_one(file):
    assert "sgxlab guest up" in sgxlab("guest", "ssh", "-i", "localhost,", status=1).stderr


def test_a_vagrantfile_cannot_guess_the_hosts_epc(file):
    assert "depends on the host" in sgxlab("guest", "vagrant", file, "all-epc", status=2).stderr


def test_the_users_own_vagrantfile_is_kept(file):
    own = write(file.parent / "vagrant/Vagrantfile", "# mine\n")
    assert "did not write it" in sgxlab("guest", "vagrant", file, "vm", status=2).stderr
    assert own.read_text() == "# mine\n"


def test_an_unknown_base_lists_the_known_ones(file):
    assert "debian-13, debian-12" in sgxlab("image", "--base", "debian-11", status=2).stderr
