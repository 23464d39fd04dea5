"""What stands between a working SGX and an enclave on the host."""

from collections.abc import Iterator

from sgxlab.executor.evidence.files import ENCLAVE
from sgxlab.executor.kernel_log import sgx_warnings
from sgxlab.lab.doctor.access import may_open
from sgxlab.lab.doctor.machine import Machine
from sgxlab.lab.doctor.verdict import ENCLAVES, Check, Verdict


def _device(machine: Machine) -> Verdict:
    check = Check("enclave-device", ENCLAVES)
    device = machine.out_of_tree_device or ENCLAVE
    present = machine.has_device(device)
    if present is None:
        return check.unknown(f"whether {ENCLAVE} exists", "dev/")
    if present:
        return may_open(check, machine, device)
    if machine.is_legacy:
        return check.fail(
            "the forks are installed, but the device of an SGX driver (/dev/isgx or /dev/sgx) is missing",
            "supply the package of the driver that goes with this kernel (docs/provisioning.md)",
        )
    return check.fatal(
        f"{ENCLAVE} is missing, although the kernel's SGX driver has started",
        "`dmesg | grep -i sgx` may say why; in a container, pass the device in; there is no module to load",
    )


def _mount(machine: Machine) -> Verdict:
    check = Check("dev-exec", ENCLAVES)
    mounts = [line.split() for line in (machine.read("/proc/mounts") or "").splitlines()]
    if not mounts or len(mounts[-1]) < 4:
        return check.unknown("how /dev is mounted", "its line in proc/mounts")
    if "noexec" in mounts[-1][3].split(","):
        return check.fail(
            "/dev is mounted noexec, so mapping an enclave's code fails with EPERM",
            "run `mount -o remount,exec /dev`, and have that done at each boot",
        )
    return check.ok("/dev allows enclaves' code to be mapped")


def _log(machine: Machine) -> Verdict:
    check = Check("kernel-log", ENCLAVES)
    if machine.log is None and machine.probed("root"):
        return Check(check.name).warn("this account cannot read the kernel's log", "run doctor with sudo")
    if machine.log is None:
        return check.unknown("whether the kernel has reported SGX errors", "var/log/dmesg")
    if errors := sgx_warnings(machine.log.splitlines()):
        return check.warn(
            f"SGX errors in the kernel's log: {len(errors)}, the first being `{errors[0].strip()}`",
            "update the kernel and reboot: enclaves that page can crash, as on the 5.15 kernels of mid-2022, "
            "and results from the time of these errors are invalid",
        )
    return check.ok("the kernel's log holds no SGX error")


def host_enclaves(machine: Machine) -> Iterator[Verdict]:
    yield from (_device(machine), _mount(machine), _log(machine))
