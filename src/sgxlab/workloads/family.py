"""What every family of workloads provides."""

from abc import ABC, abstractmethod

from sgxlab.executor.model import Trial
from sgxlab.spec.experiment import Case
from sgxlab.workloads.result import Execution, Measurement


class Family(ABC):
    """`runtime` is always what really runs, after any fallback."""

    @abstractmethod
    def trial(self, case: Case, runtime: str, *, quick: bool, seed: int) -> Trial: ...

    @abstractmethod
    def parse(self, case: Case, runtime: str, executions: list[Execution]) -> Measurement: ...

    @abstractmethod
    def seconds(self, case: Case) -> float:
        """A trial's rough duration on real hardware."""

    @abstractmethod
    def quicken(self, case: Case) -> Case:
        """The same case with only enough samples to show that it works."""

    def fit(self, case: Case, memory: int) -> Case:
        """The nearest case that can run in a guest with this much memory."""
        return case

    def enclave_bytes(self, case: Case) -> int | None:
        """The heap and stacks of its enclave, where that is known."""
        return None

    def skip_reason(self, case: Case, runtime: str) -> str | None:
        """Why the case has no meaning under this runtime, if so."""
        return None
