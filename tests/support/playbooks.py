"""Runs a test's own playbook against this machine."""

import json
import os
import subprocess
import sys
from pathlib import Path

from sgxlab import assets


def play_locally(playbook, options, variables, environment, status):
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("ansible-playbook"), playbook, *options),
            *("-i", "localhost,", "-c", "local", "-e", json.dumps(variables)),
        ],
        cwd=assets.ROOT,
        env={**os.environ, **environment, "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout
