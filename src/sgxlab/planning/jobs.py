"""Turns what a host owes into a job with everything resolved."""

import re
from dataclasses import dataclass

from sgxlab import workloads
from sgxlab.executor.model import GuestPlan, Job, VisitPlan
from sgxlab.planning.domain import Domain
from sgxlab.planning.fallback import Conditions, choose_runtime, conditions
from sgxlab.planning.owed import OwedVisit
from sgxlab.planning.placement import check_memory, guest_cpus
from sgxlab.planning.survey import Survey
from sgxlab.spec.experiment import Case, Experiment, Frozen, Guest, Platform
from sgxlab.store.records import Machine, Manifest

_BOOT_SECONDS = 900
_MINIMAL_BOOT = (
    "root=/dev/vda1 rw console=ttyS0 quiet mitigations=off panic=1 init=/usr/local/sbin/sgxlab-init"
)


class Label(Frozen):
    """Comes back with a visit's spool, so that any later controller can store the visit."""

    id: str
    host: str
    round: int
    round_attempt: int
    platform: str
    machine: Machine
    omissions: list[str]
    runtimes: dict[str, str]
    """What runs, for each case that the visit owes."""
    skipped: dict[str, str]
    provenance: dict[str, str]


def needs_root(experiment: Experiment) -> bool:
    return any(platform.guest or platform.host for platform in experiment.platforms)


def needs_bundle(experiment: Experiment) -> bool:
    return any(case.use for case in experiment.cases)


def _file_name_part(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:40] or "x"


@dataclass(frozen=True)
class JobPlanner:
    manifest: Manifest
    host: str
    survey: Survey
    privileged: bool
    practice: bool = False

    def check(self) -> None:
        """Raises what planning would raise, before a run directory exists."""
        self._runtimes()
        for platform in self.manifest.experiment.platforms:
            self._guest_plan(platform, self._conditions(platform))

    def job(self, owed: list[OwedVisit], token: str, holder: str) -> Job:
        runtimes = self._runtimes()
        cases = {case.key: case for visit in owed for case in visit.cases}
        skipped = {
            key: reason
            for key, case in cases.items()
            if (reason := workloads.skip_reason(case, runtimes[key]))
        }
        record, bundle = self.survey.provisioned, self.survey.bundle
        return {
            "id": f"{self.manifest.run_id}-{token}",
            "run_id": self.manifest.run_id,
            "holder": holder,
            "bundle": bundle.path if bundle and needs_bundle(self.manifest.experiment) else None,
            "user": record["user"] if record and self.privileged else None,
            "trials": {
                key: workloads.build_trial(
                    case, runtimes[key], quick=self.manifest.quick, seed=self.manifest.seed
                )
                for key, case in cases.items()
                if key not in skipped
            },
            "visits": [
                self._visit(visit, f"{token}-{index}", runtimes, skipped) for index, visit in enumerate(owed)
            ],
        }

    def _runtimes(self) -> dict[str, str]:
        experiment = self.manifest.experiment

        def runtime(case: Case) -> str:
            asked = str(case.params.get("runtime", "native"))
            return choose_runtime(asked, experiment, self.survey, self.manifest.allow_fallback)

        return {case.key: runtime(case) for case in experiment.cases}

    def _conditions(self, platform: Platform) -> Conditions:
        return conditions(platform, self.survey, self.manifest.allow_fallback)

    def _visit(
        self, owed: OwedVisit, unique: str, runtimes: dict[str, str], skipped: dict[str, str]
    ) -> VisitPlan:
        given = self._conditions(owed.platform)
        keys = [case.key for case in owed.cases]
        label = Label(
            id=f"r{owed.round:03d}-{_file_name_part(owed.platform.name)}-{unique}",
            host=self.host,
            round=owed.round,
            round_attempt=owed.round_attempt,
            platform=owed.platform.name,
            machine="emulated" if self.practice else self.survey.machine,
            omissions=given.omissions,
            runtimes={key: runtimes[key] for key in keys},
            skipped={key: skipped[key] for key in keys if key in skipped},
            provenance=self._guest_provenance() if owed.platform.guest else {},
        )
        return {
            "label": label.model_dump(),
            "settings": given.settings,
            "guest": self._guest_plan(owed.platform, given),
            "trials": [key for key in keys if key not in skipped],
        }

    def _guest_provenance(self) -> dict[str, str]:
        return {
            "image_sha256": (self.survey.provisioned or {})["image_sha256"],
            "guest_boot": "direct kernel boot, minimal init" if self.practice else "bootloader, systemd",
        }

    def _guest_plan(self, platform: Platform, given: Conditions) -> GuestPlan | None:
        if platform.guest is None:
            return None
        domain = self._domain(platform.guest, given)
        return {
            "name": domain.name,
            "xml": domain.xml(),
            "folder": domain.folder,
            "image": f"{domain.image}/disk.qcow2",
            "cpus": domain.cpus,
            "epc": domain.epc,
            "boot_timeout": _BOOT_SECONDS,
        }

    def _domain(self, guest: Guest, given: Conditions) -> Domain:
        check_memory(guest, self.survey)
        return Domain(
            name=f"sgxlab-{self.manifest.run_id}",
            run_id=self.manifest.run_id,
            image=(self.survey.provisioned or {})["image"],
            memory=guest.memory,
            epc=given.epc,
            cpus=guest_cpus(guest, given.settings, self.survey),
            invariant_tsc="nonstop_tsc" in self.survey.flags,
            direct_boot_arguments=_MINIMAL_BOOT if self.practice else None,
        )
