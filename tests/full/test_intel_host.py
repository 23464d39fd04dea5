"""Intel's KVM, under Bochs. It has VT-x and EPT, and no SGX."""

import pytest
from support.cli import sgxlab, summary, write
from support.cpuid_exits import check_cpuid_exits
from support.intel_host import running_intel_host

from sgxlab import assets
from sgxlab.store import RunDirectory

pytestmark = pytest.mark.full


def test_the_paging_experiment_reloads_kvm_intel_and_proves_both_modes(tmp_path):
    paging = assets.path("experiments/paging.yml").read_text().replace("rounds: 10", "rounds: 1")
    run = [
        "run",
        write(tmp_path / "paging.yml", paging),
        "--out",
        tmp_path / "out",
        "--quick",
        "--allow-fallback",
    ]
    with running_intel_host() as lab:
        lab.playbook("site.yml")
        before = lab.state()
        assert "/sys/module/kvm_intel/parameters/ept:Y" in before
        sgxlab(*run, "-i", lab.inventory)
        assert lab.state() == before

    visits = {visit.platform: visit for visit in RunDirectory.open(tmp_path / "out").visits()}
    assert {proof.status for visit in visits.values() for proof in visit.proofs} == {"proved"}
    paging = {
        name: proof for name, visit in visits.items() for proof in visit.proofs if proof.name == "paging"
    }
    assert {name: proof.expected for name, proof in paging.items()} == {
        "nested": "nested",
        "nested-no-thp": "nested",
        "shadow": "shadow",
    }
    assert "vmx" in visits["shadow"].provenance["host"]["flags"].split()
    assert "hypervisor" not in visits["shadow"].provenance["host"]["flags"].split()
    assert {row["machine"] for row in summary(tmp_path / "out")} == {"emulated"}


def test_a_guests_cpuid_exits_are_counted_under_intels_name_for_them(tmp_path):
    with running_intel_host() as lab:
        before = lab.state()
        check_cpuid_exits(tmp_path, lab)
        assert lab.state() == before
