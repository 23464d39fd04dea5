"""Whether a comparison passes --fail-on-regression. What cannot be judged does not pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sgxlab.analysis.comparison import Change, Verdict

_JUDGED = (Verdict.BETTER, Verdict.WORSE, Verdict.UNRESOLVED)


@dataclass(frozen=True)
class Gate:
    threshold: float
    """How much worse a result may get, as a share of the old one."""
    changes: Sequence[Change]
    judged: list[Change]
    failures: list[tuple[Change, str]]
    """Each with its reason."""

    @classmethod
    def of(cls, changes: Sequence[Change], threshold: float) -> Self:
        judged = [change for change in changes if change.verdict in _JUDGED]
        failures = [(change, reason) for change in changes if (reason := failure(change, threshold))]
        return cls(threshold, changes, judged, failures)

    @property
    def passed(self) -> bool:
        return bool(self.judged) and not self.failures

    @property
    def not_ruled_out(self) -> list[Change]:
        """The rows that pass although their interval reaches past the threshold."""
        return [
            change
            for change in self.judged
            if change.ratio
            and not failure(change, self.threshold)
            and any(_too_bad(change, end, self.threshold) for end in (change.ratio.low, change.ratio.high))
        ]


def failure(change: Change, threshold: float) -> str:
    """Why this row fails the gate, if it does."""
    if change.verdict is Verdict.WORSE and change.ratio and _too_bad(change, change.ratio.value, threshold):
        return "regression"
    if change.verdict in (Verdict.NOT_JUDGED, Verdict.LOST):
        return change.verdict.value
    return "fails more often" if change.new_failures else ""


def _too_bad(change: Change, ratio: float | None, threshold: float) -> bool:
    if ratio is None:
        return False
    return ratio > 1 + threshold if change.row.better == "lower" else ratio < 1 - threshold
