"""Puts a host right after its executor was killed."""

from __future__ import annotations

from pathlib import Path

from . import places
from .job_folder import job_folders
from .journal import Journal
from .lock import current_holder, host_lock
from .model import Json
from .tree import Tree


def replay_journal() -> list[Json]:
    """Undoes what a dead executor left in the journal, and returns it."""
    journal = Journal(places.JOURNAL, Tree())
    pending = journal.pending()
    if places.JOURNAL.exists():
        with host_lock(places.lock_file(), "sgxlab restore"):
            journal.undo_all()
    return pending


def restore(privileged: bool, own_exchange: Path, discard: bool) -> Json:
    """Finished trials stay until their run is resumed, unless they are to be discarded."""
    undone = len(replay_journal()) if privileged else 0
    holder = current_holder(places.lock_file())
    ended = [folder for folder in job_folders(privileged) if not holder and not folder.is_running()]
    cleared = sum(folder.clear(own_exchange, not discard and not folder.is_hands_on()) for folder in ended)
    return {
        "undone": undone + cleared,
        "holder": holder,
        "uncollected": [folder.describe() for folder in ended if folder.path.exists()],
        "provisioned": places.PROVISIONED.exists() or places.JOURNAL.exists(),
    }
