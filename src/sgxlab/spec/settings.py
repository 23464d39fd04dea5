"""Every setting of a host and of a guest, one row each."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from itertools import groupby

from sgxlab.errors import Invalid, shown
from sgxlab.spec.factors import Factor, Level, Reader, counts, or_none, reads, sizes, words
from sgxlab.values import forms
from sgxlab.values.kernel_arguments import weakening_arguments
from sgxlab.values.written import MIB, NOTHING, TIB, fold, retyped

_MOST_CPUS = 8192
_RELEASE = r"[0-9][\w.+~-]*"


class Scope(Enum):
    """How a host setting takes effect."""

    SWITCH = "the executor writes it to the host, through the file of its name in executor/settings/"
    PLACEMENT = "it says where workloads and guests run"
    EPC = "it says how the host's EPC is shared out"
    BOOT = "the host is rebooted into it, for the whole run"


@dataclass(frozen=True, kw_only=True)
class Setting(Factor):
    """One of a host's."""

    scope: Scope = Scope.SWITCH
    unless_named: str | None = None
    """What a run with root sets it to. Without one, the host keeps its own value."""
    drifts: bool = False
    """Whether the system changes it by itself while no run holds it."""
    affects_calibration: bool = True
    """Whether a change of this switch calls for a new calibration of the paging advisor."""
    of_guests: bool = False
    """Whether it has an effect only on guests."""
    weakens: Callable[[str, str | None], list[str]] = lambda wanted, now: []
    """How a value would weaken the host's security. `now` is None before the host is surveyed."""
    remark: str = ""
    """What `sgxlab plan` says beside it."""
    instead_of_a_list: str = "move the list into a platform's `host`"
    """The fix for a list in the experiment's own `host`."""


def _mebibytes(least: int, step: int) -> Reader:
    @reads(forms.SIZE_WITH_UNIT)
    def read(text: str) -> Level:
        level = sizes(least * MIB, 16 * TIB, needs_unit=True)(text)
        steps, rest = divmod(int(level.value), step * MIB)
        if rest:
            cause = f"{shown(text)} is not a multiple of {step}MiB, so libvirt would round it up"
            raise Invalid(cause, f"use {steps * step}MiB or {(steps + 1) * step}MiB")
        return level

    return read


@reads(forms.either(forms.SIZE_WITH_UNIT, forms.word(["max"]), forms.NONE, forms.ZERO))
def _virtual_epc(text: str) -> Level:
    if re.fullmatch(r"0-?([kmgt]i?)?b?", fold(text)):
        return Level(0, "none")
    return Level("max", "max") if fold(text) == "max" else or_none(_mebibytes(least=4, step=2))(text)


def format_cpu_list(cpus: Iterable[int]) -> str:
    """As the kernel prints it: `0-2,5`."""
    runs = (
        [cpu for _, cpu in run] for _, run in groupby(enumerate(sorted(set(cpus))), lambda at: at[1] - at[0])
    )
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


@reads(forms.matching("cpu-list", r"[0-9][0-9,\s\u2013-]*", {"type": "integer", "minimum": 0}))
def _cpu_list(text: str) -> Level:
    cpus: set[int] = set()
    for part in dict.fromkeys(retyped(text).split(",")):
        span = re.fullmatch(r"\s*(\d{1,5})\s*(?:[-\N{EN DASH}]\s*(\d{1,5})\s*)?", part)
        if not span or not int(span[1]) <= int(span[2] or span[1]) < _MOST_CPUS:
            raise Invalid(f"{shown(text)} is not a list of CPUs", "write it like 2-5 or '0,2,4-7'")
        cpus.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return Level(format_cpu_list(cpus), format_cpu_list(cpus))


@reads(forms.matching("kernel-release", _RELEASE, {"type": "number"}))
def _kernel_release(text: str) -> Level:
    release = retyped(text)
    if not re.fullmatch(_RELEASE, release, re.ASCII):
        raise Invalid(f"{shown(text)} is not a kernel release", "write it as `uname -r` prints it")
    return Level(release, release)


