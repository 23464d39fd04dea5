"""Several hosts at once, each a real sshd."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from support.cli import COMMAND, await_line, finish, sgxlab, start_sgxlab, summary, wait_for, write
from support.faults import Trials

RUN = ["run", "e.yml", "--out", "out"]
OTHER_CPU = "sed '/^model name/s/$/ II/' /proc/cpuinfo > cpuinfo && mount --bind cpuinfo /proc/cpuinfo"


def rounds_by_host(trials):
    return Counter(host for host, _ in {(host, round) for host, round, _, _ in trials.counted()})


def test_like_hosts_share_the_rounds_at_once_and_an_unlike_one_runs_them_all(hosts, own_machine):
    fleet = hosts("left", "right", "odd", odd=OTHER_CPU)
    trials = Trials(own_machine, rounds=4, top="baseline: {side: a}")
    first = [f"{host.name}-1" for host in fleet]
    for which in first:
        trials.hold(which)
    with start_sgxlab(*RUN) as controller:
        wait_for(lambda: all(map(trials.held, first)))
        for which in first:
            trials.release(which)
        assert "odd runs every round (unlike left in: cpu)" in finish(controller)
    trials.assert_complete(kinds=2)
    assert rounds_by_host(trials) == {"left": 2, "right": 2, "odd": 4}
    compared = [row for row in summary("out") if row["metric"] == "number" and row["params"]["side"] == "b"]
    assert [(row["hosts"], row["pairs"]) for row in compared] == [(["left", "right"], 4), (["odd"], 4)]
    assert [host.leftovers() for host in fleet] == [[], [], []]


def test_a_dead_hosts_rounds_move_and_count_once_when_it_comes_back(hosts, own_machine):
    (_, right), trials = hosts("left", "right"), Trials(own_machine, rounds=6)
    trials.hold("right-4")
    with start_sgxlab(*RUN) as controller:
        wait_for(lambda: trials.held("right-4"))
        right.cut_off()
        assert "the run ended without right" in finish(controller)
    trials.assert_complete()
    assert rounds_by_host(trials) == {"left": 5, "right": 1}
    before = trials.numbers()

    trials.release("right-4")
    wait_for(lambda: trials.started.count("right") == 6)
    right.reconnect()
    sgxlab(*RUN)
    assert trials.numbers() == before
    assert len(list(Path("out/superseded").iterdir())) == 2
    assert (len(trials.started), right.leftovers()) == (16, [])


def test_a_host_that_is_down_at_the_start_joins_when_it_is_up(hosts, own_machine):
    (_, odd), trials = hosts("left", "odd", odd=OTHER_CPU), Trials(own_machine, rounds=1)
    odd.power_off()
    trials.hold("left-1")
    with start_sgxlab(*RUN) as controller:
        await_line(controller, "odd cannot be reached")
        odd.power_on()
        await_line(controller, "odd is back")
        trials.release("left-1")
        finish(controller)
    trials.assert_complete(kinds=2)


def vault(*arguments):
    program = Path(sys.executable).with_name("ansible-vault")
    subprocess.run(
        [program, *arguments, "--vault-password-file", "secret"],
        check=True,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )


def test_a_yaml_inventory_with_a_jump_host_a_vault_and_a_limit(hosts, own_machine):
    (gate, inner), trials = hosts("gate", "inner"), Trials(own_machine, rounds=1)
    jump = f"ssh {gate.ssh_options} -i {gate.home}/user_key -p {gate.port} -W %h:%p 127.0.0.1"
    facts = inner.facts | {"ansible_ssh_common_args": f"{inner.ssh_options} -o ProxyCommand='{jump}'"}
    groups = {
        "lab": {"hosts": {"inner": {**facts, "ansible_port": "{{ vaulted_port }}"}, "gate": gate.facts}}
    }
    inventory = write(Path("my {{ lab }}/hosts.yml"), json.dumps(groups))
    variables = write(inventory.with_name("group_vars") / "lab.yml", f"vaulted_port: {inner.port}")
    write(Path("secret"), "open sesame")
    vault("encrypt", variables)

    chosen = ["-i", inventory, "--limit", "lab:!gate"]
    assert "--ask-vault-pass" in sgxlab(*RUN, *chosen, status=2).stderr
    sgxlab(*RUN, *chosen, "--vault-password-file", "secret")
    assert trials.started == ["inner", "inner"]
    assert "Accepted publickey" in (gate.home / "log").read_text()

    asked = subprocess.run(
        [*COMMAND, "status", *chosen, "--ask-vault-pass"],
        input="open sesame\n",
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    assert asked.stdout == "inner: free\n", asked.stderr


def test_a_host_leaves_alone_the_job_of_another_that_shares_its_home_folder(hosts, own_machine):
    share = (
        "mkdir -p .local ../shared; mount --bind ../shared .local; pwd > id; mount --bind id /etc/machine-id"
    )
    if not Path("/etc/machine-id").exists():
        pytest.skip("needs /etc/machine-id")
    (left, _), trials = hosts("left", "right", left=share, right=share), Trials(own_machine, rounds=1)
    trials.hold(2)
    with start_sgxlab(*RUN, "--limit", "left"):
        wait_for(lambda: trials.held(2))
    left.power_off()
    assert "nothing to undo" in sgxlab("restore", "--limit", "right", "--discard").stderr
    left.power_on()
    assert "it keeps finished trials" in sgxlab("restore", "--limit", "left").stderr
