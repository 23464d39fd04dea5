import pytest

from sgxlab.executor import domains
from sgxlab.executor.failures import Failure


@pytest.mark.parametrize("vanishes", [True, False])
def test_a_failed_destroy_matters_only_if_the_guest_is_still_there(monkeypatch, vanishes):
    running = ["ours"]

    def virsh(verb, *arguments):
        if verb == "destroy":
            if vanishes:
                running.clear()
            raise Failure("cannot destroy")
        return "\n".join(running) if verb == "list" else '<sgxlab:run id="run1"/>'

    monkeypatch.setattr(domains, "virsh", virsh)
    if vanishes:
        domains.destroy_if_ours("ours", "run1")
        assert running == []
    else:
        with pytest.raises(Failure, match="cannot destroy"):
            domains.destroy_if_ours("ours", "run1")
