"""What each difference between two steps is called, and what to try against it."""

from collections.abc import Sequence

from sgxlab.analysis.explaining.differences import COMMAND, ENCLAVE, GUEST, LIBRARY_OS, UNSET, Variation
from sgxlab.analysis.explaining.steps import MeasuredStep
from sgxlab.report.explaining.counts import risen
from sgxlab.spec.experiment import STORE_BYPASS

TITLES = {
    STORE_BYPASS: "the store-bypass mitigation",
    LIBRARY_OS: "the library OS",
    ENCLAVE: "the enclave",
    GUEST: "the guest",
    COMMAND: "another command",
}
_AGAINST = {
    STORE_BYPASS: "Every enclave runs under it, so change the code: unroll the hot loop, and compute several "
    "addresses before storing to any.",
    LIBRARY_OS: "Try fewer and larger system calls, and fewer processes.",
    ENCLAVE: "Try a smaller enclave if the program is short, and data that fits the cache.",
    GUEST: "Try more `memory` for the guest, and `guest: {thp: always}`.",
    "host_epc": "Try a larger `epc`; `sgxlab advise` finds the least that will do.",
    "paging": "Try the other mode; `sgxlab advise` chooses one for a workload.",
}
_AGAINST_STARTUP = {
    LIBRARY_OS: "A longer run pays that only once; `--metric run_time` explains the rest.",
    ENCLAVE: "Try a smaller `enclave_size`, or `edmm: on`; `--metric run_time` explains the rest.",
}
_FEWER_CALLS = "Try fewer calls: batch them, or make them switchless."
_BY_COUNT = {
    ENCLAVE: {
        "epc_evictions": "Try a smaller working set, since this one does not fit the EPC.",
        "ecalls": _FEWER_CALLS,
        "ocalls": _FEWER_CALLS,
        "system_calls": "Try fewer and larger system calls, since each leaves the enclave.",
    },
    GUEST: {
        "vm_exits.hlt": "Try a longer `halt_poll_ns` on the host, or `kernel_args: idle=poll` in the guest.",
        "vm_exits.cpuid": "Try asking CPUID once and keeping its answer, since each leaves the guest.",
    },
}


def title(differences: Sequence[Variation]) -> str:
    return " with ".join(map(_title, differences)) or "the same conditions"


def _title(one: Variation) -> str:
    if one.is_parameter:
        return (
            f"the mitigation ({one.factor}={one.after})" if one.is_mitigation else f"{one.factor}={one.after}"
        )
    if one.factor in ("runtime", "platform"):
        return f"the {one.factor} {one.after}"
    if one.factor == "host_epc" and one.before == UNSET:
        return f"an EPC of {one.after}"
    return TITLES.get(one.factor) or (
        f"the usual {one.factor}" if one.after == UNSET else f"{one.factor}={one.after}"
    )


def remedy(step: MeasuredStep) -> str:
    if Variation(COMMAND) in step.differences:
        return "`{{ runtime }}` changes the workload's text too. Give both runtimes the same, to tell these apart."
    if len(step.differences) > 1:
        return "No row tells these apart; `sgxlab explain FILE` measures a step for each."
    one = step.differences[0]
    if one.is_parameter and one.is_mitigation:
        return "If that is the store-bypass mitigation: " + _AGAINST[STORE_BYPASS].replace("Every", "every")
    if one.is_parameter or one.factor not in _AGAINST:
        if one.factor in ("runtime", "platform"):
            return f"No row tells which part of {one.after} it is; `sgxlab explain FILE` measures more steps."
        return (
            f"Try it without `{one.factor}`." if one.before == UNSET else f"Try `{one.factor}: {one.before}`."
        )
    if step.is_mostly_startup and one.factor in _AGAINST_STARTUP:
        return _AGAINST_STARTUP[one.factor]
    by_count = _BY_COUNT.get(one.factor, {})
    counted = (by_count.get(rise.name.replace("enclave_exits", "vm_exits")) for rise in risen(step))
    return next(filter(None, counted), _AGAINST[one.factor])
