"""Settings that weaken a host's security, which need the user's explicit consent."""

import re
from collections.abc import Iterable, Iterator, Mapping

from sgxlab.errors import BadInput
from sgxlab.spec.experiment import Platform

_MITIGATION_SWITCHES = (
    "mitigations|pti|l1tf|mds|tsx_async_abort|mmio_stale_data|retbleed|srbds|gather_data_sampling|"
    "reg_file_data_sampling|spec_rstack_overflow|spec_store_bypass_disable|spectre_v2|spectre_v2_user|spectre_bhi|"
    "indirect_target_selection|tsa|vmscape|kvm.nx_huge_pages|kvm_intel.vmentry_l1d_flush|"
    "apparmor|selinux|enforcing|noexec|iommu|intel_iommu|amd_iommu|module.sig_enforce|lockdown"
)
_WEAKENING_ARGUMENT = re.compile(
    rf"({_MITIGATION_SWITCHES})=(off|never|none|no?|0)(,.*)?|tsx=on|"
    "no(pti|spectre_v[12]|spectre_bhb|spec_store_bypass_disable|smap|smep|kaslr|randmaps)|dis_ucode_ldr",
    re.IGNORECASE,
)


def _weakenings(wanted: Mapping[str, str], current: Mapping[str, str]) -> Iterator[str]:
    flush = wanted.get("l1tf_flush")
    weaker_than_now = flush == "cond" and current.get("l1tf_flush") == "always"
    if flush == "never" or weaker_than_now:
        yield f"l1tf_flush: {flush}"
    if wanted.get("smt") == "on" and current.get("smt") == "off":
        yield "smt: on, where the host has it off"
    if wanted.get("nx_huge_pages") == "off" and current.get("nx_huge_pages") == "on":
        yield "nx_huge_pages: off, where the host has it on"
    for argument in wanted.get("kernel_args", "").split():
        # The kernel drops double quotes, and takes - and _ in a parameter's name for the same.
        if _WEAKENING_ARGUMENT.fullmatch(argument.replace("-", "_").replace('"', "")):
            yield f"the kernel argument {argument}"


def require_consent(platforms: Iterable[Platform], current: Mapping[str, str]) -> None:
    """`current` is the host's settings, or empty before it has been surveyed."""
    found = dict.fromkeys(what for platform in platforms for what in _weakenings(platform.host, current))
    if found:
        raise BadInput(
            f"this would weaken the host's security while it runs: {'; '.join(found)}",
            "pass --allow-insecure if nothing that you distrust runs on the host",
        )
