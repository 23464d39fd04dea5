"""Parameters of workloads that can run under Gramine."""

from sgxlab.spec import forms
from sgxlab.spec.catalog import runtimes
from sgxlab.spec.factors import Level, reads, sizes
from sgxlab.spec.place import Invalid, shown
from sgxlab.spec.values import MIB, TIB, format_size

program_runtimes = runtimes("native", "gramine-direct", "gramine-sgx")


@reads(forms.SIZE_WITH_UNIT)
def enclave_sizes(text: str) -> Level:
    """Gramine's own tools take any text here, and fail only on hardware."""
    level = sizes(32 * MIB, TIB, needs_unit=True)(text)
    size = int(level.value)
    if size.bit_count() != 1:
        raise Invalid(f"{shown(text)} is not a power of two", f"use {format_size(1 << size.bit_length())}")
    return level
