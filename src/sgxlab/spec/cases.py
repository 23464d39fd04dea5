"""Each combination of a workload's swept parameters becomes a case."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from sgxlab.errors import shown, suggest
from sgxlab.spec import factors
from sgxlab.spec.catalog import PROGRAM_RUNTIME, Catalog, Effort, WorkloadDefinition
from sgxlab.spec.exclusions import combinations
from sgxlab.spec.experiment import COUNTER_METRICS, Case
from sgxlab.spec.factors import Level
from sgxlab.spec.own.runtimes import OwnRuntimes
from sgxlab.spec.own.workload import OwnEntry, check_keys
from sgxlab.spec.sections import WorkloadSection
from sgxlab.spec.yaml.place import Place
from sgxlab.values.written import fold

OF_ANY_WORKLOAD = {"use", "name", "with_", "exclude", "samples", "warmup", "timeout", "counters"}


class WorkloadEntry:
    """One entry of `workloads`, checked, and counted before it is expanded."""

    def __init__(
        self, section: WorkloadSection, place: Place, catalog: Catalog, runtimes: OwnRuntimes
    ) -> None:
        self._runtimes = runtimes
        self.section = section
        self.place = place
        self.use = _built_in_name(section, place, catalog)
        self.name = section.name or self.use or ""
        self.definition = catalog[self.use] if self.use else None
        if self.definition:
            parameters = [
                runtimes.parameter if one is PROGRAM_RUNTIME else one for one in self.definition.parameters
            ]
            self._readers = {one.name: one.read for one in parameters}
            self.sweep = factors.read_sweep(parameters, section.with_, place / "with")
        else:
            self._own = OwnEntry(section, place, runtimes)
            self._readers = {"runtime": runtimes.parameter.read}
            self.sweep = self._own.parameters.sweep

    def cases(self, sources: dict[str, Path], stand_ins: Mapping[str, str] | None = None) -> Iterator[Case]:
        """`stand_ins` says what `{{ runtime }}` becomes under a runtime, if not its own name."""
        wanted = combinations(self.sweep, self.section.exclude, self._readers, self.place / "exclude")
        if self.definition:
            return self._built_in_cases(self.definition, wanted)
        return self._own.cases(wanted, sources, stand_ins or {})

    def _refuse_ignored(self, definition: WorkloadDefinition) -> None:
        unused = {name: "" for name, levels in self.sweep.items() if len(levels) > 1}
        for levels in factors.combinations(self.sweep):
            ignored = definition.ignored(factors.values_of(levels))
            if not (unused := {name: ignored[name] for name in unused if name in ignored}):
                return
        name, why = next(iter(unused.items()))
        cause = (
            f"nothing uses the parameter {shown(name)}, since {why}, so all its levels would do the same work"
        )
        raise (self.place / "with" / name).error(cause, "give it one value, or change the other parameters")

    def _built_in_cases(
        self, definition: WorkloadDefinition, wanted: list[dict[str, Level]]
    ) -> Iterator[Case]:
        section = self.section
        self._refuse_ignored(definition)
        for levels in wanted:
            params = factors.values_of(levels)
            if objection := definition.objection(params):
                with (self.place / "with").blamed():
                    raise objection
            default = definition.effort(params)
            warmup = default.warmup if section.warmup is None else section.warmup
            effort = Effort(section.samples or default.samples, warmup)
            yield Case(
                workload=self.name,
                use=self.use,
                params=params,
                labels=factors.labels_of(levels),
                metrics=definition.metrics | (COUNTER_METRICS if section.counters else {}),
                counters=section.counters,
                samples=effort.samples,
                warmup=effort.warmup,
                timeout=section.timeout or definition.timeout(params, effort),
                **self._runtimes.fields({name: level.label for name, level in levels.items()}),
            )


def _built_in_name(section: WorkloadSection, place: Place, catalog: Catalog) -> str | None:
    if section.use is None:
        check_keys(section, place)
        if section.command is None and section.server is None:
            fix = f"add `command` for your own, or `use` with one of: {', '.join(catalog)}"
            raise place.error("this workload has neither `use` nor `command`", fix)
        if section.name is None:
            raise place.error("this command has no `name`", "add one; results are listed under it")
        return None
    for key in sorted(section.model_fields_set - OF_ANY_WORKLOAD):
        fix = f"remove `{key}`, or remove `use` to run a command of your own"
        raise (place / key).error(f"a built-in workload takes no `{key}`", fix)
    use = fold(section.use)
    if use not in catalog:
        raise (place / "use").error(f"unknown workload {shown(section.use)}", suggest(use, catalog))
    return use
