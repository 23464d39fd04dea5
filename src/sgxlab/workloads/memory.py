"""`memory`, `malloc` and `find-max`: the cost of memory outside, across and inside the enclave's edge."""

from sgxlab.spec.catalog import Effort, Params
from sgxlab.spec.experiment import Case
from sgxlab.spec.factors import Factor, sizes, words, working_sets
from sgxlab.spec.values import GIB, MIB
from sgxlab.workloads.enclaves import Enclaves
from sgxlab.workloads.harness import Benchmark, batch_parameter, enclave_with_heap, runtime_parameter
from sgxlab.workloads.working_set import OR_SHARE_OF_EPC, Streaming, typical_bytes

_BYTES_PER_SAMPLE = 64 * MIB
_BYTES_PER_QUICK_SAMPLE = MIB
_MOST_PASSES = 1 << 19
_SECONDS_PER_BYTE = 2e-10
_MALLOC_BATCH = 100_000
_QUICK_MALLOC_BATCH = 1_000
_MALLOC_SECONDS = 5e-8


class Memory(Streaming):
    summary = "reading, writing or copying a buffer"
    parameters = (
        runtime_parameter(default="sgx"),
        Factor("operation", words("read", "write", "copy"), "`read`, `write` or `copy`", "read"),
        Factor(
            "place",
            words("outside", "across", "inside"),
            "`outside` any enclave; `across`: trusted code on ordinary memory, copying inwards; `inside`",
            "inside",
        ),
        Factor(
            "size", working_sets(8, 8 * GIB, step=8), f"of the buffer, up to 8GiB, {OR_SHARE_OF_EPC}", "2KiB"
        ),
        batch_parameter("passes in one sample, which holds one ecall; 64MiB of them unless named"),
    )

    def batch(self, params: Params) -> int:
        return int(params.get("batch", min(_MOST_PASSES, -(-_BYTES_PER_SAMPLE // typical_bytes(params)))))

    def work_seconds(self, params: Params, samples: int) -> float:
        return samples * self.batch(params) * max(64, typical_bytes(params)) * _SECONDS_PER_BYTE

    def options(self, params: Params, *, quick: bool) -> Params:
        smaller = {"batch": -(-_BYTES_PER_QUICK_SAMPLE // max(1024, typical_bytes(params)))} if quick else {}
        return {**smaller, **super().options(params, quick=quick)}

    def trusted_copies(self, params: Params) -> int | None:
        if params["place"] == "outside":
            return None
        return (params["place"] == "inside") + (params["operation"] == "copy")


class FindMax(Streaming):
    summary = "finding the largest integer of an array, with one ecall for each search"
    parameters = (
        runtime_parameter(default="sgx"),
        Factor(
            "variant",
            words("outside", "copied", "resident", "user_check"),
            "`outside` any enclave; or the array is `copied` in, `resident` there, or passed as `user_check`",
            "resident",
        ),
        Factor(
            "size", working_sets(4, 16 * GIB, step=4), f"of the array, up to 16GiB, {OR_SHARE_OF_EPC}", "1MiB"
        ),
        batch_parameter("searches in one sample; unless named, 256KiB of them, and at most 100"),
    )

    def trusted_copies(self, params: Params) -> int | None:
        return {"outside": None, "user_check": 0}.get(str(params["variant"]), 1)


class Malloc(Benchmark):
    summary = "one malloc and its free"
    parameters = (
        runtime_parameter(default="sgx"),
        Factor(
            "place",
            words("outside", "inside"),
            "the C library's heap `outside`, or the SDK's `inside`",
            "inside",
        ),
        Factor("size", sizes(1, 16 * MIB), "of the block, up to 16MiB", "64"),
        batch_parameter("pairs in one sample, which holds one ecall; 100,000 unless named"),
    )

    def effort(self, params: Params) -> Effort:
        return Effort(100, 10)

    def quick_effort(self, params: Params) -> Effort:
        return Effort(20, 2)

    def work_seconds(self, params: Params, samples: int) -> float:
        return samples * int(params.get("batch", _MALLOC_BATCH)) * _MALLOC_SECONDS

    def options(self, params: Params, *, quick: bool) -> Params:
        return {**({"batch": _QUICK_MALLOC_BATCH} if quick else {}), **super().options(params, quick=quick)}

    def enclaves(self, case: Case, epc: int) -> Enclaves | None:
        inside = case.params["place"] == "inside"
        return Enclaves(enclave_with_heap(int(case.params["size"]))) if inside else None
