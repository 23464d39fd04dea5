"""Hot calls and the native shim copy buffers by hand. Both are held against what sgx_edger8r generates."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

_ECALL = ["sgx_is_outside_enclave", "sgx_lfence", "malloc"]
STEPS = {
    ("ecall", "in"): [*_ECALL, "memcpy_s", "call", "free"],
    ("ecall", "out"): [*_ECALL, "memset", "call", "memcpy_verw_s", "free"],
    ("ecall", "inout"): [*_ECALL, "memcpy_s", "call", "memcpy_verw_s", "free"],
    ("ocall", "in"): ["sgx_is_within_enclave", "memcpy_verw_s", "call"],
    ("ocall", "out"): ["sgx_is_within_enclave", "memset_verw", "call", "memcpy_s"],
    ("ocall", "inout"): ["sgx_is_within_enclave", "memcpy_verw_s", "call", "memcpy_s"],
}
DIRECTIONS = {"in": "1", "out": "2", "inout": "3"}
CHECKS = {"CHECK_UNIQUE_POINTER": "sgx_is_outside_enclave", "CHECK_ENCLAVE_POINTER": "sgx_is_within_enclave"}
each_copy = pytest.mark.parametrize(("call", "buffer"), STEPS)


@pytest.fixture(scope="module")
def shim(tmp_path_factory, original_sources):
    folder = tmp_path_factory.mktemp("shim")
    command = [sys.executable, "tools/native_shim.py", "enclave/bench.edl", folder]
    subprocess.run(command, cwd=original_sources, check=True)
    return folder


@pytest.fixture(scope="module")
def tracer(shim, original_sources):
    source = Path(__file__).with_name("trace_copies.c")
    unused_code_goes = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
    command = ["gcc", *unused_code_goes, "-I", original_sources, "-I", shim, source, "-o", shim / "trace"]
    subprocess.run(command, check=True)
    return shim / "trace"


@pytest.fixture
def generated(sdk, original_sources, tmp_path):
    command = [sdk / "bin/x64/sgx_edger8r", "--trusted", "--trusted-dir", tmp_path, "enclave/bench.edl"]
    command += ["--search-path", ".", "--search-path", sdk / "include"]
    subprocess.run(command, cwd=original_sources, check=True)
    return (tmp_path / "bench_t.c").read_text()


def steps_in(source, function):
    """What a generated function does with its buffer, in order. How the pointer travels is the mechanism's own."""
    body = re.search(rf"^\w.* {function}\(.*\)\n\{{\n((?s:.*?))^\}}", source, re.MULTILINE)[1]
    steps = []
    for name, arguments in re.findall(r"\b(?!if\b|sizeof\b)(\w+)\((.*)", body):
        if re.fullmatch(r"\w*[eo]call(_\w+)?", name):
            steps.append("call")
        elif name in CHECKS:
            steps.append(CHECKS[name])
        elif re.fullmatch(r"mem\w+|malloc|free|sgx_lfence", name) and not arguments.startswith("&"):
            steps.append(name)
    # A bridge's first fence follows its check of the arguments' own memory.
    return steps[steps[0] == "sgx_lfence" :]


@each_copy
def test_a_hot_call_treats_its_buffer_as_the_sdk_does(tracer, call, buffer):
    assert (
        subprocess.check_output([tracer, call, DIRECTIONS[buffer]], text=True).split() == STEPS[call, buffer]
    )


@each_copy
def test_the_native_shim_makes_the_same_copies_with_the_c_library(shim, call, buffer):
    plain = [re.sub("_verw|_s$", "", step) for step in STEPS[call, buffer] if not step.startswith("sgx_")]
    proxy = f"ecall_{buffer}" if call == "ecall" else f"trusted_ocall_{buffer}"
    assert steps_in((shim / "shim.c").read_text(), proxy) == plain


@each_copy
@pytest.mark.parametrize("mechanism", ["", "switchless_"])
def test_those_are_the_steps_that_edger8r_generates(generated, mechanism, call, buffer):
    function = f"{'sgx_' * (call == 'ecall')}{mechanism}{call}_{buffer}"
    assert steps_in(generated, function) == STEPS[call, buffer]
