import json
import math
import struct

import pytest

from sgxlab.workloads import Execution, UnusableOutput, build_trial, parse, skip_reason

OBSERVED = {"timer": "rdtscp", "timer_cost": 32, "cpu": 1, "checks": {"calls": 3}}
REPORT = {"benchmark": "ecall", "runtime": "sgx-sim", "samples": 2, "unit": "cycles", **OBSERVED}


def execution(values=(9000.0, 9100.5), **changes):
    samples = struct.pack(f"<{len(values)}d", *values)
    return Execution(1.0, json.dumps(REPORT | changes).encode() + b"\n", b"", {"samples.f64": samples})


@pytest.fixture
def case(load):
    return load("workloads: {use: ecall, with: {cache: cold}, samples: 2, warmup: 1}").cases[0]


def test_the_trial_runs_the_runtime_left_after_fallback(case):
    trial = build_trial(case, "sgx-sim", quick=False, seed=7)
    assert " ".join(trial["measure"]["argv"]) == (
        "@bundle/lib/ld-linux-x86-64.so.2 --library-path @bundle/lib @bundle/bin/bench-sgx-sim ecall "
        "--bundle @bundle --samples 2 --warmup 1 --out @out/samples.f64 --seed 7 "
        "--buffer none --size 2048 --cache cold"
    )
    assert (trial["warmup"], trial["repeat"], trial["outputs"]) == (0, 1, ["samples.f64"])
    assert skip_reason(case, "native") is None


def test_a_quick_cold_call_sweeps_little(case):
    assert build_trial(case, "sgx", quick=True, seed=7)["measure"]["argv"][-2:] == [
        "--sweep-bytes",
        "1048576",
    ]


def test_random_access_passes_its_size_in_bytes(load):
    (case,) = load("workloads: {use: random-access, with: {size: 1M, pages: huge}}").cases
    argv = build_trial(case, "native", quick=False, seed=1)["measure"]["argv"]
    assert (argv[4], argv[-4:]) == ("random-access", ["--size", "1048576", "--pages", "huge"])


def test_timeouts_grow_with_the_work(load):
    small, large = load("workloads: {use: random-access, with: {size: [1M, 64G]}}").cases
    assert 300 <= small.timeout < large.timeout / 10


def test_samples_come_with_what_was_observed(case):
    measurement = parse(case, "sgx-sim", [execution()])
    assert measurement.samples["latency"].tolist() == [9000.0, 9100.5]
    assert (measurement.runtime, measurement.observed) == ("sgx-sim", OBSERVED)


@pytest.mark.parametrize(
    ("executions", "reason"),
    [
        ([execution(runtime="native")], "runtime 'native'"),
        ([execution(benchmark="ocall")], "benchmark 'ocall'"),
        ([execution(unit="ns")], "unit 'ns'"),
        ([execution(samples=3)], "samples 3"),
        ([execution(values=[1.0])], "8 bytes"),
        ([execution(values=[1.0, math.nan])], "not finite"),
        ([execution(values=[1.0, -1.0])], "negative"),
        ([Execution(1.0, b"\xff{", b"")], "JSON"),
        ([Execution(1.0, b"{}", b"")], "lacks timer"),
        ([], "0 times"),
    ],
)
def test_output_that_differs_from_the_request_is_unusable(case, executions, reason):
    with pytest.raises(UnusableOutput, match=reason):
        parse(case, "sgx-sim", executions)
