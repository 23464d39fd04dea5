from types import SimpleNamespace

import pytest
from support.runs import add_rounds, add_visit, case, new_run, trial

from sgxlab.report.html.page import write_report
from sgxlab.report.model import wording
from sgxlab.report.model.alarms import alarms
from sgxlab.report.model.findings import findings, headline
from sgxlab.report.model.results import Results
from sgxlab.report.terminal import summary_text
from sgxlab.spec.experiment import Metric


def sentences(run):
    return [finding.sentence for finding in findings(Results.of(run).groups)]


@pytest.mark.parametrize(
    ("medians", "sentence"),
    [
        ([107.3, 107.4, 107.5], "On vm, time is 7.4% higher than on host."),
        ([50, 50, 50], "On vm, time is 50.0% lower than on host."),
        ([2500, 2500, 2500], "On vm, time is 25.0 times as high as on host."),
        ([95, 100, 110], "No difference resolved between time on vm and on host."),
        (
            [90, 130, 200],
            "No difference resolved between time on vm and on host. "
            "These rounds cannot rule out that it is much worse.",
        ),
        ([200], "One round cannot resolve a difference between time on vm and on host."),
    ],
)
def test_a_difference_is_stated_only_when_the_interval_resolves_it(tmp_path, medians, sentence):
    run = new_run(tmp_path)
    add_rounds(run, "host", [100, 100, 100])
    add_rounds(run, "vm", medians)
    assert sentences(run) == [sentence]


def test_many_cases_are_averaged_geometrically(tmp_path):
    cases = [case(n=n) for n in range(4)]
    run = new_run(tmp_path, cases=cases)
    for round in (1, 2):
        add_visit(run, "host", round, *map(trial, [[1]] * 4, cases))
        add_visit(run, "vm", round, *map(trial, [[1], [1], [1], [16]], cases))
    assert sentences(run) == ["On vm, average time is 100% higher than on host."]


def test_a_difference_that_stands_alone_is_not_stated_among_many(tmp_path):
    def first_finding(workloads):
        cases = [case(f"job{n}") for n in range(workloads)]
        run = new_run(tmp_path / str(workloads), cases=cases)
        for round, (slower, noise) in enumerate([(107, 99), (110, 100), (113, 101)], 1):
            add_visit(run, "host", round, *(trial([100], of) for of in cases))
            add_visit(run, "vm", round, trial([slower]), *(trial([noise], of) for of in cases[1:]))
        return findings(Results.of(run).groups)[0]

    alone, among_many = first_finding(1), first_finding(10)  # p is 0.026.
    assert (alone.change, among_many.change) == ("+10.0%", "")
    assert among_many.sentence == "No difference resolved between time on vm and on host."
    assert "Only the uncorrected interval" in among_many.support
    assert "uncorrected" not in alone.support


def test_an_unresolved_average_still_shows_cases_that_differ_in_opposite_directions(tmp_path):
    cases = [case(n=n) for n in range(4)]
    run = new_run(tmp_path, cases=cases)
    for round in (1, 2):
        add_visit(run, "host", round, *map(trial, [[1]] * 4, cases))
        add_visit(run, "vm", round, *map(trial, [[1], [2], [0.5], [1]], cases))
    [finding] = findings(Results.of(run).groups)
    assert not finding.resolved
    assert finding.support.endswith("2 of them resolved, from \N{MINUS SIGN}50.0% (n=2) to +100% (n=1).")


def test_the_headline_counts_a_rise_as_better_where_higher_is_better(tmp_path):
    metrics = {"time": Metric(), "wait": Metric(), "rate": Metric(better="higher"), "size": Metric()}
    run = new_run(tmp_path, cases=[case(metrics=metrics)])
    for round in (1, 2):
        add_visit(run, "host", round, trial({name: [1] for name in metrics}))
        add_visit(run, "vm", round, trial({"time": [2], "wait": [0.5], "rate": [2], "size": [1]}))
    assert headline(findings(Results.of(run).groups)) == (
        "A difference is resolved in 3 of 4 comparisons: 1 for the worse and 2 for the better."
    )


def test_a_finding_about_runtimes_names_its_case_and_what_really_ran(tmp_path):
    cases = [case(n=n, runtime=runtime) for n in (1, 2) for runtime in ("native", "sgx")]
    run = new_run(tmp_path, ["host"], cases, baseline={"runtime": "native"})
    for round in (1, 2):
        samples = zip([[2], [3], [1], [1]], cases, strict=True)
        add_visit(run, "host", round, *(trial(values, of, runtime="native") for values, of in samples))
    assert sentences(run)[0] == (
        "With runtime=sgx (ran as native), time (n=1) is 50.0% higher than with runtime=native."
    )


@pytest.mark.parametrize(("ratio", "text"), [(1.074, "+7.4%"), (1.0002, "+0.02%"), (0.0001, "-99.99%")])
def test_rounding_never_turns_a_change_into_none_or_all(ratio, text):
    assert wording.percent(ratio).replace("\N{MINUS SIGN}", "-") == text


def test_errors_that_rise_from_zero_are_the_first_finding(tmp_path):
    job, errors = case("job"), case("errors", metrics={"failures": Metric()})
    run = new_run(tmp_path, cases=[job, errors])
    for round in (1, 2, 3):
        add_visit(run, "host", round, trial([100 + round], job), trial([0], errors))
        add_visit(run, "vm", round, trial([102], job), trial([500], errors))
    page = write_report(run).read_text().partition("<h2>Findings</h2>")[2]
    assert page.index("0 to 500, in 3 of 3 rounds") < page.index("No difference resolved")


def test_a_mean_says_which_cases_it_lacks(tmp_path):
    cases = [case(size=size) for size in (1, 2, 4, 8, 16, 32)]
    run = new_run(tmp_path, cases=cases)
    for round in (1, 2, 3):
        add_visit(run, "host", round, *(trial([100], of) for of in cases))
        add_visit(run, "vm", round, *(trial([102 + round / 10], of) for of in cases[:4]))
    results = Results.of(run)
    (finding,) = findings(results.groups)
    assert "4 of 6 cases" in finding.support and "Missing: size=16; size=32." in finding.support
    assert [alarm.sentence for alarm in alarms(results)] == [
        "On vm, work has no result for size=16; size=32."
    ]
    assert "No result: size=16 on vm; size=32 on vm." in summary_text(results, 100)


def test_a_table_gives_the_count_of_samples_and_no_percentile_that_they_cannot_bear(tmp_path):
    run = new_run(tmp_path, rounds=6)
    add_rounds(run, "host", [1, 2, 3, 4, 5, 6])
    results = Results.of(run)
    assert [results.rows[0].as_record()[name] for name in ("p90", "p99", "samples")] == [None, None, 6]
    assert "p99" not in summary_text(results, 100) and "samples" in summary_text(results, 100)


@pytest.mark.parametrize(
    ("ratio", "margin", "text"),
    [(2, 1.1, "+81.8% to +120%"), (15, 2, "7.5x to 30.0x"), (2.5, 125, "0.02000x to 312.5x")],
)
def test_both_ends_of_an_interval_have_one_form(ratio, margin, text):
    ends = SimpleNamespace(low=ratio / margin, high=ratio * margin)
    assert wording.change_interval(ends).replace("\N{MULTIPLICATION SIGN}", "x") == text
