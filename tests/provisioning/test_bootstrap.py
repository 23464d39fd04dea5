"""Only the refusals, which come before any change. tests/full has the rest."""

import subprocess

import pytest

from sgxlab import assets


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "an account and a key are needed"),
        (["root", "private"], "'root' cannot be the account"),
        (["al ice", "private"], "'al ice' cannot be the account"),
        (["alice", "missing"], "missing cannot be read"),
        (["alice", "private"], "private holds no public SSH key"),
    ],
)
def test_bad_input_gets_its_cause_and_a_fix(tmp_path, arguments, cause):
    (tmp_path / "private").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\n")
    script = assets.path("host-setup/bootstrap.sh")
    done = subprocess.run(["sh", script, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: {cause}\nfix: ")
