"""The jobs that hosts have been sent and that are not collected yet.

A round that moves to another host must get a higher attempt than any that may still come back.
"""

from pathlib import Path

from sgxlab.spec.experiment import Frozen
from sgxlab.store import documents

_FOLDER = ".outstanding"


class SentJob(Frozen):
    id: str
    host: str
    pool: str
    attempts: dict[int, int]
    """By round."""


class Outstanding:
    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder / _FOLDER
        read = (documents.read(SentJob, path) for path in sorted(self._folder.glob("[!.]*.json")))
        self.jobs = {job.id: job for job in read}

    def add(self, job: SentJob) -> None:
        documents.write(self._folder / f"{job.id}.json", job)
        self.jobs[job.id] = job

    def remove(self, job_id: str) -> None:
        if self.jobs.pop(job_id, None):
            (self._folder / f"{job_id}.json").unlink(missing_ok=True)
        if not self.jobs and self._folder.is_dir() and not any(self._folder.iterdir()):
            self._folder.rmdir()
