"""An explanation as every output tells it: its lines, its sentences and its record."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sgxlab.analysis import caveats
from sgxlab.analysis.explaining.differences import ENCLAVE
from sgxlab.analysis.explaining.steps import LEAST_CAUSE, Explanation, MeasuredStep, explanations
from sgxlab.analysis.ratios import Ratio
from sgxlab.analysis.rows import Row
from sgxlab.errors import BadInput
from sgxlab.report.explaining import causes, counts
from sgxlab.report.model import wording
from sgxlab.report.model.results import Results
from sgxlab.report.pivots.points import main_metrics
from sgxlab.spec import levels
from sgxlab.spec.experiment import STORE_BYPASS, Case, Platform, Scalar
from sgxlab.spec.pivots import named

ORDER_NOTE = "Each step is measured on top of those before it, so the shares depend on their order."
_NEARLY_ALL = 0.9
_LEAST_REMAINDER = 0.0005


class StepLine(NamedTuple):
    title: str
    ratio: Ratio
    verdict: str
    step: MeasuredStep | None = None


def _stated(ratio: Ratio | None) -> str:
    return (
        f"{wording.change(ratio.value)} ({wording.change_interval(ratio)})" if ratio else "an unknown amount"
    )


@dataclass(frozen=True)
class Account:
    explanation: Explanation
    results: Results

    @cached_property
    def params(self) -> dict[str, Scalar]:
        """Those that no step changes."""
        case, cases = self.explanation.asked[0], self._cases
        return {
            name: value
            for name, value in case.params.items()
            if all(other.params.get(name) == value for other in cases) and name != STORE_BYPASS
        }

    @cached_property
    def _cases(self) -> list[Case]:
        return [row.case for row in self.explanation.rows] + [case for case, _ in self.explanation.absent]

    def conditions(self, case: Case, platform: Platform) -> str:
        """What tells a row from the others of its chain."""
        platforms = {row.platform.name for row in self.explanation.rows} | {self.explanation.asked[1].name}
        own = [name for name in case.params if name not in self.params and name != "runtime"]
        own = [name for name in own if name != STORE_BYPASS or not case.store_bypass]
        runtime = "" if "runtime" in self.params else str(case.params.get("runtime", ""))
        place = " on ".join(filter(None, [runtime, platform.name * (len(platforms) > 1)]))
        return " with ".join(filter(None, [place, wording.params(case, own)])) or platform.name

    def _of(self, row: Row) -> str:
        return self.conditions(row.case, row.platform)

    @property
    def title(self) -> str:
        rows = self.explanation.rows
        params = wording.params(self.explanation.asked[0], self.params)
        subject = (
            rows[0].case.workload
            + f" ({params})" * bool(params)
            + f" on {rows[0].unlike_host}" * bool(rows[0].unlike_host)
        )
        ends = f", from {self._of(rows[0])} to {self._of(rows[-1])}" * (len(rows) > 1)
        return f"{subject}: {rows[0].metric}{ends}"

    @cached_property
    def caveats(self) -> dict[str, str]:
        rows = [*self.explanation.rows, *(step.after for step in self.explanation.steps)]
        return caveats.sentences_by_label(caveat for row in rows for caveat in row.caveats)

    @cached_property
    def missing(self) -> dict[str, str]:
        """Each step without a ratio, with why."""
        reasons = {
            (attempt.key, visit.platform): f"{attempt.status}: {' '.join(attempt.reason.split())}"
            for visit in (self.results.visits if self.explanation.absent else ())
            for attempt in visit.attempts
            if attempt.status in ("failed", "skipped")
        }
        found = {
            self.conditions(case, platform): reasons.get((case.key, platform.name), "it has no result")
            for case, platform in self.explanation.absent
        }
        found |= {
            causes.title(one.differences): one.after.note for one in self.explanation.steps if not one.ratio
        }
        first = self.explanation.rows[0]
        if first.case.evidence and first.enclave in ("hardware", "simulator"):
            found[causes.TITLES[ENCLAVE]] = "the program enters its enclave by itself, so every step has it"
        return {**self.explanation.missing, **found}

    @property
    def lines(self) -> list[StepLine]:
        explanation = self.explanation
        lines = [
            StepLine(causes.title(step.differences), step.ratio, self._verdict(step), step)
            for step in explanation.steps
            if step.ratio
        ]
        if (rest := explanation.remainder) and abs(rest - 1) >= _LEAST_REMAINDER:
            lines.append(StepLine("remainder", Ratio(math.log(rest), 0, 0), ""))
        if (total := explanation.total) and total.ratio:
            lines.append(StepLine("in all", total.ratio, "" if total.resolved else "unresolved"))
        return lines

    def _verdict(self, step: MeasuredStep) -> str:
        if not step.resolved:
            return "unresolved"
        if step.is_cause:
            return "worse" if (share := self.explanation.share(step)) is None else f"{share:.0%} of all"
        return "no cause" if step.bar or abs(step.harm) < LEAST_CAUSE else "better"

    @property
    def sentences(self) -> list[str]:
        """The largest cause, its evidence, and what to try."""
        explanation = self.explanation
        if not explanation.causes:
            return [self._why_no_cause()]
        largest, *others = explanation.causes
        said = [self._largest(largest), *counts.evidence(largest), causes.remedy(largest)]
        if others:
            named = "; ".join(f"{causes.title(step.differences)}, {_stated(step.ratio)}" for step in others)
            said.append(f"Also: {named}.")
        return said + [
            f"For {causes.title(step.differences)}, the calls' count and cost disagree with the step."
            for step in explanation.steps
            if step is not largest and step.calls and not step.calls.agrees and not step.bar
        ]

    def _largest(self, step: MeasuredStep) -> str:
        explanation = self.explanation
        name = (
            wording.capitalized(title)
            if (title := causes.title(step.differences)).startswith(("the ", "an "))
            else title
        )
        effect = f"changes {explanation.metric} by {_stated(step.ratio)}"
        share, others = explanation.share(step), [one for one in explanation.steps if one is not step]
        if share is None:
            return f"{name} {effect}, though in all no overhead is resolved."
        # What the others' intervals leave open must be small too.
        is_alone = all(
            one.ratio and not one.is_cause and one.harm + (one.ratio.margin or 0) < step.harm / 2
            for one in others
        )
        if share >= _NEARLY_ALL and is_alone:
            return f"{name} accounts for the overhead: it {effect}."
        if share >= _NEARLY_ALL:
            return f"{name} is the largest cause that is resolved: it {effect}."
        larger = [causes.title(one.differences) for one in others if one.harm > step.harm]
        return (
            f"{name} accounts for only a part of the overhead, {share:.0%}: it {effect}."
            + f" The step to {' and '.join(larger)} may be larger, but shows no cause." * bool(larger)
        )

    def _why_no_cause(self) -> str:
        steps = [step for step in self.explanation.steps if step.ratio]
        if not steps:
            return "No step could be measured."
        if bar := min(filter(None, (step.bar for step in steps)), default=None):
            return f"No cause is named. {bar.sentence}"
        if any(
            step.ratio and step.ratio.leaves_a_large_slowdown_open(step.after.better)
            for step in steps
            if not step.resolved
        ):
            return "No cause is named, since the intervals are too wide. Add `rounds`, or a `precision`."
        return "No cause is named: no step is resolved as at least 1% worse."

    def as_record(self) -> dict[str, Any]:
        explanation = self.explanation
        first, last = explanation.rows[0], explanation.rows[-1]
        return {
            "workload": first.case.workload,
            "params": self.params,
            "metric": first.metric,
            "better": first.better,
            "from": self._of(first),
            "to": self._of(last),
            "hosts": last.hosts,
            **_ends(explanation.total.ratio if explanation.total else None),
            "remainder": explanation.remainder,
            "steps": [self._step_record(step) for step in explanation.steps],
            "missing": [{"step": name, "reason": why} for name, why in self.missing.items()],
            "cause": next((causes.title(step.differences) for step in explanation.causes), None),
            "text": " ".join(self.sentences),
            "caveats": list(self.caveats),
        }

    def _step_record(self, step: MeasuredStep) -> dict[str, Any]:
        check = step.calls
        return {
            "from": self._of(step.before),
            "to": self._of(step.after),
            "name": causes.title(step.differences),
            "factors": [one.factor for one in step.differences],
            **_ends(step.ratio),
            "pairs": step.ratio.pairs if step.ratio else 0,
            "resolved": step.resolved,
            "is_cause": step.is_cause,
            "share": self.explanation.share(step) if step.is_cause else None,
            "counts_from": dict(step.before.counts),
            "counts_to": dict(step.after.counts),
            "uncounted": dict(step.after.uncounted),
            "calls": check
            and {
                "predicted": check.predicted,
                "measured": check.measured,
                "unit": step.after.unit,
                "agree": check.agrees,
            },
        }

    @property
    def count_table(self) -> Iterator[list[str]]:
        """Its heading, and then a line for each thing that was counted, with a column for each row of the chain."""
        rows = self.explanation.rows
        if names := sorted(
            {name for row in rows for name in row.counts}, key=lambda name: ("." in name, name)
        ):
            yield ["in one counted run", *map(self._of, rows)]
        for name in names:
            yield [
                counts.noun(name),
                *(f"{row.counts[name]:,}" if name in row.counts else "" for row in rows),
            ]

    @property
    def uncounted(self) -> dict[str, str]:
        return {
            counts.noun(name): why for row in self.explanation.rows for name, why in row.uncounted.items()
        }


def _ends(ratio: Ratio | None) -> dict[str, float | None]:
    values = (ratio.value, ratio.low, ratio.high) if ratio else (None, None, None)
    return dict(zip(("ratio", "ratio_low", "ratio_high"), values, strict=True))


def accounts(results: Results) -> list[Account]:
    """Of every metric, each workload's main one first."""
    found, main = explanations(results.measured, results.manifest.experiment), main_metrics(results.measured)
    ordered = sorted(found, key=lambda one: one.metric != main[one.rows[0].case.workload])
    return [Account(one, results) for one in ordered]


