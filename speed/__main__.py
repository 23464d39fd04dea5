"""Measures every target, and fails if one is missed. The machine should be idle, and needs two CPUs."""

import sys
import tempfile
from pathlib import Path

from speed import harness

with tempfile.TemporaryDirectory() as scratch:
    missed = 0
    for target in harness.targets(Path(scratch)):
        print(target, flush=True)
        missed += not target.holds
sys.exit(1 if missed else 0)
