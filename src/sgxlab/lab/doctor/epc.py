"""How much EPC a machine has: from sysfs, or on older kernels from the log or CPUID."""

import re

from sgxlab.lab.doctor.machine import Machine

_TOTALS = r"/sys/devices/system/node/node(\d+)/x86/sgx_total_bytes"
_SECTION = r"EPC section 0x([0-9a-f]+)-0x([0-9a-f]+)"


def _logged_sections(machine: Machine) -> list[int]:
    # A saved log can span several boots, which repeat the same ranges.
    ranges = dict.fromkeys(re.findall(_SECTION, machine.log or ""))
    return [int(last, 16) - int(first, 16) + 1 for first, last in ranges]


def _cpuid_sections(machine: Machine) -> list[int] | None:
    if machine.leaf(0x12, 2) is None:
        return None
    sizes: list[int] = []
    while (registers := machine.leaf(0x12, 2 + len(sizes))) and registers[0] & 0xF == 1:
        sizes.append(registers[2] & 0xFFFFF000 | (registers[3] & 0xFFFFF) << 32)
    return sizes


def sections(machine: Machine) -> list[int] | None:
    """CPUID comes first, because the log may have lost its early lines."""
    by_cpuid = _cpuid_sections(machine)
    return by_cpuid or _logged_sections(machine) or by_cpuid


def by_node(machine: Machine) -> dict[int, int] | None:
    totals = {
        int(re.findall(_TOTALS, name)[0]): int(text)
        for name, text in machine.read_all(_TOTALS).items()
        if text.isdecimal()
    }
    if totals:
        return {node: size for node, size in sorted(totals.items()) if size}
    if machine.logged("zero EPC sections"):
        return {}
    sizes = sections(machine)
    if sizes is None:
        return None
    return {0: sum(sizes)} if sizes else {}
