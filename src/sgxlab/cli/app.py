"""The table of commands."""

from typing import Annotated

import typer

from sgxlab import __version__
from sgxlab.cli import (
    advise,
    compare,
    doctor,
    export,
    guest,
    guest_xml,
    hosts,
    import_csv,
    plan,
    practice,
    reproduce,
    results,
    run,
    selftest,
    workloads,
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sgxlab {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A testbed for Intel SGX under virtualization."""


app.command()(plan.plan)
app.command()(workloads.workloads)
app.command()(run.run)
app.command()(reproduce.reproduce)
app.command()(advise.advise)
app.command()(results.summary)
app.command()(results.report)
app.command()(compare.compare)
app.command("import")(import_csv.import_csv)
app.command()(export.export)
app.command()(doctor.doctor)
app.command()(selftest.selftest)
app.command()(hosts.provision)
app.command()(hosts.image)
app.command()(hosts.restore)
app.add_typer(practice.app, name="practice")
guest.app.command()(guest_xml.xml)
app.add_typer(guest.app, name="guest")
