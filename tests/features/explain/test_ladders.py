"""Which steps a file gets on a host."""

import pytest
from support.ladders import WITH_GRAMINE, laddered
from support.machines import lacking, planned_visits, sgx_host

from sgxlab.errors import SgxlabError
from sgxlab.planning.jobs import JobPlanner
from sgxlab.runner.manifest import new_manifest
from sgxlab.spec.experiment import PRICED_CALLS
from sgxlab.workloads import build_trial
from sgxlab.workloads.catalog import BUILT_IN

GUEST = "platforms: {bare-metal: {}, vm: {host: {paging: shadow, thp: never}, guest: {epc: 32MiB}}}\n"
JOIN = "workloads: [{name: join, command: ./join, with: {runtime: %s}}]"


def steps(experiment):
    cases = {case.key: case for case in experiment.cases}
    return [
        [(cases[key].params.get("runtime"), name) for name, key in ladder.trials]
        for ladder in experiment.ladders
        if cases[ladder.trials[0][1]].workload not in PRICED_CALLS.values()
    ]


@pytest.mark.parametrize("runtimes", ["gramine-sgx", "[native, gramine-sgx]"])
def test_a_ladder_goes_from_the_plain_program_to_the_guest_as_it_was_asked_for(tmp_path, runtimes):
    experiment = laddered(tmp_path, GUEST + JOIN % runtimes)
    assert steps(experiment)[-1] == [
        ("native", "bare-metal"),
        ("native-ssbd", "bare-metal"),
        ("gramine-direct", "bare-metal"),
        ("gramine-sgx", "bare-metal"),
        ("gramine-sgx", "bare-metal[host_epc=32MiB]"),
        ("gramine-sgx", "vm[paging=nested,thp=always]"),
        ("gramine-sgx", "vm[thp=always]"),
        ("gramine-sgx", "vm"),
    ]
    arms = {
        case.params["runtime"]: build_trial(case, case.params["runtime"], quick=False, seed=1)["measure"][
            "store_bypass"
        ]
        for case in experiment.cases
        if case.workload == "join"
    }
    assert arms == {"native": "enabled"} | dict.fromkeys(
        ("native-ssbd", "gramine-direct", "gramine-sgx"), "disabled"
    )


def test_only_the_ladders_trials_are_planned_and_every_guest_has_the_same_policy_inside(tmp_path):
    experiment = laddered(tmp_path, GUEST + "workloads: [{use: histogram}]")
    visits = planned_visits(JobPlanner(new_manifest(experiment, False, False), "lab", sgx_host(), True))
    assert {
        (name, key) for name, visit in visits.items() for key in visit["trials"]
    } == experiment.ladder_trials
    assert {name: len(visit["trials"]) for name, visit in visits.items()} == {
        "bare-metal": 3 + 2,
        **dict.fromkeys(
            ("bare-metal[host_epc=32MiB]", "vm[paging=nested,thp=always]", "vm[thp=always]", "vm"), 1 + 2
        ),
    }
    assert visits["bare-metal[host_epc=32MiB]"]["epc_left_to_host"] >> 20 == 33
    assert len({visit["guest"]["thp"] for visit in visits.values() if visit["guest"]}) == 1


def test_a_sweep_shares_its_steps_and_a_platform_on_the_way_is_the_files_own(tmp_path):
    sweep = (
        "platforms: {vm: {host: {paging: [nested, shadow], thp: always}, guest: {epc: max, neighbours: 0}}}\n"
    )
    ((*_, limited, nested, shadow),) = steps(laddered(tmp_path, sweep + "workloads: [{use: ecall}]"))
    assert [limited[1], nested[1], shadow[1]] == [
        "bare-metal[host_epc=84MiB]",
        "vm[paging=nested]",
        "vm[paging=shadow]",
    ]


