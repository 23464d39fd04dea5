"""What the controller sends a host to do: a job, its visits, their guests and their trials."""

from __future__ import annotations

from typing import Literal, TypedDict

ADDRESS, PORT = "@SGXLAB_ADDRESS@", "@SGXLAB_PORT@"
"""Stand for the server's, anywhere in a step or in the environment, until a trial has one."""
FAILED_STEP = ".failed-step"
"""The file in `@out` to which a script adds the status and the line of a step that fails."""


SKIPPED = ".skipped"
"""The file in `@out` in which a program that exits with 77 gives a cause and a fix, with a NUL between them."""


class Source(TypedDict):
    """A script as it was written, for naming the line that fails."""

    text: str
    notes_failures: bool
    last_line: int | None
    """The one that failed if no other was noted."""


class Linger(TypedDict):
    """What a step leaves running is awaited and timed. If that takes longer than `seconds`, the step fails."""

    seconds: float
    must_succeed: bool


StoreBypass = Literal["enabled", "disabled"]


class _Process(TypedDict):
    argv: list[str]
    timeout: float


class Step(_Process, total=False):
    """One process. Words of `argv` that start with `@bundle` or `@out` get that folder's path instead."""

    source: Source
    linger: Linger
    environment: dict[str, str]
    """On top of the trial's."""
    store_bypass: StoreBypass


class Script(TypedDict):
    """Says that `measure` is `bash ... -c SCRIPT`, and that its time is to leave out bash's own start."""

    words: list[str] | None
    """What bash would execute, if that is all it would do."""


class Probe(TypedDict):
    """A kernel function to time while the measured command runs."""

    function: str
    only_success: bool
    """Leaves out the calls that return an error number."""


class Service(TypedDict):
    """A server. The trial's `measure` is then its client, and runs where the load comes from."""

    start: Step
    """Its timeout is for the port to answer."""
    port: int | None
    prepare: list[Step]
    """On the client's side, once the port answers."""


class Keep(TypedDict):
    patterns: list[str]
    most_bytes: int


class EvidencePlan(TypedDict):
    """What a counted run gathers besides context switches and TLB misses. In a guest, its exits by reason too."""

    probes: dict[str, Probe]
    """The kernel's functions whose calls are counted on a machine with an enclave device, by name."""
    system_calls: bool
    call_counter: str | None
    """The library to preload, as a path in the bundle."""


EnclaveCheck = Literal["never", "if suspected", "always"]
"""When `measure` runs once more, untimed, to see whether it enters an enclave."""


class TrialPlan(TypedDict):
    """Runs in a fresh working directory: `setup`, `reset` and `measure` for `warmup` + `repeat` times, `teardown`."""

    files: dict[str, str]
    """Name in the working directory -> content hash, under which the job carries the file or folder."""
    build: str | None
    """The one of the job's whose folder the working directory starts as, in place of `files`."""
    setup: list[Step]
    reset: list[Step]
    measure: Step
    script: Script | None
    warmup: int
    repeat: int
    require: list[str]
    """Patterns that the output of each measured run must match."""
    outputs: list[str]
    """Files that `measure` writes into `@out`, to be spooled."""
    reads: list[str]
    """Files that `measure` writes into the working directory, to be spooled."""
    keep: Keep | None
    enclave_check: EnclaveCheck
    repeatable: bool
    """Whether `measure` does the same work on what it left. If not, an untimed run gets a new folder and `setup`."""
    teardown: list[Step]
    probes: dict[str, Probe]
    """By name. They add their own files to `@out`."""

    bundle_parts: list[str]
    """Patterns for the files that it needs of the bundle. No others are hashed, or copied into a guest."""
    environment: dict[str, str]
    packages: list[str]
    """Those whose versions to report."""
    service: Service | None
    startup: Step | None
    """Starts the runtime and does nothing. It is timed after each measured run."""
    counters: bool
    """Whether `measure` runs once more, counted and not timed."""
    evidence: EvidencePlan | None
    """With it, `measure` also runs once more."""
    root: bool
    """Whether its steps on the target run as root."""


GuestRole = Literal["measured", "idle", "busy", "filler"]


