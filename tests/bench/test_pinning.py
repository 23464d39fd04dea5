"""The scheduler does not spread threads over isolated CPUs, so no thread may be left to it."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from support.machines import tree_with


@pytest.fixture(scope="module")
def choose(tmp_path_factory, original_sources):
    """On two packages of four cores, where CPU n + 8 is the sibling of CPU n."""
    folder = tmp_path_factory.mktemp("topology")
    for cpu in range(16):
        files = {"thread_siblings_list": f"{cpu % 8},{cpu % 8 + 8}", "physical_package_id": cpu % 8 // 4}
        tree_with(folder / f"sys/devices/system/cpu/cpu{cpu}/topology", files)
    sources = [Path(__file__).with_name("choose_cpus.c"), original_sources / "harness/fail.c"]
    command = ["gcc", "-D_GNU_SOURCE", "-pthread", "-I", original_sources, *sources, "-o", folder / "choose"]
    subprocess.run(command, check=True)

    def run(threads, allowed):
        printed = subprocess.check_output(["./choose", *map(str, [threads, *allowed])], cwd=folder)
        return list(map(int, printed.split()))

    return run


@pytest.mark.parametrize(
    ("threads", "allowed", "chosen", "spare"),
    [
        (2, range(2, 8), [7, 6], 5),
        (4, range(2, 8), [7, 6, 5, 4], 3),
        (2, [6, 7, 14, 15], [15, 14], 6),
        (2, [6, 7], [7, 6], 6),
    ],
)
def test_the_sdks_waking_thread_gets_the_cpu_that_disturbs_least(choose, threads, allowed, chosen, spare):
    assert choose(threads, allowed) == [*chosen, spare]


@pytest.mark.parametrize(
    ("arguments", "threads"),
    [
        ("ecall --mechanism hot", 2),
        ("ocall --mechanism hot", 2),
        ("ecall --mechanism switchless", 3),
        ("ocall --mechanism switchless", 3),
        ("epc-paging --size 4096 --threads 2", 2),
    ],
)
def test_every_thread_is_pinned_and_shares_only_for_lack_of_cpus(
    bench, runtime, two_cpus, arguments, threads
):
    if "switchless" in arguments and runtime == "native":
        pytest.skip("needs the Intel SGX SDK's workers")
    allowed, masks = os.sched_getaffinity(0), []

    def settled():
        cpus = set().union(*masks)
        one_each = [len(mask) for mask in masks] == [1] * threads
        return one_each and cpus <= allowed and len(cpus) == min(threads, len(allowed))

    with subprocess.Popen(bench.command(f"{arguments} --batch 1000000", runtime, samples=10_000)) as process:
        try:
            deadline = time.monotonic() + 10
            while not settled() and process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.02)
                tasks = Path(f"/proc/{process.pid}/task").iterdir()
                masks = [os.sched_getaffinity(int(task.name)) for task in tasks]
        finally:
            process.kill()
    assert settled(), masks
    assert masks.count({max(allowed)}) == 1
