"""What trials counted beside their samples, and whether a row and its baseline did the same work."""

import statistics
from collections.abc import Iterable, Sequence

from sgxlab import caveat_kinds
from sgxlab.analysis.rows import Row
from sgxlab.caveat_kinds import Caveat
from sgxlab.store.records import Attempt

_SHOWN = (
    "batch",
    "size_bytes",
    "sweep_bytes",
    "cpu_count",
    "interrupts",
    "missed_calls",
    "timer_cost",
    "other_cpus",
    "user_seconds",
    "system_seconds",
    "peak_memory_bytes",
    "peak_memory_at_most",
)


def typical(attempts: Sequence[Attempt]) -> dict[str, float]:
    counted = [attempt.observed | attempt.observed.get("checks", {}) for attempt in attempts]
    found = set().union(*counted)
    return {
        name: statistics.median_low(counts[name] for counts in counted if name in counts)
        for name in _SHOWN
        if name in found
    }


def typical_counts(attempts: Sequence[Attempt]) -> dict[str, int]:
    """A run lists only the reasons for which a guest did exit."""
    runs = [attempt.observed.get("counters", {}) for attempt in attempts]
    # One that failed has counted nothing, which is not 0.
    runs = [run for run in runs if any(isinstance(count, int) for count in run.values())]
    found = {name: [run.get(name, 0) for run in runs] for name in sorted(set().union(*runs))}
    numbers = {name: [count for count in counts if isinstance(count, int)] for name, counts in found.items()}
    return {name: statistics.median_low(own) for name, own in numbers.items() if len(own) == len(runs)}


def package_versions(attempts: Sequence[Attempt]) -> dict[str, str]:
    """Several are joined, as after an upgrade in the middle of a run."""
    listings = [attempt.observed.get("packages", {}) for attempt in attempts]
    names = {name for listing in listings for name in listing}
    return {
        name: " and ".join(sorted({one[name] for one in listings if name in one})) for name in sorted(names)
    }


def load_origin(attempts: Sequence[Attempt]) -> str:
    return " and ".join(sorted({attempt.observed.get("load", "") for attempt in attempts}))


def changed_build(attempts: Iterable[Attempt]) -> set[Caveat]:
    """A host builds again only if it has lost the run's build."""
    builds = {(attempt.host, attempt.observed.get("build")) for attempt in attempts}
    sentence = "A workload was built again between its rounds, with another result."
    return {caveat_kinds.SOFTWARE_CHANGED.because(sentence)} if len(builds) > len(dict(builds)) else set()


def same_build(row: Row, baseline: Row) -> set[Caveat]:
    if row.case.build == baseline.case.build or not row.builds or row.builds != baseline.builds:
        return set()
    sentence = (
        f"Two different builds of {row.case.workload} made the same files. Do its flags reach the compiler?"
    )
    return {caveat_kinds.SAME_BUILD.because(sentence)}


def unequal_work(row: Row, baseline: Row) -> set[Caveat]:
    """A size relative to the EPC, the cache's size and the CPUs that may be used all follow the platform."""

    def sides(name: str) -> str | None:
        ours, theirs = row.observed.get(name), baseline.observed.get(name)
        if ours is None or theirs is None or ours == theirs:
            return None
        return f"{ours:,} on {row.platform.name} and {theirs:,} on {baseline.platform.name}"

    found = set()
    if row.case.params.get("size") == baseline.case.params.get("size") and (sizes := sides("size_bytes")):
        sentence = (
            f"The bytes of {row.case.params['size']} were {sizes}, so that ratio compares different work."
        )
        found.add(caveat_kinds.UNEQUAL_SIZES.because(sentence))
    if sweeps := sides("sweep_bytes"):
        found.add(caveat_kinds.UNEQUAL_SWEEPS.because(f"The bytes swept to empty the cache were {sweeps}."))
    if cpus := sides("cpu_count"):
        found.add(
            caveat_kinds.UNEQUAL_CPUS.because(
                f"The CPUs were {cpus}; name `cpus` under `host` to make them equal."
            )
        )
    for name in row.packages.keys() & baseline.packages.keys():
        if row.packages[name] != baseline.packages[name]:
            sentence = " and ".join(
                f"{side.packages[name]} on {side.platform.name}" for side in (row, baseline)
            )
            found.add(caveat_kinds.PACKAGES_DIFFER.because(f"{name} is {sentence}."))
    return found
