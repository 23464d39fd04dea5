"""Real probes on the practice host and in its guest, whose kernels have the SGX driver but no SGX."""

import pytest
from support.cli import sgxlab, summary, write

from sgxlab.store import RunDirectory

pytestmark = [pytest.mark.vm, pytest.mark.full]

EXPERIMENT = """
    rounds: 1
    platforms:
      host: {}
      guest: {host: {paging: nested}, guest: {memory: 512MiB, pinning: off}}
    workloads:
      - use: epc-paging
        with: {runtime: native, size: 1MiB, batch: 300000, probes: on, kernel_function: update_process_times}
      - {use: epc-paging, name: absent, with: {runtime: native, size: 1MiB, kernel_function: no_such_function}}
      - {use: epc-paging, name: without-sgx}
      - {use: ecall, with: {runtime: native, mechanism: hot}}
      - {use: aes-gcm, with: {runtime: native, size: 64KiB}}
      - {use: sysbench-threads, with: {yields: 10}}
"""
TRACING = "cd /sys/kernel/tracing; cat kprobe_events; ls instances"


def test_a_probe_fires_stays_silent_or_does_not_attach(practice, tmp_path):
    out = tmp_path / "out"
    practice.root("echo p:adas/probe do_exit >> /sys/kernel/tracing/kprobe_events")
    try:
        sgxlab("run", write(tmp_path / "e.yml", EXPERIMENT), "-i", practice.inventory, "--out", out, status=1)
        assert practice.root(TRACING) == "p:adas/probe do_exit"
    finally:
        practice.root("echo -:adas/probe >> /sys/kernel/tracing/kprobe_events")

    for visit in RunDirectory.open(out).visits():
        assert {proof.status for proof in visit.proofs} == {"proved"}
        attempts = {attempt.workload: attempt for attempt in visit.attempts}
        assert {name: attempt.status for name, attempt in attempts.items() if attempt.status != "ok"} == {
            "absent": "failed",
            "without-sgx": "skipped",
            "ecall": "skipped",
        }, [attempt.reason for attempt in visit.attempts]
        assert "the probe did not attach: this kernel has no one function" in attempts["absent"].reason

        rows = [
            row
            for row in summary(out)
            if (row["platform"], row["workload"]) == (visit.platform, "epc-paging")
        ]
        medians = {row["metric"]: row["median"] for row in rows}
        assert medians.keys() == {"latency", "eviction_rate", "reload_rate", "function", "function_rate"}
        assert medians["eviction_rate"] == medians["reload_rate"] == 0
        # Debian's kernels call this function 250 times a second on a busy CPU, and it is far shorter than that.
        assert 100 < medians["function_rate"] < 300
        assert 0 < medians["function"] < attempts["epc-paging"].observed["tsc_hz"] / 250
