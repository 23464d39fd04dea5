import pytest
from support.sgx_trees import Diagnosis, write_host


@pytest.fixture
def diagnose(tmp_path_factory):
    def diagnosis(changes=None, **options):
        return Diagnosis(write_host(tmp_path_factory.mktemp("tree"), changes, **options))

    return diagnosis
