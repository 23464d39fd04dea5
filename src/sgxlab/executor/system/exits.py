"""Counts a guest's VM exits by reason, on Intel and on AMD, under the kernel's own names."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import ExitStack
from typing import Collection, Mapping

from ..protocol.failures import Failure
from ..protocol.stages import Counts
from . import tracefs
from .counters import threads_of

_INTEL = 1
_FROM_AN_ENCLAVE = 1 << 27


def by_reason(hits: Mapping[tuple[int, ...], int], threads: Collection[int], format: str) -> dict[str, int]:
    """`hits` goes by thread, reason and instruction set. `format` is the event's: Intel's names, and then AMD's."""
    tables = [
        {
            sum(int(term, 0) for term in number.split("+")) % 2**32: name
            for number, name in re.findall(r'\{ *(-?\d[\w +]*), *"([^"]+)" *\}', text)
        }
        for text in format.partition("__print_flags")[0].split("__print_symbolic")[1:3]
    ]
    counts: Counter[str] = Counter()
    for (thread, reason, vendor), count in hits.items():
        if thread in threads:
            is_intel = vendor == _INTEL
            number = reason & 0xFFFF if is_intel else reason % 2**32
            name = (tables[not is_intel] if len(tables) == 2 else {}).get(number, hex(number))
            origin = "enclave_exits" if is_intel and reason & _FROM_AN_ENCLAVE else "vm_exits"
            counts[f"{origin}.{name.lower().replace(' ', '_')}"] += count
    return dict(counts)


class ExitWatch:
    """From its creation until `added_to`. The job's journal removes it if the job dies."""

    def __init__(self, qemu: int) -> None:
        self._threads = {int(thread.name) for thread in threads_of([qemu])}
        self._cleanup, self._reason = ExitStack(), ""
        try:
            self._cleanup.enter_context(tracefs.own_instance())
            self._histogram = tracefs.EventHistogram("kvm/kvm_exit", ["common_pid", "exit_reason", "isa"])
        except (Failure, OSError) as reason:
            self._reason = str(reason)

    def added_to(self, counted: Counts) -> Counts:
        with self._cleanup:
            try:
                if not self._reason:
                    hits, format = self._histogram.read(), (self._histogram.folder / "format").read_text()
                    exits = by_reason(hits, self._threads, format)
                    # KVM's own total would include the exits during the histogram's slow set-up and removal.
                    exits["vm_exits"] = sum(exits.values())
                    return {**counted, "counts": {**counted["counts"], **exits}}
            except Failure as reason:
                self._reason = str(reason)
        return {**counted, "unavailable": {**counted["unavailable"], "exit_reasons": self._reason}}
