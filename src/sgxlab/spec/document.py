"""YAML as dicts, lists and text, with the line of each.

Scalars stay as written, so `off`, `007` and `1.10` mean only what the field that holds them says.
"""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from sgxlab.errors import BadInput
from sgxlab.spec.limits import MAX_CHARACTERS, MAX_DEPTH, MAX_VALUES
from sgxlab.spec.place import Outline, Place, error_at, shown, warn_at
from sgxlab.spec.source import compose, read_text

Tree = dict[str, "Tree"] | list["Tree"] | str | None

_SPLIT_NUMBER = re.compile(
    r"[1-9][0-9]{0,2},(0[0-9]{2}|[0-9]+ ?[kmgt]i?b?|(?P<group>[0-9]{3}))", re.IGNORECASE
)


def read(file: Path, smallest: str) -> tuple[Tree, Place]:
    """`smallest` is what to write in an empty file."""
    text = read_text(file)
    root = compose(file, text)
    if root is None:
        raise error_at(file, 1, "the file is empty", f"start with {smallest}")
    built = _Builder(file, text).build(root, 0, root)
    return built.tree, Place(file, Outline(_line(root), built.parts))


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


class _Built(NamedTuple):
    tree: Tree
    parts: dict[str | int, Outline]
    values: int
    characters: int


class _Builder:
    """An alias shares what its anchor built, so that its expansion is counted but never made."""

    def __init__(self, file: Path, text: str) -> None:
        self._file = file
        self._text = text
        self._built: dict[tuple[Node, int], _Built] = {}
        self._inspected: set[Node] = set()
        self._values = 0
        self._characters = 0

    def build(self, node: Node, depth: int, holder: Node) -> _Built:
        """`holder` takes the blame for size, because an alias has only its anchor's line."""
        if built := self._built.get((node, depth)):
            self._count(holder, depth, built.values, built.characters)
            return built
        values, characters = self._values, self._characters
        self._count(holder, depth)
        tree, parts = self._contents(node, depth, holder)
        built = _Built(tree, parts, self._values - values, self._characters - characters)
        self._built[node, depth] = built
        return built

    def _contents(self, node: Node, depth: int, holder: Node) -> tuple[Tree, dict[str | int, Outline]]:
        start = node.start_mark.index
        if self._text.startswith("!", start) and not self._text.startswith("!!str", start):
            raise self._error(node, "YAML reads a leading ! as a tag", "put the text in quotes")
        if isinstance(node, MappingNode):
            entries = self._entries(node, depth, holder)
            named = {name: self.build(value, depth + 1, key) for name, (key, value) in entries.items()}
            return {name: built.tree for name, built in named.items()}, {
                name: Outline(_line(entries[name][0]), built.parts) for name, built in named.items()
            }
        if isinstance(node, SequenceNode):
            self._doubt_commas(node)
            items = [self.build(item, depth + 1, holder) for item in node.value]
            return [built.tree for built in items], {
                index: Outline(_line(node.value[index]), built.parts) for index, built in enumerate(items)
            }
        return self._scalar(node) if node.value or getattr(node, "style", None) else None, {}

    def _scalar(self, node: Node) -> str:
        self._count(node, 0, values=0, characters=len(node.value))
        try:
            # JSON writes a character beyond U+FFFF as two escapes.
            text = str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self._error(node, "an escape here is not a character", "use single quotes") from None
        if "\0" in text:
            raise self._error(node, "text cannot hold a NUL character", "use single quotes")
        return text

    def _entries(self, node: MappingNode, depth: int, holder: Node) -> dict[str, tuple[Node, Node]]:
        own: dict[str, tuple[Node, Node]] = {}
        merges: list[tuple[Node, Node]] = []
        for key, value in node.value:
            self._count(holder, depth)
            if not isinstance(key, ScalarNode):
                fix = "put text that starts with { or [ in quotes"
                raise self._error(key, "a key must be a plain name", fix)
            name = self._scalar(key)
            if name == "<<":
                merges.append((key, value))
            elif name in own:
                cause = f"duplicate key {shown(name)}, first on line {_line(own[name][0])}"
                raise self._error(key, cause, "remove or rename one of them")
            else:
                own[name] = key, value
        return self._merged(merges, depth, holder) | own

    def _merged(
        self, merges: list[tuple[Node, Node]], depth: int, holder: Node
    ) -> dict[str, tuple[Node, Node]]:
        if len(merges) > 1 and self._is_new(again := merges[1][0]):
            cause = "<< comes twice, and the first wins where they differ"
            warn_at(self._file, _line(again), cause, "write `<<: [*first, *second]`")
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in merges:
            for source in value.value if isinstance(value, SequenceNode) else [value]:
                self._count(holder, depth)
                if not isinstance(source, MappingNode):
                    raise self._error(key, "<< merges only mappings", "write `<<: *anchor`")
                merged = self._entries(source, depth + 1, holder) | merged
        return merged

    def _doubt_commas(self, node: SequenceNode) -> None:
        """[10,100] is a list as meant, but [1,024], [1,5GiB] and [1,500, 2,500] hardly are."""
        if not self._is_new(node):
            return
        pairs = list(pairwise(node.value))
        spaced = any(self._text.startswith(", ", before.end_mark.index) for before, _ in pairs)
        for before, after in pairs:
            split = _SPLIT_NUMBER.fullmatch(self._text, before.start_mark.index, after.end_mark.index)
            if split and (spaced or not split["group"]):
                cause = f"{split[0]} is read as two values, {before.value} and {after.value}"
                fix = "write one number with no comma, or two with a space after it"
                warn_at(self._file, _line(before), cause, fix)
                return

    def _is_new(self, node: Node) -> bool:
        is_new = node not in self._inspected
        self._inspected.add(node)
        return is_new

    def _count(self, node: Node, depth: int, values: int = 1, characters: int = 0) -> None:
        self._values += values
        self._characters += characters
        if depth > MAX_DEPTH:
            cause = f"this is nested too deeply, beyond {MAX_DEPTH} levels"
            raise self._error(node, cause, "check for an alias inside its own anchor")
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            limit = (
                f"{MAX_VALUES:,} values" if self._values > MAX_VALUES else f"{MAX_CHARACTERS:,} characters"
            )
            cause = f"with its aliases expanded, the file has more than {limit}"
            raise self._error(node, cause, "use fewer aliases, or split the experiment")

    def _error(self, node: Node, cause: str, fix: str) -> BadInput:
        return error_at(self._file, _line(node), cause, fix)


def is_null(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch("~|null|none", value.strip(), re.IGNORECASE) is not None
