"""The role's build script as root, with a stand-in for the SDK that notes who ran it."""

import os
import pwd
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest

from sgxlab import assets

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give up root")

MAKEFILE = """
bundle:
\tmkdir "$(OUT)/bundle"
\t"$(SGX_SDK)/bin/tool" > "$(OUT)/bundle/ran-as"
\tif [ `id -u` != 0 ]; then chmod 6777 "$(OUT)/bundle/ran-as"; fi
"""
ACCOUNT = pwd.getpwnam("nobody")
COLLEAGUE = 54321


@pytest.fixture
def host():
    # Not pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        host = Path(name)
        for folder in ("build", "home/the sdk/bin", "ssl"):
            (host / folder).mkdir(parents=True)
        (host / "home/the sdk/bin/tool").write_text("#!/bin/sh\nid -u\n")
        (host / "Makefile").write_text(MAKEFILE)
        for path in [host, *host.rglob("*")]:
            path.chmod(0o755)
        with tarfile.open(host / "build/bench.tar", "w") as archive:
            archive.add(host / "Makefile", "bench/Makefile")
        yield host


def build(host, change):
    subprocess.run(change, shell=True, cwd=host, check=True)
    script = assets.path("ansible/roles/benchmark_bundle/files/build.py")
    argv = [
        sys.executable,
        "-I",
        script,
        host / "build",
        ACCOUNT.pw_name,
        host / "home/the sdk",
        host / "ssl",
    ]
    return subprocess.run(argv, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("change", "builder"),
    [
        ("true", 0),
        (f"chown -R {COLLEAGUE} home/* && chmod 700 home", 0),
        ("chmod o+w home/*/bin/tool", ACCOUNT.pw_uid),
        (f"chgrp {COLLEAGUE} home/*/bin && chmod g+w home/*/bin", ACCOUNT.pw_uid),
        (f"chown {COLLEAGUE} home", ACCOUNT.pw_uid),
        (f"chown {COLLEAGUE} ssl", ACCOUNT.pw_uid),
        ("mkdir -m 777 open && mv home/* open/sdk && ln -s ../open/sdk 'home/the sdk'", ACCOUNT.pw_uid),
        (f"chown {COLLEAGUE} home && chmod 700 home", COLLEAGUE),
    ],
)
def test_root_runs_only_an_sdk_that_nobody_else_can_change_and_always_owns_the_bundle(host, change, builder):
    done = build(host, change)
    assert done.returncode == 0, done.stderr
    assert int((host / "build/bundle/ran-as").read_text()) == builder
    assert sorted(path.name for path in (host / "build").iterdir()) == ["bench", "bench.tar", "bundle"]
    for path in (host / "build").rglob("*"):
        assert (path.stat().st_uid, path.stat().st_mode & 0o6022) == (0, 0), path


def test_an_sdk_that_others_can_change_and_no_account_can_read_is_refused(host):
    done = build(host, f"chgrp {COLLEAGUE} home && chmod 770 home")
    assert done.returncode == 1
    assert "let only root write it" in done.stderr
    assert not (host / "build/bundle").exists()
