import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


def test_output_is_one_json_line_and_every_sample(bench):
    outcome = bench("ecall", samples=12345)
    result = outcome.result
    assert outcome.stdout.count("\n") == 1
    assert result.pop("checks")
    assert result.pop("timer_cost") > 0
    assert result.pop("interrupts") >= 0
    (series,) = result.pop("series")
    assert series["ended"] - series["began"] > 100 * sum(outcome.samples)
    assert 1e8 < result.pop("tsc_hz") < 1e10
    assert result == {
        "benchmark": "ecall",
        "runtime": "native",
        "samples": 12345,
        "batch": 100,
        "unit": "cycles",
        "timer": "rdtscp",
        "cpus": [max(os.sched_getaffinity(0))],
    }
    assert len(outcome.samples) == 12345
    assert outcome.samples != sorted(outcome.samples)


def test_timer_cost_stays_in_the_samples(bench):
    outcomes = [bench("ecall --batch 1", samples=2000) for _ in range(3)]
    assert max(outcome.median / outcome.result["timer_cost"] for outcome in outcomes) > 0.8


def test_cpu_comes_from_the_option_or_else_the_affinity_mask(bench):
    first = min(os.sched_getaffinity(0))
    assert bench(f"ecall --cpu {first}").result["cpus"] == [first]
    assert bench("ecall", lambda: os.sched_setaffinity(0, {first})).result["cpus"] == [first]


def test_a_call_cheaper_than_the_timer_is_resolved_by_its_batch(bench):
    function, timer = bench.best_median("function-call"), bench.best_median("timer", samples=1000)
    assert 0.5 < function < timer / 2
    assert bench("system-call").median > 5 * function


def test_the_counters_rate_turns_its_cycles_into_wall_clock_time(bench):
    started = time.perf_counter()
    result = bench("system-call --batch 100000", samples=30, warmup=0).result
    elapsed = time.perf_counter() - started
    (series,) = result["series"]
    assert elapsed / 2 < (series["ended"] - series["began"]) / result["tsc_hz"] < elapsed


def test_interrupts_are_those_of_the_trials_own_cpu_while_it_timed(bench):
    def timer_ticks():
        heading, *rows = (line.split() for line in Path("/proc/interrupts").read_text().splitlines())
        column = 1 + heading.index(f"CPU{max(os.sched_getaffinity(0))}")
        return next(int(row[column]) for row in rows if row[0] == "LOC:")

    before = timer_ticks()
    long = bench("system-call --batch 100000", samples=30).result["interrupts"]
    assert long > (timer_ticks() - before) / 2 > 0
    assert min(bench("timer").result["interrupts"] for _ in range(3)) < long / 4


@pytest.mark.parametrize(("share", "size"), [("0.5", 4096), ("1", 8192), ("2.5", 20480), ("1.3", 8192)])
def test_a_size_may_be_a_multiple_of_the_epc_in_whole_pages(bench, share, size):
    bench.environment = {"SGXLAB_EPC_BYTES": "8192"}
    assert bench(f"find-max --size {share}xEPC").checks["size_bytes"] == size


@pytest.mark.parametrize(
    ("epc", "size", "status", "cause"),
    [
        ("0", "2xEPC", 77, "needs an EPC"),
        ("lots", "2xEPC", 2, "SGXLAB_EPC_BYTES cannot be 'lots'"),
        (str(64 << 30), "2xEPC", 2, "is not between one page and"),
        ("8192", "0.1xEPC", 2, "is not between one page and"),
        *(("8192", size, 2, "cannot be") for size in ("xEPC", "-1xEPC", "nanxEPC", "0x2xEPC", "1.2.3xEPC")),
    ],
)
def test_a_multiple_of_the_epc_that_cannot_be_used_is_refused(bench, epc, size, status, cause):
    bench.environment = {"SGXLAB_EPC_BYTES": epc}
    bench(f"find-max --size {size}").assert_failed(status, cause)


