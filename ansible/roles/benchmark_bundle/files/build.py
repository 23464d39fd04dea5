"""Builds FOLDER/bundle from FOLDER/bench.tar. Usage: build.py FOLDER ACCOUNT SDK SGX_SSL; SDK may be empty.

The build runs the SDK's tools and what it links, so it gives up root if anyone else could have changed those.
"""

from __future__ import annotations

import os
import pwd
import shutil
import stat
import subprocess
import sys
from pathlib import Path

WORK = Path("unprivileged")


def others_can_write(path: Path) -> bool:
    status = path.stat()
    shared = status.st_mode & 0o002 or (status.st_mode & 0o020 and status.st_gid != 0)
    return status.st_uid != 0 or bool(shared)


def others_can_change(folder: Path) -> bool:
    for parent in reversed(folder.parents):
        status = parent.stat()
        # In root's sticky folder, only an entry's owner can replace it.
        if others_can_write(parent) and not (status.st_uid == 0 and status.st_mode & stat.S_ISVTX):
            return True
        if not status.st_mode & 0o011 and folder == folder.resolve():
            return False
    return any(others_can_write(path) for path in [folder, *folder.rglob("*")] if path.exists())


def as_account(uid: int, gid: int) -> list[str]:
    return ["setpriv", f"--reuid={uid}", f"--regid={gid}", "--clear-groups", "--no-new-privs", "--"]


def reader_of(folders: list[Path], account: str) -> tuple[int, int]:
    """The workloads' account or, for folders that are private, whoever owns them or the way to them."""
    entry = pwd.getpwnam(account)
    owners = [path.stat() for folder in folders for path in [folder, *folder.parents]]
    for ids in [(entry.pw_uid, entry.pw_gid), *((one.st_uid, one.st_gid) for one in owners if one.st_uid)]:
        look = ["find", "-H", *map(str, folders), "!", "-type", "l", "!", "-readable"]
        found = subprocess.run([*as_account(*ids), *look], capture_output=True, cwd="/")
        if found.returncode == 0 and not found.stdout:
            return ids
    sys.exit(
        f"Root runs nothing from {' or '.join(map(str, folders))}, which others can change, and {account} "
        "cannot read all of it. Let everyone read it, or let only root write it and the folders above it."
    )


def run(*argv: str, stdin: bytes = b"") -> bytes:
    # Its own session keeps an unprivileged build away from root's terminal.
    done = subprocess.run(argv, input=stdin, stdout=subprocess.PIPE, start_new_session=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def build_without_root(make: list[str], ids: tuple[int, int]) -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    out = WORK.absolute() / "out"
    out.mkdir(mode=0o700, parents=True)
    os.chown(out, *ids)
    try:
        run(*as_account(*ids), *make, f"OUT={out}")
        # Through a pipe, so that root opens nothing of that account's, and the copy is root's alone.
        packed = run(*as_account(*ids), "tar", "-c", "--dereference", "-C", str(out), "bundle")
        (WORK / "copy").mkdir()
        run("tar", "-x", "--no-same-owner", "--no-same-permissions", "-C", str(WORK / "copy"), stdin=packed)
        shutil.rmtree("bundle", ignore_errors=True)
        (WORK / "copy/bundle").rename("bundle")
    finally:
        shutil.rmtree(WORK, ignore_errors=True)


def main(folder: str, account: str, sdk: str, ssl: str) -> None:
    os.chdir(folder)
    os.umask(0o022)
    run("tar", "-xf", "bench.tar", "--no-same-owner")
    ssl = ssl if sdk and Path(ssl).is_dir() else ""
    jobs = len(os.sched_getaffinity(0))
    make = ["make", f"-j{jobs}", "-C", "bench", "bundle", f"SGX_SDK={sdk}", f"SGX_SSL={ssl}"]
    folders = [
        path for name in (sdk, ssl) if name for path in dict.fromkeys([Path(name), Path(name).resolve()])
    ]
    if os.geteuid() == 0 and any(map(others_can_change, folders)):
        build_without_root(make, reader_of(folders, account))
    else:
        run(*make, f"OUT={Path.cwd()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
