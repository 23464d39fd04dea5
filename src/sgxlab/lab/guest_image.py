"""The guest image: a base disk that Packer boots and Ansible provisions."""

import logging
import shutil

from sgxlab import assets
from sgxlab.errors import BadInput
from sgxlab.lab.cache import cached, fingerprint
from sgxlab.lab.debian_disk import KERNEL_ARGUMENTS, Disk, Recipe, debian_disk, read_package_list
from sgxlab.lab.packer import MACHINE_TEMPLATE, packer_build

log = logging.getLogger(__name__)

DEFAULT_BASE = "debian-13"
_SUITES = {"debian-13": "trixie", "debian-12": "bookworm"}

_TEMPLATE = assets.path("packer/guest.pkr.hcl")
_PLAYBOOK = assets.path("playbooks/guest-image.yml")
_ROLES = [assets.path("ansible/roles", role) for role in ("benchmark_user", "guest_system")]


def _recipe(base: str) -> Recipe:
    if base not in _SUITES:
        raise BadInput(f"{base} is no base for a guest image", f"use {' or '.join(_SUITES)}")
    packages = tuple(read_package_list(assets.path("packer/base-packages.txt")))
    return Recipe(f"guest-base-{base}", _SUITES[base], packages, assets.path("packer/configure-base.sh"))


def guest_image_version(base: str = DEFAULT_BASE) -> str:
    """Changes whenever the image would be built differently."""
    return fingerprint(_recipe(base).version, MACHINE_TEMPLATE, _TEMPLATE, _PLAYBOOK, *_ROLES)


def guest_image(base: str = DEFAULT_BASE) -> Disk:
    version = guest_image_version(base)
    return Disk(cached(f"guest-{base}", version, lambda folder: _from_archive(base, Disk(folder))))


def _from_archive(base: str, result: Disk) -> None:
    disk = debian_disk(_recipe(base))
    log.info("Building the guest image with Packer (a few minutes, once)")
    boot = [("-kernel", str(disk.kernel)), ("-initrd", str(disk.initrd)), ("-append", KERNEL_ARGUMENTS)]
    with packer_build(result.folder) as build:
        provision = {"provision_command": build.playbook_command(_PLAYBOOK)}
        build.run(_TEMPLATE, disk.image, [*boot, *build.keys_as_credential()], provision)
        build.disk.rename(result.image)
    shutil.copyfile(disk.kernel, result.kernel)
    shutil.copyfile(disk.initrd, result.initrd)
