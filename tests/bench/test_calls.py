import resource
import shutil
from pathlib import Path

import pytest

both_calls = pytest.mark.parametrize("call", ["ecall", "ocall"])


def best_median(bench, arguments, **common):
    """Noise only ever adds time."""
    return min(bench(arguments, **common).median for _ in range(3))


@both_calls
@pytest.mark.parametrize("cache", ["warm", "cold"])
@pytest.mark.parametrize(("buffer", "copies"), [("none", 0), ("in", 1), ("out", 1), ("inout", 2)])
def test_every_variant_counts_its_calls_and_bytes(bench, runtime, call, buffer, copies, cache):
    arguments = f"{call} --buffer {buffer} --size 2049 --cache {cache} --sweep-bytes 65536"
    outcome = bench(arguments, runtime=runtime, samples=40, warmup=7)
    calls = 47 + (call == "ocall")
    expected = {"calls": calls, "bytes_crossed": calls * 2049 * copies}
    if cache == "cold":
        expected |= {"flushed_lines": calls * 33} if copies else {"sweeps": calls, "sweep_bytes": 65536}
    assert outcome.checks == expected
    assert outcome.result["runtime"] == runtime
    assert len(outcome.samples) == 40
    assert min(outcome.samples) > 0


@both_calls
def test_time_grows_with_size_up_to_the_largest(bench, runtime, call):
    small = best_median(bench, f"{call} --buffer inout --size 1", runtime=runtime)
    assert bench(f"{call} --buffer inout --size 1MiB", runtime=runtime).median > 3 * small


@both_calls
@pytest.mark.parametrize("buffer", ["in", "inout"])
def test_flushed_buffer_is_slower_than_a_warm_one(bench, call, buffer):
    arguments = f"{call} --buffer {buffer} --size 8KiB --cache"
    assert bench(f"{arguments} cold", samples=500).median > 1.2 * best_median(bench, f"{arguments} warm")


@both_calls
def test_sweep_is_not_timed(bench, call):
    lines_swept = (16 << 20) // 64
    assert bench(f"{call} --cache cold --sweep-bytes 16MiB", samples=15).median < lines_swept / 4


def test_default_sweep_exceeds_the_last_level_cache(bench):
    outcome = bench("ecall --cache cold", samples=1, warmup=0)
    caches = Path(f"/sys/devices/system/cpu/cpu{outcome.result['cpu']}/cache")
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


def test_boundary_that_copies_wrongly_fails_the_proof(bench, make, original_sources, tmp_path):
    sources = shutil.copytree(original_sources, tmp_path / "sources")
    edl = sources / "enclave/bench.edl"
    broken = edl.read_text().replace("[in, out, size=size]", "[in, size=size]")
    edl.write_text(broken.replace("_in([in, size=size]", "_in([out, size=size]"))
    assert make(sources, "bundle", tmp_path).returncode == 0
    bench.bundle = tmp_path / "bundle"
    for call in ("ecall", "ocall"):
        bench(f"{call} --buffer in").assert_failed(1, "received the wrong bytes")
        bench(f"{call} --buffer inout").assert_failed(1, "left with the wrong bytes")
