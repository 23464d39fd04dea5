import json
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.cli import sgxlab, start_sgxlab, wait_for, write
from support.faults import Trials
from support.sshd import private_sshd


class Local(Trials):
    """Three rounds on this machine."""

    @property
    def command(self):
        return ["run", self.file, "-i", "localhost,", "--out", self.out]

    @property
    def jobs(self):
        return list(self.folder.glob("state/sgxlab/jobs/*"))

    @property
    def executor(self):
        return json.loads((self.jobs[0] / "pid.json").read_text())

    def resume(self, *options, status=0):
        return sgxlab(*self.command, *options, status=status)


@pytest.fixture
def local(own_machine):
    return Local(own_machine)


@pytest.fixture
def controller(local):
    """A run that has finished round 1 and half of round 2, and waits in its fourth trial."""
    local.hold(4)
    with start_sgxlab(*local.command) as process:
        wait_for(lambda: local.held(4))
        yield process
    Path("hold-4").unlink(missing_ok=True)


@pytest.fixture
def hosts(own_machine):
    """Starts hosts by name, and writes inventory.ini. A keyword gives one a script to boot with."""
    with ExitStack() as stack:

        def start(*names, **boots):
            started = [stack.enter_context(private_sshd(own_machine / n, boots.get(n, ""))) for n in names]
            write(Path("inventory.ini"), "".join(f"{host.name} {host.variables}\n" for host in started))
            return started

        yield start
