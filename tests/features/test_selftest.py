import tarfile
from pathlib import Path

import pytest
from support.cli import sgxlab
from support.ladders import laddered, measured
from support.machines import lacking, sgx_host
from support.runs import add_visit, case, new_run, trial

from sgxlab import assets
from sgxlab.doctor import hosts_guests
from sgxlab.executor.evidence.collection import collect
from sgxlab.features.selftest import judge, judge_ladder
from sgxlab.workloads import load_experiment


@pytest.mark.parametrize(
    ("attempt", "visit", "result"),
    [
        ({}, {}, "passed"),
        ({}, {"omissions": ["turbo was left out."]}, "passed in part"),
        ({"runtime": "sgx-sim"}, {}, "not exercised"),
        ({"status": "failed"}, {}, "failed"),
    ],
)
def test_a_part_passes_only_if_real_enclaves_ran(tmp_path, attempt, visit, result):
    run = new_run(tmp_path, cases=[case(runtime="sgx")])
    assert judge("part", [add_visit(run, "host", 1, trial([1], **attempt), **visit)], []).result == result


LADDER = assets.path("experiments/selftest/ladder.yml").read_text()
ON_SGX = {"ecalls": 12, "epc_evictions": 900, "epc_reloads": 700, "enclave_exits.external_interrupt": 40}


@pytest.mark.parametrize(
    ("observed", "result", "notes"),
    [
        ({"counters": ON_SGX}, "passed", []),
        (
            {"counters": ON_SGX | {"epc_reloads": 0}},
            "failed",
            [f"{name}: no EPC reloads were counted" for name in ("bare-metal[host_epc=32MiB]", "vm")],
        ),
        (
            {"counters": {name: count for name, count in ON_SGX.items() if "exits" not in name}},
            "failed",
            ["vm: no exits from an enclave were counted"],
        ),
        (
            {"counters": ON_SGX | {"epc_reloads": "unavailable"}, "uncounted": {"epc_reloads": "inlined"}},
            "passed in part",
            ["Not counted: EPC reloads (inlined)"],
        ),
    ],
)
def test_the_ladder_passes_only_with_the_counts_that_sgx_must_give(tmp_path, observed, result, notes):
    run = measured(tmp_path / "run", laddered(tmp_path, LADDER), lambda *_: 1, observed=lambda *_: observed)
    part = judge_ladder("ladder", run, [])
    assert (part.result, part.notes) == (result, notes)


def test_a_ladder_without_its_enclave_is_not_exercised(tmp_path):
    laptop = sgx_host(faults=lacking("enclaves", "epc"), epc_by_node={})
    experiment = laddered(tmp_path, LADDER, laptop, True, no_guests="no KVM")
    part = judge_ladder("ladder", measured(tmp_path / "run", experiment, lambda *_: 1), [])
    assert (part.result, part.notes[0]) == ("not exercised", "Missing: the enclave (it is off)")


@pytest.mark.parametrize(
    "file",
    [
        file
        for folder in ("", "selftest")
        for file in sorted(assets.path("experiments", folder).glob("*.yml"))
    ],
    ids=lambda file: file.name,
)
def test_every_shipped_experiment_loads(file):
    assert load_experiment(file).experiment.cases


@pytest.mark.skipif(Path("/etc/sgxlab/host.json").exists(), reason="this machine is provisioned")
def test_a_host_that_is_not_ready_still_gets_a_whole_report(own_machine):
    sgxlab("selftest", "-i", "localhost,", "--out", "report.tar.gz", status=1)
    with tarfile.open("report.tar.gz") as archive:
        text = archive.extractfile("selftest/selftest.txt").read().decode()
        assert "selftest/localhost/capture/proc/cpuinfo" in archive.getnames()
    parts = (
        ["enclaves", "epc", "benchmarks", "ladder"]
        if hosts_guests(collect(thorough=False))
        else ["without-guests"]
    )
    assert [line for line in text.splitlines() if line.startswith("localhost: ")][1:] == [
        f"localhost: {part}: failed" for part in (*parts, "settings")
    ]
    assert "site.yml" in text
