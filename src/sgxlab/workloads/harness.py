"""The command line and the output that all benchmarks of the C harness share."""

import json
from abc import abstractmethod
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from sgxlab import assets
from sgxlab.executor.model import Trial
from sgxlab.spec.catalog import Definition, Effort, Params, runtimes
from sgxlab.spec.experiment import Case, Metric
from sgxlab.spec.factors import Factor
from sgxlab.workloads.family import Family
from sgxlab.workloads.result import Execution, Measurement, UnusableOutput

SAMPLES_FILE = "samples.f64"

_LOADER = ["@bundle/lib/ld-linux-x86-64.so.2", "--library-path", "@bundle/lib"]
_OBSERVED = ("timer", "timer_cost", "cpu", "checks")
_START_SECONDS = 0.2
_SLOWEST_START_SECONDS = 300
_WORST_SLOWDOWN = 200


def runtime_parameter(default: str) -> Factor:
    return Factor("runtime", runtimes("native", "sgx", "sgx-sim"), "`native`, `sgx` or `sgx-sim`", default)


class Benchmark(Definition, Family):
    def __init__(self) -> None:
        self.metrics = {"latency": Metric(unit="cycles")}

    @abstractmethod
    def options(self, params: Params, *, quick: bool) -> list[str]: ...

    @abstractmethod
    def work_seconds(self, params: Params, samples: int) -> float:
        """Roughly, on real hardware."""

    def quick_effort(self, params: Params) -> Effort:
        return Effort(samples=200, warmup=20)

    def timeout(self, params: Params, effort: Effort) -> float:
        return float(round(_SLOWEST_START_SECONDS + _WORST_SLOWDOWN * self.work_seconds(params, sum(effort))))

    def seconds(self, case: Case) -> float:
        return _START_SECONDS + self.work_seconds(case.params, case.samples + case.warmup)

    def enclave_bytes(self, case: Case) -> int:
        configuration = ElementTree.parse(assets.path("bench/enclave/default.config.xml"))
        heap, stack, threads = (
            int(configuration.findtext(name, "0"), 0) for name in ("HeapMaxSize", "StackMaxSize", "TCSNum")
        )
        return heap + stack * threads

    def quicken(self, case: Case) -> Case:
        most = self.quick_effort(case.params)
        effort = Effort(min(case.samples, most.samples), min(case.warmup, most.warmup))
        is_default = case.timeout == self.timeout(case.params, Effort(case.samples, case.warmup))
        timeout = self.timeout(case.params, effort) if is_default else case.timeout
        return case.model_copy(update={**effort._asdict(), "timeout": timeout})

    def trial(self, case: Case, runtime: str, *, quick: bool, seed: int) -> Trial:
        argv = [*_LOADER, f"@bundle/bin/bench-{runtime}", str(case.use), "--bundle", "@bundle"]
        argv += ["--samples", str(case.samples), "--warmup", str(case.warmup)]
        argv += ["--out", f"@out/{SAMPLES_FILE}", "--seed", str(seed % 2**64)]
        return Trial(
            files={},
            setup=[],
            measure={"argv": argv + self.options(case.params, quick=quick), "timeout": case.timeout},
            warmup=0,
            repeat=1,
            require=[],
            outputs=[SAMPLES_FILE],
            teardown=[],
        )

    def parse(self, case: Case, runtime: str, executions: list[Execution]) -> Measurement:
        if len(executions) != 1:
            raise UnusableOutput(f"the benchmark ran {len(executions)} times instead of once")
        ((name, metric),) = case.metrics.items()
        report = _report(executions[0].stdout)
        expected = {"benchmark": case.use, "runtime": runtime, "samples": case.samples, "unit": metric.unit}
        for key, value in expected.items():
            if report.get(key) != value:
                raise UnusableOutput(f"the benchmark reports {key} {report.get(key)!r}, not {value!r}")
        samples = _samples(executions[0], case.samples)
        return Measurement(runtime, {name: samples}, {key: report[key] for key in _OBSERVED})


def _report(stdout: bytes) -> dict[str, Any]:
    # The SDK's libraries may print lines of their own before it.
    last_line = stdout.strip().rpartition(b"\n")[2]
    try:
        report = json.loads(last_line)
    except ValueError:
        report = None
    if not isinstance(report, dict):
        raise UnusableOutput(f"the benchmark's output does not end in a JSON report: {last_line[-200:]!r}")
    if missing := [key for key in _OBSERVED if key not in report]:
        raise UnusableOutput(f"the benchmark's report lacks {', '.join(missing)}")
    return report


def _samples(execution: Execution, count: int) -> NDArray[np.float64]:
    content = execution.outputs.get(SAMPLES_FILE, b"")
    if len(content) != 8 * count:
        raise UnusableOutput(
            f"{SAMPLES_FILE} holds {len(content)} bytes, not the {8 * count} of {count} samples"
        )
    samples = np.frombuffer(content, dtype="<f8").astype(np.float64, copy=False)
    if not np.isfinite(samples).all() or (samples < 0).any():
        raise UnusableOutput(f"{SAMPLES_FILE} holds a value that is negative or not finite")
    return samples