def test_losing_the_pinning_fails_the_trial(bench, two_cpus):
    allowed = os.sched_getaffinity(0)
    command = bench.command("ecall --cache cold --sweep-bytes 32MiB", samples=300)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and os.sched_getaffinity(process.pid) == allowed:
            time.sleep(0.001)
        os.sched_setaffinity(process.pid, allowed)
        assert "no longer pinned" in process.communicate()[1]
    assert process.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ecal", "no benchmark 'ecal'"),
        ("ecall --pages huge", "no option '--pages'"),
        ("ecall --buffer", "--buffer needs a value"),
        ("ecall --buffer i", "--buffer cannot be 'i'"),
        ("ecall --cache warm --cache cold", "--cache is given twice"),
        ("ecall --buffer in --size 0", "--size cannot be 0"),
        ("ocall --buffer in --size 1048577", "--size cannot be 1048577"),
        ("ecall --size -1", "--size cannot be '-1'"),
        ("ecall --size 2.5KiB", "--size cannot be '2.5KiB'"),
        ("ecall --size 17179869184GiB", "--size cannot be"),
        ("ecall --seed 18446744073709551616", "--seed cannot be"),
        ("ecall --sweep-bytes 0", "--sweep-bytes cannot be '0'"),
        ("ecall --cpu 1023", "cannot pin to CPU 1023"),
        ("random-access --size 64", "--size cannot be '64'"),
        ("random-access --size 9999GiB", "--size cannot be"),
        ("random-access --batch 0", "--batch cannot be '0'"),
        ("ecall --cache flushed --batch 2", "only the first call of a batch"),
        ("ecall --workers 2", "--workers is for switchless calls"),
        ("ocall --mechanism switchless --workers 9", "--workers cannot be '9'"),
        ("timer --batch 2", "no option '--batch'"),
        ("memory --size 2047", "--size cannot be 2047"),
        ("find-max --size 6", "--size cannot be 6"),
        ("malloc --size 0", "--size cannot be '0'"),
        ("compression --size 4KiB --interval 8KiB", "longer than the text"),
        ("lifecycle --size 30MiB", "--size cannot be '30MiB'"),
        ("epc-paging --size 1MiB --threads 0", "--threads cannot be '0'"),
        ("aes-gcm --size 15", "--size cannot be '15'"),
        ("aes-gcm --size 2GiB", "--size cannot be '2GiB'"),
    ],
)
def test_bad_arguments_exit_2_with_cause_and_fix(bench, arguments, cause):
    bench(arguments).assert_failed(2, cause)


@pytest.mark.parametrize("samples", [0, 10**12, "1e3", ""])
def test_absurd_sample_counts_are_refused(bench, samples):
    bench("ecall", samples=samples).assert_failed(2, "--samples cannot be")


def test_samples_that_cannot_be_stored_are_an_error(bench, tmp_path):
    bench.out = tmp_path / "missing/samples"
    bench("ecall").assert_failed(2, "cannot create")
    bench.out = Path("/dev/full")
    bench("ecall").assert_failed(1, "No space left")


def test_program_runs_by_hand_and_explains_itself(bundle, runtime, tmp_path):
    program = bundle / f"bin/bench-{runtime}"
    manual = subprocess.check_output([program, "--help"], text=True, env={})
    assert all(word in manual for word in ("ecall:", "ocall:", "random-access:", "--sweep-bytes"))
    about_one = subprocess.check_output([program, "malloc", "--help"], text=True, env={})
    assert "--place" in about_one and "--sweep-bytes" not in about_one
    subprocess.check_output([program, "ocall", "--out", tmp_path / "samples"], env={})
    assert (tmp_path / "samples").stat().st_size == 10000 * 8


@pytest.mark.parametrize(("added", "width"), [(0, 4), (2**32, 8)])
def test_integer_samples_are_whole_batches_in_the_narrowest_width_that_holds_them(
    bench_built_with, added, width
):
    slowed = [
        (
            "harness/main.c",
            "    bool as_integers",
            f"    ((uint64_t *)trial->series[0].memory.start)[9] += {added};\n    bool as_integers",
        )
    ]
    bench = bench_built_with(slowed)
    assert bench("function-call --batch 1000 --encoding integers").result["batch"] == 1000
    batches = np.fromfile(bench.out, f"<u{width}")
    assert len(batches) == 50
    assert np.median(batches) > 1000
    assert batches.max() >= added
