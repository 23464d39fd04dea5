"""Applications in real guests: packages, a derived image, the guest network, and counters."""

import shutil
from pathlib import Path

import pytest
import support
from support.cli import sgxlab, summary, write

from sgxlab.store import RunDirectory

pytestmark = [pytest.mark.vm, pytest.mark.full]

EXPERIMENT = """
    rounds: 1
    platforms:
      host: {}
      vm: {host: {paging: [nested, shadow]}, guest: {}}
    workloads:
      - {use: nginx-tls, with: {size: 1KiB, rate: 2, duration: 5}}
      - {use: sysbench-threads, counters: on, with: {events: 4, yields: 100}}
      - name: own
        setup: seq 1000 > data
        command: gzip -c data | gunzip | wc -l
        metrics: {lines: {pattern: '(\\d+)'}}
      - name: echo
        files: [echo_server.py]
        server: python3 -S echo_server.py serve {{ address }} {{ port }}
        client: python3 -S echo_server.py ask {{ address }} {{ port }} hello
        metrics: {asked: {json: asked}}
"""


def test_servers_and_commands_run_on_the_host_and_under_both_paging_modes(practice, tmp_path):
    shutil.copy(Path(next(iter(support.__path__)), "echo_server.py"), tmp_path)
    before = practice.state()
    sgxlab("run", write(tmp_path / "e.yml", EXPERIMENT), "-i", practice.inventory, "--out", tmp_path / "out")
    assert practice.state() == before
    assert practice.root("systemctl is-enabled nginx; pgrep nginx; true") == "disabled"

    visits = RunDirectory.open(tmp_path / "out").visits()
    assert {proof.status for visit in visits for proof in visit.proofs} == {"proved"}
    rows = {(row["platform"], row["workload"], row["metric"]): row for row in summary(tmp_path / "out")}
    for platform in ("host", "vm[paging=nested]", "vm[paging=shadow]"):
        assert rows[platform, "own", "lines"]["median"] == 1000
        assert rows[platform, "echo", "asked"]["median"] == 1
        assert rows[platform, "nginx-tls", "throughput"]["median"] > 0
        assert "nginx" in rows[platform, "nginx-tls", "latency"]["packages"]
        assert "load on the server's CPUs" in rows[platform, "echo", "time"]["caveats"]
        assert rows[platform, "sysbench-threads", "context_switches"]["median"] > 0
        assert "tlb_misses unavailable" in rows[platform, "sysbench-threads", "time"]["caveats"]
        assert ((platform, "sysbench-threads", "vm_exits") in rows) == (platform != "host")
