"""Every setting of a host and of a guest, one row each."""

from sgxlab.spec.document import is_null
from sgxlab.spec.factors import Factor, Level, Reader, sizes, words
from sgxlab.spec.place import Invalid, shown
from sgxlab.spec.values import MIB, TIB, parse_count


def _vcpus(text: str) -> Level:
    vcpus = parse_count(text, 1, 1024)
    return Level(vcpus, str(vcpus))


def _mebibytes(least: int, step: int) -> Reader:
    def read(text: str) -> Level:
        level = sizes(least * MIB, 16 * TIB, needs_unit=True)(text)
        steps, rest = divmod(int(level.value), step * MIB)
        if rest:
            cause = f"{shown(text)} is not a multiple of {step}MiB, so libvirt would round it up"
            raise Invalid(cause, f"use {steps * step}MiB or {(steps + 1) * step}MiB")
        return level

    return read


def _epc(text: str) -> Level:
    return Level(0, "none") if is_null(text) else _mebibytes(least=4, step=2)(text)


HOST_SETTINGS = (
    Factor("paging", words("nested", "shadow"), "`nested` or `shadow`: how KVM translates guests' addresses"),
    Factor("thp", words("always", "madvise", "never"), "`always`, `madvise` or `never`: huge pages"),
    Factor("turbo", words("on", "off"), "`on` or `off`: frequencies above the CPU's base"),
    Factor("smt", words("on", "off"), "`on` or `off`: simultaneous multithreading"),
)

GUEST_SETTINGS = (
    Factor("vcpus", _vcpus, "virtual CPUs", default="2"),
    Factor("memory", _mebibytes(least=128, step=1), "a whole number of MiB, from 128MiB", default="2GiB"),
    Factor("epc", _epc, "virtual EPC: `none`, or an even number of MiB from 4MiB", default="none"),
)
