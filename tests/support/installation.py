"""sgxlab in a virtual environment of its own that is neither activated nor on PATH, as pipx leaves it."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Installation:
    venv: Path

    @property
    def python(self):
        return self.venv / "bin/python"

    @property
    def site_packages(self):
        return next(self.venv.glob("lib/python*/site-packages"))

    def state(self):
        """Changes if anything is written, added or removed, be it only for a moment."""
        return {path: path.lstat().st_mtime_ns for path in self.venv.rglob("*")}

    def shell(self, script, folder):
        inherited = {
            n: v for n, v in os.environ.items() if not n.startswith(("PYTHON", "VIRTUAL_ENV", "ANSIBLE"))
        }
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=folder,
            env=inherited | {"PATH": "/usr/bin:/bin", "SGXLAB": str(self.venv / "bin/sgxlab")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def sgxlab(self, arguments, folder):
        return self.shell(f'"$SGXLAB" {arguments}', folder)


def suggested(init_output, experiment):
    """The command that `init` prints for this experiment."""
    [line] = [line for line in init_output.splitlines() if f"experiments/{experiment}.yml" in line]
    return line
