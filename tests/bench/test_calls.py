import os
import resource
from pathlib import Path

import pytest

both_calls = pytest.mark.parametrize("call", ["ecall", "ocall"])


@pytest.fixture(params=["regular", "hot", "switchless"])
def mechanism(request, runtime):
    if request.param != "regular":
        request.getfixturevalue("two_cpus")
    if request.param == "switchless" and runtime == "native":
        pytest.skip("needs the Intel SGX SDK's workers")
    return request.param


@both_calls
@pytest.mark.parametrize("cache", ["warm", "cold", "flushed"])
@pytest.mark.parametrize(
    ("buffer", "copies"), [("none", 0), ("in", 1), ("out", 1), ("inout", 2), ("user_check", 0)]
)
def test_every_variant_counts_its_calls_and_bytes(bench, runtime, mechanism, call, buffer, copies, cache):
    arguments = (
        f"{call} --mechanism {mechanism} --buffer {buffer} --size 2049 --cache {cache} --sweep-bytes 65536"
    )
    # On a busy machine, the SDK's workers may not get a CPU during a few calls.
    samples = 3000 if mechanism == "switchless" else 40
    batch = 3 if cache == "warm" else 1
    outcome = bench(f"{arguments} --batch {batch}", runtime=runtime, samples=samples, warmup=7)
    sweeps = (buffer, cache) == ("none", "cold")
    flushes = cache != "warm" and not sweeps
    calls = (samples + 7) * batch
    if call == "ocall":
        calls = 2 * calls if flushes else calls + 1
    expected = {"calls": calls, "bytes_crossed": calls * 2049 * copies}
    if sweeps:
        expected |= {"sweeps": calls, "sweep_bytes": 65536}
    if flushes:
        expected["flushed_lines"] = calls * (1 if buffer == "none" else 33)
    checks = outcome.checks
    if mechanism == "switchless":
        assert checks.pop("missed_calls") < checks.pop("switchless_calls") == calls + 2
    assert checks == expected
    assert outcome.result["runtime"] == runtime
    assert len(set(outcome.result["cpus"])) == (1 if mechanism == "regular" else 2)
    assert len(outcome.samples) == samples
    assert min(outcome.samples) > 0


@both_calls
def test_a_batch_is_divided_by_its_calls(bench, runtime, call):
    few, many = (
        bench.best_median(f"{call} --buffer inout --size 16KiB --batch {batch}", runtime=runtime)
        for batch in (2, 64)
    )
    assert 1 / 3 < few / many < 3


@both_calls
def test_a_mechanism_that_the_machine_cannot_give_is_skipped(bench, call):
    bench(f"{call} --mechanism switchless").assert_failed(77, "no meaning without Intel's SDK")
    one_cpu = {min(os.sched_getaffinity(0))}
    outcome = bench(f"{call} --mechanism hot", lambda: os.sched_setaffinity(0, one_cpu))
    outcome.assert_failed(77, "2 threads need a CPU each")


@both_calls
def test_a_flushed_word_is_slower_than_a_warm_one(bench, call):
    warm = bench.best_median(f"{call} --buffer user_check --size 8 --batch 1", samples=500)
    assert bench(f"{call} --cache flushed", samples=500).median > 1.5 * warm


@both_calls
def test_time_grows_with_size_up_to_the_largest(bench, runtime, call):
    small = bench.best_median(f"{call} --buffer inout --size 1", runtime=runtime)
    assert bench(f"{call} --buffer inout --size 1MiB", runtime=runtime).median > 3 * small


@both_calls
@pytest.mark.parametrize("buffer", ["in", "inout"])
def test_flushed_buffer_is_slower_than_a_warm_one(bench, call, buffer):
    arguments = f"{call} --buffer {buffer} --size 8KiB --cache"
    assert bench(f"{arguments} cold", samples=500).median > 1.2 * bench.best_median(f"{arguments} warm")


@both_calls
def test_sweep_is_not_timed(bench, call):
    lines_swept = (16 << 20) // 64
    assert bench(f"{call} --cache cold --sweep-bytes 16MiB", samples=15).median < lines_swept / 4


def test_default_sweep_exceeds_the_last_level_cache(bench):
    outcome = bench("ecall --cache cold", samples=1, warmup=0)
    caches = Path(f"/sys/devices/system/cpu/cpu{outcome.result['cpus'][0]}/cache")
    sizes = [int(path.read_text().rstrip("K\n")) * 1024 for path in caches.glob("index*/size")]
    if not sizes:
        pytest.skip("sysfs does not describe this CPU's caches")
    assert outcome.checks["sweep_bytes"] == 2 * max(sizes)


@pytest.mark.parametrize("size", ["0", "1GiB"])
def test_size_is_ignored_without_a_buffer(bench, size):
    assert bench(f"ecall --buffer none --size {size}").checks["bytes_crossed"] == 0


def test_small_stack_is_reported_instead_of_overrun(bench):
    def limit_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))

    bench("ocall --buffer in --size 1MiB", limit_stack).assert_failed(1, "stack is too small")
