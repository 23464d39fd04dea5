"""Faults between a working SGX and an enclave or a guest."""

import pytest
from support.sgx_trees import KVM_SGX, LOG, RELEASE, cpu, cpuid

PASSWD = "libvirt-qemu:x:64055:104::/var/lib/libvirt:/bin/false\nsgxlab:x:999:999::/:/bin/false"
APPARMOR_ON = {"/sys/module/apparmor/parameters/enabled": "Y"}
LOCAL_RULES = "/etc/apparmor.d/local/abstractions/libvirt-qemu"


def accounts(members):
    return {"/etc/passwd": PASSWD, "/etc/group": f"kvm:x:64104:\nsgx:x:64105:{members}"}


def test_a_missing_vepc_is_called_missing_and_never_a_fault_of_qemus_build(diagnose):
    failure = diagnose({"/dev/sgx_vepc": None, KVM_SGX: "N"}).failure
    assert "/dev/sgx_vepc is missing" in failure.detail
    assert "invalid object type: memory-backend-epc" in failure.detail
    assert "QEMU" not in failure.fix


def test_a_vepc_is_not_permitted_while_qemus_user_is_outside_its_group(diagnose):
    devices = {"/dev/sgx_vepc": 0o660, "/dev/sgx_enclave": 0o660}
    failure = diagnose(devices | accounts("sgxlab")).failure
    assert "libvirt-qemu is not permitted" in failure.detail
    assert "usermod -aG sgx libvirt-qemu" in failure.fix
    assert not failure.stops_provisioning
    assert diagnose(devices | accounts("sgxlab,libvirt-qemu")).with_status("fail") == []


def test_the_user_in_qemu_conf_is_the_one_tested(diagnose):
    conf = {"/etc/libvirt/qemu.conf": '#user = "libvirt-qemu"\nuser = "root"'}
    assert diagnose({"/dev/sgx_vepc": 0o600} | conf | accounts(""))["vepc-device"].status == "ok"


@pytest.mark.parametrize("mode", [0o660, 0o644])
def test_access_that_the_tree_cannot_tell_is_a_warning(diagnose, mode):
    assert diagnose({"/dev/sgx_vepc": mode})["vepc-device"].status == "warn"


def test_a_user_who_cannot_test_as_qemu_is_not_told_that_qemu_is_locked_out(diagnose):
    probe = {"user": "alice", "meant_for": "libvirt-qemu", "allowed": False, "group": "sgx", "mode": 0o660}
    verdict = diagnose(access={"/dev/sgx_vepc": probe})["vepc-device"]
    assert (verdict.status, verdict.fix) == ("warn", "run doctor with sudo")


def test_a_root_only_node_and_a_noexec_dev_each_get_their_own_fix(diagnose):
    host = diagnose({"/dev/sgx_enclave": 0o600, "/proc/mounts": "udev /dev devtmpfs rw,nosuid,noexec 0 0"})
    assert host.with_status("fail") == ["enclave-device", "dev-exec"]
    assert "udev rule" in host["enclave-device"].fix
    assert "remount,exec" in host["dev-exec"].fix


def test_kvms_sgx_can_be_off_although_the_vepc_exists(diagnose):
    assert diagnose({KVM_SGX: "N"}).failure.check == "kvm-sgx"


def test_apparmor_under_an_older_libvirt_needs_two_rules_and_stays_on(diagnose):
    failure = diagnose(APPARMOR_ON | {LOCAL_RULES: "# /dev/sgx_vepc rw,"}, libvirt="9.0.0").failure
    assert "`/dev/sgx_vepc rw,` and `/dev/sgx_provision r,`" in failure.fix
    assert "confinement can stay on" in failure.fix
    mended = APPARMOR_ON | {LOCAL_RULES: "/dev/sgx_vepc rw,\n/dev/sgx_provision r,"}
    assert diagnose(mended, libvirt="9.0.0")["apparmor"].status == "ok"
    assert diagnose(APPARMOR_ON, libvirt="11.1.0")["apparmor"].status == "ok"


def test_an_apparmor_denial_in_the_log_needs_no_version_of_libvirt(diagnose):
    denial = 'audit: type=1400 apparmor="DENIED" operation="open" name="/dev/sgx_vepc" comm="qemu-system-x86"'
    assert diagnose({LOG: denial}, by_hand=True).failure.check == "apparmor"


def test_old_libvirt_and_qemu_are_one_fault_that_names_a_distribution(diagnose):
    failure = diagnose(APPARMOR_ON, libvirt="8.0.0", qemu="6.2.0").failure
    assert "libvirt 8.10 and QEMU 7.0" in failure.detail
    assert "Debian 12" in failure.fix


def test_an_old_distribution_is_refused_before_its_packages_are_installed(diagnose):
    jammy = {"/etc/os-release": 'ID=ubuntu\nVERSION_ID="22.04"'}
    assert diagnose(jammy, libvirt=None, qemu=None).failure.stops_provisioning
    noble = {"/etc/os-release": 'ID=ubuntu\nVERSION_ID="24.04"'}
    assert not diagnose(noble, libvirt=None, qemu=None).failure.stops_provisioning


@pytest.mark.parametrize(
    ("version", "status"),
    [
        ("7.2.0", "fail"),
        ("7.2.2", "fail"),
        ("8.0.0", "fail"),
        ("7.1.0", "warn"),
        ("7.2.3", "ok"),
        ("7.2.22", "ok"),
    ],
)
def test_a_qemu_that_takes_avx_from_guests_enclaves_is_known_bad(diagnose, version, status):
    assert diagnose(qemu=version)["qemu"].status == status


def test_vt_x_off_is_the_one_cause_of_no_kvm_and_no_vepc(diagnose):
    log = "x86/cpu: SGX virtualization disabled due to lack of VMX."
    failure = diagnose({**cpu("sgx sgx_lc"), "/dev/kvm": None, "/dev/sgx_vepc": None, LOG: log}).failure
    assert "VT-x" in failure.fix
    assert {"guests", "epc"} <= failure.needed_for


def test_an_unloaded_kvm_module_is_not_blamed_on_the_firmware(diagnose):
    assert "modprobe kvm_intel" in diagnose({"/dev/kvm": None, KVM_SGX: None}).failure.fix


def test_a_kvm_that_cannot_boot_fails_and_an_untried_one_is_unproved(diagnose):
    assert (
        diagnose(kvm_boot={"outcome": "failed", "reason": "KVM internal error"}).failure.check == "kvm-boot"
    )
    untried = diagnose(kvm_boot={"outcome": "untried", "reason": "QEMU is not installed"})["kvm-boot"]
    assert (untried.status, "unproved" in untried.detail) == ("warn", True)


def test_shadow_paging_on_sgx2_is_a_warning_until_the_kernel_has_the_fix(diagnose):
    verdict = diagnose(cpuid=cpuid(sgx2=True))["shadow-paging"]
    assert (verdict.status, verdict.needed_for) == ("warn", {"shadow"})
    assert diagnose({RELEASE: "7.0.1"}, cpuid=cpuid(sgx2=True))["shadow-paging"].status == "ok"


def test_provisioning_again_is_not_offered_to_an_account_that_it_gives_no_access(diagnose):
    probe = {"user": "alice", "meant_for": "sgxlab", "allowed": False, "group": "sgx", "mode": 0o660}
    fix = diagnose(access={"/dev/sgx_enclave": probe}).failure.fix
    assert fix == "add alice to the group: `usermod -aG sgx alice`"
