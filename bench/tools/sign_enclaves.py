"""Sign each linked enclave of a folder, once for each heap that it comes with.

The key is made here and deleted at the end. Linked files are named <family>.<runtime>.so.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

MIB = 1 << 20
DEFAULT_CONFIGURATION = Path(__file__).parents[1] / "enclave/default.config.xml"
# SGX-SSL's enclave is many times larger, and every copy of the bundle carries each step.
HEAPS_IN_MIB = {"heap": [2**power for power in range(2, 15)], "sgx-ssl": [4**power for power in range(1, 8)]}
# For the allocator's own needs, beyond what a benchmark asks for.
HEAP_MARGIN = MIB
# Eight workers, the caller, and one to spare.
THREADS = 10


class Signing(NamedTuple):
    linked: Path
    name: str
    changes: dict[str, int]


def signings(linked: Path) -> Iterator[Signing]:
    family, runtime, _ = linked.name.split(".")
    if family != "sgx-ssl":
        yield Signing(linked, f"{'default' if family == 'heap' else family}.{runtime}.so", {})
    for heap in HEAPS_IN_MIB.get(family, []):
        changes = dict.fromkeys(("HeapMinSize", "HeapInitSize", "HeapMaxSize"), heap * MIB + HEAP_MARGIN)
        changes.update(dict.fromkeys(("TCSNum", "TCSMinPool", "TCSMaxNum"), THREADS))
        yield Signing(linked, f"{family}-{heap}MiB.{runtime}.so", changes)


def run(*command: str | Path) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(f"error: {command[0]} failed: {done.stdout}\nfix: check that SGX_SDK names a complete SDK")


def sign(signing: Signing, signer: Path, key: Path, out: Path) -> None:
    configuration = ElementTree.parse(DEFAULT_CONFIGURATION)
    for element in configuration.getroot():
        if element.tag in signing.changes:
            element.text = hex(signing.changes[element.tag])
    file = key.with_name(f"{signing.name}.xml")
    configuration.write(file)
    run(signer, "sign", "-key", key, "-config", file, "-enclave", signing.linked, "-out", out / signing.name)


def sign_all(linked: Path, signer: Path, out: Path) -> None:
    out.mkdir()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        key = Path(scratch, "key.pem")
        run("openssl", "genrsa", "-3", "-out", key, "3072")
        wanted = [signing for file in sorted(linked.iterdir()) for signing in signings(file)]
        list(pool.map(lambda signing: sign(signing, signer, key, out), wanted))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("linked", "signer", "out"):
        parser.add_argument(argument, type=Path)
    given = parser.parse_args()
    sign_all(given.linked, given.signer, given.out)
