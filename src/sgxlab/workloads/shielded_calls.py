"""`file-open`, `file-read` and `fork`: the system calls that Gramine's checks make dearest."""

import re
from abc import abstractmethod

from sgxlab.spec.catalog import Params
from sgxlab.spec.experiment import Case, Gramine, Metric
from sgxlab.spec.factors import Factor, counts, size_level, sizes
from sgxlab.spec.values import GIB, KIB, MIB
from sgxlab.workloads.application import RUNTIME, Application
from sgxlab.workloads.family import Needs
from sgxlab.workloads.program import Program
from sgxlab.workloads.result import Execution
from sgxlab.workloads.sizing import at_most, count_level, enclave_for, require_disk
from sgxlab.workloads.source_files import writing
from sgxlab.workloads.tool_output import figures, require

_FIRST_OPENS = 16
_PER_SECOND = {"us": 1e6, "s": 1.0}
_BATCH = Factor("batch", counts(1, 100_000), "calls in one sample", "1000")
_BATCHES = Factor("batches", counts(1, 10_000), "samples in one run, after one of warm-up", "20")


class _ShieldedCall(Application):
    call: str
    quick_size: int
    processes = 1
    needs = ("the packages gcc and libc6-dev",)

    @abstractmethod
    def files(self, params: Params) -> list[int]:
        """Their sizes."""

    def needs_of(self, case: Case) -> Needs:
        return Needs(frozenset({"gcc", "libc6-dev"}))

    def run_seconds(self, params: Params) -> float:
        return 1 + int(params["batch"]) * int(params["batches"]) * 20e-6

    def quicken(self, case: Case) -> Case:
        limits = {"size": size_level(self.quick_size), "batch": count_level(100), "batches": count_level(3)}
        return at_most(super().quicken(case), **limits)

    def program(self, case: Case, runtime: str) -> Program:
        params, files = case.params, self.files(case.params)
        setup = ["set -e", require_disk(sum(files) + MIB), writing("system_calls.c"), "mkdir files"]
        setup += [f"head -c {size} /dev/zero > files/{number}" for number, size in enumerate(files)]
        setup += [f"gcc -O2 -DFIRST_OPENS={_FIRST_OPENS} -o system_calls system_calls.c"]
        return Program(
            command=f"./system_calls {self.call} {params['size']} {params['batch']} {params['batches']}",
            setup="\n".join(setup),
            gramine=Gramine(
                enclave_size=enclave_for(int(params["size"])), threads=8, files=["files"] if files else []
            ),
            processes=self.processes,
        )

    def read(self, case: Case, execution: Execution) -> dict[str, list[float]]:
        batches, scale = int(case.params["batches"]), _PER_SECOND[self.metrics["latency"].unit]
        each = re.findall(rb"^each: (\d+\.\d+)$", execution.stdout, re.MULTILINE)
        found = figures(self.call, execution.stdout, {"calls": r"^calls: (\d+)\n"}) | {"samples": len(each)}
        require(self.call, found, calls=batches * int(case.params["batch"]), samples=batches)
        return {"latency": [float(seconds) * scale for seconds in each]}


class FileOpen(_ShieldedCall):
    summary = "opening and closing a file that Gramine trusts, for the first time and again"
    call, quick_size = "open", 256 * KIB
    parameters = (RUNTIME, Factor("size", sizes(0, GIB), "of the file", "64KiB"), _BATCH, _BATCHES)
    metrics = dict.fromkeys(("latency", "first_open"), Metric(unit="us"))

    def files(self, params: Params) -> list[int]:
        return [int(params["size"])] * (1 + _FIRST_OPENS)

    def read(self, case: Case, execution: Execution) -> dict[str, list[float]]:
        first = figures(self.call, execution.stdout, {"first open": r"^first: (\d+\.\d+)$"})["first open"]
        return super().read(case, execution) | {"first_open": [first * _PER_SECOND["us"]]}


class FileRead(_ShieldedCall):
    summary = "one read of a file that Gramine trusts, in sequence"
    call, quick_size = "read", 16 * KIB
    parameters = (RUNTIME, Factor("size", sizes(1, MIB), "of one read, up to 1MiB", "4KiB"), _BATCH, _BATCHES)
    metrics = {"latency": Metric(unit="us")}

    def files(self, params: Params) -> list[int]:
        return [int(params["size"]) * int(params["batch"])]


class Fork(_ShieldedCall):
    summary = "one fork, until the child has ended"
    call, quick_size = "fork", 32 * MIB
    processes = 2
    parameters = (
        RUNTIME,
        Factor("size", sizes(1, 16 * GIB), "of the memory that the parent has written", "16MiB"),
        Factor("batch", counts(1, 1000), "forks in one sample", "1"),
        Factor("batches", counts(1, 10_000), "samples in one run, after one of warm-up", "10"),
    )
    metrics = {"latency": Metric(unit="s")}

    def files(self, params: Params) -> list[int]:
        return []

    def run_seconds(self, params: Params) -> float:
        each = 0.005 if params["runtime"] == "native" else 0.5 + int(params["size"]) / (64 * MIB)
        return int(params["batch"]) * (1 + int(params["batches"])) * each
