"""Commands that prepare hosts and put them right."""

import json
from typing import Annotated

import typer

from sgxlab.cli.options import AsJson, Inventory, Limit
from sgxlab.cli.terminal import say

Base = Annotated[
    str,
    typer.Option(
        "--base", metavar="BASE", help="debian-13, debian-12, or the path of a Debian or Ubuntu cloud image."
    ),
]


def provision(inventory: Inventory = None, limit: Limit = None) -> None:
    """Run site.yml on the inventory's hosts."""
    from sgxlab.lab import provisioning
    from sgxlab.lab.inventory import experiment_hosts

    provisioning.provision(experiment_hosts(inventory, limit))


def image(base: Base = "debian-13", as_json: AsJson = False) -> None:
    """Build the guest image with Packer, unless it is cached, and print where it is."""
    from sgxlab.lab import provisioning
    from sgxlab.lab.guest_image import resolve_base

    inputs = provisioning.inputs(resolve_base(base))
    print(json.dumps(inputs) if as_json else inputs["image_folder"])


def restore(inventory: Inventory = None, limit: Limit = None) -> None:
    """Undo whatever a killed run left changed on the inventory's hosts."""
    from sgxlab.lab.boot import restore_boot
    from sgxlab.lab.connection import Connection
    from sgxlab.lab.inventory import experiment_hosts
    from sgxlab.lab.practice import practice_host

    for host in experiment_hosts(inventory, limit):
        if host.practice and practice_host(host.name).pid() is None:
            say(f"{host.name}: not running")
            continue
        undone = Connection(host, privileged=True).call("restore").header["undone"]
        changes = len(undone) + (not host.practice and restore_boot(host))
        say(f"{host.name}: undid {changes} changes" if changes else f"{host.name}: nothing to undo")
