#!/usr/bin/python3
"""Runs as a host's <emulator>. It is QEMU, except that libvirt's probe hears of EPC sections."""

import json
import os
import select
import socket
import subprocess
import sys
from pathlib import Path

QEMU = "/usr/bin/qemu-system-x86_64"


def with_sections(line, asked):
    reply = json.loads(line)
    if asked.get(reply.get("id")) != "query-sgx-capabilities":
        return line
    size = int(Path(sys.argv[0]).with_name("section-size").read_text())
    sections = [{"node": 0, "size": size}, {"node": 1, "size": size}]
    found = {"sgx": True, "sgx1": True, "sgx2": False, "flc": True, "sections": sections}
    return json.dumps({"id": reply["id"], "return": found}).encode()


def relay(libvirt, qemu):
    asked, unread = {}, {libvirt: b"", qemu: b""}
    while True:
        for side in select.select(list(unread), [], [])[0]:
            if not (data := side.recv(1 << 16)):
                return
            *lines, unread[side] = (unread[side] + data).split(b"\r\n")
            for line in lines:
                if side is libvirt:
                    request = json.loads(line)
                    asked[request["id"]] = request["execute"]
                    qemu.sendall(line + b"\r\n")
                else:
                    libvirt.sendall(
                        (with_sections(line, asked) if "query-sgx-capabilities" in asked.values() else line)
                        + b"\r\n"
                    )


def probe(arguments):
    at = arguments.index("-qmp") + 1
    monitor = arguments[at].removeprefix("unix:").partition(",")[0]
    arguments[at] = arguments[at].replace(monitor, f"{monitor}.real")
    subprocess.run([QEMU, *arguments], check=True)
    listener, qemu = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    listener.bind(monitor)
    listener.listen()
    qemu.connect(f"{monitor}.real")
    if os.fork() == 0:
        os.setsid()
        os.closerange(0, 3)  # libvirt waits for the probe's output to end.
        relay(listener.accept()[0], qemu)


if any(argument.startswith("none,accel=") for argument in sys.argv):
    probe(sys.argv[1:])
else:
    os.execv(QEMU, [QEMU, *sys.argv[1:]])
