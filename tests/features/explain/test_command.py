"""`sgxlab explain` on this machine, and on files."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from support.cli import sgxlab, summary, write
from support.manual import blocks, page_named
from support.store_bypass import CAN_BE_DISABLED_HERE

# The cost is printed, not timed, so that a busy machine cannot change it.
PLANTED = r"""
    rounds: 4
    runtimes: {slow: {env: {FACTOR: '3'}}, same: {env: {OTHER: '1'}}}
    platforms: {bare-metal: {}, vm: {guest: {}}}
    workloads:
      - name: work
        command: echo cost $(( ${FACTOR:-1} * 1000 + RANDOM % 5 ))
        with: {runtime: [slow, same]}
        metrics: {cost: {pattern: 'cost (\d+)'}}
"""


def explained(*arguments):
    return json.loads(sgxlab("explain", *arguments, "--json").stdout)


def test_a_planted_cause_is_found_in_an_ordinary_run_that_resumes_and_exports(own_machine):
    measure = [write(Path("e.yml"), PLANTED), "-i", "localhost,", "--out", "out"]
    assert "--allow-fallback" in sgxlab("explain", *measure, status=1).stderr
    measure.append("--allow-fallback")
    assert {one["to"] for one in explained(*measure, "--only", "runtime=slow")} >= {"slow"}
    assert "same" not in {row["runtime"] for row in summary("out")}

    found = explained(*measure, "--metric", "cost", "--report")
    slow, same = found
    assert (slow["cause"], same["cause"]) == ("the runtime slow", None)
    assert slow["steps"][-1]["ratio"] == pytest.approx(3, rel=0.01)
    assert [step["to"] for step in slow["steps"]] == ["native-ssbd"] * CAN_BE_DISABLED_HERE + ["slow"]
    assert {step["pairs"] for one in found for step in one["steps"]} == {4}
    assert "the guest" in {one["step"] for one in slow["missing"]}
    assert slow["steps"][-1]["counts_to"]["page_faults"] > 0
    assert "The runtime slow accounts for the overhead" in Path("out/report/index.html").read_text()

    sgxlab("export", "out", "--out", "run.tar.gz")
    with tarfile.open("run.tar.gz") as archive:
        archive.extractall("unpacked", filter="data")
    assert explained(next(Path("unpacked").iterdir()), "--metric", "cost") == found
    text = sgxlab("explain", "out", "--only", "runtime=slow").stdout
    assert "same" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_program_that_fails_only_when_counted_keeps_its_timings(own_machine):
    text = PLANTED.replace("command: echo", "command: test -z $SGXLAB_CALLS; echo")
    slow, _ = explained(
        write(Path("e.yml"), text), "-i", "localhost,", "--allow-fallback", "--metric", "cost"
    )
    assert (slow["cause"], slow["steps"][-1]["counts_to"]) == ("the runtime slow", {})
    assert "Nothing was counted, since the counted run exited with status 1" in slow["text"]


@pytest.mark.skipif(not shutil.which("gramine-direct"), reason="needs Gramine on PATH")
def test_the_host_system_calls_of_a_program_under_gramine_are_counted(own_machine):
    text = """rounds: 1
workloads:
  - name: copy
    command: dd if=/dev/zero of=copy bs=1 count={{ writes }}
    with: {runtime: gramine-direct, writes: [1000, 6000]}"""
    few, many = (
        one["steps"][-1]
        for one in explained(write(Path("e.yml"), text), "-i", "localhost,", "--metric", "time")
    )
    assert few["factors"] == ["library_os"]
    if "system_calls" in few["uncounted"]:
        pytest.skip(few["uncounted"]["system_calls"])
    assert many["counts_to"]["system_calls"] - few["counts_to"]["system_calls"] == pytest.approx(
        5000, abs=100
    )


def test_the_guide_prints_what_it_shows(own_machine):
    page = page_named("explaining")
    write(Path("join.csv"), blocks(page, "csv")[0])
    importing, explaining, drawing = blocks(page, "sh")[0].splitlines()
    sgxlab(*importing.split()[1:])
    assert sgxlab(*explaining.split()[1:]).stdout == blocks(page, "text")[0]
    assert Path(sgxlab(*drawing.split()[1:]).stdout.strip()).read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("platforms: {vm: {host: {paging: auto}, guest: {}}}", [], "a step needs a mode"),
        ("rounds: 1", ["--baseline", "x"], "leave out --baseline"),
        ("rounds: 1", ["--metric", "latncy"], "latency"),
    ],
)
def test_what_cannot_be_explained_is_refused_before_anything_runs(own_machine, text, options, message):
    file = write(Path("e.yml"), f"{text}\nworkloads: [{{use: timer}}]")
    assert message in sgxlab("explain", file, "-i", "localhost,", *options, status=2).stderr
    assert not Path("results").exists()
