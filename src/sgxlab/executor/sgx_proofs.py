"""The proofs that only a machine with SGX calls for."""

from __future__ import annotations

from .model import Json
from .proofs import proof

# Guests are denied protection keys on purpose, because shadow paging cannot offer them.
_XFRM_PKRU = 1 << 9


def prove_epc(wanted: int, seen: int) -> Json:
    return proof(
        "epc", wanted, seen == wanted, f"the guest's kernel sees {seen:,} bytes of EPC", {"epc": seen}
    )


def prove_host_epc(wanted: int, total: int, left: int) -> Json:
    evidence = {"epc": total, "epc_left_to_host": left}
    if left == total != wanted:
        return proof("host_epc", wanted, None, "no QEMU shows a mapping of the EPC", evidence)
    return proof(
        "host_epc", wanted, left == wanted, f"guests leave the host {left:,} of {total:,} bytes", evidence
    )


def prove_enclave_access(problem: str) -> Json:
    return proof(
        "enclave access", "possible", not problem, problem or "the workloads' account can load enclaves", {}
    )


def _comparable(features: Json) -> Json:
    return {**features, "xfrm": hex(int(features["xfrm"], 16) & ~_XFRM_PKRU)}


def feature_warning(host: Json | None, guest: Json | None) -> dict[str, str]:
    if not host or not guest or not guest["sgx1"]:
        return {}
    outside, inside = _comparable(host), _comparable(guest)
    differences = [
        f"{name} is {host[name]} on the host and {guest[name]} in the guest"
        for name in host
        if outside[name] != inside[name]
    ]
    sentence = f"Enclaves do not get the same CPU on both sides: {'; '.join(differences)}."
    return {"enclave features differ": sentence} if differences else {}
