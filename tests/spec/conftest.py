import pytest

from sgxlab.workloads import load_experiment


@pytest.fixture
def load(tmp_path):
    def load(content, seed=1):
        file = tmp_path / "experiment.yml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_experiment(file, seed=seed).experiment

    return load
