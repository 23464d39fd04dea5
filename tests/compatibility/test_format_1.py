import csv
import json
import math
import shutil
import statistics
import tarfile
from collections import defaultdict
from pathlib import Path

import polars as pl
import pytest
from scipy import stats
from support import cli
from typer.testing import CliRunner

import sgxlab
from sgxlab.cli.app import app
from sgxlab.executor.protocol.tree import Tree

KEPT = Path(__file__).with_name("format-1")
NUMBERS = ("rounds", "samples", "median", "p99", "ratio", "ratio_low", "ratio_high")


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


@pytest.fixture(params=["local", "practice"])
def run(request, tmp_path):
    """A copy, in which nothing but report/ may be written."""
    copy = shutil.copytree(KEPT / request.param, tmp_path / request.param)
    yield copy
    shutil.rmtree(copy / "report", ignore_errors=True)
    assert contents(copy) == contents(KEPT / request.param)


def output(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def name_of(row):
    params = json.loads(row["params"]) if isinstance(row["params"], str) else row["params"]
    return row["workload"], json.dumps(params, sort_keys=True), row["metric"], row["platform"]


def raw_samples(run):
    return [row for file in run.glob("samples/*.parquet") for row in pl.read_parquet(file).to_dicts()]


def documents(run):
    return [json.loads(file.read_text()) for file in run.glob("visits/*.json")]


def ratio_with_interval(medians, baseline):
    pairs = [(medians[round], baseline[round]) for round in medians.keys() & baseline.keys()]
    if not pairs or min(map(min, pairs)) <= 0:
        return None, None, None
    logs = [math.log(ours / theirs) for ours, theirs in pairs]
    mean = statistics.mean(logs)
    if len(logs) == 1:
        return math.exp(mean), None, None
    half = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    return math.exp(mean), math.exp(mean - half), math.exp(mean + half)


def worked_out(run):
    """The summary's numbers from the Parquet files, with no code of sgxlab's."""
    baseline = json.loads((run / "run.json").read_text())["experiment"]["baseline"]["platform"]
    values = defaultdict(lambda: defaultdict(list))
    for sample in raw_samples(run):
        values[name_of(sample)][sample["round"]].append(sample["value"])
    medians = {name: {n: statistics.median(v) for n, v in rounds.items()} for name, rounds in values.items()}
    rows = {}
    for name, rounds in values.items():
        pooled = [value for round in rounds.values() for value in round]
        against = {} if name[-1] == baseline else medians.get((*name[:-1], baseline), {})
        rows[name] = (
            len(rounds),
            len(pooled),
            statistics.median(medians[name].values()),
            stats.scoreatpercentile(pooled, 99) if len(pooled) >= 100 else None,
            *ratio_with_interval(medians[name], against),
        )
    return rows


def assert_numbers(rows, run):
    expected = worked_out(run)
    assert expected
    assert sorted(map(name_of, rows)) == sorted(expected)
    for row in rows:
        assert tuple(row[column] for column in NUMBERS) == pytest.approx(expected[name_of(row)]), name_of(row)


def summary(run):
    return json.loads(output("summary", run, "--format", "json"))


def test_the_summary_has_the_numbers_of_the_samples(run):
    assert_numbers(summary(run), run)


def test_the_summary_says_what_the_release_said(run):
    rows = {name_of(row): row for row in summary(run)}
    released = list(map(json.loads, (KEPT / f"{run.name}.summary.jsonl").read_text().splitlines()))
    assert rows.keys() == set(map(name_of, released))
    table = output("summary", run)
    for then in released:
        now = rows[name_of(then)]
        for caveat in then.pop("caveats"):
            assert caveat in now["caveats"]
            assert caveat.lower() in " ".join(table.lower().split())
        # It gave a 99th percentile of any number of samples.
        then["p99"] = then["p99"] if then["samples"] >= 100 else None
        for column, value in then.items():
            assert now[column] == (pytest.approx(value) if column in NUMBERS else value), column


def test_the_report_holds_every_row_proof_and_failure(run):
    output("report", run)
    with (run / "report/summary.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert_numbers(
        [row | {name: float(row[name]) if row[name] else None for name in NUMBERS} for row in rows], run
    )
    page = (run / "report/index.html").read_text()
    shown = {
        "local": ["exited with status 3", "virtual machine"],
        "practice": ["guest page faults", "emulated practice run", "6.12.117+deb13-cloud-amd64"],
    }
    assert [text for text in shown[run.name] if text not in page] == []
    assert any(run.glob("report/*.pdf"))
    assert any(run.glob("report/*.tex"))


def test_an_export_holds_the_whole_run_and_compares_as_unchanged(run, tmp_path):
    with tarfile.open(output("export", run, "--with-logs").strip()) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            file = tmp_path / "received" / member.name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(archive.extractfile(member).read())
    received = tmp_path / "received" / run.name
    assert contents(received).keys() >= contents(run).keys()
    assert_numbers(summary(received), run)

    compared = json.loads(output("compare", run, received, "--format", "json"))
    medians = {name: numbers[NUMBERS.index("median")] for name, numbers in worked_out(run).items()}
    for side in ("old_median", "new_median"):
        assert {name_of(row): row[side] for row in compared["rows"]} == pytest.approx(medians)
    assert compared["provenance"] == []


def test_python_reads_every_sample_and_attempt(run):
    loaded = sgxlab.load(run)
    assert_numbers(loaded.summary().to_dicts(), run)

    def ordered(samples):
        return sorted((*name_of(sample), sample["round"], sample["value"]) for sample in samples)

    assert ordered(loaded.samples().to_dicts()) == ordered(raw_samples(run))
    assert loaded.rounds().height == len({sample[:-1] for sample in ordered(raw_samples(run))})
    statuses = [attempt["status"] for visit in documents(run) for attempt in visit["attempts"]]
    assert sorted(loaded.trials()["status"]) == sorted(statuses)


def test_a_run_resumes_with_its_failed_round_and_a_new_one(own_machine):
    run = shutil.copytree(KEPT / "local", own_machine / "run")
    this_cpu = Tree().fields("/proc/cpuinfo")["model name"]
    for file in run.glob("visits/*.json"):  # Another CPU under the same name would be refused.
        file.write_text(file.read_text().replace('"AMD EPYC"', json.dumps(this_cpu)))
    before = contents(run)
    longer = (KEPT / "local.yml").read_text().replace("rounds: 3", "rounds: 4")
    cli.sgxlab("run", cli.write(own_machine / "local.yml", longer), "-i", "localhost,", "--out", run)

    after = contents(run)
    del before["run.json"]
    for name, content in before.items():
        # The failed round began under another boot, so all of it is measured again.
        assert after[name.replace("samples/r003", "superseded/r003")] == content
    added = [visit for visit in documents(run) if f"visits/{visit['id']}.json" not in before]
    assert sorted(visit["round"] for visit in added) == [3, 3, 4, 4]
    loaded = sgxlab.load(run)
    counted = loaded.trials().filter("counted")
    assert sorted(counted["round"]) == sorted([1, 2, 3, 4] * 6)
    # On another kind of machine the new rounds get rows of their own.
    assert loaded.summary()["samples"].sum() == len(raw_samples(run))


def test_without_checksums_another_visits_samples_are_refused_by_their_labels(tmp_path):
    run = shutil.copytree(KEPT / "local", tmp_path / "run")
    shutil.copy(run / "samples/r002-first-e904e0-2.parquet", run / "samples/r002-second-e904e0-3.parquet")
    assert "r002-second-e904e0-3.parquet is damaged" in cli.sgxlab("summary", run, status=2).stderr


def test_a_timeout_is_known_by_its_reason(tmp_path):
    run = shutil.copytree(KEPT / "local", tmp_path / "run")
    record = run / "visits/r003-first-22d0b5-0.json"
    record.write_text(record.read_text().replace("exited with status 3", "timed out after 3600 s"))
    assert {row["platform"] for row in summary(run) if row["timeouts"]} == {"first"}
