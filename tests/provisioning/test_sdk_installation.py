"""The SDK's tasks, with real Ansible and a loopback server. They install into a temporary folder, without root."""

import subprocess
import sys

import pytest
from support.intel_site import INSTALLER, installer, serving, sha256
from support.lab import changed
from support.playbooks import play_locally

PLAYBOOK = """
- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: intel_sgx, tasks_from: part}
      vars: {intel_sgx_kind: sdk}
"""


@pytest.fixture
def site(tmp_path):
    with serving(tmp_path / "site") as site:
        site.publish(INSTALLER.replace("Debian13", "ubuntu24.04-server"), installer("for-ubuntu"))
        site.publish(INSTALLER, installer("published"))
        yield site


@pytest.fixture
def prefix(tmp_path):
    return tmp_path / "a prefix"


@pytest.fixture
def install(tmp_path, site, prefix):
    def run(*options, status=0, **variables):
        (tmp_path / "play.yml").write_text(PLAYBOOK)
        given = {
            "intel_sgx_system": "Debian 13",
            "intel_sgx_prefix": str(prefix),
            "sgxlab_intel_url": site.url,
        }
        given |= {"ansible_python_interpreter": sys.executable, **variables}
        return play_locally(tmp_path / "play.yml", options, given, {"no_proxy": "127.0.0.1"}, status)

    return run


def version(prefix):
    return subprocess.check_output([prefix / "sgxsdk/bin/x64/sgx_sign"], text=True).strip()


def test_a_published_sdk_is_installed_once_and_a_second_run_needs_no_network(install, site, prefix):
    install()
    assert version(prefix) == "published"
    assert [path.name for path in prefix.iterdir()] == ["sgxsdk"]
    site.requests.clear()
    assert changed(install()) == 0
    assert site.requests == []


def test_check_mode_reports_the_sdk_and_fetches_nothing(install, site, prefix):
    assert changed(install("--check")) == 1
    assert not prefix.exists()
    assert site.requests == []


def test_a_tampered_installer_never_reaches_the_host(install, site, prefix):
    (site.release / INSTALLER).write_bytes(installer("tampered"))
    assert "did not match" in install(status=2)
    assert not prefix.exists()


def test_a_missing_installer_is_answered_with_the_offline_route(install, site):
    (site.release / INSTALLER).unlink()
    output = install(status=2)
    assert "404" in output
    assert "name it in sgxlab_sdk_file" in output


def test_an_installer_without_a_published_checksum_is_not_fetched(install, site):
    site.checksums.write_text(site.checksums.read_text().splitlines()[0])
    assert "Pin one in sgxlab_sdk_sha256" in install(status=2)
    assert not any(path.endswith(".bin") for path in site.requests)


def test_a_pinned_checksum_overrules_the_published_one(install, prefix):
    assert "did not match" in install(status=2, sgxlab_sdk_sha256=sha256(b"another installer"))
    assert not prefix.exists()


def test_a_local_file_is_installed_whenever_it_changes_unless_it_is_broken(install, site, prefix, tmp_path):
    local = tmp_path / "sdk.bin"
    for name in ("first", "second"):
        local.write_bytes(installer(name))
        install(sgxlab_sdk_file=str(local), intel_sgx_system="Debian 99")
        assert version(prefix) == name
    local.write_text("#!/bin/sh\n")
    assert "no working SDK" in install(status=2, sgxlab_sdk_file=str(local))
    assert version(prefix) == "second"
    assert site.requests == []


def test_a_local_file_must_match_its_pinned_checksum(install, prefix, tmp_path):
    local = tmp_path / "sdk.bin"
    local.write_bytes(installer("local"))
    output = install(status=2, sgxlab_sdk_file=str(local), sgxlab_sdk_sha256=sha256(b"another installer"))
    assert sha256(local.read_bytes()) in output
    assert not prefix.exists()


def test_a_distribution_without_a_known_release_is_told_what_to_give(install):
    assert "Give sgxlab_intel_release" in install(status=2, intel_sgx_system="Debian 99")
