"""Finds running guests by their processes, which also sees those that libvirt does not know."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .failures import Refusal
from .tree import Tree


def open_files(tree: Tree, process: str) -> set[str]:
    targets = set()
    try:
        for descriptor in tree.path(f"{process}/fd").iterdir():
            try:
                targets.add(os.readlink(descriptor))
            except OSError:
                continue
    except OSError:
        pass
    return targets


def _guest_name(arguments: list[str]) -> str | None:
    for flag, value in zip(arguments, arguments[1:]):
        if flag in ("-name", "--name"):
            name = re.split(r"(?<!,),(?!,)", value)[0].replace(",,", ",")
            return re.sub(r"^guest=", "", name)
    return None


def running_guests(tree: Tree) -> list[str]:
    names = []
    for process in tree.glob("/proc/[0-9]*"):
        arguments = (tree.read(f"{process}/cmdline") or "").split("\0")
        program = Path(arguments[0]).name
        # libvirt starts a QEMU with no machine to ask what it supports.
        if any(argument.startswith("none,accel=") for argument in arguments):
            continue
        if program.startswith(("qemu-system", "qemu-kvm")) or "anon_inode:kvm-vm" in open_files(
            tree, process
        ):
            names.append(_guest_name(arguments) or f"{program} (process {Path(process).name})")
    return names


def refuse_change_under(guests: list[str], settings: list[str]) -> None:
    if guests and settings:
        raise Refusal(
            f"someone else's guest is running ({', '.join(guests)}), and this run would change "
            f"{', '.join(settings)} for the whole host",
            "ask its owner to shut it down, then run the same command again",
        )
