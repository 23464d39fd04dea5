import pytest
from support.cli import write

from sgxlab.executor.frames import Frame, encode
from sgxlab.planning.jobs import Label
from sgxlab.runner.ingest import store_visit
from sgxlab.runner.manifest import new_manifest
from sgxlab.store import RunDirectory
from sgxlab.workloads import load_experiment


@pytest.fixture
def run(tmp_path):
    file = write(tmp_path / "e.yml", "workloads: [{name: a, command: 'true'}, {name: b, command: 'true'}]")
    return RunDirectory.create(tmp_path / "out", new_manifest(load_experiment(file).experiment, False, False))


def spool(run, *frames):
    """A visit that owes both trials and has finished the first."""
    keys = [case.key for case in run.manifest.experiment.cases]
    label = Label(
        id="v",
        host="h",
        round=1,
        round_attempt=1,
        platform="bare-metal",
        machine="physical",
        omissions=[],
        runtimes=dict.fromkeys(keys, "native"),
        skipped={},
        provenance={},
    )
    opening = Frame({"record": "opening", "label": label.model_dump(), "boot_id": "b", "started": "now"})
    trial = {"record": "trial", "key": keys[0], "outputs": [], "runs": [1.5], "problem": "", "seconds": 2}
    trial["kernel_log"] = {"host": []}
    return b"".join(map(encode, [opening, check("before", "proved"), Frame(trial, [b"", b""]), *frames]))


def check(when, status):
    proof = {"name": "paging", "status": status, "expected": "shadow", "detail": "no INVLPG exits"}
    return Frame(
        {
            "record": "proofs",
            "when": when,
            "proofs": [proof],
            "settings": {},
            "provenance": {},
            "omitted": {},
            "warnings": {},
        }
    )


def test_a_mismatch_after_the_trials_voids_them(run):
    closing = Frame({"record": "closing", "status": "failed", "reason": "paging changed", "seconds": 3})
    visit = store_visit(run, spool(run, check("after", "mismatch"), closing))
    assert [attempt.status for attempt in visit.attempts] == ["failed", "failed"]
    assert "no INVLPG exits" in visit.attempts[0].reason
    assert list(run.path.glob("samples/*.parquet")) == []


def test_a_visit_cut_short_keeps_its_finished_trial_and_is_marked_unproved(run):
    visit = store_visit(run, spool(run, check("after", "proved"))[:-5])
    assert (visit.status, [attempt.status for attempt in visit.attempts]) == ("interrupted", ["ok"])
    assert [(proof.when, proof.status) for proof in visit.proofs] == [
        ("before", "proved"),
        ("after", "unproved"),
    ]
    assert list(run.read_samples(visit, visit.attempts[0].series[0])) == [1.5]


def test_a_spool_that_is_handed_over_twice_counts_once(run):
    store_visit(run, spool(run))
    store_visit(run, spool(run))
    assert len(run.visits()) == 1
