"""`ecall` and `ocall`: one call across the enclave's edge, and back."""

from sgxlab.spec.catalog import Effort, Params
from sgxlab.spec.factors import Factor, sizes, words
from sgxlab.spec.values import MIB
from sgxlab.workloads.harness import Benchmark, runtime_parameter

_CALL_SECONDS = 1e-5
_COPY_SECONDS_PER_BYTE = 1e-9
_SWEEP_SECONDS = 0.01
_QUICK_SWEEP_BYTES = MIB


class Call(Benchmark):
    parameters = (
        runtime_parameter(default="sgx"),
        Factor("buffer", words("none", "in", "out", "inout"), "`none`, `in`, `out` or `inout`", "none"),
        Factor("size", sizes(1, MIB), "of the buffer, up to 1MiB; ignored for `none`", "2KiB"),
        Factor(
            "cache",
            words("warm", "cold"),
            "`warm`, or `cold`: flushes the buffer or, with none, sweeps the whole cache",
            "warm",
        ),
    )

    def effort(self, params: Params) -> Effort:
        return Effort(2_000, 200) if _sweeps_cache(params) else Effort(100_000, 10_000)

    def quick_effort(self, params: Params) -> Effort:
        return Effort(50, 5) if _sweeps_cache(params) else super().quick_effort(params)

    def work_seconds(self, params: Params, samples: int) -> float:
        if _sweeps_cache(params):
            return samples * _SWEEP_SECONDS
        copied = 0 if params["buffer"] == "none" else int(params["size"])
        return samples * (_CALL_SECONDS + copied * _COPY_SECONDS_PER_BYTE)

    def options(self, params: Params, *, quick: bool) -> list[str]:
        options = [word for name in ("buffer", "size", "cache") for word in (f"--{name}", str(params[name]))]
        if quick and _sweeps_cache(params):
            options += ["--sweep-bytes", str(_QUICK_SWEEP_BYTES)]
        return options


def _sweeps_cache(params: Params) -> bool:
    return params["cache"] == "cold" and params["buffer"] == "none"
