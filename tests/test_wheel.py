import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.cli import sgxlab

from sgxlab import assets

THP = Path("/sys/kernel/mm/transparent_hugepage/enabled")


@pytest.mark.skipif(not THP.exists() or "[never]" in THP.read_text(), reason="this machine has no huge pages")
def test_a_wheel_runs_the_local_experiment_from_an_empty_folder(own_machine):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", own_machine, assets.ROOT]
    subprocess.run(build, check=True, capture_output=True)
    installed, empty = own_machine / "installed", own_machine / "empty"
    zipfile.ZipFile(next(own_machine.glob("*.whl"))).extractall(installed)
    empty.mkdir()
    from_wheel = {"cwd": empty, "env": {**os.environ, "PYTHONPATH": str(installed)}}
    where = [sys.executable, "-c", "from sgxlab import assets; print(assets.ROOT)"]
    assert subprocess.check_output(where, text=True, **from_wheel).strip() == str(installed / "sgxlab/data")

    sgxlab("run", "local", "-i", "localhost,", "--quick", "--report", **from_wheel)
    [run] = (empty / "results").iterdir()
    rows = json.loads(sgxlab("summary", run, "--format", "json", **from_wheel).stdout)
    assert {row["workload"] for row in rows if row["ratio_low"]} == {"random-access", "compress"}
    assert "random-access" in (run / "report/index.html").read_text()
