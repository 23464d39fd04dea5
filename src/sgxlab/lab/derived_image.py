"""The guest image with an experiment's packages added, and Gramine if it needs that."""

import json
import logging
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from sgxlab import assets
from sgxlab.errors import SgxlabError
from sgxlab.lab.apt_tunnel import tunnel_variables
from sgxlab.lab.cache import cached, fingerprint
from sgxlab.lab.commands import last_lines
from sgxlab.lab.debian_disk import KERNEL_ARGUMENTS, Disk
from sgxlab.lab.guest_image import sha256_of
from sgxlab.lab.package_failures import explain
from sgxlab.lab.packer import GUEST_TEMPLATE, MACHINE_TEMPLATE, packer_build

log = logging.getLogger(__name__)

_PLAYBOOK = assets.path("playbooks/derived-image.yml")
_RECIPES = (MACHINE_TEMPLATE, GUEST_TEMPLATE, _PLAYBOOK, assets.path("ansible/roles/system_packages"))
_GRAMINE_ROLE = assets.path("ansible/roles/gramine")
_SELECTIONS_KEPT = 8


@dataclass(frozen=True)
class DerivedDisk(Disk):
    @property
    def checksum(self) -> Path:
        """Holds the image's SHA-256."""
        return self.folder / "sha256"


def derived_image(base: Disk, packages: Collection[str], gramine: Mapping[str, object]) -> DerivedDisk:
    """`gramine` holds that role's variables, and is empty for an image without it."""
    names = sorted(set(packages))
    variables = {"sgxlab_packages": names, "sgxlab_install_gramine": bool(gramine), **gramine}
    additions = ", ".join([*names, *(["Gramine"] if gramine else [])])

    def build(folder: Path) -> None:
        log.info("Adding %s to the guest image with Packer (some minutes, once)", additions)
        _build(base, variables, DerivedDisk(folder))

    # The cache keeps two versions of a name, so experiments that shared one would evict each other's images.
    selection = fingerprint(json.dumps(variables, sort_keys=True))
    version = fingerprint(sha256_of(base.image), *_RECIPES, _GRAMINE_ROLE if gramine else "")
    folder = cached(f"guest-derived/{selection}", version, build)
    _forget_unused(folder.parent.parent)
    return DerivedDisk(folder)


def _forget_unused(selections: Path) -> None:
    # Each use rewrites the lock.
    by_last_use = sorted(selections.glob("*/lock"), key=lambda lock: lock.stat().st_mtime)
    for lock in by_last_use[:-_SELECTIONS_KEPT]:
        shutil.rmtree(lock.parent, ignore_errors=True)


def _build(base: Disk, variables: Mapping[str, object], result: DerivedDisk) -> None:
    boot = [("-kernel", str(base.kernel)), ("-initrd", str(base.initrd)), ("-append", KERNEL_ARGUMENTS)]
    with packer_build(result.folder) as packer:
        failure = packer.scratch / "failure"
        given = {**variables, **tunnel_variables(), "sgxlab_failure_file": str(failure)}
        provision = {"provision_command": packer.playbook_command(_PLAYBOOK, **given)}
        try:
            packer.run(GUEST_TEMPLATE, base.image, [*boot, *packer.keys_as_credential()], provision)
        except SgxlabError:
            if not failure.exists():
                raise
            fix = "mend what that names; the build reaches the image's package archives through this machine"
            raise explain(last_lines(failure.read_text()), "the guest image", fix) from None
        packer.disk.rename(result.image)
    shutil.copyfile(base.kernel, result.kernel)
    shutil.copyfile(base.initrd, result.initrd)
    result.checksum.write_text(sha256_of(result.image))
