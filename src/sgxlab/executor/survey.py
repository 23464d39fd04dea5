"""The read-only facts about a host from which the controller plans a job."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from . import bundle, evidence, facts, places, settings, upgrades
from .confinement import reachable
from .cpuid import hypervisor
from .durable import read_json
from .failures import Failure
from .job_folder import job_folders
from .lock import current_holder
from .machine_kind import machine_kind
from .model import Json
from .occupants import running_guests
from .tools import SYSTEM_PATH
from .tree import Tree


def _within_reach(cores: list[list[int]]) -> list[list[int]]:
    """A container or a batch system may allow only some. A job with root has a systemd unit of its own."""
    allowed = reachable([cpu for core in cores for cpu in core])
    return [threads for core in cores if (threads := [cpu for cpu in core if cpu in allowed])]


def _upgrade_timers(tree: Tree) -> list[str]:
    try:
        return upgrades.active_timers(tree)
    except Failure:  # Without D-Bus, systemd answers only root.
        return []


def survey(source_version: str, privileged: bool) -> Json:
    tree = Tree()
    provisioned = read_json(places.PROVISIONED)
    jobs = job_folders(privileged)
    location = (
        Path(provisioned["bundle"]) if privileged and provisioned else bundle.private_bundle(source_version)
    )
    search = SYSTEM_PATH if privileged else None
    return {
        "machine": machine_kind(tree, hypervisor()),
        "boot_id": tree.boot_id(),
        "description": facts.describe(tree),
        "cores": facts.cores(tree) if privileged else _within_reach(facts.cores(tree)),
        "flags": facts.cpu_flags(tree),
        "nodes": facts.numa_nodes(tree),
        "node_memory": facts.node_memory(tree),
        "isolated_cpus": facts.isolated_cpus(tree),
        "settings": settings.read_all(tree),
        "choices": settings.limited_choices(tree),
        "evidence": evidence.collect(thorough=False),
        "guests": running_guests(tree) if privileged else [],
        "holder": current_holder(places.lock_file()),
        "jobs": [job.path.name for job in jobs],
        "unrestored": places.JOURNAL.exists(),
        "uncollected": {job.path.name: job.state().get("results") for job in jobs if job.is_over()},
        "allowed_cpus": len(os.sched_getaffinity(0)),
        "upgrade_timers": [] if privileged else _upgrade_timers(tree),
        "provisioned": provisioned,
        "bridged": not tree.path("/sys/class/net/virbr-sgxlab").exists(),
        "gramine": [name for name in ("gramine-direct", "gramine-sgx") if shutil.which(name, path=search)],
        "bundle": bundle.describe(location),
    }
