"""`lifecycle`: creating and destroying an enclave that holds a static array."""

from sgxlab.spec import forms
from sgxlab.spec.catalog import Effort, Params
from sgxlab.spec.experiment import Case, Metric
from sgxlab.spec.factors import Factor, Level, reads, size_level, words
from sgxlab.spec.place import Invalid, shown
from sgxlab.spec.values import MIB, format_size, parse_size
from sgxlab.workloads.enclaves import Enclaves
from sgxlab.workloads.harness import SMALLEST_ENCLAVE, Benchmark, runtime_parameter

ARRAYS_IN_MIB = (0, 10, 20, 40, 60, 80, 100, 120, 140, 160)

_LISTED = f"{', '.join(map(str, ARRAYS_IN_MIB[:-1]))} or {ARRAYS_IN_MIB[-1]}MiB"
_SECONDS_PER_BYTE = 1e-8
_EMPTY_SECONDS = 0.03


@reads(forms.SIZE)
def _array_size(text: str) -> Level:
    size = parse_size(text)
    if size not in (mib * MIB for mib in ARRAYS_IN_MIB):
        raise Invalid(f"no enclave is built with an array of {shown(text)}", f"use {_LISTED}")
    return size_level(size)


class Lifecycle(Benchmark):
    summary = "creating and destroying an enclave that holds a static array"
    parameters = (
        runtime_parameter(default="sgx"),
        Factor("size", _array_size, f"of the array: {_LISTED}", "0"),
        Factor("build", words("O0", "O2"), "the enclave's own code is compiled with `O0` or `O2`", "O2"),
    )
    metrics = {"create": Metric(unit="cycles"), "destroy": Metric(unit="cycles")}
    needs = ("the SDK",)

    def effort(self, params: Params) -> Effort:
        return Effort(50, 2)

    def quick_effort(self, params: Params) -> Effort:
        return Effort(3, 1)

    def work_seconds(self, params: Params, samples: int) -> float:
        return samples * (_EMPTY_SECONDS + int(params["size"]) * _SECONDS_PER_BYTE)

    def options(self, params: Params, *, quick: bool) -> Params:
        return {"size": params["size"] and format_size(int(params["size"])), "build": params["build"]}

    def series(self, params: Params) -> list[str]:
        return list(self.metrics)

    def enclaves(self, case: Case, epc: int) -> Enclaves:
        return Enclaves(SMALLEST_ENCLAVE + int(case.params["size"]))

    def skip_reason(self, case: Case, runtime: str) -> str | None:
        return "creating an enclave has no meaning without Intel's SDK" if runtime == "native" else None
