"""The cases of a workload that the user brings: a command, or a server and its client."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sgxlab.errors import shown, suggest
from sgxlab.runtimes.command_line import sole_program
from sgxlab.runtimes.gramine import GRAMINE_SGX
from sgxlab.runtimes.table import RUNTIMES, runtime_named
from sgxlab.spec import factors
from sgxlab.spec.catalog import EDMM
from sgxlab.spec.experiment import COUNTER_METRICS, Case, Metric
from sgxlab.spec.factors import Level
from sgxlab.spec.own.files import hash_files
from sgxlab.spec.own.gramine import resolve_gramine, texts_with_parameters
from sgxlab.spec.own.parameters import OwnParameters
from sgxlab.spec.own.runtimes import OwnRuntimes
from sgxlab.spec.placeholders import IN_BYTES, Template, fill_text, names_in, parameter_of
from sgxlab.spec.sections import SCRIPTS, GramineSection, MetricSection, WorkloadSection, within_the_trial
from sgxlab.spec.yaml.place import Place
from sgxlab.values.units import better_for

COMMAND_TIMEOUT = 3600.0
ENDPOINT = {"address": "@SGXLAB_ADDRESS@", "port": "@SGXLAB_PORT@"}
"""The executor replaces these once it has a server."""


def check_keys(section: WorkloadSection, place: Place) -> None:
    if section.command and section.server:
        raise (place / "server").error("a workload has `command` or `server`, not both", "remove one")
    if section.server and not section.client:
        raise (place / "server").error("this server has no `client`", "add the command that loads it")
    for key in ("client", "prepare", "port"):
        if getattr(section, key) and not section.server:
            raise (place / key).error(f"`{key}` needs a `server`", "add one, or use `command` and `setup`")
    for name in ENDPOINT.keys() & section.with_.keys() if section.server else ():
        fix = "rename the parameter; a fixed port goes beside `server`, as `port: 8443`"
        raise (place / "with" / name).error(f"`{name}` is the server's own", fix)


class OwnEntry:
    def __init__(self, section: WorkloadSection, place: Place, runtimes: OwnRuntimes) -> None:
        self._section = section
        self._place = place
        self._runtimes = runtimes
        self._scripts: dict[str, str] = {key: text for key in SCRIPTS if (text := getattr(section, key))}
        texts = [*section.env.values(), *section.keep, *(one.file or "" for one in section.metrics.values())]
        texts += texts_with_parameters(section.gramine, place / "gramine") if section.gramine else []
        read = runtimes.parameter.read
        named = section.with_.get("runtime", "native")
        self._runtime_names = [
            level.label for level in factors.read_levels(read, named, place / "with" / "runtime")
        ]
        texts += [text for name in self._runtime_names for text in runtimes.texts(name)]
        self._slots = {name for text in texts for name in names_in(text, section.with_)}
        in_scripts = {name for text in self._scripts.values() for name in names_in(text, section.with_)}
        self.parameters = OwnParameters(section.with_, place / "with", read, self._slots | in_scripts)

    def cases(
        self, wanted: list[dict[str, Level]], sources: dict[str, Path], stand_ins: Mapping[str, str]
    ) -> Iterator[Case]:
        section, place = self._section, self._place
        runtimes = list(map(runtime_named, self._runtime_names))
        in_effect = {key for runtime in runtimes for key in runtime.sections}
        _refuse_idle_sections(section, in_effect, place)
        settings = section.gramine or GramineSection()
        if settings.edmm and not any(runtime.in_enclave for runtime in runtimes):
            cause = "`edmm` has no effect under this workload's runtimes"
            raise (place / "gramine" / "edmm").error(cause, "add `gramine-sgx` to them")
        metrics = _metrics(section, any(runtime.is_library_os for runtime in runtimes), place)
        files = hash_files(section.files, place / "files", sources)
        endpoint = ENDPOINT if section.server else {}
        names, templates = self.parameters.values(wanted[0]), {}
        for key, text in self._scripts.items():
            with (place / key).blamed():
                templates[key] = Template(text, names if key == "build" else names | endpoint)
        self._refuse_unused(templates.values())
        # Where times include the start of bash anyway, or no bash starts, there is nothing to even out.
        evens_out = "startup" not in metrics and any(map(self._runtimes.has_prefix, self._runtime_names))
        for levels in wanted:
            values = self.parameters.values(levels) | endpoint
            fields = self._runtimes.fields(values)
            if stand_in := stand_ins.get(values.get("runtime", "")):
                values["runtime"] = stand_in
            for key, template in templates.items():
                with (place / key).blamed():
                    fields[key] = template.fill(values)
            if evens_out and not sole_program(fields["command"]):
                fields.setdefault("prefix", "")
            with (place / "env").blamed():
                environment = {name: fill_text(text, values) for name, text in section.env.items()}
            yield Case(
                workload=section.name or "",
                params=factors.values_of(levels),
                labels=factors.labels_of(levels),
                metrics=self._with_files(metrics, values),
                samples=section.samples or 1,
                warmup=section.warmup or 0,
                timeout=section.timeout or COMMAND_TIMEOUT,
                files=files,
                packages=section.packages,
                environment=environment,
                keep=[_path(text, values, place / "keep" / n) for n, text in enumerate(section.keep)],
                port=section.port,
                counters=section.counters,
                root=section.root,
                gramine=resolve_gramine(settings, values, place / "gramine")
                if "gramine" in in_effect
                else None,
                **fields,
            )

    def _with_files(self, metrics: dict[str, Metric], values: Mapping[str, str]) -> dict[str, Metric]:
        return {
            name: one.model_copy(
                update={"file": _path(one.file, values, self._place / "metrics" / name / "file")}
            )
            if one.file
            else one
            for name, one in metrics.items()
        }

    def _refuse_unused(self, scripts: Iterable[Template]) -> None:
        """Its rows would all do the same work, under names that say otherwise."""
        section, sweep, place = self._section, self.parameters.sweep, self._place
        for index, name in enumerate(section.labels):
            if name not in sweep:
                fix = suggest(name, sweep) if sweep else "add it there"
                raise (place / "labels" / index).error(f"{shown(name)} is not defined under `with`", fix)
        used = {name.removesuffix(IN_BYTES) for name in self._slots.union(*(one.names for one in scripts))}
        used |= {name.removesuffix(".name") for name in used}
        # A built-in application needs no more than this parameter, so it is easily written here too.
        is_idle = EDMM.name in sweep and EDMM.name not in (*map(parameter_of, used), *section.labels)
        if is_idle and GRAMINE_SGX.name in self._runtime_names:
            raise (place / "with" / EDMM.name).error(
                "nothing uses the parameter 'edmm', so it would only name the rows",
                'add `gramine: {edmm: "{{ edmm }}"}`',
            )
        for name in self.parameters.varying():
            if name not in used and (parameter := parameter_of(name)) not in ("runtime", *section.labels):
                raise (place / "with" / parameter).error(
                    f"nothing uses the parameter {shown(name)}, so all its levels would do the same work",
                    f"write {{{{ {name} }}}} in a command or in `env`; "
                    f"if it only names the rows, add `labels: [{parameter}]`",
                )


def _path(text: str, values: Mapping[str, str], place: Place) -> str:
    with place.blamed():
        return within_the_trial(fill_text(text, values))


def _refuse_idle_sections(section: WorkloadSection, in_effect: set[str], place: Place) -> None:
    for runtime in reversed(RUNTIMES.values()):
        for key in (key for key in runtime.sections if getattr(section, key) and key not in in_effect):
            fix = f"add `with: {{runtime: {runtime.name}}}`"
            raise (place / key).error(f"`{key}` has no effect under this workload's runtimes", fix)


def _metrics(section: WorkloadSection, in_library_os: bool, place: Place) -> dict[str, Metric]:
    given = {"time": Metric(unit="s")}
    if section.server or in_library_os:
        given["startup"] = Metric(unit="s")
    if in_library_os and not section.server:
        given["run_time"] = Metric(unit="s")
    counted = COUNTER_METRICS if section.counters else {}
    for name, metric in section.metrics.items():
        if name in given | counted:
            cause = f"the metric `{name}` is always {'the command' if name == 'time' else 'sgxlab'}'s own"
            raise (place / "metrics" / name).error(
                cause + " duration" * (name == "time"), "give yours another name"
            )
        if (metric.pattern is None) == (metric.json_field is None):
            fix = r"write it like `{pattern: '([\d.]+) MB/s'}` or `{json: latency.p50}`"
            raise (place / "metrics" / name).error(f"{shown(name)} needs either `pattern` or `json`", fix)
    return given | {name: _metric(name, metric) for name, metric in section.metrics.items()} | counted


def _metric(name: str, section: MetricSection) -> Metric:
    better = section.better or better_for(name, section.unit)
    return Metric(
        **section.model_dump(exclude={"better"}), better=better or "lower", better_is_assumed=not better
    )
