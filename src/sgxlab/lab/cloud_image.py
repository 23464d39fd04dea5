"""The guest image, made from the user's own cloud image."""

import json
import logging
from pathlib import Path

from sgxlab import assets
from sgxlab.lab.boot_keys import BootKeys
from sgxlab.lab.cloud_disk import bootable_copy
from sgxlab.lab.debian_disk import Disk
from sgxlab.lab.packer import GUEST_TEMPLATE, packer_build

log = logging.getLogger(__name__)

PLAYBOOK = assets.path("playbooks/cloud-image.yml")
ROLE = assets.path("ansible/roles/cloud_guest")

# QEMU shows the folder as a FAT disk, so no ISO tool is needed. Naming a device drops Packer's network card.
_SEED_DISK = [
    ("-blockdev", "driver=vvfat,node-name=seed,dir=seed,label=CIDATA,read-only=on"),
    ("-device", "virtio-net,netdev=user.0"),
    ("-device", "virtio-blk-pci,drive=seed,addr=0x10"),
]


def _write_seed(folder: Path, keys: BootKeys) -> None:
    settings = {
        "users": [],
        "disable_root": False,
        "ssh_pwauth": False,
        # Generating one fails on an image without the locales package, and workloads use C.UTF-8.
        "locale": False,
        "ssh_authorized_keys": [keys.identity.with_suffix(".pub").read_text().strip()],
        "ssh_keys": {
            "ed25519_private": keys.host_key.read_text(),
            "ed25519_public": keys.host_key.with_suffix(".pub").read_text().strip(),
        },
    }
    folder.mkdir()
    (folder / "user-data").write_text(f"#cloud-config\n{json.dumps(settings)}\n")
    (folder / "meta-data").write_text("instance-id: sgxlab-build\nlocal-hostname: sgxlab\n")


def build(image: Path, result: Disk) -> None:
    with packer_build(result.folder) as packer:
        disk = bootable_copy(image, packer.scratch)
        log.info("Building the guest image from %s with Packer (some minutes, once)", image)
        _write_seed(packer.scratch / "seed", packer.keys)
        command = packer.playbook_command(PLAYBOOK, cloud_guest_boot_files=str(result.folder))
        packer.run(GUEST_TEMPLATE, disk, _SEED_DISK, {"provision_command": command})
        packer.disk.rename(result.image)
    if not result.initrd.exists():
        # Ubuntu's minimal images boot without one. The kernel takes zeros for an empty archive.
        result.initrd.write_bytes(bytes(512))
