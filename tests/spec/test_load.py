import hashlib

import pytest

from sgxlab import assets
from sgxlab.spec.experiment import Experiment, Guest
from sgxlab.workloads import load_experiment

PAGING = assets.path("experiments", "paging.yml").read_text()
ECALL = "workloads: [{use: ecall}]\n"
SWEPT = "platforms: {vm: {guest: {epc: [32M, 64M]}, host: {paging: [nested, shadow], smt: [on, off]}}}\n"


def test_the_smallest_file_gets_every_default(load):
    experiment = load(ECALL)
    (platform,), (case,) = experiment.platforms, experiment.cases
    assert (platform.name, platform.host, platform.guest) == ("bare-metal", {}, None)
    assert (experiment.rounds, experiment.baseline) == (6, {"platform": "bare-metal"})
    assert case.params == {"runtime": "sgx", "buffer": "none", "size": 2048, "cache": "warm"}
    assert (case.samples, case.warmup, case.labels) == (100_000, 10_000, {"size": "2KiB"})


def test_paging_is_the_papers_matrix(load):
    experiment = load(PAGING)
    assert [p.name for p in experiment.platforms] == ["bare-metal", "nested", "nested-no-thp", "shadow"]
    assert experiment.platforms[2].host == {
        "paging": "nested",
        "thp": "never",
        "turbo": "off",
        "smt": "off",
        "governor": "performance",
    }
    assert {p.guest for p in experiment.platforms[1:]} == {Guest(vcpus=2, memory=6 << 30, epc=32 << 20)}
    assert (experiment.rounds, len(experiment.cases)) == (10, 16)
    assert Experiment.model_validate_json(experiment.model_dump_json()) == experiment


def test_local_needs_no_guest_setting_or_file():
    loaded = load_experiment(assets.path("experiments", "local.yml"))
    assert [(p.host, p.guest) for p in loaded.experiment.platforms] == [({}, None)]
    assert loaded.sources == {}
    assert loaded.experiment.baseline == {"pages": "huge", "level": 1}


@pytest.mark.parametrize(
    ("clean", "written"),
    [
        ("# Figures", "\ufeff# Figures"),
        ("\n", "\r\n"),
        ("32MiB", "32 mb"),
        ("2KiB", "[2048]"),
        ("off", "No"),
        ("off", "false"),
        ("paging: shadow", "paging: ['SHADOW']"),
        ("use: ecall", 'use: "Ecall"'),
        ("use: ecall", "use: \uff45call"),
        ("rounds: 10", "rounds: 1e1"),
        ("baseline: bare-metal", "baseline: {platform: Bare-Metal}"),
        ("guest: *vm", "guest: {<<: [*vm, {vcpus: 9}], epc: 32M}"),
    ],
)
def test_other_spellings_give_the_same_experiment(load, clean, written):
    assert clean in PAGING
    assert load(PAGING.replace(clean, written)) == load(PAGING)


def test_lists_in_a_platform_multiply_into_named_platforms(load):
    platforms = load(SWEPT + ECALL).platforms
    last = platforms[-1]
    assert len(platforms) == 8
    assert (last.name, last.family) == ("vm[paging=shadow,smt=off,epc=64MiB]", "vm")
    assert last.factors == {"paging": "shadow", "smt": "off", "vcpus": 2, "memory": 2 << 30, "epc": 64 << 20}
    assert last.labels == {"memory": "2GiB", "epc": "64MiB"}


def test_a_platform_overrides_the_experiments_host_for_itself_only(load):
    first, second = load(
        "host: {thp: never}\nplatforms: {ä: {host: {thp: always}}, 主机: }\n" + ECALL
    ).platforms
    assert (first.name, first.host) == ("ä", {"thp": "always"})
    assert (second.name, second.host) == ("主机", {"thp": "never"})


def test_the_default_guest_has_no_epc(load):
    assert load("platforms: {vm: {guest: {}}}\n" + ECALL).platforms[0].guest == Guest(vcpus=2, memory=2 << 30)


@pytest.mark.parametrize(
    ("written", "resolved"),
    [
        ("{epc: 64 mb, smt: no}", {"epc": 64 << 20, "smt": "off"}),
        ("{runtime: SGX}", {"runtime": "sgx"}),
        ("'vm[paging=shadow, smt=on, epc=32MiB]'", {"platform": "vm[paging=shadow,smt=on,epc=32MiB]"}),
    ],
)
def test_a_baseline_is_resolved_like_the_value_it_names(load, written, resolved):
    assert load(f"baseline: {written}\n{SWEPT}{ECALL}").baseline == resolved


def test_the_files_seed_beats_the_callers_which_beats_a_random_one(load):
    assert load("seed: 0\n" + ECALL, seed=5).seed == 0
    assert load(ECALL, seed=0).seed == 0
    assert len({load(ECALL, seed=None).seed for _ in range(3)}) > 1


def test_files_are_known_by_content(tmp_path):
    (tmp_path / "my data").mkdir()
    data = tmp_path / "my data" / "a.bin"
    file = tmp_path / "e.yml"
    file.write_text("workloads: {name: x, command: ls, files: [my data/a.bin, my data/]}")
    data.write_text("one")
    loaded = load_experiment(file)
    files = loaded.experiment.cases[0].files
    assert files["a.bin"] == hashlib.sha256(b"one").hexdigest()
    assert loaded.sources == {files["a.bin"]: data, files["my data"]: data.parent}
    data.write_text("two")
    assert load_experiment(file).experiment.cases[0].files["my data"] != files["my data"]


def test_a_copy_with_other_parameters_has_its_own_key_and_no_key_is_stored(load):
    (case,), (untouched,) = load(ECALL).cases, load(ECALL).cases
    assert '"size": 2048' in case.key
    assert case.model_copy(update={"params": {"size": 1}}).key == '["ecall", {"size": 1}]'
    assert (case, case.model_dump_json()) == (untouched, untouched.model_dump_json())
