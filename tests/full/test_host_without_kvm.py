"""A virtual machine without KVM, as clouds offer SGX. The tests are the steps of its life, and run in order."""

import json
import tarfile

import pytest
from support.apt_sandbox import stand_in
from support.cli import sgxlab, summary, write
from support.intel_site import installer, runtime_archive
from support.lab import changed
from support.plain_hosts import WITHOUT_KVM

pytestmark = pytest.mark.full

EXPERIMENT = """
    rounds: 1
    host: {thp: never}
    platforms:
      host: {}
      vm: {guest: {vcpus: 1, memory: 512MiB}}
    workloads:
      - {use: ecall, samples: 10, warmup: 1, with: {runtime: native}}
      - {name: who, packages: [bc], command: 'test $(id -un) = sgxlab && echo 1+1 | bc'}
"""
OF_GUESTS = "dpkg-query --show | grep -E '^(qemu|libvirt)'; ls -d /var/lib/libvirt 2> /dev/null; true"
LEFTOVERS = "find /etc /opt /var/lib -name '*sgxlab*' -not -path '/etc/ssh/*'; getent passwd sgxlab; true"


@pytest.fixture(scope="module")
def lab():
    with WITHOUT_KVM.running() as lab:
        assert lab.root("ls /dev/kvm 2> /dev/null; true") == ""
        yield lab


@pytest.fixture(scope="module")
def provision(lab, tmp_path_factory):
    """As for a host with SGX, from stand-ins for Intel's and Gramine's files."""
    folder = tmp_path_factory.mktemp("files")
    (folder / "sdk.bin").write_bytes(installer("given"))
    (folder / "repository.tgz").write_bytes(runtime_archive(folder))
    variables = {
        "sgxlab_has_sgx": True,
        "sgxlab_sdk_file": str(folder / "sdk.bin"),
        "sgxlab_runtime_file": str(folder / "repository.tgz"),
        "sgxlab_gramine_files": [str(stand_in(folder, "gramine", "1.9"))],
        # The stand-in builds no enclave.
        "benchmark_bundle_sdk": "/nonexistent",
        "benchmark_bundle_needs_hardware": False,
    }
    return lambda: lab.playbook("site.yml", "-e", json.dumps(variables))


def test_it_gets_the_sdk_gramine_and_the_benchmarks_and_nothing_for_guests(lab, provision):
    assert "experiments without guests" in provision()
    assert lab.root("/opt/sgxlab/sgxsdk/bin/x64/sgx_sign") == "given"
    assert lab.root("dpkg-query --show gramine libsgx-urts | cut -f 1").split() == ["gramine", "libsgx-urts"]
    assert lab.root(OF_GUESTS) == ""


def test_provisioning_again_changes_nothing(provision):
    assert changed(provision()) == 0


def test_guests_are_refused_and_the_rest_runs_with_root_and_its_packages(lab, tmp_path):
    run = ["run", write(tmp_path / "e.yml", EXPERIMENT), "-i", lab.inventory, "--out", tmp_path / "out"]
    refusal = sgxlab(*run, status=1).stderr
    assert ("nested virtualization" in refusal, "--only platform=host" in refusal) == (True, True)
    sgxlab(*run, "--only", "platform=host")
    measured = {(row["platform"], row["workload"]) for row in summary(tmp_path / "out")}
    assert measured == {("host", "ecall"), ("host", "who")}


def test_the_self_test_misses_only_sgx(lab, tmp_path):
    sgxlab("selftest", "-i", lab.inventory, "--out", tmp_path / "report.tar.gz", status=1)
    with tarfile.open(tmp_path / "report.tar.gz") as archive:
        text = archive.extractfile("selftest/selftest.txt").read().decode()
    assert [line.split(": ")[1] for line in text.splitlines() if line.startswith("    fail: ")] == ["sgx-cpu"]
    assert "settings: passed in part" in text
    assert "needs KVM" not in text


def test_teardown_leaves_nothing_of_sgxlabs(lab):
    lab.playbook("playbooks/teardown.yml")
    assert lab.root(LEFTOVERS) == ""
