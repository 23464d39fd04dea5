import os
import subprocess
import time
from pathlib import Path

import pytest


def test_output_is_one_json_line_and_every_sample(bench):
    outcome = bench("ecall", samples=12345)
    result = outcome.result
    assert outcome.stdout.count("\n") == 1
    assert result.pop("checks")
    assert result.pop("timer_cost") > 0
    assert result == {
        "benchmark": "ecall",
        "runtime": "native",
        "samples": 12345,
        "unit": "cycles",
        "timer": "rdtscp",
        "cpu": max(os.sched_getaffinity(0)),
    }
    assert len(outcome.samples) == 12345
    assert outcome.samples != sorted(outcome.samples)


def test_timer_cost_stays_in_the_samples(bench):
    outcomes = [bench("ecall", samples=2000) for _ in range(3)]
    assert max(outcome.median / outcome.result["timer_cost"] for outcome in outcomes) > 0.8


def test_cpu_comes_from_the_option_or_else_the_affinity_mask(bench):
    first = min(os.sched_getaffinity(0))
    assert bench(f"ecall --cpu {first}").result["cpu"] == first
    assert bench("ecall", lambda: os.sched_setaffinity(0, {first})).result["cpu"] == first


def test_losing_the_pinning_fails_the_trial(bench):
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("needs two CPUs")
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
        ("random-access --accesses 0", "--accesses cannot be '0'"),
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
    subprocess.check_output([program, "ocall", "--out", tmp_path / "samples"], env={})
    assert (tmp_path / "samples").stat().st_size == 10000 * 8
