"""One line of a summary."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sgxlab.analysis import caveats
from sgxlab.analysis.caveats import Caveat
from sgxlab.analysis.doubts import Doubt
from sgxlab.analysis.quantiles import Values
from sgxlab.analysis.ratios import ERROR_RATE, Ratio, Round
from sgxlab.spec.experiment import Case, Platform

COLUMNS = (
    *("workload", "params", "platform", "factors", "metric", "unit", "runtime", "machine", "hosts"),
    *("rounds", "samples", "median", "p99", "ratio", "ratio_low", "ratio_high"),
    *("pairs", "baseline", "better", "caveats", "note", "observed"),
    *("p90", "p99_9", "p_value", "p_adjusted", "resolved", "warnings", "packages", "load"),
)


@dataclass(frozen=True, eq=False)
class Row:
    """One metric of one case on one platform, from one real runtime and one kind of machine."""

    case: Case
    platform: Platform
    metric: str
    unit: str
    better: str
    runtime: str
    machine: str
    medians: Mapping[Round, float]
    samples: int
    median: float
    p90: float
    p99: float
    p99_9: float | None
    """None below a thousand samples."""
    sketch: Values
    """The samples of all rounds, sorted, and thinned evenly to a few thousand for drawing."""
    caveats: frozenset[Caveat]
    """With those of its baseline, which the ratio depends on."""
    observed: Mapping[str, float] = field(default_factory=dict)
    """What its trials counted beside their samples, such as interrupts: the median trial's."""
    packages: Mapping[str, str] = field(default_factory=dict)
    load: str = ""
    """Where a server's client ran."""
    unlike_host: str = ""
    """Its hosts' names, if the run has other hosts whose samples must not be pooled with theirs."""
    is_baseline: bool = False
    baseline: "Row | None" = None
    ratio: Ratio | None = None
    note: str = ""
    """Why a row that should have a ratio has none."""
    p_adjusted: float | None = None
    """The ratio's p after Holm's correction for all the run's ratios."""
    doubts: tuple[Doubt, ...] = ()

    @property
    def resolved(self) -> bool:
        """Whether it differs from its baseline, even among all the run's comparisons."""
        return self.p_adjusted is not None and self.p_adjusted < ERROR_RATE

    @property
    def hosts(self) -> list[str]:
        return sorted({host for host, _ in self.medians})

    @property
    def asked_runtime(self) -> str:
        return str(self.case.params.get("runtime", self.runtime))

    @property
    def fell_back(self) -> bool:
        return self.runtime != self.asked_runtime

    def as_record(self) -> dict[str, Any]:
        """The row as `sgxlab summary --format json` prints it."""
        ratio, baseline = self.ratio, self.baseline
        return {
            "workload": self.case.workload,
            "params": self.case.params,
            "platform": self.platform.name,
            "factors": self.platform.factors,
            "metric": self.metric,
            "unit": self.unit,
            "runtime": self.runtime,
            "machine": self.machine,
            "hosts": self.hosts,
            "rounds": len(self.medians),
            "samples": self.samples,
            "median": self.median,
            "p99": self.p99,
            "ratio": ratio and ratio.value,
            "ratio_low": ratio and ratio.low,
            "ratio_high": ratio and ratio.high,
            "pairs": ratio.pairs if ratio else 0,
            "baseline": baseline
            and {
                "platform": baseline.platform.name,
                "params": baseline.case.params,
                "runtime": baseline.runtime,
            },
            "better": self.better,
            "caveats": caveats.labels(self.caveats),
            "note": self.note,
            "observed": dict(self.observed),
            "p90": self.p90,
            "p99_9": self.p99_9,
            "p_value": ratio and ratio.p,
            "p_adjusted": self.p_adjusted,
            "resolved": None if self.p_adjusted is None else self.resolved,
            "warnings": list(map(str, self.doubts)),
            "packages": dict(self.packages),
            "load": self.load,
        }
