"""Fetches the evidence from an inventory's host."""

import contextlib
import os

from sgxlab.executor.model import Json
from sgxlab.lab.ansible import PlaybookFailed
from sgxlab.lab.connection import Connection
from sgxlab.lab.inventory import THIS_MACHINE, Host
from sgxlab.lab.practice import running_practice_host


def _examine(host: Host) -> Json:
    if not (host.local and (host.inventory == THIS_MACHINE or os.geteuid() == 0)):
        try:
            return Connection(host, privileged=True).call("examine").header
        except PlaybookFailed as failure:
            if "cannot be reached" in failure.cause:
                raise
    return Connection(host, privileged=False).call("examine").header


def fetch_evidence(host: Host) -> Json:
    """As root where `become` works, and otherwise as the account that logs in."""
    with running_practice_host(host.name) if host.practice else contextlib.nullcontext():
        return _examine(host)
