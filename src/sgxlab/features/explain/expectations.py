"""What the counts of a ladder must show on SGX hardware, if its working set exceeds the guest's EPC."""

from collections.abc import Iterator

from sgxlab.analysis.rows import Row
from sgxlab.report.explaining.account import Account
from sgxlab.report.explaining.counts import noun
from sgxlab.runtimes.table import runtime_named

_ENCLAVE_EXITS = "enclave_exits"


def has_an_enclave(row: Row) -> bool:
    return runtime_named(row.runtime).in_enclave


def unmet_expectations(account: Account) -> Iterator[str]:
    """A count that gave its reason for being unavailable is not among them."""
    for row in filter(has_an_enclave, account.explanation.rows):
        guest, expected = row.platform.guest, ["ecalls"]
        if guest or "host_epc" in row.platform.host:
            expected += ["epc_evictions", "epc_reloads"]
        for name in expected:
            if name not in row.uncounted and not row.counts.get(name):
                yield f"{row.platform.name}: no {noun(name)} were counted"
        has_exits = any(name.startswith(_ENCLAVE_EXITS) for name in row.counts)
        if guest and "exit_reasons" not in row.uncounted and not has_exits:
            yield f"{row.platform.name}: no exits from an enclave were counted"
