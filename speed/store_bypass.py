"""The control arm `native-ssbd` against a program that disables store bypass by itself."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from sgxlab import assets
from speed.target import Target

_PAIRS = 15
_CANNOT = 77


def targets(folder: Path) -> Iterator[Target]:
    peer = folder / "histogram"
    subprocess.run(["cc", "-O2", assets.path("bench/speed/histogram.c"), "-o", peer], check=True)
    tried = subprocess.run([peer], capture_output=True, text=True)
    if tried.returncode == _CANNOT:
        print(f"skip native-ssbd / a program that makes the call itself: {tried.stderr.strip()}")
        return
    (folder / "e.yml").write_text(
        "rounds: 1\nworkloads: [{use: histogram, with: {runtime: native}, samples: 200}]"
    )
    # The plain loop's speed halves while a neighbour uses its core, so only slowdowns of the same moment compare.
    pairs = [(_explained_slowdown(folder), float(subprocess.check_output([peer]))) for _ in range(_PAIRS)]
    ratio = median(ours / theirs for ours, theirs in pairs)
    ours, theirs = map(median, zip(*pairs, strict=True))
    yield Target(
        "native-ssbd / a program that makes the call itself, either way",
        max(ratio, 1 / ratio),
        1.2,
        f"{ours:.2f} times as long against {theirs:.2f}",
    )


def _explained_slowdown(folder: Path) -> float:
    explain = [sys.executable, "-m", "sgxlab", "explain", "e.yml", "-i", "localhost,", "--json"]
    explained = subprocess.run(explain, cwd=folder, capture_output=True, check=True)
    return float(json.loads(explained.stdout)[0]["ratio"])
