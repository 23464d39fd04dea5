"""`random-access`: dependent loads from random cache lines, which is where address translation shows."""

from sgxlab.spec.catalog import Effort, Params
from sgxlab.spec.experiment import Case
from sgxlab.spec.factors import Factor, sizes, words
from sgxlab.spec.values import GIB, KIB, format_size
from sgxlab.workloads.harness import Benchmark, runtime_parameter

_ACCESSES_PER_SAMPLE = 4096
_ACCESS_SECONDS = 2e-7
_CACHE_LINE = 64


class RandomAccess(Benchmark):
    parameters = (
        runtime_parameter(default="native"),
        Factor("size", sizes(4 * KIB, 256 * GIB), "of the memory walked, outside any enclave", "64MiB"),
        Factor("pages", words("small", "huge"), "`small` (4KiB) or `huge` (transparent, 2MiB)", "small"),
    )

    def effort(self, params: Params) -> Effort:
        return Effort(samples=200, warmup=20)

    def work_seconds(self, params: Params, samples: int) -> float:
        lines_to_link = int(params["size"]) // _CACHE_LINE
        return (lines_to_link + samples * _ACCESSES_PER_SAMPLE) * _ACCESS_SECONDS

    def options(self, params: Params, *, quick: bool) -> list[str]:
        return ["--size", str(params["size"]), "--pages", str(params["pages"])]

    def fit(self, case: Case, memory: int) -> Case:
        size = min(int(case.params["size"]), memory // 4)
        params, labels = case.params | {"size": size}, case.labels | {"size": format_size(size)}
        return case.model_copy(update={"params": params, "labels": labels})
