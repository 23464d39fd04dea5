"""Every built-in workload, one row each."""

from sgxlab.errors import BadInput
from sgxlab.spec.experiment import Case
from sgxlab.workloads.calls import Call
from sgxlab.workloads.command import Command
from sgxlab.workloads.family import Family
from sgxlab.workloads.random_access import RandomAccess

BUILT_IN = {
    "ecall": Call(),
    "ocall": Call(),
    "random-access": RandomAccess(),
}

_COMMAND = Command()


def family_of(case: Case) -> Family:
    if case.use is None:
        return _COMMAND
    if case.use not in BUILT_IN:
        raise BadInput(f"this version has no workload '{case.use}'", "use the version that started the run")
    return BUILT_IN[case.use]
