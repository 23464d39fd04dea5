"""Brings the packages that an experiment needs to hosts, load generators and guests."""

import logging
from collections.abc import Collection, Mapping

from sgxlab.lab.ansible import PlaybookFailed, play
from sgxlab.lab.derived_image import derived_image
from sgxlab.lab.gramine_source import gramine_variables
from sgxlab.lab.guest_image import DEFAULT_BASE, guest_image, resolve_base
from sgxlab.lab.inventory import Host
from sgxlab.lab.package_failures import explain

log = logging.getLogger(__name__)


def install_packages(host: Host, packages: Collection[str]) -> None:
    """Their services neither start nor are enabled."""
    names = sorted(set(packages))
    if not names:
        return
    log.info("Installing %s on %s", ", ".join(names), host.name)
    variables = {"sgxlab_packages": names, **host.connection_variables()}
    try:
        play("playbooks/packages.yml", host.inventory, host.name, variables)
    except PlaybookFailed as failure:
        fix = f"mend that, or install them there yourself: `sudo apt-get install {' '.join(names)}`"
        raise explain(failure.cause, host.name, fix) from None


def guest_image_with(
    host: Host, record: Mapping[str, str], packages: Collection[str], gramine: bool
) -> dict[str, str]:
    """Makes sure that the host has such an image. Returns what to override in `record`, its host.json."""
    if not packages and not gramine:
        return {key: record[key] for key in ("image", "image_sha256")}
    source = gramine_variables(host, record) if gramine else {}
    base = guest_image(resolve_base(record.get("image_base", DEFAULT_BASE)))
    image = derived_image(base, packages, source)
    sha256 = image.checksum.read_text()
    variables = {"guest_image_source": str(image.folder), "guest_image_sha256": sha256}
    outcome = play(
        "playbooks/copy-derived-image.yml", host.inventory, host.name, variables | host.connection_variables()
    )
    return {"image": outcome.results[host.name]["msg"], "image_sha256": sha256}
