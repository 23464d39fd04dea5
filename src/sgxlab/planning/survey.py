"""What planning knows about a host."""

from typing import Any

from sgxlab.spec.experiment import Frozen
from sgxlab.store.records import Machine


class Bundle(Frozen):
    path: str
    runtimes: list[str]


class Survey(Frozen):
    machine: Machine
    boot_id: str
    description: dict[str, Any]
    cores: list[list[int]]
    flags: list[str]
    settings: dict[str, str]
    enclaves: bool
    virtual_epc: bool
    guests: list[str] = []
    holder: str | None = None
    jobs: list[str] = []
    provisioned: dict[str, str] | None = None
    bundle: Bundle | None = None
