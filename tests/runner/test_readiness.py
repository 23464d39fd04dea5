import pytest

from sgxlab.errors import SgxlabError
from sgxlab.lab.kernel_line import KernelLine
from sgxlab.runner.readiness import refuse_leftover_boot


def test_a_host_that_another_experiment_left_on_its_kernel_arguments_is_refused():
    own = "root=/dev/sda1 ro"
    refuse_leftover_boot("lab1", {"kernel": "6.1.0", "kernel_args": own})
    left = KernelLine.parse("6.1.0", own).one_shot(None, ("mitigations=off",))
    with pytest.raises(SgxlabError, match="sgxlab restore"):
        refuse_leftover_boot("lab1", {"kernel": "6.1.0", "kernel_args": " ".join(left.arguments)})
