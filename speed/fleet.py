"""Four hosts against one, on rounds that only sleep. The hosts are the tests' own: real sshd on loopback."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from sgxlab import assets
from speed.overhead import seconds_of
from speed.target import Target

_ROUNDS, _SLEEP, _HOSTS = 24, 10, 4


def targets(folder: Path) -> Iterator[Target]:
    sys.path.append(str(assets.ROOT / "tests"))
    sshd = importlib.import_module("support.sshd")
    (folder / "e.yml").write_text(f"rounds: {_ROUNDS}\nworkloads: [{{name: nap, command: sleep {_SLEEP}}}]")
    with ExitStack() as stack:
        hosts = [stack.enter_context(sshd.private_sshd(folder / f"host{n}")) for n in range(_HOSTS)]
        (folder / "inventory.ini").write_text("".join(f"{host.name} {host.variables}\n" for host in hosts))
        run = Path(sys.executable).with_name("sgxlab"), "run", "e.yml"
        together, alone = seconds_of(folder, *run), seconds_of(folder, *run, "--limit", hosts[0].name)
    detail = f"{alone:.1f} s against {together:.1f} for {_ROUNDS} rounds of {_SLEEP} s"
    yield Target(f"one host's time / that of {_HOSTS}", alone / together, 3.5, detail, at_least=True)
