"""Finds chains in a run that has no ladders: from its plainest row to each farthest one, a factor at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from sgxlab.analysis.explaining.differences import GUEST, UNSET, names_a_mitigation, settings_of
from sgxlab.analysis.rows import Row
from sgxlab.runtimes.table import NATIVE, below, runtime_named
from sgxlab.spec.experiment import Experiment, Platform, Scalar
from sgxlab.spec.settings import PLAINEST_GUEST

_OFF, _ON = {"false", "off", "no", "none", "disabled"}, {"true", "on", "yes", "enabled"}

_Conditions = tuple[str, ...]
"""The level of each factor, in the order in which a chain changes them."""


def found_chains(rows: Sequence[Row], experiment: Experiment) -> Iterator[list[Row]]:
    """`rows` are of one workload and metric. Parameters that set the work, such as a size, stay as they are."""
    switches = _switches(rows, experiment.baseline)
    same_work: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        same_work[repr(sorted(item for item in row.case.params.items() if item[0] not in switches))].append(
            row
        )
    for own in same_work.values():
        if len(own) > 1:
            yield from _Grid(own, switches, experiment).chains()


def _switches(rows: Sequence[Row], baseline: Mapping[str, Scalar]) -> dict[str, str]:
    """The parameters that are conditions of the same work, each with the level that a chain starts from."""
    levels: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        for name, value in row.case.params.items():
            levels[name][str(value)] = None
    switches = {}
    for name, own in levels.items():
        is_switch = {level.lower() for level in own} <= _OFF | _ON or names_a_mitigation(name)
        plain = (level for level in own if level.lower() in (*_OFF, "0", NATIVE.name))
        if name in baseline:
            switches[name] = str(baseline[name])
        elif is_switch or name == "runtime":
            switches[name] = next(plain, next(iter(own)))
    return switches


def _platform_levels(
    platforms: Sequence[Platform], baseline: Mapping[str, Scalar]
) -> dict[str, dict[str, str]]:
    """By name, the plainest first. Bare metal is lent the plainest guest's settings, to be its neighbour."""

    def distance(platform: Platform) -> tuple[int, ...]:
        own = platform.factors | {"platform": platform.name}
        return (
            bool(platform.guest),
            sum(own.get(name, level) != level for name, level in baseline.items()),
            sum(own.get(name, level) != level for name, level in PLAINEST_GUEST.items()),
        )

    ordered = sorted(platforms, key=distance)
    of_bare = {name for one in ordered if not one.guest for name in one.factors}
    of_guest = next((settings_of(one) for one in ordered if one.guest), {})
    lent = {name: level for name, level in of_guest.items() if name not in of_bare}
    twins: dict[str, list[str]] = defaultdict(list)
    levels = {}
    for one in ordered:
        own = {GUEST: str(bool(one.guest))} | (settings_of(one) if one.guest else lent | settings_of(one))
        (alike := twins[repr(sorted(own.items()))]).append(one.name)
        levels[one.name] = own | {"platform": str(len(alike))}
    return levels


class _Grid:
    """Rows that do the same work."""

    def __init__(self, rows: Sequence[Row], switches: Mapping[str, str], experiment: Experiment) -> None:
        present = {row.platform.name for row in rows}
        platforms = _platform_levels(
            [p for p in experiment.platforms if p.name in present], experiment.baseline
        )
        settings = list(dict.fromkeys(name for own in platforms.values() for name in own))
        early = [*filter(names_a_mitigation, switches), "runtime"]
        late = [name for name in switches if name not in early]

        def conditions(params: Mapping[str, Scalar], platform: str) -> _Conditions:
            first, last = ([str(params.get(name, UNSET)) for name in names] for names in (early, late))
            return (*first, *(platforms[platform].get(name, UNSET) for name in settings), *last)

        self._runtime = len(early) - 1
        self._rows = {conditions(row.case.params, row.platform.name): row for row in rows}
        plainest = conditions(switches, next(iter(platforms)))
        self._origin = min(self._rows, key=lambda own: len(self._changed(plainest, own)))

    def chains(self) -> Iterator[list[Row]]:
        chains = [
            self._longest_to(end) for end in self._rows if end != self._origin and self._is_farthest(end)
        ]
        passed = {one for chain in chains for one in chain[:-1]}
        return ([self._rows[one] for one in chain] for chain in chains if chain[-1] not in passed)

    def _is_farthest(self, end: _Conditions) -> bool:
        """A runtime that leads to another may still lie on no chain, as a library OS does beside `native-ssbd`."""
        return not any(
            other != end
            and end[self._runtime] in (other[self._runtime], self._origin[self._runtime])
            and self._leads_to(end, other)
            for other in self._rows
        )

    @staticmethod
    def _changed(one: _Conditions, other: _Conditions) -> list[int]:
        return [place for place, levels in enumerate(zip(one, other, strict=True)) if len(set(levels)) > 1]

    def _leads_to(self, one: _Conditions, later: _Conditions) -> bool:
        """Whether going on to `later` undoes nothing."""
        return all(
            one[place] == self._origin[place]
            or (
                (
                    place == self._runtime
                    and one[place] in (lower.name for lower in below(runtime_named(later[place])))
                )
                and not self._undoes_store_bypass(one[place], later[place])
            )
            for place in self._changed(one, later)
        )

    @staticmethod
    def _undoes_store_bypass(one: str, later: str) -> bool:
        return runtime_named(one).disables_store_bypass and not runtime_named(later).in_enclave

    def _longest_to(self, end: _Conditions) -> list[_Conditions]:
        between = [one for one in self._rows if self._leads_to(one, end)]

        @cache
        def onward(one: _Conditions) -> list[_Conditions]:
            ahead = (later for later in between if later != one and self._leads_to(one, later))
            ordered = sorted(ahead, key=lambda later: self._changed(one, later))
            return [one, *max(map(onward, ordered), key=len, default=[])]

        return onward(self._origin)
