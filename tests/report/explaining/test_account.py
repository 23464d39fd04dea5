"""Planted costs, and what is said of them."""

import math
from collections import defaultdict

import pytest
from support.figures import assert_fit_for_a_paper
from support.ladders import laddered, measured, records

from sgxlab.analysis.precision import added_rounds
from sgxlab.errors import BadInput
from sgxlab.report.explaining.account import accounts
from sgxlab.report.explaining.text import explanations_text
from sgxlab.report.html.page import write_report
from sgxlab.report.made import Maker
from sgxlab.report.model.results import Results
from sgxlab.spec.sections import FigureSection

FILE = """rounds: 8
platforms: {bare-metal: {}, vm: {host: {paging: shadow, thp: always}, guest: {epc: 32MiB}}}
workloads: [{name: join, command: ./join, with: {runtime: gramine-sgx}}]
"""
STEPS = ["store_bypass", "library_os", "enclave", "host_epc", "guest", "paging"]
CYCLES, HERTZ = 9000, 3_000_000_000


def costing(**factors):
    def value(case, platform):
        if case.use:
            return CYCLES
        taken = ["native", "native-ssbd", "gramine-direct", "gramine-sgx"].index(case.params["runtime"])
        taken += (platform.name != "bare-metal") + bool(platform.guest) + (platform.name == "vm")
        return math.prod(factors.get(step, 1) for step in STEPS[:taken])

    return value


@pytest.fixture
def ladder(tmp_path):
    return laddered(tmp_path, FILE)


def test_planted_causes_are_found_with_their_sizes_and_multiply_to_the_total(tmp_path, ladder):
    planted = {"store_bypass": 1.7, "host_epc": 3, "paging": 1.2}
    (found,) = records(measured(tmp_path / "run", ladder, costing(**planted)))
    assert [step["factors"] for step in found["steps"]] == [[name] for name in STEPS]
    causes = {step["factors"][0]: step for step in found["steps"] if step["is_cause"]}
    assert causes.keys() == planted.keys()
    assert {name: step["ratio"] for name, step in causes.items()} == pytest.approx(planted, rel=0.03)
    assert math.prod(step["ratio"] for step in found["steps"]) * found["remainder"] == pytest.approx(
        found["ratio"]
    )
    assert found["text"].startswith("An EPC of 32MiB accounts for only a part of the overhead, 61%")
    assert "Try a larger `epc`" in found["text"]


def test_the_steps_intervals_cover_what_was_planted(tmp_path, ladder):
    planted, few = (
        dict(zip(STEPS, (1.7, 1.1, 1, 3, 0.9, 1.2), strict=True)),
        ladder.model_copy(update={"rounds": 4}),
    )
    covered = [
        step["ratio_low"] < planted[step["factors"][0]] < step["ratio_high"]
        for seed in range(20)
        for step in records(measured(tmp_path / str(seed), few, costing(**planted), seed))[0]["steps"]
    ]
    assert len(covered) == 120
    assert sum(covered) >= 108


def test_identical_conditions_seldom_show_a_cause(tmp_path, ladder):
    few = ladder.model_copy(update={"rounds": 4})
    named = [
        records(measured(tmp_path / str(seed), few, costing(), seed, noise=0.03))[0]["cause"]
        for seed in range(20)
    ]
    assert sum(map(bool, named)) <= 1


def test_a_resolved_difference_below_one_percent_is_no_cause(tmp_path, ladder):
    (found,) = records(measured(tmp_path / "run", ladder, costing(guest=1.005), noise=0.0001))
    assert (found["steps"][4]["resolved"], found["cause"]) == (True, None)


def test_an_emulator_shows_no_cause(tmp_path, ladder):
    (found,) = records(measured(tmp_path / "run", ladder, costing(guest=5), machine="emulated"))
    assert found["steps"][4]["ratio"] == pytest.approx(5, rel=0.03)
    assert found["text"].startswith("No cause is named. The host's processor is emulated")


def test_the_simulator_shows_no_cause_and_the_steps_before_it_still_do(tmp_path):
    experiment = laddered(tmp_path, "workloads: [{use: histogram, with: {runtime: sgx-sim}}]")
    costs = {"native": 1, "native-ssbd": 2, "sgx-sim": 20}
    (found,) = records(measured(tmp_path / "run", experiment, lambda case, _: costs[case.params["runtime"]]))
    assert [step["is_cause"] for step in found["steps"]] == [True, False]
    assert "The step to the runtime sgx-sim may be larger, but shows no cause." in found["text"]


def test_a_step_that_failed_is_missing_and_its_neighbours_make_one_step(tmp_path, ladder):
    def value(case, platform):
        return None if case.params["runtime"] == "gramine-direct" else costing(enclave=2)(case, platform)

    (found,) = records(measured(tmp_path / "run", ladder, value))
    assert found["missing"] == [{"step": "gramine-direct on bare-metal", "reason": "failed: it crashed"}]
    assert found["cause"] == "the library OS with the enclave"
    assert "No row tells these apart" in found["text"]


