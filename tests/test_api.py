import json
import shutil
import subprocess
import sys

import polars as pl
import pytest
from support import cli
from support.runs import add_rounds, add_visit, case, new_run, platform, trial

import sgxlab
from sgxlab.errors import BadInput
from sgxlab.store import RunDirectory

SMALL, LARGE = case("écho", size=8, runtime="sgx"), case("écho", size=64, runtime="sgx", warm=True)
PLATFORMS = [platform("host"), platform("vm", epc=1024, vcpus=2), platform("big", epc="max", vcpus=4)]


@pytest.fixture
def run(tmp_path):
    return new_run(tmp_path / "run [1]", PLATFORMS, [SMALL, LARGE])


def test_samples_have_parameters_and_factors_as_typed_columns(run):
    add_visit(run, "host", 1, trial([3, 1], SMALL, runtime="sgx-sim"))
    add_visit(run, "vm", 1, trial([5], LARGE))
    add_visit(run, "big", 2, trial([7], SMALL))

    samples = sgxlab.load(str(run.path)).samples()

    levels = ["params.size", "params.warm", "factors.epc", "factors.vcpus"]
    assert samples.select("platform", "round", "value", *levels).rows() == [
        ("host", 1, 3, 8, None, None, None),
        ("host", 1, 1, 8, None, None, None),
        ("vm", 1, 5, 64, True, "1024", 2),
        ("big", 2, 7, 8, None, "max", 4),
    ]
    assert samples.select(levels).dtypes == [pl.Int64, pl.Boolean, pl.String, pl.Int64]
    assert samples.select("params.runtime", "runtime").row(0) == ("sgx", "sgx-sim")


def test_a_scan_can_be_filtered_by_a_parameter(run):
    add_visit(run, "vm", 1, trial([1, 2], SMALL), trial([30, 40], LARGE))

    large = sgxlab.load(run.path).scan_samples().filter(pl.col("params.size") == 64)

    assert large.select(pl.col("value").sum()).collect().item() == 70


@pytest.mark.parametrize("crashed", [False, True])
def test_only_the_samples_that_count_are_loaded(run, monkeypatch, crashed):
    if crashed:
        monkeypatch.setattr(RunDirectory, "_retire_superseded", lambda *_: None)
    add_visit(run, "vm", 1, trial([1], SMALL), trial([2, 3], LARGE))
    add_visit(run, "vm", 1, trial([4], SMALL), trial([5], LARGE, status="failed"))
    add_visit(run, "vm", 2, trial([6]))
    last = add_visit(run, "vm", 2, trial([7]), round_attempt=2)
    if crashed:
        shutil.copy(run.path / "samples" / f"{last.id}.parquet", run.path / "samples" / "uncommitted.parquet")
    before = sorted(run.path.rglob("*"))

    samples = sgxlab.load(run.path).samples()

    assert sorted(samples.select("value", "params.size").rows()) == [(2, 64), (3, 64), (4, 8), (7, 8)]
    assert sorted(run.path.rglob("*")) == before


@pytest.mark.parametrize("method", ["samples", "summary", "rounds", "trials"])
def test_an_empty_run_gives_empty_frames_with_the_usual_schema(run, method):
    read = getattr(sgxlab.load(run.path), method)
    empty = read()
    add_visit(run, "vm", 1, trial([1]))

    assert (empty.height, read().height) == (0, 1)
    assert empty.schema == read().schema


def test_the_summary_has_the_rows_of_the_command(run):
    add_rounds(run, "host", [1, 2, 4], machine="emulated")
    add_rounds(run, "vm", [2, 5, 7], machine="emulated")
    printed = cli.summary(run.path)

    rows = sgxlab.load(run.path).summary().select(list(printed[0])).to_dicts()

    for row in rows:
        row |= {
            n: json.loads(row[n] or "null") for n in ("params", "factors", "baseline", "observed", "packages")
        }
    assert rows == printed
    assert rows[1]["caveats"] == ["emulated practice run"]


def test_the_summary_takes_another_baseline(run):
    add_rounds(run, "host", [1, 2])
    add_rounds(run, "vm", [4, 8])

    assert sgxlab.load(run.path).summary("vm")["ratio"].to_list() == [pytest.approx(0.25), None]


def test_rounds_hold_each_rounds_median(run):
    add_visit(run, "vm", 1, trial([1, 2, 90]))
    add_visit(run, "vm", 2, trial([4, 6]), host="lab2")

    rounds = sgxlab.load(run.path).rounds()

    assert rounds.select("host", "round", "median").rows() == [("lab1", 1, 2), ("lab2", 2, 5)]


def test_trials_list_every_attempt_and_whether_it_counts(run):
    add_visit(run, "vm", 1, trial([1], SMALL), trial(of=LARGE, status="failed", reason="timed out"))
    add_visit(run, "vm", 1, trial([2], SMALL), round_attempt=2)

    assert sgxlab.load(run.path).trials().select("params.size", "status", "reason", "counted").rows() == [
        (8, "ok", "", False),
        (64, "failed", "timed out", False),
        (8, "ok", "", True),
    ]


def test_a_missing_run_or_samples_file_is_bad_input(run, tmp_path):
    visit = add_visit(run, "vm", 1, trial([1]))
    (run.path / "samples" / f"{visit.id}.parquet").unlink()

    with pytest.raises(BadInput, match="does not exist"):
        sgxlab.load(tmp_path / "nothing")
    with pytest.raises(BadInput, match="the file is missing"):
        sgxlab.load(run.path).samples()


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, sgxlab; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"polars", "numpy", "pydantic"} & set(loaded)
