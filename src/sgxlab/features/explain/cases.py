"""The cases that ladders add to a file's: its own under the runtimes that lead up to them, and the calls' prices."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from sgxlab.runtimes.base import Runtime
from sgxlab.runtimes.table import NATIVE, NATIVE_SSBD, below, runtime_asked_in
from sgxlab.spec.cases import WorkloadEntry
from sgxlab.spec.experiment import PRICED_CALLS, Case, case_key
from sgxlab.spec.load import read
from sgxlab.spec.own.runtimes import OwnRuntimes
from sgxlab.spec.sections import WorkloadSection
from sgxlab.spec.yaml.place import Outline, Place
from sgxlab.workloads.catalog import BUILT_IN

_PRICE_SAMPLES, _PRICE_WARMUP = 10_000, 1_000


def runtimes_up_to(asked: Runtime) -> list[Runtime]:
    return [NATIVE, NATIVE_SSBD] if asked in (NATIVE, NATIVE_SSBD) else [*below(asked), asked]


def key_under(case: Case, runtime: Runtime) -> str:
    return case_key(case.workload, case.params | {"runtime": runtime.name})


def cases_under_every_runtime(path: Path, sources: dict[str, Path]) -> list[Case]:
    """The sweep decides how a command is timed, so all its runtimes are resolved together."""
    file, root = read(path)
    runtimes = OwnRuntimes(file.runtimes, root / "runtimes")
    cases: list[Case] = []
    for index, section in enumerate(file.workloads):
        place = root / "workloads" / index
        entry = WorkloadEntry(section, place, BUILT_IN, runtimes)
        stand_ins: dict[str, str] = {}
        if not entry.use or "runtime" in entry.sweep:
            asked = list(dict.fromkeys(runtime_asked_in(case.params) for case in entry.cases(sources)))
            names = list(dict.fromkeys(one.name for runtime in asked for one in runtimes_up_to(runtime)))
            exclude = [rule for rule in section.exclude if "runtime" not in rule]
            swept = section.model_copy(
                update={"with_": section.with_ | {"runtime": names}, "exclude": exclude}
            )
            entry, stand_ins = WorkloadEntry(swept, place, BUILT_IN, runtimes), _stand_ins(section, asked)
        cases += entry.cases(sources, stand_ins)
    return cases


def _stand_ins(section: WorkloadSection, asked: Sequence[Runtime]) -> dict[str, str]:
    """For each runtime that the workload does not name, the neighbour whose `{{ runtime }}` it takes.

    Otherwise `./app-{{ runtime }}` would fail there, and a test for `native` would run another program.
    """
    written = section.model_dump_json(exclude_defaults=True)

    def is_named(runtime: Runtime) -> bool:
        return runtime in asked or bool(re.search(rf"{re.escape(runtime.name)}(?![\w-])", written))

    found: dict[str, str] = {}
    for runtime in asked:
        for lower in below(runtime):
            if not is_named(lower):
                found.setdefault(lower.name, runtime.name)
    if not is_named(NATIVE_SSBD):
        found[NATIVE_SSBD.name] = found.get(NATIVE.name, NATIVE.name)
    return found


@cache
def price_cases() -> list[Case]:
    nowhere = Place(Path(), Outline(1, {}))
    sections = (
        WorkloadSection.model_construct(use=use, name=name, samples=_PRICE_SAMPLES, warmup=_PRICE_WARMUP)
        for use, name in PRICED_CALLS.items()
    )
    entries = (WorkloadEntry(one, nowhere, BUILT_IN, OwnRuntimes({}, nowhere)) for one in sections)
    return [case for entry in entries for case in entry.cases({})]