@reads(forms.TEXT)
def _kernel_arguments(text: str) -> Level:
    arguments = " ".join(retyped(text).split())
    if not re.fullmatch(r"[ -~]+", arguments) or re.search(r"['\\]", arguments) or arguments.count('"') % 2:
        fix = "write them as in /proc/cmdline, in ASCII, with no single quote, backslash or unpaired double quote"
        raise Invalid(f"{shown(text)} cannot be kernel arguments", fix)
    return Level(arguments, arguments)


@reads(forms.either(forms.TEXT, forms.NONE))
def _guest_kernel_arguments(text: str) -> Level:
    if fold(text) in NOTHING:
        return Level("none", "none")
    arguments = " ".join(retyped(text).split())
    if not re.fullmatch(r"[ -~]{1,1024}", arguments) or re.search(r"[\"'\\]", arguments):
        fix = "write them as in /proc/cmdline, in at most 1,024 ASCII characters, with no quote or backslash"
        raise Invalid(f"{shown(text)} cannot be a guest's kernel arguments", fix)
    for word in arguments.split():
        # YAML ends a list's item at a comma, so [isolcpus=1,3] would sweep `isolcpus=1` and `3`.
        if not re.match(r"[\w.-]*[A-Za-z]", word) or word.endswith(","):
            fix = (
                "put spaces between arguments, and in a list quote a level that has a comma: ['isolcpus=1,3']"
            )
            raise Invalid(f"{shown(word)} is not a kernel argument", fix)
        if word.replace("-", "_").startswith("transparent_hugepage="):
            raise Invalid(f"sgxlab sets the guest's THP policy after {word}", "use the guest's `thp` instead")
    return Level(arguments, arguments)


_THP = words("always", "madvise", "never")
_SWITCH = words("on", "off")
_REBOOTS = "reboots the host, which needs --allow-reboot"


def _weaker_flush(wanted: str, now: str | None) -> list[str]:
    return [f"l1tf_flush: {wanted}"] if wanted == "never" or (wanted, now) == ("cond", "always") else []


def _weakens_if(name: str, weak: str, strong: str) -> Callable[[str, str | None], list[str]]:
    return lambda wanted, now: (
        [f"{name}: {weak}, where the host has it {strong}"] * ((wanted, now) == (weak, strong))
    )


