"""Each combination of a platform's swept settings becomes a platform."""

from collections.abc import Mapping, Sequence

from sgxlab.spec import factors
from sgxlab.spec.experiment import Guest, Platform
from sgxlab.spec.factors import Level, Sweep
from sgxlab.spec.file import ExperimentFile
from sgxlab.spec.place import Place, shown
from sgxlab.spec.settings import GUEST_SETTINGS, HOST_SETTINGS

MAX_PLATFORMS = 10_000


def resolve_platforms(file: ExperimentFile, root: Place) -> list[Platform]:
    common = _common_settings(file, root / "host")
    platforms: list[Platform] = []
    for family, section in file.platforms.items():
        place = root / "platforms" / family
        if "[" in family or "]" in family:
            raise place.error(f"the name {shown(family)} has brackets, which mark a sweep", "remove them")
        host = common | factors.read_sweep(HOST_SETTINGS, section.host, place / "host")
        sweep = {setting.name: host[setting.name] for setting in HOST_SETTINGS if setting.name in host}
        if section.guest is not None:
            sweep |= factors.read_sweep(GUEST_SETTINGS, section.guest, place / "guest")
        if len(platforms) + factors.count(sweep) > MAX_PLATFORMS:
            raise place.error(f"this makes more than {MAX_PLATFORMS:,} platforms", "sweep fewer values")
        swept = [name for name, levels in sweep.items() if len(levels) > 1]
        platforms += [platform_at(family, levels, swept) for levels in factors.combinations(sweep)]
    return platforms


def platform_at(family: str, levels: Mapping[str, Level], swept: Sequence[str]) -> Platform:
    suffix = ",".join(f"{name}={levels[name].label}" for name in swept)
    values = factors.values_of(levels)
    guest = {
        setting.name: values[setting.name] or None for setting in GUEST_SETTINGS if setting.name in values
    }
    return Platform(
        name=f"{family}[{suffix}]" if swept else family,
        family=family,
        factors=values,
        labels=factors.labels_of(levels),
        host={name: str(value) for name, value in values.items() if name not in guest},
        guest=Guest.model_validate(guest) if guest else None,
        swept=list(swept),
    )


def _common_settings(file: ExperimentFile, place: Place) -> Sweep:
    settings = factors.read_sweep(HOST_SETTINGS, file.host, place)
    for name, levels in settings.items():
        if len(levels) > 1:
            fix = "move the list into a platform's `host`"
            raise (place / name).error(f"{name}: the experiment's own `host` cannot sweep", fix)
    return settings
