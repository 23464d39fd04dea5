"""The one guest image: a Debian base disk that Packer boots and Ansible provisions."""

import json
import logging
import os
import shlex
import shutil
import tempfile
from pathlib import Path

from sgxlab import assets
from sgxlab.lab import commands
from sgxlab.lab.boot_keys import BootKeys
from sgxlab.lab.cache import cached, fingerprint
from sgxlab.lab.debian_disk import KERNEL_ARGUMENTS, Disk, Recipe, debian_disk, read_package_list
from sgxlab.lab.emulated_host import free_loopback_port
from sgxlab.lab.toolchain import toolchain

log = logging.getLogger(__name__)

_PLAYBOOK = assets.path("playbooks/guest-image.yml")
_ROLES = [assets.path("ansible/roles", role) for role in ("benchmark_user", "guest_system")]


def _base_recipe() -> Recipe:
    packages = tuple(read_package_list(assets.path("packer/base-packages.txt")))
    return Recipe("guest-base", "trixie", packages, assets.path("packer/configure-base.sh"))


def guest_image_version() -> str:
    """Changes whenever the image would be built differently."""
    return fingerprint(_base_recipe().version, assets.path("packer"), _PLAYBOOK, *_ROLES)


def guest_image() -> Disk:
    return Disk(cached("guest", guest_image_version(), lambda folder: _build(Disk(folder))))


def _build(result: Disk) -> None:
    base = debian_disk(_base_recipe())
    log.info("Building the guest image with Packer (a few minutes, once)")
    with tempfile.TemporaryDirectory(dir=result.folder) as scratch:
        _run_packer(base, Path(scratch))
        Path(scratch, "output/disk.qcow2").rename(result.image)
    shutil.copyfile(base.kernel, result.kernel)
    shutil.copyfile(base.initrd, result.initrd)


def _run_packer(base: Disk, scratch: Path) -> None:
    tools = toolchain()
    keys = BootKeys(scratch)
    keys.generate("root")
    port = free_loopback_port()
    connection = {"ansible_user": "root", **keys.ansible_variables(port)}
    (scratch / "connection.json").write_text(json.dumps(connection))
    variables = {
        "base_image": str(base.image),
        "boot_arguments": [
            ["-kernel", str(base.kernel)],
            ["-initrd", str(base.initrd)],
            ["-append", KERNEL_ARGUMENTS],
            ["-smbios", f"type=11,path={keys.credential.name}"],
        ],
        "qemu": str(tools.qemu),
        "identity": str(keys.identity),
        "ssh_port": port,
        "provision_command": shlex.join(
            ["ansible-playbook", "-i", "guest,", "-e", "@connection.json", str(_PLAYBOOK)]
        ),
        "output": "output",
    }
    (scratch / "guest.pkrvars.json").write_text(json.dumps(variables))
    commands.run(
        [
            tools.packer,
            "build",
            "-color=false",
            "-var-file=guest.pkrvars.json",
            assets.path("packer/guest.pkr.hcl"),
        ],
        "build the guest image",
        cwd=scratch,
        env={
            "PATH": f"{tools.launchers}{os.pathsep}{commands.search_path()}",
            "ANSIBLE_CONFIG": str(assets.path("ansible.cfg")),
            "PACKER_CONFIG_DIR": str(scratch),
            "CHECKPOINT_DISABLE": "1",
        },
    )
