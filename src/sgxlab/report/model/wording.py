"""How numbers and names are written, the same in every output."""

import re
from collections.abc import Iterable, Sequence

from sgxlab.analysis.completeness import Completeness
from sgxlab.analysis.ratios import Ratio
from sgxlab.spec.experiment import Case, Scalar

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
_FACTOR_FROM = 10
"""From tenfold on, a factor is easier to read than a percentage."""


def printable(text: str) -> str:
    """One line with no control characters, which terminals obey and XML and TeX refuse."""
    return _UNPRINTABLE.sub(lambda match: match.group().encode("unicode_escape").decode(), text)


def shortened(text: str, length: int) -> str:
    """Cuts the middle, since swept names differ at their end."""
    text = printable(text)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-((length - 1) // 2) :]}"


def number(value: float) -> str:
    """At least four significant digits."""
    if 1000 <= abs(value) < 1e12 or (value.is_integer() and abs(value) < 1000):
        return f"{value:,.0f}"
    return f"{value:#.4g}".removesuffix(".")


def ratio(value: float) -> str:
    if value >= 1e6:
        return f"{value:.3e}"
    return f"{value:.3f}" if 0.1 <= value < 100 else number(value)


def percent(ratio: float) -> str:
    """A ratio as a signed change: 1.074 is +7.4%."""
    change = (ratio - 1) * 100
    if change >= 1e9:  # The end of an interval from two rounds can have hundreds of digits.
        return f"{change:+.1e}%"
    digits = 0 if abs(change) >= 100 else 1
    # Rounding must turn neither a small change into none nor a large fall into -100%.
    while digits < 6 and change != 0 and round(change, digits) in (0, -100):
        digits += 1
    return f"{change:+,.{digits}f}%".replace("-", "\N{MINUS SIGN}")


def change(value: float) -> str:
    return _factor(value) if value >= _FACTOR_FROM else percent(value)


def change_interval(ratio: Ratio) -> str:
    """Both ends in one form."""
    if ratio.low is None or ratio.high is None:
        return "one round"
    written = _factor if ratio.high >= _FACTOR_FROM else percent
    return f"{written(ratio.low)} to {written(ratio.high)}"


def _factor(value: float) -> str:
    return f"{f'{value:.1f}' if 1.1 <= value < 100 else ratio(value)}\N{MULTIPLICATION SIGN}"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def span(amounts: Sequence[int], noun: str) -> str:
    return f"{min(amounts):,} to " * (min(amounts) < max(amounts)) + count(max(amounts), noun)


def listed(names: Sequence[str], most: int = 6) -> str:
    return "; ".join(names[:most]) + (f"; and {len(names) - most:,} more" if len(names) > most else "")


def scalar(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def param(case: Case, name: str) -> str:
    return case.labels.get(name) or scalar(case.params[name])


def params(case: Case, names: Iterable[str]) -> str:
    return ", ".join(f"{name}={param(case, name)}" for name in names if name in case.params)


def case_name(case: Case) -> str:
    return f"{case.workload} ({params(case, case.params)})" if case.params else case.workload


def baseline(level: dict[str, Scalar]) -> str:
    return ", ".join(scalar(v) if name == "platform" else f"{name}={scalar(v)}" for name, v in level.items())


def pairing(ratios: Iterable[Ratio | None]) -> str:
    kinds = {bool(ratio.sides) for ratio in ratios if ratio}
    if len(kinds) > 1:
        return "paired by round on the baseline's host and unpaired on the others"
    return "unpaired" if True in kinds else "paired by round"


def shortfall(completeness: Completeness) -> str:
    """Empty when every planned trial succeeded."""
    counts = completeness.counts
    rest = [f"{counts[status]:,} {status}" for status in ("failed", "skipped", "missing") if counts[status]]
    if not rest:
        return ""
    return f"{counts['ok']:,} of {count(completeness.planned, 'trial')} succeeded: {', '.join(rest)}."
