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
