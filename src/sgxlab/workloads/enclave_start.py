"""`enclave-start`: Gramine around a program that does nothing, against the enclave's size."""

from sgxlab.spec.catalog import Effort, Params
from sgxlab.spec.experiment import Case, Gramine, Metric
from sgxlab.spec.factors import Factor, size_level
from sgxlab.spec.gramine import enclave_sizes
from sgxlab.spec.values import GIB
from sgxlab.workloads.application import RUNTIME, Application
from sgxlab.workloads.program import Program
from sgxlab.workloads.result import Execution, UnusableOutput
from sgxlab.workloads.sizing import at_most


class EnclaveStart(Application):
    summary = "starting and ending a program that does nothing, in an enclave of Gramine's"
    parameters = (
        RUNTIME,
        Factor("enclave_size", enclave_sizes, "a power of two; only `gramine-sgx` has an enclave", "256MiB"),
    )
    metrics = {"startup": Metric(unit="s")}

    def effort(self, params: Params) -> Effort:
        return Effort(samples=5, warmup=0)

    def run_seconds(self, params: Params) -> float:
        return 5 * int(params["enclave_size"]) / GIB if params["runtime"] == "gramine-sgx" else 0.2

    def fit(self, case: Case, memory: int) -> Case:
        """What the EPC cannot hold is evicted to the guest's memory."""
        return at_most(case, enclave_size=size_level(1 << (memory.bit_length() - 2)))

    def program(self, case: Case, runtime: str) -> Program:
        """The command shows that a program runs in such an enclave. The empty run after it is what is timed."""
        size = int(case.params["enclave_size"])
        return Program(command="/bin/echo started", gramine=Gramine(enclave_size=size, threads=4))

    def read(self, case: Case, execution: Execution) -> dict[str, list[float]]:
        if b"started" not in execution.stdout.splitlines() or execution.startup is None:
            raise UnusableOutput(f"the program did not start: {execution.stdout[-200:]!r}")
        return {}
