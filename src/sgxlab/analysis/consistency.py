"""Finds what changed under a run, as after an upgrade between a run and its resumption."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sgxlab.analysis.caveats import Caveat
from sgxlab.store.records import Visit

_SOFTWARE = {
    "the benchmark binaries": ("bundle", "files"),
    "Intel's SDK": ("bundle", "sdk_version"),
    "the microcode": ("host", "microcode"),
    "the host's kernel": ("host", "kernel"),
    "the guest image": ("image_sha256",),
    "QEMU": ("qemu",),
}
_OF_A_PLATFORM = {"CPUs": ("host", "allowed_cpus"), "guest's THP policy": ("guest", "thp")}
# It follows the number of vCPUs.
_TOPOLOGY_FLAGS = {"ht"}


def _fact(provenance: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        provenance = (provenance or {}).get(key)
    return provenance


def _changed_software(visits: list[Visit]) -> set[Caveat]:
    changed = [
        name
        for name, path in _SOFTWARE.items()
        if len({str(value) for visit in visits if (value := _fact(visit.provenance, path))}) > 1
    ]
    sentence = f"On {visits[0].host}, this differs between visits: {', '.join(changed)}."
    return {Caveat(4, "software changed", sentence)} if changed else set()


def _unlike_guests(visits: list[Visit]) -> set[Caveat]:
    flags = [set(text.split()) for visit in visits if (text := _fact(visit.provenance, ("guest", "flags")))]
    partial = sorted(set.union(*flags) - set.intersection(*flags) - _TOPOLOGY_FLAGS) if flags else []
    sentence = f"On {visits[0].host}, only some guests had these CPU features: {', '.join(partial)}."
    return {Caveat(4, "guest CPUs differ", sentence)} if partial else set()


def _moved_platforms(visits: list[Visit]) -> set[Caveat]:
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for visit in visits:
        for name, path in _OF_A_PLATFORM.items():
            if value := _fact(visit.provenance, path):
                seen[visit.platform, name].add(str(value))
    changed = ", ".join(
        f"the {name} of {platform}" for (platform, name), values in sorted(seen.items()) if len(values) > 1
    )
    sentence = f"On {visits[0].host}, this differs between visits: {changed}."
    return {Caveat(4, "platform changed", sentence)} if changed else set()


def inconsistencies(visits: Iterable[Visit]) -> dict[str, set[Caveat]]:
    """By host."""
    by_host: dict[str, dict[str, Visit]] = defaultdict(dict)
    for visit in visits:
        by_host[visit.host][visit.id] = visit
    distinct = {host: list(own.values()) for host, own in by_host.items()}
    return {
        host: _changed_software(own) | _unlike_guests(own) | _moved_platforms(own)
        for host, own in distinct.items()
    }
