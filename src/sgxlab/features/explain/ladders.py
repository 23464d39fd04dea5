"""Builds a ladder for each case on each platform, from the steps that the hosts can measure."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from sgxlab import workloads
from sgxlab.analysis.explaining.differences import ENCLAVE, GUEST, LIBRARY_OS
from sgxlab.features.explain.abilities import Abilities
from sgxlab.features.explain.cases import key_under, price_cases, runtimes_up_to
from sgxlab.features.explain.platforms import PlatformSteps
from sgxlab.planning.pending import Trials
from sgxlab.planning.sittings import TrialKey
from sgxlab.report.explaining.causes import TITLES
from sgxlab.runtimes.base import Runtime
from sgxlab.runtimes.table import NATIVE, NATIVE_SSBD, RUNTIMES, runtime_asked_in, store_bypass_arm
from sgxlab.spec.experiment import STORE_BYPASS, Case, Experiment, Ladder, Platform


@dataclass(eq=False)
class _Climb:
    trials: list[tuple[Platform, Case]] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)

    @property
    def keys(self) -> list[TrialKey]:
        return [(platform.name, case.key) for platform, case in self.trials]


def _step_name(runtime: Runtime) -> str:
    if runtime is NATIVE:
        return "the plain program"
    if runtime.disables_store_bypass:
        return TITLES[STORE_BYPASS]
    if runtime.in_enclave:
        return TITLES[ENCLAVE]
    return TITLES[LIBRARY_OS] if runtime.is_library_os else f"the runtime {runtime.name}"


def _may_enter_an_enclave(case: Case) -> bool:
    """A user's program may do so by itself."""
    runtime = runtime_asked_in(case.params)
    return runtime.in_enclave or runtime.name not in RUNTIMES or not (case.use or runtime.is_library_os)


def _without_parts(climbs: list[_Climb]) -> list[_Climb]:
    """One that is the start of another says nothing more, unless it lacks a step that the other does not."""
    passing: dict[TrialKey, list[_Climb]] = defaultdict(list)
    kept = set()
    for climb in sorted(climbs, key=lambda one: (-len(one.trials), -len(one.missing))):
        if climb.trials and not any(
            climb.missing.keys() <= one.missing.keys() for one in passing[climb.keys[-1]]
        ):
            kept.add(climb)
            for trial in climb.keys:
                passing[trial].append(climb)
    return [climb for climb in climbs if climb in kept]


class LadderBuilder:
    def __init__(
        self, asked: Experiment, variants: Mapping[str, Case], steps: PlatformSteps, hosts: Abilities
    ) -> None:
        """`variants` has every case under each runtime that leads up to its own, by key."""
        self._asked, self._variants, self._steps, self._hosts = asked, variants, steps, hosts
        self._base = steps.without_root if hosts.no_root else steps.base
        self._climbs = {(p.name, case.key): self._climb(case, p) for p, case in asked.trials()}

    def trials_for(self, asked: Trials) -> set[TrialKey]:
        climbs = [self._climbs[trial] for trial in asked]
        return {trial for climb in (*climbs, *self._prices(climbs)) for trial in climb.keys}

    def experiment(self) -> Experiment:
        climbs = _without_parts(list(self._climbs.values()))
        climbs += self._prices(climbs)
        trials = [trial for climb in climbs for trial in climb.trials]
        return self._asked.model_copy(
            update={
                "baseline": {},
                "platforms": list({platform.name: platform for platform, _ in trials}.values()),
                "cases": list({case.key: case for _, case in trials}.values()),
                "ladders": [Ladder(trials=climb.keys, missing=climb.missing) for climb in climbs],
                # They name rows and a baseline that the ladders do not have.
                "figures": {
                    name: one for name, one in self._asked.figures.items() if one.get("kind") == "waterfall"
                },
                "tables": {},
                "numbers": {},
            }
        )

    @property
    def missing(self) -> dict[str, str]:
        return {name: why for climb in self._climbs.values() for name, why in climb.missing.items()}

    def _climb(self, case: Case, target: Platform) -> _Climb:
        climb, hosts = _Climb(), self._hosts
        if self._base != self._steps.base:
            climb.missing["the host's settings"] = hosts.no_root
        self._add_runtimes(climb, case)
        if not climb.trials:
            return climb
        top, survey = climb.trials[-1][1], hosts.surveys[0]
        runtime = runtime_asked_in(top.params)
        lacks_enclave = runtime_asked_in(case.params).in_enclave and not runtime.in_enclave
        if (lacks_enclave or _may_enter_an_enclave(top)) and (
            smaller := self._steps.with_epc_of(target, survey)
        ):
            why = "there is no enclave" if lacks_enclave else hosts.against_setting("host_epc", smaller)
            self._add(climb, "the guest's amount of EPC", why, [smaller], top)
        why = hosts.no_root
        if target.guest:
            why = hosts.no_guests or hosts.against_runtime(runtime, target, is_asked=True)
        if onward := [] if target == self._base else self._steps.up_to(target, survey):
            self._add(climb, TITLES[GUEST] if target.guest else target.name, why, onward, top)
        return climb

    @staticmethod
    def _add(climb: _Climb, name: str, why_not: str, platforms: list[Platform], case: Case) -> None:
        if why_not:
            climb.missing[name] = why_not
        else:
            climb.trials += [(platform, case) for platform in platforms]

    def _add_runtimes(self, climb: _Climb, case: Case) -> None:
        asked, hosts = runtime_asked_in(case.params), self._hosts
        if key_under(case, asked) not in self._variants:
            climb.missing[_step_name(NATIVE_SSBD)] = f"{case.use} has no `runtime`"
            climb.trials.append((self._base, case.model_copy(update={"evidence": True})))
            return
        can_disable = not hosts.against_arm("disabled")
        for runtime in runtimes_up_to(asked):
            own = self._variants[key_under(case, runtime)].model_copy(update={"evidence": True})
            why = workloads.skip_reason(own, runtime.name) or ""
            if arm := store_bypass_arm(runtime):
                why = why or hosts.against_arm(arm)
                own = own.model_copy(update={"store_bypass": arm})
            else:
                why = why or hosts.against_runtime(runtime, self._base, runtime == asked)
                labelled = {"params": own.params | {STORE_BYPASS: "disabled"}, "store_bypass": "disabled"}
                own = own.model_copy(update=labelled) if can_disable else own
            self._add(climb, _step_name(runtime), why, [self._base], own)

    def _prices(self, climbs: list[_Climb]) -> list[_Climb]:
        """An empty ecall and ocall on each platform where calls may be counted."""
        platforms = {p.name: p for climb in climbs for p, case in climb.trials if _may_enter_an_enclave(case)}
        return [
            _Climb([(platform, case)])
            for platform in platforms.values()
            for case in price_cases()
            if all(one.epc for one in (p.guest for p in self._asked.platforms) if one)
            and not self._hosts.against_runtime(runtime_asked_in(case.params), platform, is_asked=False)
        ]
