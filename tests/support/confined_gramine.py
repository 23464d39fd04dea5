"""Stands in for `gramine-direct`, and runs the real one in no more addresses than its enclave would have.

Gramine takes its address range from /proc/self/maps, so it gets a made-up /proc in a mount namespace of its own.
Usage: confined_gramine.py REAL_PROGRAM FOLDER APPLICATION [ARGUMENT...]
"""

import os
import sys
import tempfile
import tomllib
from pathlib import Path

PAGE = 4096
UNSHARE = ["unshare", "--map-root-user", "--mount"]
# What the SGX loader puts at the top of an enclave: each thread's stacks and saved state, and its own code.
_FOR_EACH_THREAD = 90 * PAGE
_FOR_THE_LOADER = 2 << 20
_ENTER = 'mount --rbind /proc "$1/real" && mount --bind "$1/made-up" /proc && shift && exec "$@"'


def heap_end(manifest):
    sgx = tomllib.loads(manifest.read_text())["sgx"]
    size = int(sgx["enclave_size"].removesuffix("M")) << 20
    end = size - sgx["max_threads"] * _FOR_EACH_THREAD - _FOR_THE_LOADER - manifest.stat().st_size
    return end - end % PAGE


def make_proc(folder, end, loader):
    own = folder / "made-up/self"
    own.mkdir(parents=True)
    (folder / "real").mkdir()
    (own / "maps").write_text(f"{end - PAGE:x}-{end:x} rw-p 00000000 00:00 0 [stack]\n")
    (own / "exe").symlink_to(loader)
    # Inside an enclave, the machine's memory is the heap. GCC and R size their own by it.
    names = ("MemTotal", "MemFree", "MemAvailable")
    (own.parent / "meminfo").write_text("".join(f"{name}: {end >> 10} kB\n" for name in names))
    for name in ("cpuinfo", "stat", "sys"):
        (own.parent / name).symlink_to(folder / "real" / name)


def main(real, parent, application, *arguments):
    loader = next(line[8:] for line in Path(real).read_text().splitlines() if line.startswith("PAL_CMD="))
    folder = Path(tempfile.mkdtemp(dir=parent))
    make_proc(folder, heap_end(Path(f"{application}.manifest")), loader)
    # As on a server: glibc allows eight arenas for each core, and each takes 64MiB of addresses.
    os.environ["MALLOC_ARENA_MAX"] = "1024"
    os.execvp(UNSHARE[0], [*UNSHARE, "sh", "-c", _ENTER, "sh", folder, real, application, *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
