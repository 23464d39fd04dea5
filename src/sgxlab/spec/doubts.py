"""Warnings about values that are valid, and are taken as written, but are probably not what was meant."""

import re
import unicodedata
from collections.abc import Iterator

from sgxlab.spec.document import Tree
from sgxlab.spec.file import ExperimentFile
from sgxlab.spec.place import Place, shown
from sgxlab.spec.values import CURLY_QUOTES, INVISIBLE, fold

# A curly quote inside a word is an apostrophe.
_PASTED = re.compile(rf"(?<![^\s=])[{CURLY_QUOTES}]|[{INVISIBLE}\u00a0\u2007\u2009\u202f]")


def warn_of_doubts(file: ExperimentFile, root: Place) -> None:
    for name in file.platforms:
        _doubt_pasted(name, root / "platforms" / name)
    for index, workload in enumerate(file.workloads):
        place = root / "workloads" / index
        if workload.use:
            _doubt_pasted(workload.name, place / "name")
            for text, at in _texts(workload.with_.get("size"), place / "with" / "size"):
                if re.fullmatch(r"[1-9][0-9]{0,2}\.000", text):
                    at.warn(f"size: {shown(text)} is read as {text[:-4]} bytes", "leave out the point")
            continue
        written = workload.model_dump(
            by_alias=True, exclude_unset=True, exclude={"gramine": {"enclave_size"}}
        )
        written.get("with", {}).pop("runtime", None)
        for text, at in _texts(written, place):
            _doubt_pasted(text, at)
        for name in workload.with_:
            if name != "runtime" and fold(name) == "runtime":
                cause = f"{shown(name)} is an ordinary parameter, and chooses no runtime"
                (place / "with" / name).warn(cause, "write `runtime`")


def _texts(tree: Tree, place: Place) -> Iterator[tuple[str, Place]]:
    if isinstance(tree, str):
        yield tree, place
    elif isinstance(tree, dict | list):
        for key, part in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _texts(part, place / key)


def _doubt_pasted(text: str | None, place: Place) -> None:
    if found := _PASTED.search(text or ""):
        cause = f"{shown(text or '')} keeps its {unicodedata.name(found[0]).lower()} as an ordinary character"
        place.warn(cause, "unless that is meant, retype it with straight quotes and ordinary spaces")