HOST_SETTINGS = (
    Setting(
        "paging",
        words("nested", "shadow", "auto"),
        "`nested` or `shadow`: how KVM translates guests' addresses; `auto` asks the [advisor](advice.md)",
        affects_calibration=False,
        of_guests=True,
        remark="reloads KVM's module, so no other guest may be running",
    ),
    Setting("thp", _THP, "`always`, `madvise` or `never`: transparent huge pages"),
    Setting("turbo", _SWITCH, "`on` or `off`: frequencies above the CPU's base"),
    Setting(
        "smt", _SWITCH, "`on` or `off`: simultaneous multithreading", weakens=_weakens_if("smt", "on", "off")
    ),
    Setting(
        "governor",
        words("performance", "powersave", "schedutil", "ondemand", "conservative"),
        "`performance`, `powersave`, `schedutil`, `ondemand` or `conservative`: frequency scaling",
    ),
    Setting("cstates", _SWITCH, "`on` or `off`: idle states deeper than polling"),
    Setting(
        "irq_affinity",
        _cpu_list,
        "the CPUs that serve device interrupts, such as `0-1`",
        drifts=True,
        affects_calibration=False,
        instead_of_a_list="write several CPUs as 0-1 or '0,2'",
    ),
    Setting(
        "l1tf_flush",
        words("always", "cond", "never"),
        "`always`, `cond` or `never`: flushing L1 on entry to a guest; shadow paging never does",
        of_guests=True,
        weakens=_weaker_flush,
    ),
    Setting(
        "nx_huge_pages",
        _SWITCH,
        "`on` or `off`: KVM's guard against iTLB multihit, which splits huge pages that hold a guest's code",
        of_guests=True,
        weakens=_weakens_if("nx_huge_pages", "off", "on"),
    ),
    Setting(
        "halt_poll_ns",
        counts(0, 10**9),
        "the most nanoseconds that KVM polls before an idle vCPU sleeps; `0` never polls",
        of_guests=True,
        affects_calibration=False,
    ),
    Setting(
        "numa_balancing",
        _SWITCH,
        "`on` or `off` (unless named): the kernel moves pages between nodes",
        unless_named="off",
        affects_calibration=False,
    ),
    Setting(
        "numa_node", counts(0, 1023), "the node whose CPUs, memory and EPC are used", scope=Scope.PLACEMENT
    ),
    Setting(
        "cpus",
        _cpu_list,
        "the CPUs for workloads, vCPUs and QEMU's threads, such as `2-5`",
        scope=Scope.PLACEMENT,
        instead_of_a_list="write several CPUs as 2-5 or '0,2'",
    ),
    Setting(
        "host_epc",
        sizes(4 * MIB, 16 * TIB, needs_unit=True),
        "the EPC that the host seems to have; a paused guest fills the rest",
        written_as="epc",
        scope=Scope.EPC,
        remark="a paused guest fills the rest",
    ),
    Setting(
        "epc_reserve",
        or_none(sizes(MIB, TIB, needs_unit=True)),
        "the EPC that guests must leave to the host, or `none`; 8MiB unless named",
        of_guests=True,
        scope=Scope.EPC,
    ),
    Setting(
        "kernel",
        _kernel_release,
        "an installed kernel's release; top level only, and reboots the host",
        scope=Scope.BOOT,
        remark=_REBOOTS,
        instead_of_a_list="make one run for each kernel",
    ),
    Setting(
        "kernel_args",
        _kernel_arguments,
        "added to the kernel's own; top level only, and reboots the host",
        scope=Scope.BOOT,
        weakens=lambda wanted, now: [f"the kernel argument {one}" for one in weakening_arguments(wanted)],
        remark=_REBOOTS,
        instead_of_a_list="write the arguments as one line, with spaces between them",
    ),
)
SETTING_NAMED = {setting.name: setting for setting in HOST_SETTINGS}
SWITCHES = tuple(setting for setting in HOST_SETTINGS if setting.scope is Scope.SWITCH)
OF_GUESTS = tuple(setting.name for setting in HOST_SETTINGS if setting.of_guests)
PLAINEST_GUEST = {"paging": "nested", "thp": "always"}
"""The host's settings under which a guest usually costs least."""
BOOT_SETTINGS = tuple(setting for setting in HOST_SETTINGS if setting.scope is Scope.BOOT)

GUEST_SETTINGS = (
    Factor("vcpus", counts(1, 1024), "virtual CPUs", default="2"),
    Factor("memory", _mebibytes(least=128, step=1), "a whole number of MiB, from 128MiB", default="2GiB"),
    Factor(
        "epc", _virtual_epc, "virtual EPC: `none`, `max`, or an even number of MiB from 4MiB", default="none"
    ),
    Factor(
        "epc_node",
        words("local", "remote"),
        "`local` or `remote`: its EPC is on its vCPUs' NUMA node, or [on another](hardware.md#epc-on-another-node)",
    ),
    Factor(
        "guest_thp",
        _THP,
        "`always`, `madvise` or `never`: huge pages inside the guest; bare metal's unless named",
        written_as="thp",
    ),
    Factor(
        "pinning",
        _SWITCH,
        "`on` (unless named) gives each vCPU a CPU; with `off` the host's scheduler moves them",
    ),
    Factor(
        "guest_kernel_args",
        _guest_kernel_arguments,
        "[added to the guest kernel's own](kernels.md#a-guests-kernel-arguments), such as `idle=poll`; or `none`",
        written_as="kernel_args",
    ),
    Factor(
        "bounce_buffers",
        _SWITCH,
        "`on` or `off` (unless named): it [copies its I/O](hardware.md#bounce-buffers), as a confidential VM must",
    ),
    Factor("neighbours", counts(0, 64), "other guests of the same size that run beside it"),
    Factor(
        "neighbour_load",
        words("idle", "busy"),
        "`idle` (unless named) or `busy`: writing memory on every vCPU",
    ),
    Factor("neighbour_epc", _virtual_epc, "each neighbour's EPC; as much as the guest's unless named"),
)


def in_scope(host: Mapping[str, str], *scopes: Scope) -> dict[str, str]:
    return {name: value for name, value in host.items() if SETTING_NAMED[name].scope in scopes}
