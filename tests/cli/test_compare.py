import csv
import io
import json
import os

import pytest
from support.cli import sgxlab
from support.runs import add_rounds, case, new_run

NAME = "=cmd()\x1b[2J"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The guest gets 20% slower under a new kernel."""
    folder = tmp_path_factory.mktemp("runs")
    for name, kernel, flags, guest in (("old", "6.1", "fpu hle", 11), ("new", "6.8", "fpu sgx", 13.2)):
        run = new_run(folder / name, cases=[case(NAME)])
        run.update_manifest(run.manifest.model_copy(update={"run_id": name}))
        fields = {"machine": "emulated", "provenance": {"host": {"kernel": kernel, "flags": flags}}}
        add_rounds(run, "host", [10, 10.1, 9.9], **fields)
        add_rounds(run, "vm", [guest, guest * 0.99, guest * 1.01], **fields)
    return folder / "old", folder / "new"


def test_the_table_shows_results_overheads_provenance_and_caveats(runs):
    text = sgxlab("compare", *runs, env=os.environ | {"COLUMNS": "100"}).stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "host 10 10 +0.0% \N{MINUS SIGN}2.2% to +2.3% no difference resolved" in lines
    assert "vm 11 13.20 +20.0% +17.3% to +22.8% worse" in lines
    assert "over its baseline 1.100x 1.320x +20.0% +14.7% to +25.6% rose" in lines
    assert {"host.kernel: 6.1 -> 6.8", "host.flags: added sgx; removed hle"} <= set(lines)
    assert {"[old: emulated practice run]", "[new: emulated practice run]"} <= set(lines)
    assert "\x1b" not in text
    assert "same" not in text


def test_a_regression_exits_with_1_and_leaves_only_json_on_standard_output(runs):
    done = sgxlab("compare", *runs, "--format", "json", "--fail-on-regression", status=1)
    document = json.loads(done.stdout)
    assert [row["gate_failure"] for row in document["rows"]] == ["", "regression"]
    assert document["rows"][1]["ratio"] == pytest.approx(1.2)
    assert document["rows"][1]["new_caveats"] == ["emulated practice run"]
    assert (document["gate"]["passed"], document["gate"]["threshold"]) == (False, 0.02)
    assert [difference["fact"] for difference in document["provenance"]] == ["host.flags", "host.kernel"]
    assert "on vm, time (+20.0%; emulated practice run)" in done.stderr


def test_the_gate_passes_an_improvement_and_a_worsening_within_the_threshold(runs):
    assert "PASSED" in sgxlab("compare", *reversed(runs), "--fail-on-regression", "--threshold", "0%").stdout
    assert "beyond 25%" in sgxlab("compare", *runs, "--fail-on-regression", "--threshold", "25%").stdout


def test_csv_keeps_names_as_text_and_labels_every_row(runs):
    rows = list(csv.DictReader(io.StringIO(sgxlab("compare", *runs, "--format", "csv").stdout)))
    assert [row["verdict"] for row in rows] == ["no difference resolved", "worse"]
    assert {(row["workload"], row["old_caveats"]) for row in rows} == {
        (r"'=cmd()\x1b[2J", "emulated practice run")
    }
    assert float(rows[1]["overhead_ratio"]) == pytest.approx(1.2)


def test_an_interval_that_the_correction_overrules_is_explained(tmp_path):
    for name, factor in (("old", 1), ("new", 1.026)):
        run = new_run(tmp_path / name)
        add_rounds(run, "host", [10, 10.1, 9.9])
        add_rounds(run, "vm", [10 * factor, 9.9 * factor, 10.1 * factor])
    text = " ".join(
        sgxlab("compare", tmp_path / "old", tmp_path / "new", "--fail-on-regression").stdout.split()
    )
    assert "+2.6% +0.3% to +5.0% no difference resolved" in text
    assert "among this many comparisons that may be chance" in text


def test_empty_runs_fail_the_gate(tmp_path):
    new_run(tmp_path)
    text = sgxlab("compare", tmp_path, tmp_path, "--fail-on-regression", status=1).stdout
    assert "FAILED: no row could be judged." in text
    assert "Both folders hold one run" in text


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--threshold", "5%"], "Add --fail-on-regression"),
        (["--fail-on-regression", "--threshold", "5"], "like 1%"),
    ],
)
def test_a_wrong_threshold_is_bad_input(runs, flags, said):
    assert said in sgxlab("compare", *runs, *flags, status=2).stderr


def test_a_folder_without_a_run_is_bad_input(runs, tmp_path):
    done = sgxlab("compare", runs[0], tmp_path, "--format", "json", status=2)
    assert (done.stdout, "not a run directory" in done.stderr) == ("", True)
