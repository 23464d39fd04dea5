"""Arguments that several commands share."""

from typing import Annotated

import typer

Inventory = Annotated[
    str | None,
    typer.Option(
        "--inventory",
        "-i",
        metavar="INVENTORY",
        help="An Ansible inventory, or `localhost,` for this machine. [default: inventory.ini]",
    ),
]
Limit = Annotated[
    str | None, typer.Option("--limit", "-l", metavar="HOSTS", help="Only these hosts, as in Ansible.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
