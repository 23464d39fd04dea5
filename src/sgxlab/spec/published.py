"""A number as a paper states it: `+7.4%`, `4.3x`, `10000 to 18000 cycles`, `below +10%`."""

import math
import re
from dataclasses import dataclass

from sgxlab.spec.place import Invalid, shown
from sgxlab.spec.values import retyped

_FIX = "write it like +7.4%, 4.3x, +23% to +28%, below +10%, above 1x, or 14400 cycles"
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{MULTIPLICATION SIGN}", "--x")
_QUANTITY = re.compile(r"([+-]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)\s*(%|[^\W\d].*)?")


@dataclass(frozen=True)
class Published:
    low: float
    high: float
    unit: str | None
    """None for a ratio."""

    @property
    def direction(self) -> int:
        """1 if it says higher than what it is compared with, -1 if lower, and 0 if it says neither."""
        if self.unit is not None:
            return 0
        return int(self.low >= 1 and self.high > 1) - int(self.high <= 1 and self.low < 1)

    def band(self, tolerance: float) -> tuple[float, float]:
        return self.low / (1 + tolerance), self.high * (1 + tolerance)


def parse_published(text: str) -> Published:
    text = " ".join(retyped(text).translate(_SIGNS).split())
    first_word, _, rest = text.partition(" ")
    if (bound := first_word.lower()) in ("below", "above"):
        value, unit = _quantity(rest, "")
        return Published(0.0, value, unit) if bound == "below" else Published(value, math.inf, unit)
    first, _, last = text.rpartition(" to ")
    high, unit = _quantity(last, "")
    low, first_unit = _quantity(first, unit or "") if first else (high, unit)
    if low > high or first_unit != unit:
        raise Invalid(f"{shown(text)} is not a range from low to high in one unit", _FIX)
    return Published(low, high, unit)


def _quantity(text: str, default_unit: str) -> tuple[float, str | None]:
    match = _QUANTITY.fullmatch(text.strip())
    if not match or not (unit := match[2] or default_unit):
        raise Invalid(f"{shown(text)} is not a number with a unit", _FIX)
    if unit == "%" and match[1][0] not in "+-":
        raise Invalid(
            f"{shown(text)} could be a change or a share", f"write +{text.strip()}, or a ratio such as 0.43x"
        )
    number = float(match[1].replace(",", ""))
    value = 1 + number / 100 if unit == "%" else number
    if value <= 0:
        raise Invalid(f"{shown(text)} leaves nothing to compare", _FIX)
    return value, None if unit in ("%", "x", "X") else unit
