"""Exercises what only a machine with SGX can, and packs all that was observed into one archive."""

import logging
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sgxlab import __version__, assets
from sgxlab.errors import SgxlabError
from sgxlab.lab import doctor
from sgxlab.lab.doctor.capture import write_tree
from sgxlab.lab.doctor.hosts import fetch_evidence
from sgxlab.lab.inventory import Host, experiment_hosts
from sgxlab.lab.practice import running_practice_host
from sgxlab.report import write_report
from sgxlab.runner.options import RunOptions
from sgxlab.runner.run import run_experiment
from sgxlab.store.records import Visit

log = logging.getLogger(__name__)

_PARTS = ("enclaves", "epc", "benchmarks", "settings")
_PARTS_WITHOUT_GUESTS = ("without-guests", "settings")
_MAY_LEAVE_OUT = ("settings",)
_LEFT_OUT = {"without-guests": ["The host has no KVM, so guests, a smaller EPC and eviction were left out."]}


@dataclass(frozen=True)
class Step:
    name: str
    result: Literal["passed", "passed in part", "not exercised", "failed"]
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join([f"{self.name}: {self.result}", *(f"    {note}" for note in self.notes)])


def _notes(visits: list[Visit]) -> Iterator[str]:
    for visit in visits:
        yield from visit.omissions
        yield from visit.warnings.values()
        for proof in visit.proofs:
            if proof.status != "proved":
                yield f"{visit.platform}: {proof.name} is {proof.status}: {proof.detail}"
        for attempt in visit.attempts:
            for warning in attempt.observed.get("warnings", {}).values():
                yield f"{visit.platform}: {attempt.workload}: {warning}"
            if attempt.status != "ok":
                yield f"{visit.platform}: {attempt.workload} {attempt.status}: {attempt.reason}"
            elif attempt.runtime != attempt.params.get("runtime", attempt.runtime):
                yield f"{attempt.workload} ran as {attempt.runtime}, in no enclave."


def judge(name: str, visits: list[Visit], problems: list[str], left_out: Sequence[str] = ()) -> Step:
    notes = list(dict.fromkeys([*problems, *left_out, *_notes(visits)]))
    attempts = [attempt for visit in visits for attempt in visit.attempts]
    if problems or not attempts or any(attempt.status == "failed" for attempt in attempts):
        return Step(name, "failed", notes)
    if any(attempt.runtime != attempt.params.get("runtime", attempt.runtime) for attempt in attempts):
        return Step(name, "not exercised", notes)
    return Step(name, "passed in part" if notes else "passed", notes)


def _examine(host: Host, folder: Path) -> tuple[Step, Sequence[str]]:
    """Also returns the parts that suit the host."""
    name = f"{host.name}: doctor"
    try:
        evidence = fetch_evidence(host)
    except SgxlabError as error:
        return Step(name, "failed", [str(error)]), _PARTS
    write_tree(evidence, folder / "capture")
    verdicts = [verdict for verdict in doctor.examine(evidence) if verdict.status != "ok"]
    notes = [f"{verdict.status}: {verdict.check}: {verdict.detail}" for verdict in verdicts]
    step = Step(name, "failed" if any(verdict.status == "fail" for verdict in verdicts) else "passed", notes)
    return step, _PARTS if doctor.hosts_guests(evidence) else _PARTS_WITHOUT_GUESTS


def _run_part(host: Host, part: str, folder: Path) -> Step:
    name = f"{host.name}: {part}"
    log.info("== %s", name)
    options = RunOptions(host.inventory, host.name, folder / part, allow_fallback=part in _MAY_LEAVE_OUT)
    try:
        outcome = run_experiment(assets.path("experiments/selftest", f"{part}.yml"), options)
    except SgxlabError as error:
        return Step(name, "failed", str(error).splitlines())
    if outcome.interrupted:
        raise KeyboardInterrupt
    write_report(outcome.run)
    problems = [error.cause for error in outcome.errors]
    return judge(name, outcome.run.visits(), problems, _LEFT_OUT.get(part, ()))


def selftest(inventory: str | None, limit: str | None, archive: Path) -> list[Step]:
    """One failed part does not stop the others, because the report should show all that a host does."""
    hosts = experiment_hosts(inventory, limit)
    steps = []
    with tempfile.TemporaryDirectory() as scratch:
        for host in hosts:
            folder = Path(scratch, host.name.replace("/", "_"))
            with ExitStack() as stack:
                if host.practice:
                    stack.enter_context(running_practice_host(host.name))
                examined, parts = _examine(host, folder)
                steps += [examined, *(_run_part(host, part, folder) for part in parts)]
        Path(scratch, "selftest.txt").write_text("\n".join([f"sgxlab {__version__}", *map(str, steps), ""]))
        archive.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(archive, "w:gz") as packed:
            packed.add(scratch, "selftest")
    return steps
