"""The C harness against the hardware's limits."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

import numpy as np

from sgxlab import assets
from sgxlab.store import RunDirectory
from speed.command import timed_command
from speed.target import Target

_CIPHER_PAIRS = 15
_CIPHER_BYTES = 1 << 20
_RUN_PAIRS = 15
_EXTRA_SECONDS = 0.25


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def _against_fastest_peer(name: str, limit: float, listing: str) -> Target:
    """Each line holds our cycles, then each peer's. The fastest peer is the one with the lowest median."""
    ours, *peers = np.array([line.split() for line in listing.splitlines()], dtype=float).T
    peer = min(peers, key=lambda cycles: float(np.median(cycles)))
    detail = f"{np.median(ours):.1f} cycles against {np.median(peer):.1f}, median of {len(ours)} pairs"
    return Target(name, float(np.median(ours / peer)), limit, detail)


def _our_cipher_rate(folder: Path) -> float:
    out = folder / "samples"
    command = [
        "aes-gcm",
        "--size",
        str(_CIPHER_BYTES),
        "--samples",
        "3000",
        "--warmup",
        "30",
        "--out",
        str(out),
    ]
    report = json.loads(_output(folder / "bundle/bin/bench-native", *command))
    return float(_CIPHER_BYTES * report["tsc_hz"] / fmean(np.fromfile(out)))


def _openssl_rate() -> float:
    command = f"openssl speed -mr -elapsed -seconds 1 -bytes {_CIPHER_BYTES} -evp aes-128-gcm"
    on_our_cpu = ["taskset", "-c", str(max(os.sched_getaffinity(0))), *command.split()]
    listing = subprocess.check_output(on_our_cpu, text=True, stderr=subprocess.DEVNULL)
    return float(re.findall(r"^\+F:.*:([\d.]+)$", listing, re.MULTILINE)[0])


def _cipher(folder: Path) -> Target:
    pairs = [(_our_cipher_rate(folder), _openssl_rate()) for _ in range(_CIPHER_PAIRS)]
    ours, theirs = (median(rates) / 1e9 for rates in zip(*pairs, strict=True))
    detail = f"{ours:.2f} GB/s against {theirs:.2f}, median of {len(pairs)} pairs"
    return Target(
        "AES-GCM on 1 MiB / openssl speed", median(a / b for a, b in pairs), 0.95, detail, at_least=True
    )


def _seconds_aside_from_measuring(folder: Path, samples: int, number: int) -> float:
    file, out = folder / "timer.yml", folder / f"run-{samples}-{number}"
    file.write_text(f"rounds: 1\nworkloads: [{{use: timer, samples: {samples}}}]")
    seconds = timed_command("run", file, "-i", "localhost,", "--out", out).seconds
    ((attempt,),) = (visit.attempts for visit in RunDirectory.open(out).visits())
    return float(seconds - attempt.observed["timed_seconds"])


def _many_samples(folder: Path) -> Target:
    # The first run builds the bundle.
    _seconds_aside_from_measuring(folder, 1, 0)
    extra = median(
        _seconds_aside_from_measuring(folder, 10**6, pair)
        - _seconds_aside_from_measuring(folder, 10**3, pair)
        for pair in range(_RUN_PAIRS)
    )
    detail = f"`sgxlab run` takes {extra:+.3f} s, median of {_RUN_PAIRS} pairs"
    return Target("a million samples less a thousand / 0.25 s", extra / _EXTRA_SECONDS, 1, detail)


def targets(folder: Path) -> Iterator[Target]:
    for goal in ("bundle", "peers"):
        subprocess.run(
            ["make", "-s", "-C", assets.path("bench"), goal, f"OUT={folder}", "SGX_SDK="], check=True
        )
    peers = folder / "peers"
    yield _against_fastest_peer("empty region / bare fenced RDTSCP pair", 1.1, _output(peers, "timer"))
    yield _against_fastest_peer("hot call / fastest bare round trip", 1.25, _output(peers, "hot-call"))
    yield _cipher(folder)
    yield _many_samples(folder)
