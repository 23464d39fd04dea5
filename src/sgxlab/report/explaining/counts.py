"""The evidence beside a step, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from sgxlab.analysis.explaining.steps import MeasuredStep
from sgxlab.report.model import wording

_NOUNS = {
    "ecalls": "ecalls",
    "switchless_ecalls": "switchless ecalls",
    "ocalls": "ocalls",
    "system_calls": "host system calls",
    "epc_evictions": "EPC evictions",
    "epc_reloads": "EPC reloads",
    "vm_exits": "VM exits",
    "exit_reasons": "VM exits by reason",
    "page_faults": "page faults",
    "context_switches": "context switches",
    "host_context_switches": "context switches of the host",
    "tlb_misses": "TLB misses",
}
_LEAST_RISE, _LEAST_FACTOR = 100, 1.5
_MOST_NAMED = 3


class Rise(NamedTuple):
    name: str
    before: int | None
    """None where it was not counted, or cannot occur."""
    after: int

    def __str__(self) -> str:
        return f"{self.after:,} {noun(self.name)}" + (
            "" if self.before is None else f" against {self.before:,}"
        )


def noun(name: str) -> str:
    origin, _, reason = name.partition(".")
    if reason:
        return f"{reason.upper()} exits" + " from an enclave" * (origin == "enclave_exits")
    return _NOUNS.get(name, name)


def risen(step: MeasuredStep) -> list[Rise]:
    """The counts that grew markedly, the largest gain first."""
    before, after = step.before, step.after
    if not before.counts:
        return []
    had_reasons = any("." in name for name in before.counts)
    found = [
        Rise(name, before.counts.get(name, 0 if "." in name and had_reasons else None), count)
        for name, count in after.counts.items()
        # Without a guest, the host's switches are the workload's.
        if name not in before.uncounted and (name != "host_context_switches" or after.platform.guest)
    ]
    marked = [
        one
        for one in found
        if one.after >= max(_LEAST_RISE + (one.before or 0), _LEAST_FACTOR * (one.before or 0))
    ]
    return sorted(marked, key=lambda one: (one.before or 0) - one.after)


def evidence(step: MeasuredStep) -> Iterator[str]:
    before, after = step.before, step.after
    if before.store_bypass and after.store_bypass and before.case.store_bypass != after.case.store_bypass:
        yield f"The kernel's status went from `{before.store_bypass}` to `{after.store_bypass}`."
    if step.startups and step.is_mostly_startup:
        if after.metric == "startup":
            return  # The counts are of the whole program.
        first, second = (_amount(one, after.unit) for one in step.startups)
        yield f"Most of that is start-up, which went from {first} to {second}."
    if rises := risen(step):
        yield f"A counted run had {'; '.join(map(str, rises[:_MOST_NAMED]))}."
    elif before.counts and after.counts:
        yield "No count rose with it."
    elif why := {**before.uncounted, **after.uncounted}.get("everything"):
        yield f"Nothing was counted, since {why.rstrip('.')}."
    if check := step.calls:
        calls = (
            f"{wording.count(one.times, one.kind)} at {_amount(one.price, after.unit)}" for one in check.calls
        )
        yield (
            f"Its {' and '.join(calls)} should add {_amount(check.predicted, after.unit)} to the step before, and "
            f"{_amount(check.measured, after.unit)} were measured: they {'agree' if check.agrees else 'disagree'}."
        )


def _amount(value: float, unit: str) -> str:
    if unit == "s" and abs(value) < 0.001:
        value, unit = value * 1e6, "us"
    return f"{wording.number(value)} {unit}"
