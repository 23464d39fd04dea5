"""YAML as dicts, lists and text, with the line of each.

Scalars stay as written, so `off`, `007` and `1.10` mean only what the field that holds them says.
"""

import re
from pathlib import Path

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from sgxlab.errors import BadInput
from sgxlab.spec.place import Keys, Place, error_at, shown
from sgxlab.spec.source import SMALLEST_EXPERIMENT, compose, read_text

MAX_VALUES = 500_000
MAX_DEPTH = 30

Tree = dict[str, "Tree"] | list["Tree"] | str | None


def read(file: Path) -> tuple[Tree, Place]:
    text = read_text(file)
    root = compose(file, text)
    builder = _Builder(file, text)
    builder.lines[()] = _line(root)
    tree = builder.build(root, ())
    if tree is None:
        raise error_at(file, 1, "the file is empty", SMALLEST_EXPERIMENT)
    return tree, Place(file, builder.lines)


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


class _Builder:
    def __init__(self, file: Path, text: str) -> None:
        self.lines: dict[Keys, int] = {}
        self._file = file
        self._text = text
        self._values = 0

    def build(self, node: Node, keys: Keys) -> Tree:
        self._count(node, len(keys))
        if self._text.startswith("!", node.start_mark.index) and not self._is_tagged_as_text(node):
            raise self._error(node, "YAML reads a leading ! as a tag", "put the text in quotes")
        if isinstance(node, MappingNode):
            entries = self._entries(node, len(keys))
            self.lines.update({(*keys, name): _line(key) for name, (key, _) in entries.items()})
            return {name: self.build(value, (*keys, name)) for name, (_, value) in entries.items()}
        if isinstance(node, SequenceNode):
            self.lines.update({(*keys, index): _line(item) for index, item in enumerate(node.value)})
            return [self.build(item, (*keys, index)) for index, item in enumerate(node.value)]
        return self._scalar(node) if node.value or getattr(node, "style", None) else None

    def _is_tagged_as_text(self, node: Node) -> bool:
        return self._text.startswith("!!str", node.start_mark.index)

    def _scalar(self, node: Node) -> str:
        try:
            # JSON writes a character beyond U+FFFF as two escapes.
            text = str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self._error(node, "an escape here is not a character", "use single quotes") from None
        if "\0" in text:
            raise self._error(node, "text cannot hold a NUL character", "use single quotes")
        return text

    def _entries(self, node: MappingNode, depth: int) -> dict[str, tuple[Node, Node]]:
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            self._count(key, depth)
            if not isinstance(key, ScalarNode):
                fix = "put text that starts with { or [ in quotes"
                raise self._error(key, "a key must be a plain name", fix)
            name = self._scalar(key)
            if name == "<<":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    self._count(source, depth)
                    if not isinstance(source, MappingNode):
                        raise self._error(key, "<< merges only mappings", "write `<<: *anchor`")
                    merged = self._entries(source, depth + 1) | merged
            elif name in own:
                cause = f"duplicate key {shown(name)}, first on line {_line(own[name][0])}"
                raise self._error(key, cause, "remove or rename one of them")
            else:
                own[name] = key, value
        return merged | own

    def _count(self, node: Node, depth: int) -> None:
        self._values += 1
        if depth > MAX_DEPTH:
            raise self._error(node, "this is nested too deeply", "check for an alias inside its own anchor")
        if self._values > MAX_VALUES:
            cause = f"with its aliases expanded, the file has more than {MAX_VALUES:,} values"
            raise self._error(node, cause, "use fewer aliases, or split the experiment")

    def _error(self, node: Node, cause: str, fix: str) -> BadInput:
        return error_at(self._file, _line(node), cause, fix)


def is_null(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch("~|null|none", value.strip(), re.IGNORECASE) is not None
