"""The lines of the kernel's log that concern SGX, KVM, and the nodes' memory."""

from __future__ import annotations

import ctypes
import re

FILE = "/var/log/dmesg"
_READ_ALL, _BUFFER_SIZE = 3, 10
_RELEVANT = re.compile(
    r"sgx|\bE[A-Z]+ returned|(?:kvm|vmx|svm).*(?:disabled|not enabled)|SRAT: Node.*\[mem", re.IGNORECASE
)
# Kernel arguments can hold passwords, and a stack trace names the machine and its modules.
_PRIVATE = re.compile(r"command line|BOOT_IMAGE|Hardware name|Modules linked|hostname", re.IGNORECASE)
_HINTS = ("sgx", " returned", "abled", "srat: node")
_MOST_LINES = 400


def read() -> str | None:
    """None where this account may not read it."""
    libc = ctypes.CDLL(None)
    size = libc.klogctl(_BUFFER_SIZE, None, 0)
    if size <= 0:
        return None
    # As text, with its prefixes, the log is longer than the kernel's buffer.
    buffer = ctypes.create_string_buffer(2 * size)
    length = libc.klogctl(_READ_ALL, buffer, len(buffer))
    return None if length < 0 else buffer.raw[:length].decode(errors="replace")


def excerpt(log: str) -> str:
    hinted = (line for line in log.splitlines() if any(map(line.lower().__contains__, _HINTS)))
    lines = [
        re.sub(r"^<\d+>", "", line) for line in hinted if _RELEVANT.search(line) and not _PRIVATE.search(line)
    ]
    if len(lines) > _MOST_LINES:
        lines = lines[: _MOST_LINES // 2] + lines[-_MOST_LINES // 2 :]
    return "\n".join(lines)
