"""What planning knows about a host."""

from typing import Any, Literal

from sgxlab.spec.experiment import Frozen
from sgxlab.store.records import Machine

Stack = Literal["upstream", "fork-machine", "fork-device"]


class Bundle(Frozen):
    path: str
    runtimes: list[str]
    sdk_version: str | None = None
    compiler: str | None = None
    files: dict[str, str] = {}


class Finding(Frozen):
    """A check of doctor's that did not pass."""

    check: str
    fatal: bool
    cause: str
    fix: str
    needed_for: frozenset[str]


class Survey(Frozen):
    machine: Machine
    boot_id: str
    description: dict[str, Any]
    cores: list[list[int]]
    nodes: dict[int, list[int]] = {}
    node_memory: dict[int, int] = {}
    isolated_cpus: list[int] = []
    flags: list[str]
    settings: dict[str, str]
    choices: dict[str, list[str]] = {}
    """For the settings of which the host takes only some values."""
    findings: list[Finding] = []
    hosts_guests: bool = True
    """False where KVM is not on offer, as in most clouds."""
    stack: Stack = "upstream"
    epc_by_node: dict[int, int] = {}
    first_epc_section: int = 0
    versions: dict[str, str] = {}
    guests: list[str] = []
    holder: str | None = None
    jobs: list[str] = []
    uncollected: dict[str, str | None] = {}
    """The jobs that are over, each with its run directory."""
    unrestored: bool = False
    allowed_cpus: int = 0
    upgrade_timers: list[str] = []
    """The active ones. Only a survey without root looks, because a job with root stops them."""
    provisioned: dict[str, str] | None = None
    bundle: Bundle | None = None
    bridged: bool = False
    """Whether guests are on the lab's network."""
    gramine: list[str] = []
    """Its runtimes that are installed."""
    lacking: dict[str, str] = {}
    """Why each package or tool that the experiment needs could not be had."""

    def obstacle_to(self, need: str) -> Finding | None:
        """The root cause, which doctor lists first."""
        return next(
            (finding for finding in self.findings if finding.fatal and need in finding.needed_for), None
        )
