import shutil
from pathlib import Path

import pytest

needs_dpkg = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs dpkg")


def test_setup_and_teardown_surround_the_runs_and_are_not_timed(run_here):
    run = run_here(f"""
        - name: a
          env: {{LOG: '{Path("log").absolute()}', WORD: 'x {{{{ n }}}} $y'}}
          with: {{n: 7}}
          setup: sleep 3; echo "setup $WORD" >> "$LOG"
          command: echo run >> "$LOG"
          teardown: echo teardown >> "$LOG"
          samples: 2
          warmup: 1
    """)
    assert Path("log").read_text().splitlines() == ["setup x 7 $y", "run", "run", "run", "teardown"]
    assert run.medians["time"] < 3


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (
            "setup: echo no disk; exit 3, command: 'true'",
            "setup exited with status 3 in line 1",
        ),
        ("command: echo halfway; sleep 99, timeout: 1s", "the command timed out after 1 s: halfway"),
        (
            "command: echo plain, metrics: {m: {json: a}}",
            "is in no JSON of the output, which ends in 'plain",
        ),
    ],
)
def test_a_failure_shows_the_end_of_its_output_and_still_tears_down(run_here, keys, reason):
    run = run_here(f"- {{name: a, teardown: touch '{Path('torn').absolute()}', {keys}}}", status=1)
    assert reason in run.attempts[0].reason
    assert Path("torn").exists()


def test_a_failed_teardown_fails_the_trial(run_here):
    run = run_here("- {name: a, command: 'true', teardown: echo stuck; false}", status=1)
    assert run.attempts[0].reason == "teardown exited with status 1 in line 1, `echo stuck; false`: stuck"


def test_metrics_come_from_json_lines(run_here):
    Path("lines").write_text('starting\n{"ms": {"99.9": 2}}\n{"ms": {"99.9": 4}}\n{"total": [5, 6e3]}\n')
    run = run_here("""
        - name: a
          files: [lines]
          command: cat lines
          metrics: {tail: {json: ms.99.9, match: all}, total: {json: total.1}}
    """)
    assert (run.medians["tail"], run.medians["total"]) == (3, 6000)


@needs_dpkg
def test_packages_versions_are_recorded(run_here):
    (row,) = run_here("- {name: a, command: 'true', packages: [bash]}").rows
    assert row["packages"].keys() == {"bash", "libc6"}


@needs_dpkg
def test_a_missing_package_is_refused_or_skips_its_trials(run_here):
    workload = "- {name: a, command: 'true', packages: [no-such-package]}"
    assert "sudo apt-get install no-such-package" in run_here(workload, status=1).done.stderr
    assert not Path("out").exists()
    (attempt,) = run_here(workload, "--allow-fallback").attempts
    assert (attempt.status, attempt.reason) == ("skipped", "localhost lacks the package no-such-package")


def test_counters_come_from_a_run_of_their_own_and_are_never_zero_for_unavailable(run_here):
    run = run_here(f"""
        - name: naps
          command: |
            echo "run$SGX_DBG_OPTIN" >> '{Path("log").absolute()}'
            python3 -Sc 'import time; [time.sleep(0.001) for _ in range(1000)]'
          counters: on
    """)
    counted = run.attempts[0].observed["counters"]
    assert Path("log").read_text().split() == ["run", "run1"]
    assert 1000 <= counted["context_switches"] < 3000
    assert run.medians["context_switches"] * run.medians["counted_time"] == pytest.approx(
        counted["context_switches"]
    )
    if counted["tlb_misses"] == "unavailable":
        assert "tlb_misses" not in run.medians
        assert "tlb_misses unavailable" in run.rows[0]["caveats"]
    else:
        assert run.medians["tlb_misses"] > 0


@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        ("timeout: 1min", "setup work teardown setup work teardown"),
        ("reset: rm -f made", "setup work work teardown"),
        ("warmup: 1", "setup work teardown"),
    ],
)
def test_a_command_that_runs_once_is_counted_in_a_new_folder(run_here, keys, steps):
    log = Path("log").absolute()
    run_here(f"""
        - name: like-make
          setup: echo setup >> '{log}'
          command: test -e made || echo "work$SGX_DBG_OPTIN" | tee made | tr -d 1 >> '{log}'
          teardown: echo teardown >> '{log}'
          keep: [made]
          counters: on
          {keys}
    """)
    assert log.read_text().split() == steps.split()
    assert {file.read_text() for file in Path("out/kept").rglob("made")} == {"work\n"}


def test_a_built_in_benchmark_can_be_counted(run_here):
    run = run_here("- {use: sysbench-threads, counters: on, with: {events: 20, threads: 8}}")
    assert run.attempts[0].observed["counters"]["context_switches"] > 20
