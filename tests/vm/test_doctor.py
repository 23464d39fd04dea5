"""Doctor on the practice host, which has a real KVM and libvirt but no SGX."""

import json

import pytest
from support.cli import sgxlab

pytestmark = [pytest.mark.vm, pytest.mark.full]


def test_doctor_boots_a_kernel_and_blames_only_the_cpu(practice):
    done = sgxlab("doctor", "-i", practice.inventory, "--json", status=1)
    rows = {row["check"]: row for row in json.loads(done.stdout)}
    assert [check for check, row in rows.items() if row["status"] == "fail"] == ["sgx-cpu"]
    assert rows["kvm-boot"]["status"] == "ok"
    assert rows["kvm"]["detail"] == "libvirt-qemu may open /dev/kvm"
