"""`sgxlab guest xml`."""

from enum import StrEnum
from typing import Annotated

import typer

from sgxlab.assets import find_experiment
from sgxlab.cli.guest import File, PlatformName
from sgxlab.cli.terminal import say


class StackName(StrEnum):
    upstream = "upstream"
    fork_machine = "fork-machine"
    fork_device = "fork-device"


def xml(
    file: File,
    platform: PlatformName,
    stack: Annotated[
        StackName, typer.Option(help="For a host with one of the 2019 forks of QEMU.")
    ] = StackName.upstream,
) -> None:
    """Print a platform's libvirt domain, as for a host with SGX."""
    from sgxlab.planning.reference import CLIENT_EPC, platform_with_guest, reference_domain
    from sgxlab.spec.values import MIB
    from sgxlab.workloads import load_experiment

    experiment = load_experiment(find_experiment(file)).experiment
    chosen = platform_with_guest(experiment, platform)
    print(reference_domain(experiment, chosen, stack.value).xml())
    if chosen.factors["epc"] == "max" and "host_epc" not in chosen.host:
        say(f"`epc: max` depends on the host; this is for one with {CLIENT_EPC / MIB} MiB")