@pytest.mark.parametrize(("calls", "verdict"), [(333_333, "they agree"), (1000, "they disagree")])
def test_the_calls_count_times_their_price_stands_beside_the_step(tmp_path, ladder, calls, verdict):
    def observed(case, platform):
        in_enclave = case.params["runtime"] == "gramine-sgx"
        counts = {"page_faults": 500, "system_calls": calls if in_enclave else 200}
        return {"tsc_hz": HERTZ} if case.use else {"counters": counts}

    (found,) = records(measured(tmp_path / "run", ladder, costing(enclave=2), observed=observed))
    check = found["steps"][2]["calls"]
    assert check["predicted"] == pytest.approx(calls * CYCLES / HERTZ, rel=0.1)
    assert check["measured"] == pytest.approx(1, rel=0.1)
    assert f"A counted run had {calls:,} host system calls against 200." in found["text"]
    assert verdict in found["text"]
    assert "each leaves the enclave" in found["text"]
    assert [step["calls"] for step in found["steps"][:2]] == [None, None]


@pytest.mark.parametrize("keys", ["command: './{{ runtime }}'", "command: ./a, env: {MODE: '{{ runtime }}'}"])
def test_a_runtime_is_not_blamed_alone_for_a_step_that_also_runs_another_program(tmp_path, keys):
    experiment = laddered(
        tmp_path, f"workloads: [{{name: a, {keys}, with: {{runtime: [native, native-ssbd]}}}}]"
    )
    costs = {"native": 1, "native-ssbd": 2}
    (found,) = records(
        measured(tmp_path / "run", experiment, lambda case, _: costs.get(case.params["runtime"], 1))
    )
    assert found["cause"] == "the store-bypass mitigation with another command"
    assert "Give both runtimes the same" in found["text"]


@pytest.mark.parametrize(
    ("startup", "said"),
    [
        (
            2.9,
            [
                "Most of that is start-up, which went from 0.1000 s to 2.900 s.",
                "Try a smaller `enclave_size`",
            ],
        ),
        (0.5, ["Try a smaller enclave if"]),
    ],
)
def test_a_step_that_is_mostly_start_up_says_so(tmp_path, startup, said):
    def value(case, _):
        if case.use:
            return CYCLES
        is_enclave = case.params["runtime"] == "gramine-sgx"
        return {"time": 4, "startup": startup} if is_enclave else {"time": 1, "startup": 0.1}

    experiment = laddered(tmp_path, "workloads: [{name: a, command: ./a, with: {runtime: gramine-sgx}}]")
    found = records(measured(tmp_path / "run", experiment, value, noise=0.00001))[0]
    assert (found["metric"], found["cause"]) == ("time", "the enclave")
    assert [part for part in said if part not in found["text"]] == []
    assert ("start-up" in found["text"]) == (startup > 1)


def test_a_counted_run_that_failed_does_not_count_as_zero(tmp_path):
    experiment = laddered(tmp_path, "rounds: 3\nworkloads: [{use: timer}]")
    runs = defaultdict(lambda: iter([{"everything": "unavailable"}] * 2 + [{"page_faults": 70}]))
    run = measured(
        tmp_path / "run",
        experiment,
        lambda *_: 1,
        observed=lambda case, _: {"counters": next(runs[case.key])},
    )
    assert [row.counts for row in Results.of(run).rows] == [{"page_faults": 70}] * len(experiment.cases)


def test_precision_adds_whole_ladders(tmp_path):
    experiment = laddered(tmp_path, "precision: 5%\n" + FILE)
    wobble = iter([1, 2] * 4)

    def value(case, platform):
        return next(wobble) if case.params["runtime"] == "native" else 1

    results = Results.of(measured(tmp_path / "run", experiment, value))
    ((added,),) = (
        rounds.values() for rounds in added_rounds(experiment, results.rows, results.visits).values()
    )
    assert added == set(experiment.ladders[0].trials)


def test_every_output_shows_the_steps_the_remainder_and_what_is_missing(tmp_path, ladder):
    experiment = ladder.model_copy(
        update={"ladders": [ladder.ladders[0].model_copy(update={"missing": {"a $step": "<why>"}})]}
    )
    run = measured(tmp_path / "run", experiment, costing(store_bypass=3, enclave=0.8, paging=40), noise=0.05)
    text = explanations_text(accounts(Results.of(run)), 80)
    for part in (
        "remainder",
        "Missing: a $step (<why>).",
        "the shares depend on their",
        "better",
        "unresolved",
    ):
        assert part in text
    assert max(map(len, text.splitlines())) <= 80

    figure, _ = Maker(run).figure(FigureSection(kind="waterfall"))
    assert_fit_for_a_paper(figure)
    *steps, total = figure.axes[0].patches
    ends = [bar.get_x() + bar.get_width() for bar in steps]
    assert [bar.get_x() for bar in steps] == pytest.approx([1, *ends[:-1]])
    assert (total.get_x(), 1 + total.get_width()) == pytest.approx((1, ends[-1]))
    page = write_report(run).read_text()
    assert "&lt;why&gt;" in page
    assert "figure-0-waterfall-1.pdf" in page
    with pytest.raises(BadInput, match="takes no `x`"):
        Maker(run).figure(FigureSection(kind="waterfall", x=["workload"]))
