"""What a host can give of what an experiment asks. The rest is refused, or left out and recorded."""

from dataclasses import dataclass

from sgxlab.errors import BadInput, SgxlabError
from sgxlab.planning.survey import Survey
from sgxlab.spec.experiment import Experiment, Platform

_OR_FALL_BACK = "or pass --allow-fallback, which labels the results"


@dataclass(frozen=True)
class Conditions:
    """A platform as this host can provide it."""

    settings: dict[str, str]
    epc: int
    omissions: list[str]


def _missing(asked: str, experiment: Experiment, survey: Survey) -> str | None:
    built = survey.bundle.runtimes if survey.bundle else ["native"]
    if asked == "sgx" and not survey.enclaves:
        return "this host has no usable SGX (/dev/sgx_enclave is missing)"
    if asked == "sgx" and not survey.virtual_epc and any(platform.guest for platform in experiment.platforms):
        return "KVM on this host cannot give guests an EPC"
    if asked not in built and asked != "native":
        return "the benchmarks were built without Intel's SDK and runtime (SGX_SDK, or /opt/intel/sgxsdk)"
    return None


def choose_runtime(asked: str, experiment: Experiment, survey: Survey, allow_fallback: bool) -> str:
    """The same on every platform, so that no ratio compares an enclave with a stand-in."""
    reason = _missing(asked, experiment, survey)
    if reason is None:
        without_epc = [
            platform.name for platform in experiment.platforms if platform.guest and not platform.guest.epc
        ]
        if asked == "sgx" and without_epc:
            raise BadInput(
                f"the guest of {without_epc[0]} has no EPC to run enclaves in", "give it `epc: 32MiB`"
            )
        return asked
    if not allow_fallback:
        raise SgxlabError(
            f"`runtime: {asked}` cannot run: {reason}", f"use a host that has it, {_OR_FALL_BACK}"
        )
    return "native" if _missing("sgx-sim", experiment, survey) else "sgx-sim"


def conditions(platform: Platform, survey: Survey, allow_fallback: bool) -> Conditions:
    if (platform.guest or "paging" in platform.host) and "paging" not in survey.settings:
        raise SgxlabError(
            f"{platform.name} needs KVM, but neither kvm_intel nor kvm_amd is loaded",
            "turn on virtualization (VT-x or AMD-V) in the host's firmware",
        )
    settings = {name: value for name, value in platform.host.items() if name in survey.settings}
    omissions = [
        f"{name}: {value} was not applied, because the host has no such control."
        for name, value in platform.host.items()
        if name not in settings
    ]
    epc = platform.guest.epc or 0 if platform.guest else 0
    if epc and not survey.virtual_epc:
        omissions.append("The guest got no EPC, because KVM on the host has no SGX.")
        epc = 0
    if omissions and not allow_fallback:
        raise SgxlabError(
            f"{platform.name} cannot be had as written. Under a fallback: {' '.join(omissions)}",
            f"remove that from the experiment, {_OR_FALL_BACK}",
        )
    return Conditions(settings, epc, omissions)
