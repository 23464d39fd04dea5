"""The files that count as evidence. Of those that could hold a secret, only the parts named here are kept."""

from __future__ import annotations

import contextlib
import json
import re
import stat

from ..model import Json
from ..places import PROVISIONED
from ..tree import Tree

KVM = "/dev/kvm"
ENCLAVE = "/dev/sgx_enclave"
VIRTUAL_EPC = "/dev/sgx_vepc"
FORK_VIRTUAL_EPC = "/dev/sgx_virt"
OUT_OF_TREE_ENCLAVES = ("/dev/isgx", "/dev/sgx", "/dev/sgx/enclave")
QEMU_CONF = "/etc/libvirt/qemu.conf"

_DEVICES = (KVM, ENCLAVE, VIRTUAL_EPC, FORK_VIRTUAL_EPC, "/dev/sgx_provision", *OUT_OF_TREE_ENCLAVES)
_FOLDERS = (
    "/dev",
    "/sys/module/kvm_pvm",
    "/sys/bus/event_source/devices",
    "/sys/bus/event_source/devices/cpu",
    "/sys/bus/event_source/devices/cpu_core",
    "/sys/bus/event_source/devices/kprobe",
)
_WHOLE = (
    "/proc/loadavg",
    "/proc/sys/kernel/osrelease",
    "/proc/sys/kernel/perf_event_paranoid",
    "/sys/devices/system/clocksource/clocksource0/current_clocksource",
    "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor",
    "/sys/devices/system/cpu/cpufreq/boost",
    "/sys/devices/system/cpu/cpufreq/policy*/scaling_governor",
    "/sys/devices/system/cpu/intel_pstate/no_turbo",
    "/sys/devices/system/cpu/smt/active",
    "/sys/devices/system/node/node*/cpulist",
    "/sys/devices/system/node/node*/x86/sgx_total_bytes",
    "/sys/kernel/security/lockdown",
    "/sys/module/apparmor/parameters/enabled",
    "/sys/module/kvm_amd/parameters/npt",
    "/sys/module/kvm_intel/parameters/ept",
    "/sys/module/kvm_intel/parameters/sgx",
)
_APPARMOR_RULE = r"^[^#\n]*/dev/sgx[^#\n]*"
_EXCERPTS = {
    "/proc/cpuinfo": r"^[ \t]*(?:vendor_id|model name|microcode|flags)\s*:.*",
    "/proc/cmdline": r"(?<!\S)(?:nosgx|nox2apic|(?:clearcpuid|mitigations|kvm[-_]intel\.\w+)=\S+)(?!\S)",
    "/proc/mounts": r"^\S+[ \t]+/dev[ \t].*",
    "/proc/zoneinfo": r"^(?:Node \d+, zone|[ \t]*start_pfn:).*",
    "/etc/os-release": r"^(?:ID|VERSION_ID|PRETTY_NAME)=.*",
    "/etc/apparmor.d/abstractions/libvirt-qemu": _APPARMOR_RULE,
    "/etc/apparmor.d/abstractions/libvirt-qemu.d/*": _APPARMOR_RULE,
    "/etc/apparmor.d/local/abstractions/libvirt-qemu": _APPARMOR_RULE,
    QEMU_CONF: r"^[ \t]*(?:user|namespaces|security_driver)[ \t]*=[^#\n]*",
}
# The kernel takes a tenth of a second to list them. Their addresses are secret.
SYMBOLS = {"/proc/kallsyms": r"\b[tT] _*sgx_[\w.]+"}


def _texts(tree: Tree, pattern: str) -> dict[str, str]:
    texts = {name: tree.read(name) for name in (tree.glob(pattern) if "*" in pattern else [pattern])}
    return {name: text for name, text in texts.items() if text is not None}


def _devices(tree: Tree) -> Json:
    devices = {}
    for name in _DEVICES:
        with contextlib.suppress(OSError):
            status = tree.path(name).stat()
            if not stat.S_ISDIR(status.st_mode):
                devices[name] = {"mode": stat.S_IMODE(status.st_mode), "gid": status.st_gid}
    return devices


def _has_folder(tree: Tree, name: str) -> bool:
    try:
        return tree.path(name).is_dir()
    except OSError:
        return False


def _record(text: str | None) -> dict[str, str]:
    try:
        return {key: str(value) for key, value in json.loads(text or "").items() if key in ("user", "qemu")}
    except (ValueError, AttributeError):
        return {}


def read(tree: Tree, more_excerpts: dict[str, str]) -> Json:
    files: dict[str, str] = {}
    for pattern in _WHOLE:
        files.update(_texts(tree, pattern))
    for pattern, wanted in {**_EXCERPTS, **more_excerpts}.items():
        for name, text in _texts(tree, pattern).items():
            parts = [part.strip() for part in re.findall(wanted, text, re.MULTILINE)]
            # Each CPU repeats the first one's lines; of two mounts, the later one counts.
            files[name] = "\n".join(dict.fromkeys(parts) if name == "/proc/cpuinfo" else parts)
    record = _record(tree.read(str(PROVISIONED)))
    if record:
        files[str(PROVISIONED)] = json.dumps(record)
    folders = [name for name in _FOLDERS if _has_folder(tree, name)]
    return {"files": files, "folders": folders, "devices": _devices(tree)}


def host_record(evidence: Json) -> dict[str, str]:
    return _record(evidence["files"].get(str(PROVISIONED)))


def qemu_accounts(evidence: Json) -> list[str]:
    """Whom libvirt runs QEMU as: the configured account, or else the first of these that exists."""
    configured = re.findall(r'^user\s*=\s*"(.+)"', evidence["files"].get(QEMU_CONF, ""), re.MULTILINE)
    return configured[-1:] or ["libvirt-qemu", "qemu"]
