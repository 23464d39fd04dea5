"""What guests and bare metal take from each other, so that a ratio between them shows virtualization alone."""

from sgxlab.spec.experiment import Experiment, Guest, Platform


def _baseline(experiment: Experiment) -> list[Platform]:
    """Empty where the baseline is a level."""
    return [one for one in experiment.platforms if one.name == experiment.baseline.get("platform")]


def largest_guest(experiment: Experiment) -> Guest | None:
    guests = (platform.guest for platform in experiment.platforms if platform.guest)
    return max(guests, key=lambda guest: guest.vcpus, default=None)


def guest_to_match(experiment: Experiment) -> Guest | None:
    """The guest whose cores bare metal gets: the baseline, or else the largest."""
    return next((one.guest for one in _baseline(experiment) if one.guest), largest_guest(experiment))


def _bare_metal_thp(experiment: Experiment) -> str | None:
    """None for the host's own. All guests share it, or a sweep of the host's `thp` would vary two things."""
    platforms = _baseline(experiment) + experiment.platforms
    if bare_metal := next((platform for platform in platforms if not platform.guest), None):
        return bare_metal.host.get("thp")
    policies = {platform.host.get("thp") for platform in platforms}
    return policies.pop() if len(policies) == 1 else None


def with_guest_thp(experiment: Experiment) -> Experiment:
    """As if every guest named its policy, which it then keeps when it is taken out of the experiment."""
    policy = _bare_metal_thp(experiment)

    def named(platform: Platform) -> Platform:
        if not policy or not platform.guest or platform.guest.thp:
            return platform
        guest = platform.guest.model_copy(update={"thp": policy})
        return platform.model_copy(
            update={"guest": guest, "factors": platform.factors | {"guest_thp": policy}}
        )

    return experiment.model_copy(update={"platforms": list(map(named, experiment.platforms))})
