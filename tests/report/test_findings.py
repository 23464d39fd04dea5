import pytest
from support.runs import add_rounds, add_visit, case, new_run, trial

from sgxlab.report import wording
from sgxlab.report.findings import findings
from sgxlab.report.results import Results


def sentences(run):
    return [finding.sentence for group in Results.of(run).groups for finding in findings(group)]


@pytest.mark.parametrize(
    ("medians", "sentence"),
    [
        ([107.3, 107.4, 107.5], "On vm, time is 7.4% higher than on host."),
        ([50, 50, 50], "On vm, time is 50.0% lower than on host."),
        ([90, 100, 120], "No difference resolved between time on vm and on host."),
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
