"""One bundle for the whole session, and a way to run it as the executor does."""

import json
import os
import shutil
import statistics
import struct
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[2] / "bench"
SDK = os.environ.get("SGX_SDK", "")
SSL = os.environ.get("SGX_SSL", "")


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    samples: list[float]

    @property
    def result(self):
        assert self.status == 0, self.stderr
        return json.loads(self.stdout)

    @property
    def checks(self):
        return self.result["checks"]

    @property
    def median(self):
        assert self.status == 0, self.stderr
        return statistics.median(self.samples)

    def assert_failed(self, status, cause):
        assert (self.status, self.stdout, self.samples) == (status, "", []), self.stderr
        assert cause in self.stderr
        assert "\nfix: " in self.stderr


@dataclass
class Bench:
    bundle: Path
    out: Path
    environment: dict[str, str] = field(default_factory=dict)

    def command(self, arguments, runtime="native", samples=50, warmup=5):
        benchmark, *options = arguments.split()
        lib = self.bundle / "lib"
        return [
            *(lib / "ld-linux-x86-64.so.2", "--library-path", lib, self.bundle / f"bin/bench-{runtime}"),
            *(benchmark, "--bundle", self.bundle, "--out", self.out),
            *("--samples", str(samples), "--warmup", str(warmup), *options),
        ]

    def __call__(self, arguments, before_exec=None, **common):
        command = self.command(arguments, **common)
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=120, env=self.environment, preexec_fn=before_exec
        )
        raw = self.out.read_bytes() if self.out.is_file() else b""
        samples = [value for (value,) in struct.iter_unpack("<d", raw)]
        return Outcome(done.returncode, done.stdout, done.stderr, samples)

    def best_median(self, arguments, **common):
        """Noise only ever adds time."""
        return min(self(arguments, **common).median for _ in range(3))


@pytest.fixture(scope="session")
def make():
    def run(sources, target, out, sdk="", *variables):
        command = ["make", "-s", "-C", sources, target, f"OUT={out}", f"SGX_SDK={sdk}", *variables]
        return subprocess.run(command, capture_output=True, text=True, umask=0o077)

    return run


@pytest.fixture(scope="session")
def original_sources():
    return SOURCES


@pytest.fixture(scope="session")
def built(tmp_path_factory, make):
    """A folder with `the sources` and what they built in `the output`."""
    folder = tmp_path_factory.mktemp("bench")
    shutil.copytree(SOURCES, folder / "the sources")
    done = make(folder / "the sources", "bundle", folder / "the output", SDK)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="session")
def bundle(built):
    """Moved after building, so every test also shows that it is relocatable."""
    return (built / "the output/bundle").rename(built / "moved bundle")


@pytest.fixture
def bench(bundle, tmp_path):
    return Bench(bundle, tmp_path / "samples")


@pytest.fixture(scope="session")
def bench_built_with(tmp_path_factory, make):
    """A native bundle of its own, from sources with some text replaced, or with make's variables."""

    def build(replacements=(), *variables):
        folder = tmp_path_factory.mktemp("variant")
        sources = shutil.copytree(SOURCES, folder / "sources")
        for name, old, new in replacements:
            text = (sources / name).read_text()
            assert old in text, name
            (sources / name).write_text(text.replace(old, new))
        done = make(sources, "bundle", folder, "", *variables)
        assert done.returncode == 0, done.stderr
        return Bench(folder / "bundle", folder / "samples")

    return build


@pytest.fixture
def sgx_ssl(sdk):
    if not SSL:
        pytest.skip("needs Intel's SGX-SSL: SGX_SSL is not set")


@pytest.fixture
def sdk():
    if not SDK:
        pytest.skip("needs the Intel SGX SDK: SGX_SDK is not set")
    return Path(SDK)


@pytest.fixture(params=["native", "sgx-sim"])
def runtime(request):
    if request.param != "native":
        request.getfixturevalue("sdk")
    return request.param
