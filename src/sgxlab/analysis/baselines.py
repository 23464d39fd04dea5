"""Finding each row's baseline: the row that differs from it only in the experiment's baseline level."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from sgxlab.analysis import doubts
from sgxlab.analysis.observations import unequal_work
from sgxlab.analysis.ratios import holm, looks_of, paired_ratio
from sgxlab.analysis.rows import Row
from sgxlab.spec.experiment import Case, Experiment, Platform, Scalar, case_key

Level = Mapping[str, Scalar]


def with_ratios(rows: list[Row], experiment: Experiment) -> list[Row]:
    baselines = _Baselines(experiment)
    by_trial: dict[tuple[str, str, str, str], list[Row]] = defaultdict(list)
    for row in rows:
        by_trial[row.case.key, row.platform.name, row.metric, row.unit].append(row)

    def compared(row: Row) -> Row:
        case, platform = baselines.of(row.case, row.platform)
        if case is None or platform is None:
            return row
        if (case.key, platform.name) == (row.case.key, row.platform.name):
            return replace(row, is_baseline=True)
        return _against(row, by_trial[case.key, platform.name, row.metric, row.unit], experiment)

    rows = [compared(row) for row in rows]
    adjusted = holm([row.ratio for row in rows])
    return [row if p is None else replace(row, p_adjusted=p) for row, p in zip(rows, adjusted, strict=True)]


def _against(row: Row, candidates: list[Row], experiment: Experiment) -> Row:
    if not candidates:
        return replace(row, note="the baseline has no successful trial")
    paired = [c for c in candidates if c.machine == row.machine and c.medians.keys() & row.medians.keys()]
    if not paired:
        return replace(row, note="no round on one host has both this and the baseline")
    # If a fallback hit one side only, the ratio would be the runtime's cost under another name.
    alike = [c for c in paired if c.runtime == row.runtime or c.asked_runtime != row.asked_runtime]
    if not alike:
        return replace(row, note=f"this ran as {row.runtime} and the baseline as {paired[0].runtime}")
    if len(alike) > 1:
        return replace(row, note="the baseline ran under more than one runtime")
    baseline = alike[0]
    ratio = paired_ratio(row.medians, baseline.medians, looks_of(experiment))
    if ratio is None:
        return replace(row, note="a round's median is zero or negative")
    caveats = row.caveats | baseline.caveats | unequal_work(row, baseline)
    samples_vary = any(side.sketch[0] < side.sketch[-1] for side in (row, baseline))
    found = (*row.doubts, *doubts.of_ratio(ratio, samples_vary, experiment.precision))
    return replace(row, baseline=baseline, ratio=ratio, caveats=caveats, doubts=found)


class _Baselines:
    """Works from the experiment, not the results, so that a failed trial never changes who is compared."""

    def __init__(self, experiment: Experiment) -> None:
        self._level = experiment.baseline
        self._platforms = experiment.platforms
        settings = {"platform", *(name for platform in self._platforms for name in platform.factors)}
        self._platform_level = {name: value for name, value in self._level.items() if name in settings}
        self._param_level: dict[str, dict[str, Scalar]] = defaultdict(dict)
        for case in experiment.cases:
            for name, value in self._level.items():
                if name != "platform" and _is_at(case.params, case.labels, {name: value}):
                    self._param_level[case.workload][name] = value
        self._cases: dict[str, list[Case]] = defaultdict(list)
        for case in experiment.cases:
            if _is_at(case.params, case.labels, self._param_level[case.workload]):
                self._cases[self._apart_from_level(case)].append(case)

    def of(self, case: Case, platform: Platform) -> tuple[Case | None, Platform | None]:
        cases = self._cases[self._apart_from_level(case)]
        level = _without(self._platform_level, self._param_level[case.workload])
        if not level and not self._param_level[case.workload]:
            return None, None
        return cases[0] if len(cases) == 1 else None, self._platform(platform, level)

    def _apart_from_level(self, case: Case) -> str:
        return case_key(case.workload, _without(case.params, self._param_level[case.workload]))

    def _platform(self, platform: Platform, level: Level) -> Platform | None:
        if "platform" in level:
            named = [p for p in self._platforms if p.name == level["platform"]]
            return named[0] if named and len(level) == 1 else None
        if _is_at(platform.factors, platform.labels, level):
            return platform
        candidates = [
            other
            for other in self._platforms
            if _is_at(other.factors, other.labels, level)
            and _without(other.factors, level) == _without(platform.factors, level)
            and (other.guest is None) == (platform.guest is None)
        ]
        candidates = [other for other in candidates if other.family == platform.family] or candidates
        return candidates[0] if len(candidates) == 1 else None


def _is_at(values: Level, labels: Mapping[str, str], level: Level) -> bool:
    return all(
        name in values and wanted in (values[name], labels.get(name)) for name, wanted in level.items()
    )


def _without(values: Level, level: Level) -> dict[str, Scalar]:
    return {name: value for name, value in values.items() if name not in level}
