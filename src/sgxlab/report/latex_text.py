"""Any text as ASCII that pdflatex sets with no package or font beyond its own."""

import re
import unicodedata
from functools import cache

from sgxlab.report.wording import printable

_SIGNS = (
    {character: "\\" + character for character in "&%$#_{}"}
    # After a line's end, LaTeX would read [ and * as its arguments.
    | {character: "{" + character + "}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "\N{NO-BREAK SPACE}": "~",
        "\N{HORIZONTAL ELLIPSIS}": r"\dots{}",
        "\N{EN DASH}": r"\textendash{}",
        "\N{EM DASH}": r"\textemdash{}",
        "\N{LEFT SINGLE QUOTATION MARK}": "{`}",
        "\N{RIGHT SINGLE QUOTATION MARK}": "{'}",
        "\N{LEFT DOUBLE QUOTATION MARK}": "{``}",
        "\N{RIGHT DOUBLE QUOTATION MARK}": "{''}",
    }
    | {
        letter: f"\\{name}{{}}"
        for letter, name in zip("ßøØæÆœŒłŁ", ("ss", "o", "O", "ae", "AE", "oe", "OE", "l", "L"), strict=True)
    }
)
_MATHS = {
    "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": r"\times",
    "\N{MICRO SIGN}": r"\mu",
    "\N{GREEK SMALL LETTER FINAL SIGMA}": r"\varsigma",
    "±": r"\pm",
    "·": r"\cdot",
    "°": r"^\circ",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "→": r"\rightarrow",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK_ACCENTS = {"\u0301": "acute", "\u0308": "ddot"}
_GREEK_CAPITALS = ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega")
# TeX has no command for a capital that looks like a Latin one.
_LOOKALIKES = {"Eta": "H", "Rho": "P", "Chi": "X"}
_ROMANIZED = "a b v g d e zh z i j k l m n o p r s t u f kh ts ch sh shch '' y ' eh yu ya"
_CYRILLIC = {chr(0x430 + index): latin for index, latin in enumerate(_ROMANIZED.split())} | {
    "\u0451": "yo",
    "\u0454": "ye",
    "\u0456": "i",
    "\u0457": "yi",
}


def escape(text: str, longest_word: int | None = None) -> str:
    """A word of more than `longest_word` characters may be broken at a line's end."""
    words = unicodedata.normalize("NFC", printable(text)).split(" ")
    return re.sub(r"-(?=-)", "-{}", " ".join(_word(word, longest_word) for word in words))


def points(text: str) -> float:
    """A generous guess at its width in a table."""
    return sum(_character(character)[1] for character in printable(text))


def _word(word: str, longest: int | None) -> str:
    if longest is None or points(word) <= 5 * longest:
        return "".join(_character(character)[0] for character in word)
    pieces, width = [], 0.0
    for character, following in zip(word, word[1:] + " ", strict=True):
        pieces.append(_character(character)[0])
        width += points(character)
        if following != " " and (character in ",-_/=" or following == "[" or width + points(following) > 50):
            pieces.append(r"\allowbreak{}")
            width = 0
    return "".join(pieces)


@cache
def _character(character: str) -> tuple[str, float]:
    """Its LaTeX, and its width."""
    if character in _SIGNS:
        return _SIGNS[character], 3 if character in "[]" else 8
    if character.isascii():
        width = 9.6 if character in "MW" else 7.8 if character.isupper() or character in "mw=+@" else 4.8
        return character, 3.1 if character in " .,:;il" else width
    if maths := _MATHS.get(character) or _greek(character):
        return rf"\ensuremath{{{maths}}}", 7.5
    if latin := _CYRILLIC.get(character.lower()):
        # In italics, so that it cannot be taken for a name that was written in Latin letters.
        latin = latin.capitalize() if character.isupper() else latin
        return rf"\textit{{{latin}}}", points(latin) + 1
    base, *accents = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}", points(base)
    code = f"U+{ord(character):04X}"
    return rf"\texttt{{[{code}]}}", 4.8 * (len(code) + 2)


def _greek(character: str) -> str:
    base, *accents = list(unicodedata.normalize("NFD", character))
    if not ("\u0391" <= base <= "\u03a9" or "\u03b1" <= base <= "\u03c9") or set(accents) - set(
        _GREEK_ACCENTS
    ):
        return ""
    name = unicodedata.name(base, "?").split()[-1].capitalize().replace("Lamda", "Lambda")
    if base.islower():
        maths = "o" if name == "Omicron" else "\\" + name.lower()
    else:
        maths = "\\" + name if name in _GREEK_CAPITALS else rf"\mathrm{{{_LOOKALIKES.get(name, name[0])}}}"
    for accent in accents:
        maths = f"\\{_GREEK_ACCENTS[accent]}{{{maths}}}"
    return maths