class EpcNode(TypedDict):
    """The NUMA node for a guest's EPC. The guest's `xml` starts QEMU on that node's CPUs."""

    node: int
    room: int
    """The node's EPC, less what its filler holds."""
    held_by_fillers: int
    """On all nodes."""
    then_cpus: list[int]
    """Where QEMU's own threads go once it has the EPC."""


class GuestPlan(TypedDict):
    name: str
    xml: str
    folder: str
    """Holds the overlay, the payload, the console log and the channel that `xml` names."""
    image: str
    boot_files: list[str]
    """The guest gets copies, because libvirt gives a kernel to QEMU's account and never takes it back."""
    role: GuestRole
    """`measured`; a neighbour that is `idle` or `busy`; or a `filler` of EPC that the host must not have."""
    cpus: list[list[int]]
    """The host CPUs that each vCPU may run on."""
    epc: int
    epc_node: EpcNode | None
    thp: str | None
    thp_defrag: str | None
    kernel_args: str | None
    """What its kernel's arguments end with. With `boot_files` they are in `xml`; otherwise GRUB must be given them."""
    bounce_buffers: str | None
    """`on` or `off`, where the experiment names them."""
    invariant_tsc: bool
    boot_timeout: float
    boot_attempts: int


class VisitPlan(TypedDict):
    id: str
    round: int
    platform: str
    label: str
    """The controller's own notes on the visit, spooled unread."""
    settings: dict[str, str]
    cpus: list[int] | None
    """Where a bare-metal workload, or every thread of the guest's QEMU, must stay."""
    numa_node: int | None
    guest: GuestPlan | None
    extra_guests: list[GuestPlan]
    epc_for_guests: int
    """What guests may hold in all, other people's too."""
    epc_left_to_host: int | None
    """Set where the experiment names the host's EPC."""
    enclaves: bool
    server_cpus: list[int] | None
    """For servers on bare metal."""
    load_cpus: list[int] | None
    """For their clients, if the job has no load generator."""
    hold: str | None
    """For a hands-on guest: the script to run in it as root, before sleeping until the job is cancelled."""
    trials: list[str]
    """Keys of the job's trials, in order."""


class Switch(TypedDict):
    """A host setting that the executor reads and changes, through the file of its name in settings/."""

    name: str
    default: str | None
    drifts: bool


class Route(TypedDict):
    """How to reach a load generator."""

    address: str
    port: int
    user: str
    host_keys: list[str]
    files: str


class Generator(Route):
    name: str
    key: str


class ShellPlan(TypedDict):
    size: list[int] | None
    """The rows and columns of the user's terminal, if there is one."""
    term: str


class ConsolePlan(TypedDict):
    """Someone watches the job's trials, or has a shell in place of their commands."""

    shell: ShellPlan | None


class Job(TypedDict):
    id: str
    run_id: str
    holder: str
    """Who to name to someone who finds the host locked."""
    results: str | None
    """The run directory on the controller."""
    boot_id: str
    """Of the boot that the job was planned for."""
    until: float | None
    """The seconds after which the host must be free again; on the host, that moment by its clock."""
    allow_fallback: bool
    repeats: int | None
    """How often a trial that other work disturbed runs again. With None, that work is only noted."""
    bundle: str | None
    user: str | None
    """The account that workloads run as, where the executor is root."""
    generator: Generator | None
    switches: list[Switch]
    builds: dict[str, TrialPlan]
    """By id, each after the one that it starts from. A build is its plan's `measure`."""
    console: ConsolePlan | None
    trials: dict[str, TrialPlan]
    visits: list[VisitPlan]


def guests_of(plan: VisitPlan) -> list[GuestPlan]:
    return [*plan["extra_guests"], *([plan["guest"]] if plan["guest"] else [])]


def epc_of_guests(plan: VisitPlan) -> int:
    return sum(guest["epc"] for guest in guests_of(plan))


PROBE_REPORT = "probes.json"


def calls_file(name: str) -> str:
    """Holds each call's start and its duration in cycles, as 64-bit integers."""
    return f"{name}.calls"


def probe_files(probes: dict[str, Probe]) -> list[str]:
    return [PROBE_REPORT, *map(calls_file, probes)] if probes else []
