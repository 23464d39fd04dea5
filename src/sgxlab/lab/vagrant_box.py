"""The guest image as a Vagrant box for the libvirt provider."""

import logging
from pathlib import Path

from sgxlab import assets
from sgxlab.lab.cache import cached, fingerprint
from sgxlab.lab.debian_disk import Disk
from sgxlab.lab.guest_image import sha256_of
from sgxlab.lab.packer import packer_build

log = logging.getLogger(__name__)

_TEMPLATE = assets.path("packer/box.pkr.hcl")
_FILE = "guest.box"


def vagrant_box(image: Disk) -> Path:
    """Its folder's name is its version."""

    def build(folder: Path) -> None:
        log.info("Building the Vagrant box with Packer (a few minutes, once)")
        with packer_build(folder) as packer:
            packer.run(_TEMPLATE, image.image, packer.keys_as_credential(), {"box": str(folder / _FILE)})

    return cached("box", fingerprint(sha256_of(image.image), _TEMPLATE), build) / _FILE
