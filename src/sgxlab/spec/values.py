"""Words, counts, sizes and durations as people write them."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

from sgxlab.spec.place import Invalid, shown, suggest

KIB, MIB, GIB, TIB = 1 << 10, 1 << 20, 1 << 30, 1 << 40

_NUMBER = r"\+?((?:[0-9][0-9_]{0,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:e[+-]?[0-9]{1,2})?)"
_SIZE_UNITS = {"TiB": TIB, "GiB": GIB, "MiB": MIB, "KiB": KIB}
_BYTES_IN = dict.fromkeys(("b", "byte", "bytes"), 1) | {
    name[0].lower() + suffix: size for name, size in _SIZE_UNITS.items() for suffix in ("", "b", "i", "ib")
}
_SECONDS_IN = {
    name: seconds
    for names, seconds in {
        "ms": Fraction(1, 1000),
        "s sec secs second seconds": Fraction(1),
        "m min mins minute minutes": Fraction(60),
        "h hr hrs hour hours": Fraction(3600),
    }.items()
    for name in names.split()
}
_SYNONYMS = {"yes": "on", "true": "on", "no": "off", "false": "off"}
_LONGEST_SECONDS = 7 * 24 * 3600


def text_of(value: object) -> str:
    if value is None:
        raise Invalid("the value is missing", "give one, or remove the key")
    if not isinstance(value, str):
        found = "a list" if isinstance(value, list) else "a mapping"
        raise Invalid(
            f"expected one value, found {found}", "give one value; quote it if it starts with [ or {"
        )
    return value


def fold(text: str) -> str:
    """The spelling of built-in words: lower case, ordinary width, joined by hyphens."""
    return re.sub("[_ ]", "-", unicodedata.normalize("NFKC", text).strip().casefold())


def parse_word(text: str, choices: Sequence[str]) -> str:
    spellings = {fold(choice): choice for choice in choices}
    word = fold(text)
    word = word if word in spellings else _SYNONYMS.get(word, word)
    if word not in spellings:
        raise Invalid(f"unknown value {shown(text)}", suggest(text, choices))
    return spellings[word]


def parse_count(text: str, least: int, most: int) -> int:
    fix = f"give a whole number from {least:,} to {most:,}"
    digits = text.strip()
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", digits):
        raise Invalid(f"{shown(text)} is ambiguous: the point may group thousands", fix)
    if re.fullmatch(r"[1-9][0-9]{0,2}([, '\u00a0\u202f][0-9]{3})+", digits):
        digits = re.sub("[^0-9]", "", digits)
    number, unit = _quantity(digits)
    if number is None or unit or number.denominator != 1:
        raise Invalid(f"{shown(text)} is not a whole number in range", fix)
    if not least <= number <= most:
        raise Invalid(f"{shown(text)} is out of range", fix)
    return int(number)


def parse_size(text: str, *, needs_unit: bool = False) -> int:
    """In bytes. M, MB and MiB all mean 2^20, as in QEMU."""
    number, unit = _quantity(text)
    if number is None or (unit and unit not in _BYTES_IN):
        raise Invalid(f"{shown(text)} is not a size", "write it like 2KiB, 32MiB or 1.5GiB")
    if needs_unit and not unit:
        raise Invalid(f"{shown(text)} has no unit", f"write it like {text.strip()}MiB or {text.strip()}GiB")
    size = number * _BYTES_IN[unit or "b"]
    if size.denominator != 1:
        raise Invalid(f"{shown(text)} is not a whole number of bytes", "use a smaller unit")
    return int(size)


def parse_share_of_epc(text: str) -> Fraction | None:
    """`1.5xEPC`, `1.5 x epc`, `150% EPC` or `EPC`. None if the text does not name the EPC."""
    folded = unicodedata.normalize("NFKC", text).strip().lower()
    if "epc" not in folded:
        return None
    fix = "write it like 0.5xEPC or 2xEPC, with up to three decimals, and at most 1000xEPC"
    match = re.fullmatch(rf"(?:{_NUMBER}\s*([x*%\N{{MULTIPLICATION SIGN}}]?)\s*(?:of\s+)?)?epc", folded)
    if not match:
        raise Invalid(f"{shown(text)} is not a multiple of the EPC", fix)
    share = Fraction((match[1] or "1").replace("_", "")) / (100 if match[2] == "%" else 1)
    if not 0 < share <= 1000 or (share * 1000).denominator != 1:
        raise Invalid(f"{shown(text)} is out of range", fix)
    return share


def parse_percentage(text: str) -> float:
    """As a share. A bare 0.5 could mean half a percent or a half, so the sign is required."""
    fix = "write it like 1% or 0.5%, from 0.01% to 100%"
    written = unicodedata.normalize("NFKC", text).strip().removeprefix("\N{PLUS-MINUS SIGN}")
    number, unit = _quantity(re.sub(r"^(\d+),(\d{1,2}\s*%)$", r"\1.\2", written).removesuffix("%"))
    if number is None or unit or not written.endswith("%"):
        raise Invalid(f"{shown(text)} is not a percentage", fix)
    if not Fraction(1, 100) <= number <= 100:
        raise Invalid(f"{shown(text)} is out of range", fix)
    return float(number / 100)


def format_size(size: int) -> str:
    """Exact, so that two sizes never share a label."""
    for name, unit in _SIZE_UNITS.items():
        if size and size % unit == 0:
            return f"{size // unit}{name}"
    return f"{size}B"


def parse_duration(text: str) -> float:
    """In seconds, which is also what a bare number means."""
    fix = "write it like 90s, 5min or 2h, up to a week"
    number, unit = _quantity(text)
    if number is None or (unit and unit not in _SECONDS_IN):
        raise Invalid(f"{shown(text)} is not a duration", fix)
    seconds = number * _SECONDS_IN[unit or "s"]
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise Invalid(f"{shown(text)} is out of range", fix)
    return float(seconds)


def _quantity(text: str) -> tuple[Fraction | None, str]:
    match = re.fullmatch(_NUMBER + r"\s*([a-z]*)", text.strip().lower())
    return (Fraction(match[1].replace("_", "")), match[2]) if match else (None, "")
