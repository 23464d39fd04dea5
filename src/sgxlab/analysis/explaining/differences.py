"""What differs between two rows of one workload."""

import re
from typing import NamedTuple

from sgxlab.analysis.rows import Row
from sgxlab.runtimes.table import RUNTIMES, runtime_asked_in
from sgxlab.spec.experiment import STORE_BYPASS, Case, Platform
from sgxlab.spec.factors import levels_of
from sgxlab.spec.sections import SCRIPTS
from sgxlab.spec.settings import GUEST_SETTINGS, OF_GUESTS

LIBRARY_OS, ENCLAVE, GUEST, COMMAND = "library_os", "enclave", "guest", "command"
UNSET = "unset"
_MITIGATION = re.compile(r"mitigat|ssb|store.?bypass", re.IGNORECASE)


class Variation(NamedTuple):
    factor: str
    """A setting, a parameter, `platform`, `command`, or a part of a runtime: store bypass, library OS or enclave."""
    before: str = ""
    after: str = ""
    is_parameter: bool = False

    @property
    def is_mitigation(self) -> bool:
        return names_a_mitigation(self.factor)


def names_a_mitigation(factor: str) -> bool:
    return bool(_MITIGATION.search(factor))


def differences(before: Row, after: Row) -> list[Variation]:
    levels = [
        {name: level.label for name, level in levels_of(row.case.params, row.case.labels).items()}
        for row in (before, after)
    ]
    own = {"runtime", *[STORE_BYPASS] * bool(after.case.store_bypass)}
    params = [one._replace(is_parameter=True) for one in _between(*levels) if one.factor not in own]
    # `{{ runtime }}` can choose another program, which no parameter shows.
    is_rewritten = not params and _work(before.case) != _work(after.case)
    command = [Variation(COMMAND)] * is_rewritten
    return _of_runtimes(before, after) + command + params + _of_platforms(before.platform, after.platform)


def _work(case: Case) -> list[object]:
    return [getattr(case, name) for name in (*SCRIPTS, "environment")]


def settings_of(platform: Platform) -> dict[str, str]:
    return {name: level.label for name, level in levels_of(platform.factors, platform.labels).items()}


def _between(before: dict[str, str], after: dict[str, str]) -> list[Variation]:
    found = (Variation(name, before.get(name, UNSET), after.get(name, UNSET)) for name in before | after)
    return [one for one in found if one.before != one.after]


def _lacks_store_bypass(row: Row) -> bool:
    runtime = runtime_asked_in(row.case.params)
    return row.case.store_bypass == "disabled" or runtime.disables_store_bypass or runtime.in_enclave


def _of_runtimes(before: Row, after: Row) -> list[Variation]:
    first, second = (runtime_asked_in(row.case.params) for row in (before, after))
    parts = {
        STORE_BYPASS: (_lacks_store_bypass(before), _lacks_store_bypass(after)),
        LIBRARY_OS: (first.is_library_os, second.is_library_os),
        ENCLAVE: (first.in_enclave, second.in_enclave),
    }
    is_opaque = any(one.name not in RUNTIMES or one.simulated for one in (first, second))
    is_undone = any(was and not now for was, now in parts.values())
    if first.name != second.name and is_undone:
        return [Variation("runtime", first.name, second.name)]
    found = [Variation(part) for part, (was, now) in parts.items() if was != now]
    return found + [Variation("runtime", first.name, second.name)] * (is_opaque and first.name != second.name)


def _of_platforms(before: Platform, after: Platform) -> list[Variation]:
    found = _between(settings_of(before), settings_of(after))
    if bool(before.guest) == bool(after.guest):
        return found or [Variation("platform", before.name, after.name)] * (before.name != after.name)
    # A guest comes with its size and its paging, and takes the place of the host's EPC.
    with_it = {*OF_GUESTS, *(one.name for one in GUEST_SETTINGS), "host_epc", "thp"}
    if not after.guest:
        return [Variation("platform", before.name, after.name)]
    return [Variation(GUEST, before.name, after.name), *(one for one in found if one.factor not in with_it)]