def of_main_metrics(found: Sequence[Account]) -> list[Account]:
    main: dict[str, str] = {}
    return [
        one
        for one in found
        if main.setdefault(one.explanation.asked[0].workload, one.explanation.metric)
        == one.explanation.metric
    ]


def chosen(results: Results, only: Sequence[str], metric: str | None) -> list[Account]:
    """`only` is matched against where each explanation ends, or else against any of its rows."""
    if not (found := accounts(results)):
        fix = "name the level to start from with --baseline, as in `--baseline variant=base`"
        if not results.rows:
            raise BadInput("the run has no results to explain", "see `sgxlab summary` for what failed")
        raise BadInput("no two rows of this run do the same work under different conditions", fix)
    if metric:
        metric = named(metric, list(dict.fromkeys(one.explanation.metric for one in found)), "metric")
    experiment = results.manifest.experiment
    known = set().union(
        *map(levels.of_platform, experiment.platforms), *map(levels.of_case, experiment.cases)
    )
    wanted = levels.wanted_levels(only, known)

    def is_wanted(case: Case, platform: Platform) -> bool:
        return levels.matches(levels.of_case(case) | levels.of_platform(platform), wanted)

    found = [one for one in found if metric in (None, one.explanation.metric)]
    ending = [one for one in found if is_wanted(*one.explanation.asked)]
    passing = [one for one in found if any(is_wanted(row.case, row.platform) for row in one.explanation.rows)]
    if not ending and not passing:
        raise BadInput("no explanation has all that --only names", "name less")
    return ending or passing
