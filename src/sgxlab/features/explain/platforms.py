"""The platforms that lead from bare metal to one of the file's, a setting at a time."""

from collections.abc import Mapping

from sgxlab.planning.epc import share_epc
from sgxlab.planning.host import Survey
from sgxlab.spec.experiment import Experiment, Platform
from sgxlab.spec.factors import Level, levels_of, size_level
from sgxlab.spec.platforms import platform_at
from sgxlab.spec.settings import (
    GUEST_SETTINGS,
    HOST_SETTINGS,
    OF_GUESTS,
    PLAINEST_GUEST,
    SETTING_NAMED,
    Scope,
)

Levels = Mapping[str, Level]

_ORDER = [one.name for one in (*HOST_SETTINGS, *GUEST_SETTINGS)]
_SIZES = ("vcpus", "memory", "epc", "epc_reserve", "cpus", "numa_node")
"""A guest may not start without them."""


def _levels(platform: Platform) -> dict[str, Level]:
    return levels_of(platform.factors, platform.labels)


class PlatformSteps:
    def __init__(self, experiment: Experiment) -> None:
        self._known = list(experiment.platforms)
        bare = [one for one in experiment.platforms if not one.guest]
        if first := min(bare, key=lambda one: one.name != experiment.baseline.get("platform"), default=None):
            self.base = self._like(
                first, {name: one for name, one in _levels(first).items() if name != "host_epc"}
            )
            return
        shared = {
            name: level
            for name, level in _levels(experiment.platforms[0]).items()
            if name in SETTING_NAMED and name not in (*OF_GUESTS, "host_epc")
            if all(one.factors.get(name) == level.value for one in experiment.platforms)
        }
        families = {one.family for one in experiment.platforms}
        self.base = platform_at(
            next(name for name in ("bare-metal", "host", "host-alone") if name not in families), shared, []
        )
        self._known.append(self.base)

    @property
    def without_root(self) -> Platform:
        own = _levels(self.base).items()
        return self._like(
            self.base, {name: one for name, one in own if SETTING_NAMED[name].scope is Scope.PLACEMENT}
        )

    def with_epc_of(self, target: Platform, survey: Survey) -> Platform | None:
        """Bare metal with as much EPC as the target's guest."""
        if not target.guest or not (size := target.guest.epc):
            return None
        if size == "max":
            node = int(target.host.get("numa_node", min(survey.epc_by_node, default=0)))
            size = (
                share_epc(target.guest, target.host, survey.epc_by_node, node).guests[0]
                if survey.epc_by_node
                else 0
            )
        return self._like(self.base, _levels(self.base) | {"host_epc": size_level(size)})

    def up_to(self, target: Platform, survey: Survey) -> list[Platform]:
        """Those after bare metal, in which a guest comes first and at its plainest."""
        wanted, now, steps = _levels(target), _levels(self.base), []
        if target.guest:
            now |= {name: wanted[name] for name in _SIZES if name in wanted} | levels_of(PLAINEST_GUEST, {})
            # While a job holds the host, the mode that it shows is the job's.
            if "paging" not in wanted and (survey.holder or survey.settings.get("paging") == "nested"):
                del now["paging"]
            steps.append(self._like(target, now))
        for name in _ORDER:
            now = {other: one for other, one in now.items() if other != name}
            now |= {name: wanted[name]} if name in wanted else {}
            steps.append(self._like(target, now))
        return [one for place, one in enumerate(steps) if one not in (self.base, *steps[:place])]

    def _like(self, target: Platform, levels: Levels) -> Platform:
        """The platform that has these levels. A new one is named after the target and what differs from it."""
        ordered, wanted = {name: levels[name] for name in _ORDER if name in levels}, _levels(target)
        named = [name for name in _ORDER if name in target.swept or levels.get(name) != wanted.get(name)]
        made = platform_at(target.family, ordered, [name for name in named if name in levels])
        for known in (target, *self._known):
            if (known.host, known.guest) == (made.host, made.guest):
                return known
        suffix = ",".join(f"{name}={levels[name].label if name in levels else 'unset'}" for name in named)
        self._known.append(made.model_copy(update={"name": f"{target.family}[{suffix}]"}))
        return self._known[-1]
