"""Exercises what only a machine with SGX can, and packs all that was observed into one archive."""

import logging
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from sgxlab import __version__, assets, doctor
from sgxlab.doctor.capture import write_tree
from sgxlab.errors import SgxlabError
from sgxlab.features.examine import fetch_evidence
from sgxlab.features.explain.expectations import has_an_enclave, unmet_expectations
from sgxlab.features.explain.run import run_ladders
from sgxlab.lab.inventory import experiment_hosts
from sgxlab.lab.transport.host import Host
from sgxlab.report.explaining.account import accounts
from sgxlab.report.html.page import write_report
from sgxlab.report.model.results import Results
from sgxlab.runner.options import RunOptions
from sgxlab.runner.run import run_experiment
from sgxlab.store import RunDirectory
from sgxlab.store.records import Visit

log = logging.getLogger(__name__)

_LADDER = "ladder"
_PARTS = ("enclaves", "epc", "benchmarks", _LADDER, "settings")
_PARTS_WITHOUT_GUESTS = ("without-guests", "settings")
_MAY_LEAVE_OUT = ("settings",)
_LEFT_OUT = {"without-guests": ["The host has no KVM, so guests, a smaller EPC and eviction were left out."]}


@dataclass(frozen=True)
class Part:
    name: str
    result: Literal["passed", "passed in part", "not exercised", "failed"]
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join([f"{self.name}: {self.result}", *(f"    {note}" for note in self.notes)])


def _notes(visits: list[Visit]) -> Iterator[str]:
    for visit in visits:
        yield from visit.omissions
        yield from visit.caveats.values()
        for proof in visit.proofs:
            if proof.status != "proved":
                yield f"{visit.platform}: {proof.name} is {proof.status}: {proof.detail}"
        for attempt in visit.attempts:
            for caveat in attempt.caveats.values():
                yield f"{visit.platform}: {attempt.workload}: {caveat}"
            if attempt.status != "ok":
                yield f"{visit.platform}: {attempt.workload} {attempt.status}: {attempt.reason}"
            elif attempt.runtime != attempt.params.get("runtime", attempt.runtime):
                yield f"{attempt.workload} ran as {attempt.runtime}, in no enclave."


def judge(name: str, visits: list[Visit], problems: list[str], left_out: Sequence[str] = ()) -> Part:
    notes = list(dict.fromkeys([*problems, *left_out, *_notes(visits)]))
    attempts = [attempt for visit in visits for attempt in visit.attempts]
    if problems or not attempts or any(attempt.status == "failed" for attempt in attempts):
        return Part(name, "failed", notes)
    if any(attempt.runtime != attempt.params.get("runtime", attempt.runtime) for attempt in attempts):
        return Part(name, "not exercised", notes)
    return Part(name, "passed in part" if notes else "passed", notes)


def judge_ladder(name: str, run: RunDirectory, problems: list[str]) -> Part:
    """A ladder leaves out the steps that its host lacks, so its visits alone would pass without SGX."""
    found = accounts(Results.of(run))
    problems = problems + [problem for one in found for problem in unmet_expectations(one)]
    left_out = [f"Missing: {step} ({why})" for one in found for step, why in one.missing.items()]
    left_out += [f"Not counted: {what} ({why})" for one in found for what, why in one.uncounted.items()]
    part = judge(name, run.visits(), problems, left_out)
    is_exercised = any(has_an_enclave(row) for one in found for row in one.explanation.rows)
    return part if is_exercised or part.result == "failed" else replace(part, result="not exercised")


def _examine(host: Host, folder: Path) -> tuple[Part, Sequence[str]]:
    """Also returns the parts that suit the host."""
    name = f"{host.name}: doctor"
    try:
        evidence = fetch_evidence(host)
    except SgxlabError as error:
        return Part(name, "failed", [str(error)]), _PARTS
    write_tree(evidence, folder / "capture")
    results = [result for result in doctor.examine(evidence) if result.status != "ok"]
    notes = [f"{result.status}: {result.check}: {result.detail}" for result in results]
    step = Part(name, "failed" if any(result.status == "fail" for result in results) else "passed", notes)
    return step, _PARTS if doctor.hosts_guests(evidence) else _PARTS_WITHOUT_GUESTS


def _run_part(host: Host, part: str, folder: Path) -> Part:
    name = f"{host.name}: {part}"
    log.info("== %s", name)
    options = RunOptions(
        inventory=host.inventory, limit=host.name, out=folder / part, allow_fallback=part in _MAY_LEAVE_OUT
    )
    run = run_ladders if part == _LADDER else run_experiment
    try:
        outcome = run(assets.path("experiments/selftest", f"{part}.yml"), options)
    except SgxlabError as error:
        return Part(name, "failed", str(error).splitlines())
    if outcome.interrupted:
        raise KeyboardInterrupt
    write_report(outcome.run)
    problems = [error.cause for error in outcome.errors]
    if part == _LADDER:
        return judge_ladder(name, outcome.run, problems)
    return judge(name, outcome.run.visits(), problems, _LEFT_OUT.get(part, ()))


def selftest(inventory: str | None, limit: str | None, archive: Path) -> list[Part]:
    """One failed part does not stop the others, because the report should show all that a host does."""
    hosts = experiment_hosts(inventory, limit)
    steps = []
    with tempfile.TemporaryDirectory() as scratch:
        for host in hosts:
            folder = Path(scratch, host.name.replace("/", "_"))
            with host.running():
                examined, parts = _examine(host, folder)
                steps += [examined, *(_run_part(host, part, folder) for part in parts)]
        Path(scratch, "selftest.txt").write_text("\n".join([f"sgxlab {__version__}", *map(str, steps), ""]))
        archive.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(archive, "w:gz") as packed:
            packed.add(scratch, "selftest")
    return steps
