"""The user's own command."""

import numpy as np

from sgxlab.executor.model import Trial
from sgxlab.spec.experiment import Case
from sgxlab.workloads.family import Family, plain_trial
from sgxlab.workloads.patterns import read_metric
from sgxlab.workloads.result import Execution, Measurement, UnusableOutput

_GUESSED_SECONDS = 1.0


class Command(Family):
    def trial(self, case: Case, runtime: str, *, quick: bool, seed: int) -> Trial:
        return {
            **plain_trial(["bash", "-o", "pipefail", "-c", _script(case)], case),
            "files": dict(case.files),
            "require": [metric.pattern for metric in case.metrics.values() if metric.pattern],
        }

    def parse(self, case: Case, runtime: str, executions: list[Execution]) -> Measurement:
        if runtime != "native":
            raise UnusableOutput(f"a command runs as native, not as {runtime}")
        if len(executions) != case.samples:
            raise UnusableOutput(f"the command was timed {len(executions)} times, not {case.samples}")
        seconds = np.array([execution.seconds for execution in executions], dtype=np.float64)
        if not np.isfinite(seconds).all() or (seconds < 0).any():
            raise UnusableOutput("the command's time is negative or not finite")
        samples = {"time": seconds}
        for name, metric in case.metrics.items():
            if metric.pattern:
                values = [value for run in executions for value in read_metric(name, metric, run)]
                samples[name] = np.array(values, dtype=np.float64)
        return Measurement(runtime, samples)

    def seconds(self, case: Case) -> float:
        return (case.samples + case.warmup) * min(_GUESSED_SECONDS, case.timeout)

    def quicken(self, case: Case) -> Case:
        return case.model_copy(update={"samples": min(case.samples, 3), "warmup": min(case.warmup, 1)})


def _script(case: Case) -> str:
    """A leading space keeps bash from seeing an option, and the executor from seeing `@out`."""
    command = case.command or ""
    return f" {command}" if command.startswith(("-", "+", "@")) else command
