import ctypes
from pathlib import Path

import pytest

PR_SET_THP_DISABLE = 41


def test_walk_is_counted_and_small_pages_are_proved(bench, runtime):
    outcome = bench("random-access --size 4MiB --pages small", runtime=runtime, samples=20, warmup=3)
    assert outcome.checks == {
        "accesses": 23 * 4096,
        "end_position": 23 * 4096 % 65536,
        "lines": 65536,
        "mapped_bytes": 4 << 20,
        "huge_bytes": 0,
    }
    assert len(outcome.samples) == 20


@pytest.mark.parametrize(("size", "mapped"), [("64KiB", 2 << 20), ("5MiB", 6 << 20)])
def test_huge_pages_are_proved_for_sizes_that_do_not_fill_them(bench, runtime, size, mapped):
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if not setting.exists() or "[never]" in setting.read_text():
        pytest.skip("transparent huge pages are off")
    checks = bench(f"random-access --size {size} --pages huge", runtime=runtime).checks
    assert checks["huge_bytes"] == checks["mapped_bytes"] == mapped


def test_huge_pages_that_the_kernel_withholds_fail_the_trial(bench):
    def disable_huge_pages():
        ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))

    outcome = bench("random-access --size 4MiB --pages huge", disable_huge_pages)
    outcome.assert_failed(1, "only 0 of 4194304 bytes were on huge pages")


def test_samples_are_cycles_per_access(bench):
    few, many = (bench(f"random-access --size 4KiB --batch {n}").median for n in (512, 32768))
    assert 1 / 4 < few / many < 4


def test_memory_beyond_the_caches_is_slower(bench):
    assert bench("random-access --size 64MiB").median > 4 * bench("random-access --size 4KiB").median
