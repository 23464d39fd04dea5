"""`sgxlab guest up`, `ssh` and `down` on the practice host."""

import pytest
from support.cli import sgxlab, write

pytestmark = [pytest.mark.vm, pytest.mark.full]

EXPERIMENT = """
    platforms: {vm: {host: {thp: never}, guest: {vcpus: 1}}}
    workloads: [{name: nothing, command: 'true'}]
"""


def test_a_hands_on_guest_holds_the_host_from_up_to_down(practice, tmp_path):
    file, where = write(tmp_path / "e.yml", EXPERIMENT), ("-i", practice.inventory)
    before = practice.state()
    try:
        assert "proved    paging: nested" in sgxlab("guest", "up", file, "vm", *where).stdout
        assert "transparent_hugepage/enabled:always madvise [never]" in practice.state()

        inside = sgxlab("guest", "ssh", *where, "--", "id -un; ls /opt/sgxlab/bundle; exit 7", status=7)
        assert {"root", "bundle.json"} <= set(inside.stdout.split())

        refused = sgxlab("run", file, *where, "--out", tmp_path / "out", status=1)
        assert "a hands-on guest, until `sgxlab guest down`" in refused.stderr
    finally:
        sgxlab("guest", "down", *where)
    assert practice.state() == before
    assert "no hands-on guest" in sgxlab("guest", "ssh", *where, status=1).stderr
