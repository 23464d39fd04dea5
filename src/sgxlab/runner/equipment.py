"""Gives a host, its guests and its load generator the packages and tools that an experiment needs."""

from collections.abc import Set
from pathlib import Path

from sgxlab import workloads
from sgxlab.errors import BadInput, SgxlabError
from sgxlab.lab import applications
from sgxlab.lab.connection import Connection
from sgxlab.lab.inventory import Host, load_generators
from sgxlab.lab.vegeta import vegeta
from sgxlab.planning.survey import Survey
from sgxlab.spec.experiment import Case, Experiment

_TOOLS = {"vegeta": vegeta}


def tools(cases: list[Case], allow_fallback: bool) -> tuple[dict[str, Path], dict[str, str]]:
    """Each tool's file, and why the others are missing."""
    found, missing = {}, {}
    for name in sorted({tool for case in cases for tool in workloads.needs_of(case).tools}):
        try:
            found[name] = _TOOLS[name]()
        except SgxlabError as error:
            if not allow_fallback:
                raise
            missing[name] = error.cause
    return found, missing


def _missing(connection: Connection, packages: Set[str]) -> list[str]:
    versions = connection.call("packages", names=sorted(packages)).header if packages else {}
    return [name for name, version in versions.items() if version is None]


def _provide(
    connection: Connection, packages: Set[str], may_install: bool, allow_fallback: bool
) -> dict[str, str]:
    """Returns why each package that stays missing is."""
    host, missing = connection.host, _missing(connection, packages)
    if missing and may_install:
        applications.install_packages(host, missing)
        return {}
    if missing and not allow_fallback:
        raise SgxlabError(
            f"{host.name} lacks {', '.join(missing)}, and a run without root installs nothing",
            f"run `sudo apt-get install {' '.join(missing)}` there, or pass --allow-fallback to skip those trials",
        )
    return {name: f"{host.name} lacks the package {name}" for name in missing}


def generators_for(hosts: list[Host], cases: list[Case]) -> list[Host]:
    """One for each host, or none. Two hosts' loads on one machine would disturb each other."""
    if not any(workloads.needs_of(case).serves for case in cases):
        return []
    generators = load_generators(hosts[0].inventory)
    if 0 < len(generators) < len(hosts):
        raise BadInput(
            f"{len(hosts)} hosts would share {len(generators)} of [load_generators]",
            "name one for each host, or choose fewer hosts with --limit",
        )
    return generators


def require_bridge(host: str, survey: Survey) -> None:
    if not survey.bridged:
        raise SgxlabError(
            f"the load generator cannot reach guests of {host}, which are behind NAT",
            "set sgxlab_bridge for the host and run site.yml, or use an inventory without [load_generators]",
        )


def equip(
    connection: Connection,
    survey: Survey,
    experiment: Experiment,
    generator: Host | None,
    allow_fallback: bool,
) -> Survey:
    """Returns the survey with the image that guests should now use, and with what is still lacking."""
    cases = experiment.cases
    needs = [workloads.needs_of(case) for case in cases]
    for_target = {name for need in needs for name in need.packages}
    for_load = {name for need in needs for name in need.load_packages}
    on_host = for_target if any(not platform.guest for platform in experiment.platforms) else set()
    may_install = connection.privileged and survey.provisioned is not None
    lacking = _provide(connection, on_host | (set() if generator else for_load), may_install, allow_fallback)
    if generator:
        _provide(Connection(generator, privileged=False), for_load, True, allow_fallback)
    record = survey.provisioned
    if record and any(platform.guest for platform in experiment.platforms):
        asked = any(str(case.params.get("runtime")).startswith("gramine") for case in cases)
        if (gramine := asked and bool(record.get("gramine"))) or for_target:
            record = record | applications.guest_image_with(connection.host, record, for_target, gramine)
    return survey.model_copy(update={"provisioned": record, "lacking": survey.lacking | lacking})