def test_a_host_without_sgx_is_refused_or_measures_the_other_steps(tmp_path):
    laptop = sgx_host(faults=lacking("enclaves", "epc"), epc_by_node={}, **WITH_GRAMINE)
    with pytest.raises(SgxlabError, match="`runtime: gramine-sgx` cannot run: it is off"):
        laddered(tmp_path, GUEST + JOIN % "gramine-sgx", laptop)
    experiment = laddered(tmp_path, GUEST + JOIN % "gramine-sgx", laptop, True, no_guests="no KVM")
    assert [runtime for runtime, _ in steps(experiment)[0]] == ["native", "native-ssbd", "gramine-direct"]
    assert experiment.ladders[0].missing == {
        "the enclave": "it is off",
        "the guest's amount of EPC": "there is no enclave",
        "the guest": "no KVM",
    }


def test_without_ssbd_the_later_steps_ask_for_no_state(tmp_path):
    experiment = laddered(
        tmp_path, "workloads: [{use: ecall}]", sgx_host(store_bypass_obstacles={"disabled": "no SSBD"})
    )
    assert [runtime for runtime, _ in steps(experiment)[0]] == ["native", "sgx"]
    assert experiment.ladders[0].missing == {"the store-bypass mitigation": "no SSBD"}
    assert [case.store_bypass for case in experiment.cases[:2]] == ["enabled", None]


def test_a_kernel_that_will_have_no_mitigations_lacks_the_step_and_keeps_the_later_ones(tmp_path):
    experiment = laddered(tmp_path, "host: {kernel_args: mitigations=off}\nworkloads: [{use: ecall}]")
    assert [runtime for runtime, _ in steps(experiment)[0]] == ["native", "sgx"]
    assert "mitigations=off" in experiment.ladders[0].missing["the store-bypass mitigation"]


def test_a_host_without_root_leaves_out_the_settings_and_says_so(tmp_path):
    text = "host: {governor: performance, cpus: 1}\nworkloads: [{use: histogram, with: {runtime: native}}]"
    experiment = laddered(tmp_path, text, allow_fallback=True, no_root="not provisioned")
    assert [platform.host for platform in experiment.platforms] == [{"cpus": "1"}]
    assert experiment.ladders[0].missing == {"the host's settings": "not provisioned"}


def test_an_excluded_runtime_is_still_a_step_and_an_excluded_case_is_not(tmp_path):
    text = """workloads: [{use: histogram, with: {runtime: [native, sgx], size: [1MiB, 2MiB, 4MiB]},
        exclude: [{runtime: native, size: 2MiB}, {size: 4MiB}]}]"""
    assert [len(ladder) for ladder in steps(laddered(tmp_path, text))] == [3, 3]


@pytest.mark.parametrize("use", BUILT_IN)
def test_every_built_in_has_a_ladder_whose_trials_can_be_built(tmp_path, use):
    experiment = laddered(tmp_path, GUEST + f"workloads: [{{use: {use}}}]")
    assert steps(experiment)[0][-1][1] == "vm"
    for case in (case for case in experiment.cases if case.workload == use):
        trial = build_trial(case, case.params.get("runtime", "native"), quick=False, seed=1)
        assert trial["evidence"]
        assert "--store-bypass" not in trial["measure"]["argv"]


@pytest.mark.parametrize(
    ("command", "runtimes", "expected"),
    [
        ("./app-{{ runtime }}", "[native, gramine-sgx]", ["native"] * 2 + ["gramine-sgx"] * 2),
        ("./app-{{ runtime }}", "gramine-sgx", ["gramine-sgx"] * 4),
        ("./app-{{ runtime }}", "native-ssbd", ["native-ssbd"] * 2),
        ("./app-{{ runtime }} || test {{ runtime }} = native-ssbd", "native", ["native", "native-ssbd"]),
    ],
)
def test_a_runtime_that_the_workload_does_not_name_runs_its_neighbours_program(
    tmp_path, command, runtimes, expected
):
    experiment = laddered(
        tmp_path, f"workloads: [{{name: a, command: '{command}', with: {{runtime: {runtimes}}}}}]"
    )
    commands = {case.key: case.command for case in experiment.cases}
    ran = [commands[key].split()[0] for _, key in experiment.ladders[0].trials]
    assert ran == [f"./app-{name}" for name in expected]
