import json
import subprocess
import venv

import pytest
from support.installation import Installation, suggested

from sgxlab import assets
from sgxlab.lab.practice import practice_host

pytestmark = pytest.mark.full

NAME = "test-installed"


@pytest.fixture
def new_practice_host():
    """Apart from the user's own."""
    host = practice_host(NAME)
    host.delete()
    yield
    host.delete()


def test_the_main_job_runs_from_a_git_url_with_no_checkout(tmp_path, new_practice_host):
    """It installs the last commit, with the newest dependencies, as a user would get them."""
    installed, folder = Installation(tmp_path / "venv"), tmp_path / "my lab"
    venv.create(installed.venv, symlinks=True, with_pip=True)
    subprocess.run([installed.python, "-m", "pip", "install", f"git+{assets.ROOT.as_uri()}"], check=True)
    before = installed.state()
    folder.mkdir()

    command = suggested(installed.sgxlab("init", folder), "paging")
    inventory = folder / "inventory.ini"
    inventory.write_text(inventory.read_text().replace("\npractice ", f"\n{NAME} "))
    assert NAME in inventory.read_text()
    installed.shell(command, folder)

    rows = json.loads(installed.sgxlab("summary results/* --format json", folder))
    assert {row["platform"] for row in rows} == {"bare-metal", "nested", "nested-no-thp", "shadow"}
    assert {(row["machine"], *row["hosts"]) for row in rows} == {("emulated", NAME)}
    [page] = folder.glob("results/*/report/index.html")
    assert "guest page faults" in page.read_text()
    assert installed.state() == before
