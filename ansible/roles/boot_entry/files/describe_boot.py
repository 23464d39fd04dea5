"""Prints how this host boots, as JSON. Changes nothing, and needs only Python 3.8."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

GRUB = Path("/boot/grub")


def read(file: Path) -> str:
    try:
        return file.read_text(errors="replace").strip()
    except OSError:
        return ""


def probe(target: str) -> list[str]:
    try:
        argv = ["grub-probe", f"--target={target}", str(GRUB / "grubenv")]
        return subprocess.run(argv, capture_output=True, text=True).stdout.split()
    except OSError:
        return []


description = {
    "boot_id": read(Path("/proc/sys/kernel/random/boot_id")),
    "release": os.uname().release,
    "command_line": read(Path("/proc/cmdline")),
    "installed": sorted(image.name.partition("-")[2] for image in GRUB.parent.glob("vmlinuz-*")),
    "menu": read(GRUB / "grub.cfg"),
    "added_menu": read(GRUB / "sgxlab.cfg"),
    "environment": read(GRUB / "grubenv"),
    "storage": probe("abstraction") + probe("fs"),
}
print(json.dumps(description))
