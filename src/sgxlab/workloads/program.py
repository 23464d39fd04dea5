"""The trial of a program under a runtime: the user's own, or a built-in application."""

import hashlib
import json

import numpy as np
from numpy.typing import NDArray

from sgxlab.executor.protocol.plans import (
    EnclaveCheck,
    Keep,
    Linger,
    Script,
    Service,
    Source,
    Step,
    TrialPlan,
)
from sgxlab.runtimes.base import Launch, Runtime
from sgxlab.runtimes.own import prefixed
from sgxlab.runtimes.program import Program
from sgxlab.runtimes.table import RUNTIMES
from sgxlab.spec.experiment import Case
from sgxlab.workloads.base import plain_trial, with_edmm
from sgxlab.workloads.result import Execution
from sgxlab.workloads.simple_command import words_of
from sgxlab.workloads.strict_shell import strict

_LEAST_STEP_SECONDS, _LEAST_BUILD_SECONDS = 600.0, 3600.0
KEPT_BYTES = 16 << 20
# Enough for a helper that was told to end.
_LINGER = Linger(seconds=0.5, must_succeed=True)
# A child's enclave is still being taken down when its parent has its status and goes on.
_ENCLAVES_LINGER = Linger(seconds=30, must_succeed=False)


def _step(script: str, timeout: float, launch: Launch | None = None) -> Step:
    text, last_line = strict(script)
    source = Source(text=script, notes_failures=text != script, last_line=last_line)
    text = launch.wrap(text) if launch else text
    # A leading space keeps bash from seeing an option, and the executor from seeing `@out`.
    argv = ["bash", "-o", "pipefail", "-c", f" {text}" if text.startswith(("-", "+", "@")) else text]
    return Step(argv=argv, timeout=timeout, source=source)


def builds_of(case: Case) -> dict[str, TrialPlan]:
    """By id: the workload's build, and then its runtime's, which starts from what the first one left."""
    builds: dict[str, TrialPlan] = {}
    base = None
    for script, own in ((case.build, {}), (case.runtime_build, case.runtime_environment)):
        if script:
            environment, step = case.environment | own, _step(script, max(case.timeout, _LEAST_BUILD_SECONDS))
            inputs = json.dumps([base, script, case.files, environment, case.packages], sort_keys=True)
            plan = plain_trial([], case)
            plan.update(
                {
                    "measure": step,
                    "files": case.files,
                    "build": base,
                    "environment": environment,
                    "root": False,
                }
            )
            builds[base := f"build-{hashlib.sha256(inputs.encode()).hexdigest()[:16]}"] = plan
    return builds


def _enclave_check(case: Case, runtime: Runtime) -> EnclaveCheck:
    if runtime.name not in RUNTIMES:
        return "always"
    return "never" if case.use or runtime.is_library_os or runtime.in_enclave else "if suspected"


def program_trial(program: Program, case: Case, runtime: Runtime) -> TrialPlan:
    def steps(script: str | None) -> list[Step]:
        return [_step(script, max(case.timeout, _LEAST_STEP_SECONDS))] if script else []

    program = with_edmm(program, case)
    wrapped, empty, setup = program.server or program.command, "exec /bin/true", steps(program.setup)
    if launch := runtime.launch(program) or (None if case.prefix is None else prefixed(case.prefix, wrapped)):
        setup += steps(launch.setup)
        empty = launch.empty
    under_runtime = _step(wrapped, case.timeout, launch)
    if case.runtime_environment:
        under_runtime["environment"] = case.runtime_environment
    measure = _step(program.command, case.timeout) if program.server else under_runtime
    holds_enclaves = runtime.is_library_os or runtime.name not in RUNTIMES
    measure["linger"] = _ENCLAVES_LINGER if holds_enclaves and not program.server else _LINGER
    trial = plain_trial(measure["argv"], case)
    if program.server:
        trial["service"] = Service(start=under_runtime, port=program.port, prepare=steps(program.prepare))
    elif "startup" in case.metrics and empty:
        (trial["startup"],) = steps(empty)
    elif "startup" not in case.metrics and not runtime.is_library_os:
        trial["script"] = Script(words=words_of(measure["argv"][-1] if launch else program.command))
    return {
        **trial,
        "measure": measure,
        "files": dict(program.files),
        "build": next(reversed(builds_of(case)), None),
        "environment": dict(program.environment),
        "setup": setup,
        "reset": steps(program.reset),
        "teardown": steps(program.teardown),
        "outputs": list(program.outputs),
        "keep": Keep(patterns=case.keep, most_bytes=KEPT_BYTES) if case.keep else None,
        "enclave_check": _enclave_check(case, runtime),
        "repeatable": bool(case.use or program.server or program.reset or case.samples + case.warmup > 1),
    }


def durations(case: Case, executions: list[Execution]) -> dict[str, NDArray[np.float64]]:
    """`time`, and where the runtime's start-up was timed too, `startup` and `run_time`: those that the case has."""
    found = {"time": np.array([run.seconds for run in executions], dtype=np.float64)}
    if startups := [run.startup for run in executions if run.startup is not None]:
        found["startup"] = np.array(startups, dtype=np.float64)
        # Two noisy times differ by less than nothing where the program's own part is shorter than the noise.
        found["run_time"] = np.maximum(found["time"] - np.median(startups), 0.0)
    return {name: values for name, values in found.items() if name in case.metrics}
