"""Every runtime, one row each."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from sgxlab.runtimes import gramine, sdk
from sgxlab.runtimes.base import Runtime

NATIVE = Runtime(name="native", summary="no enclave", benchmark_build="native", runs_programs=True)
NATIVE_SSBD = replace(
    NATIVE,
    name="native-ssbd",
    summary="no enclave, but with speculative store bypass disabled, as it is in every enclave",
    disables_store_bypass=True,
)

RUNTIMES = {
    runtime.name: runtime
    for runtime in (
        NATIVE,
        NATIVE_SSBD,
        sdk.SGX,
        sdk.SGX_SIM,
        gramine.GRAMINE_DIRECT,
        gramine.GRAMINE_SGX,
    )
}
FOR_BENCHMARKS = tuple(name for name, runtime in RUNTIMES.items() if runtime.benchmark_build)
FOR_PROGRAMS = tuple(name for name, runtime in RUNTIMES.items() if runtime.runs_programs)


def runtime_named(name: str) -> Runtime:
    """Imported results may name any runtime, of which nothing is known."""
    return RUNTIMES.get(name) or Runtime(name=name)


def runtime_asked_in(params: Mapping[str, object]) -> Runtime:
    return runtime_named(str(params.get("runtime", NATIVE.name)))


def runtime_seen(ran: str, entered: str | None) -> str:
    """A plain program that enters an enclave by itself goes by that."""
    seen = {"hardware": sdk.SGX.name, "simulator": sdk.SGX_SIM.name}
    return seen.get(entered or "", ran) if ran == NATIVE.name else ran


def store_bypass_arm(runtime: Runtime) -> Literal["enabled", "disabled"] | None:
    """The state that it stands for, if it is one of the two arms."""
    return "disabled" if runtime.disables_store_bypass else "enabled" if runtime is NATIVE else None


def below(runtime: Runtime) -> list[Runtime]:
    """Those that lead up to it from the plain program, each adding one thing."""
    if runtime.name in (NATIVE.name, NATIVE_SSBD.name):
        return [NATIVE] * runtime.disables_store_bypass
    without_enclave = [RUNTIMES[runtime.fallback]] * (runtime.is_library_os and runtime.in_enclave)
    return [NATIVE, NATIVE_SSBD, *without_enclave]
