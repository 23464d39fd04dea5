"""What the C harness would print and write."""

import json
import struct

from sgxlab.workloads import Execution

OBSERVED = {
    "batch": 1,
    "timer": "rdtscp",
    "timer_cost": 32,
    "tsc_hz": 2_000_000_000,
    "cpus": [1],
    "interrupts": 4,
    "checks": {"calls": 3},
}
SERIES = {"metric": "latency", "began": 1_000_000, "ended": 3_000_000}
REPORT = {
    "benchmark": "ecall",
    "runtime": "sgx-sim",
    "samples": 2,
    "unit": "cycles",
    "series": [SERIES],
    **OBSERVED,
}


def execution(values=(9000, 9101), files=None, **changes):
    samples = struct.pack(f"<{len(values)}{'I' if max(values, default=0) < 2**32 else 'Q'}", *values)
    stdout = json.dumps(REPORT | changes).encode() + b"\n"
    return Execution(1.0, stdout, b"", {"samples": samples, **(files or {})})
