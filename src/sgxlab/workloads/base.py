"""The shape of every workload."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from sgxlab.executor.protocol.plans import TrialPlan
from sgxlab.runtimes.base import Runtime
from sgxlab.runtimes.enclaves import Enclaves
from sgxlab.runtimes.program import Program
from sgxlab.runtimes.table import runtime_asked_in
from sgxlab.spec.catalog import EDMM, WorkloadDefinition
from sgxlab.spec.experiment import Case
from sgxlab.spec.factors import Level, labels_of
from sgxlab.workloads.result import Execution, Measurement


def plain_trial(argv: list[str], case: Case) -> TrialPlan:
    """One command and nothing around it, run once for each of the case's samples."""
    return TrialPlan(
        files={},
        build=None,
        setup=[],
        reset=[],
        measure={"argv": argv, "timeout": case.timeout},
        script=None,
        warmup=case.warmup,
        repeat=case.samples,
        require=[],
        outputs=[],
        reads=[],
        keep=None,
        enclave_check="never",
        repeatable=True,
        teardown=[],
        probes={},
        bundle_parts=[],
        environment={},
        packages=[],
        service=None,
        startup=None,
        counters=case.counters,
        evidence=None,
        root=case.root,
    )


def with_level(case: Case, name: str, level: Level) -> Case:
    labels = {key: label for key, label in case.labels.items() if key != name} | labels_of({name: level})
    return case.model_copy(update={"params": case.params | {name: level.value}, "labels": labels})


def with_edmm(program: Program, case: Case) -> Program:
    """The built-in applications share this parameter. A parameter of the user's may have the same name."""
    if not case.use or EDMM.name not in case.params:
        return program
    gramine = program.gramine.model_copy(update={"edmm": case.params[EDMM.name] == "on"})
    return replace(program, gramine=gramine)


@dataclass(frozen=True)
class Needs:
    packages: frozenset[str] = frozenset()
    load_packages: frozenset[str] = frozenset()
    """Where the client runs."""
    tools: frozenset[str] = frozenset()
    """Programs that the job carries under these names."""
    serves: bool = False
    builds: bool = False
    """Then the host needs its packages too, also if it runs only in guests."""


class Workload(ABC):
    """`runtime` is always what really runs, after any fallback."""

    @abstractmethod
    def trial(self, case: Case, runtime: Runtime, *, quick: bool, seed: int) -> TrialPlan: ...

    @abstractmethod
    def parse(self, case: Case, runtime: Runtime, executions: list[Execution]) -> Measurement: ...

    @abstractmethod
    def seconds(self, case: Case) -> float:
        """A trial's rough duration on real hardware."""

    @abstractmethod
    def quicken(self, case: Case) -> Case:
        """The same case with only enough samples to show that it works."""

    def needs_of(self, case: Case) -> Needs:
        return Needs()

    def fit(self, case: Case, memory: int) -> Case:
        """The nearest case that can run in a guest with this much memory."""
        return case

    def enclaves(self, case: Case, epc: int) -> Enclaves | None:
        """Those that it holds at once on SGX hardware with this much EPC, where that is known."""
        runtime = runtime_asked_in(case.params)
        program = self.program(case, runtime)
        return runtime.enclaves(with_edmm(program, case)) if program else None

    def uses_edmm(self, case: Case, runtime: Runtime) -> bool | None:
        """None if that is decided only on the host."""
        program = self.program(case, runtime)
        return runtime.uses_edmm(with_edmm(program, case)) if program else False

    def program(self, case: Case, runtime: Runtime) -> Program | None:
        """None for a benchmark of the bundle."""
        return None

    def skip_reason(self, case: Case, runtime: Runtime) -> str | None:
        """Why the case has no meaning under this runtime, if so."""
        return None


class BuiltIn(WorkloadDefinition, Workload):
    """A workload that experiment files name with `use`."""
