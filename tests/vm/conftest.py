import pytest
from support.cli import sgxlab, write
from support.lab import Lab

from sgxlab.lab.practice import practice_host

NAME = "test-practice"


@pytest.fixture(scope="session")
def practice(tmp_path_factory):
    """A new practice host, apart from the user's own. The first run on it provisions it."""
    host = practice_host(NAME)
    host.delete()
    inventory = write(tmp_path_factory.mktemp("lab") / "inventory.ini", f"{NAME} sgxlab_practice=true\n")
    try:
        sgxlab("practice", "up", "--name", NAME)
        nothing = write(
            inventory.with_name("nothing.yml"), "rounds: 1\nworkloads: [{name: a, command: 'true'}]"
        )
        sgxlab("run", nothing, "-i", inventory, "--out", inventory.with_name("first"))
        yield Lab(host, inventory)
    finally:
        host.delete()


@pytest.fixture
def run_arguments(practice, tmp_path):
    def arguments(text):
        return ["run", write(tmp_path / "e.yml", text), "-i", practice.inventory, "--out", tmp_path / "out"]

    return arguments


@pytest.fixture
def host_is_left_as_found(practice):
    before = practice.state()
    yield before
    assert practice.state() == before
