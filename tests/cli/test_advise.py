import json

import pytest
from support.advice import CALIBRATION, k_of
from support.cli import sgxlab
from support.runs import new_run
from typer.testing import CliRunner

from sgxlab.cli.app import app
from sgxlab.errors import BadInput


def text(**changes):
    return json.dumps({name: value for name, value in (CALIBRATION | changes).items() if value is not None})


@pytest.fixture
def formula(tmp_path):
    def apply(content, switches="1000", misses="1e8", *options):
        file = tmp_path / "calibration.json"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        arguments = ["advise", "--calibration", str(file), "--switches", switches, "--tlb-misses", misses]
        return CliRunner().invoke(app, [*arguments, *options], catch_exceptions=False).stdout

    return apply


@pytest.mark.parametrize(
    ("content", "switches", "misses", "k", "paging"),
    [
        (text(), "0", "5", 1.6, "shadow"),
        (text(), "5", "0", 5 / 26, "nested"),
        (text(ts=5, us=24), "7", "9", 1, "nested"),
        (text(note="ours").encode("utf-16"), "1e6", "3e7", k_of(1e6, 3e7), "nested"),
    ],
)
def test_the_formula_gives_shadow_paging_only_above_one(formula, content, switches, misses, k, paging):
    assert json.loads(formula(content, switches, misses, "--json")) == {
        "k": pytest.approx(k),
        "paging": paging,
    }


def test_a_calibrations_caveats_stay_with_its_k(formula):
    content = text(caveats=["quick run"])
    assert formula(content, "0", "1") == "k = 1.600: shadow paging [quick run]\n"
    assert json.loads(formula(content, "0", "1", "--json"))["caveats"] == ["quick run"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([text(te=None, us=None)], "lacks te, us"),
        *(([text(m0=bad)], "m0 is") for bad in (0, -1, float("nan"), float("inf"), 10**400, True, "2e8")),
        ([text()[:-1] + ', "te": 6}'], "has te twice"),
        (["[]"], "no JSON object"),
        ([b"\xff\x00c0"], "is not JSON"),
        ([text(us=15)], "denominator is -0.497"),
        ([text(us=16), "0", "1"], "denominator is 0"),
        ([text(c0=1e-300), "1e300"], "too large or too small"),
        ([text(), "0", "0"], "0 over 0"),
        *(([text(), bad], "--switches") for bad in ("-1", "nan", "inf", "1,234")),
        ([text(), "1", "1", "--verify"], "--verify has no effect"),
    ],
)
def test_bad_input_is_refused_with_a_cause_and_a_fix(formula, arguments, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        formula(*arguments)
    assert refusal.value.fix


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "no results of guests"),
        (["--within", "5"], "not a percentage"),
        (["--metric", "tme"], "did you mean 'time'"),
        (["--verify"], "only read"),
        (["--switches", "1"], "--switches has no effect"),
    ],
)
def test_a_stored_run_refuses_what_it_cannot_answer(tmp_path, options, cause):
    with pytest.raises(BadInput, match=cause):
        CliRunner().invoke(app, ["advise", str(new_run(tmp_path).path), *options], catch_exceptions=False)


def test_a_refusal_has_status_2_and_prints_no_json():
    done = sgxlab("advise", "--switches", "1", "--json", status=2)
    assert done.stdout == "" and "--calibration and --tlb-misses" in done.stderr
