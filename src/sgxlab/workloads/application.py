"""What the built-in applications share. Each is a program that the user could have written out."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sgxlab.executor.model import Trial
from sgxlab.spec.catalog import Effort, Params
from sgxlab.spec.experiment import Case
from sgxlab.spec.factors import Factor
from sgxlab.spec.gramine import program_runtimes
from sgxlab.workloads.enclaves import Enclaves
from sgxlab.workloads.family import BuiltIn
from sgxlab.workloads.program import SKIP_STATUS, Program, durations, program_trial
from sgxlab.workloads.result import Execution, Measurement, UnusableOutput

RUNTIME = Factor("runtime", program_runtimes, "`native`, `gramine-direct` or `gramine-sgx`", "native")
_SLOWEST_START_SECONDS = 600
_WORST_SLOWDOWN = 100


class Application(BuiltIn):
    """Name `time`, `startup` or `run_time` among `metrics` to get them."""

    @abstractmethod
    def program(self, case: Case, runtime: str) -> Program: ...

    @abstractmethod
    def read(self, case: Case, execution: Execution) -> Mapping[str, Sequence[float]]:
        """One run's samples, by metric. Raises UnusableOutput unless the run did all its work."""

    @abstractmethod
    def run_seconds(self, params: Params) -> float:
        """Of one run, roughly, on real hardware."""

    def observe(self, case: Case, executions: list[Execution]) -> dict[str, Any]:
        """Evidence to store with the trial; `warnings` maps labels to sentences."""
        return {}

    def effort(self, params: Params) -> Effort:
        return Effort(samples=1, warmup=0)

    def timeout(self, params: Params, effort: Effort) -> float:
        return float(round(_SLOWEST_START_SECONDS + _WORST_SLOWDOWN * self.run_seconds(params)))

    def seconds(self, case: Case) -> float:
        return 1 + (case.samples + case.warmup + case.counters) * self.run_seconds(case.params)

    def quicken(self, case: Case) -> Case:
        return case.model_copy(update={"samples": 1, "warmup": 0})

    def enclaves(self, case: Case, epc: int) -> Enclaves | None:
        return self.program(case, "gramine-sgx").enclaves()

    def trial(self, case: Case, runtime: str, *, quick: bool, seed: int) -> Trial:
        return {**program_trial(self.program(case, runtime), case, runtime), "skip_status": SKIP_STATUS}

    def parse(self, case: Case, runtime: str, executions: list[Execution]) -> Measurement:
        if len(executions) != case.samples:
            raise UnusableOutput(f"it ran {len(executions)} times, not {case.samples}")
        runs = [self.read(case, execution) for execution in executions]
        names = dict.fromkeys(name for run in runs for name in run)
        samples = {
            name: np.concatenate([np.asarray(r.get(name, []), np.float64) for r in runs]) for name in names
        }
        return Measurement(runtime, durations(case, executions) | samples, self.observe(case, executions))
