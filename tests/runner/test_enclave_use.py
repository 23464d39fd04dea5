"""A command goes by what it was seen to enter."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.cli import sgxlab, summary, write
from support.machines import tree_with

from sgxlab import assets
from sgxlab.executor.agent.enclave_use import entered_by

pytestmark = pytest.mark.usefixtures("own_machine")


def labels(file):
    sgxlab("run", file, "-i", "localhost,", "--only", "bare-metal", "--quick", "--out", "out")
    rows = [row for row in summary("out") if row["metric"] == "time"]
    return [(row["runtime"], row["enclave"], "SGX simulator" in row["caveats"]) for row in rows]


def test_only_a_call_into_the_simulators_library_counts_and_a_plain_command_runs_no_more_often():
    here = Path.cwd()
    write(Path("lib.c"), "void sgx_create_enclave(void) {}")
    write(
        Path("app.c"), "void sgx_create_enclave(void); int main(int n) { if (n > 1) sgx_create_enclave(); }"
    )
    build = f"cc -shared -o libsgx_urts_sim.so lib.c && cc -o app app.c -L. -lsgx_urts_sim -Wl,-rpath,{here},-z,lazy"
    subprocess.run(build, shell=True, check=True)
    write(Path("start"), f"#!/bin/sh\ncd {here} && exec ./app enter\n").chmod(0o755)
    commands = [f"{here}/start", f"{here}/app", f"printf x >> {here}/runs"]
    commands.append(f"test -e cached || {here}/start > cached")
    text = "rounds: 2\nworkloads:\n" + "".join(
        f"- {{name: w{n}, command: {c}}}\n" for n, c in enumerate(commands)
    )
    assert labels(write(Path("e.yml"), text)) == [
        ("sgx-sim", "simulator", True),
        ("native", "none", False),
        ("native", None, False),
        ("sgx-sim", "simulator", True),
    ]
    assert Path("runs").read_text() == "xx"


@pytest.mark.skipif(not os.environ.get("SGX_SDK"), reason="needs the Intel SGX SDK: SGX_SDK is not set")
def test_the_example_built_for_the_sdks_simulator_is_flagged():
    shutil.copytree(assets.path("experiments/own-enclave"), "own")
    subprocess.run(["make", "-C", "own", "SGX_MODE=SIM"], check=True)
    assert set(labels(next(Path("own").glob("*.yml")))) == {("sgx-sim", "simulator", True)}


@pytest.mark.parametrize(
    ("mapped", "entered"),
    [("/dev/sgx_enclave", "hardware"), ("/tmp/dev/sgx_enclave", "none"), ("/dev/sgx_vepc", "none")],
)
def test_only_a_mapping_of_the_enclave_device_is_hardware(tmp_path, mapped, entered):
    tree = tree_with(tmp_path, {"/proc/7/maps": f"7f00000000-7f00100000 rw-s 00000000 00:05 91     {mapped}"})
    assert entered_by([7], tree) == entered
