import pytest

from sgxlab.workloads import load_experiment


@pytest.fixture
def load(tmp_path):
    def load(content):
        file = tmp_path / "experiment.yml"
        file.write_text(content)
        return load_experiment(file, seed=1).experiment

    return load
