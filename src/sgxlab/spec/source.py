"""From a file on disk to YAML nodes, explaining whatever is in the way."""

import re
import warnings
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import Node
from ruamel.yaml.reader import ReaderError

from sgxlab.errors import BadInput
from sgxlab.spec.place import error_at

MAX_FILE_BYTES = 2 << 20
SMALLEST_EXPERIMENT = "start with `workloads: [{use: random-access}]`"


def read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise BadInput(f"{file}: no such file", "give the path of an experiment's YAML file") from None
    except IsADirectoryError:
        raise BadInput(f"{file}: this is a directory", "name an experiment's YAML file in it") from None
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}", "check the path and its permissions") from None
    if len(content) > MAX_FILE_BYTES:
        cause = f"the file is larger than {MAX_FILE_BYTES >> 20}MiB"
        raise error_at(file, 1, cause, "keep data in files of its own, named under `files`")
    try:
        text = content.decode("utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise error_at(file, line, "the file is not UTF-8 text", "save it with the encoding UTF-8") from None
    return re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))


def compose(file: Path, text: str) -> Node:
    try:
        with warnings.catch_warnings(action="ignore"):
            root: Node | None = YAML(typ="safe", pure=True).compose(text)
    except MarkedYAMLError as error:
        raise _syntax_error(file, text, error) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        cause = f"the control character U+{error.character:04X} is not allowed"
        raise error_at(file, line, cause, "remove it, and save the file as UTF-8") from None
    except RecursionError:
        raise error_at(file, 1, "the file is nested too deeply", "check its brackets") from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        # ruamel.yaml lets these through for an unknown %YAML version or an escape beyond Unicode.
        raise error_at(file, 1, f"not valid YAML: {error}", "check % directives and \\ escapes") from None
    if root is None:
        raise error_at(file, 1, "the file is empty", SMALLEST_EXPERIMENT)
    return root


def _syntax_error(file: Path, text: str, error: MarkedYAMLError) -> BadInput:
    lines = text.split("\n")
    problem, context = error.problem or "", error.context or ""
    mark = error.problem_mark or error.context_mark
    index = min(mark.line, len(lines) - 1)
    if "'\\t'" in problem or re.match(r" *\t", lines[index]):
        return error_at(file, index + 1, "YAML does not allow a tab here", "replace tabs with spaces")
    if "single document" in context:
        return error_at(file, index + 1, "a second YAML document starts here", "keep one experiment per file")
    if lines[index].startswith("```"):
        return error_at(file, index + 1, "this Markdown fence is not YAML", "remove the ``` lines")
    for near in range(max(0, index - 1), index + 1):
        if re.search(r"(^ *-?|:)[^\S \t]", lines[near]):
            cause = "this line has a no-break or other special space"
            return error_at(file, near + 1, cause, "retype its spaces as ordinary ones")
    # An unclosed bracket or quote is noticed late; its start is the line to mend.
    if error.context_mark and re.search("flow|quoted scalar|simple key", context) and "escape" not in problem:
        index = error.context_mark.line
    cause = f"not valid YAML: {problem}" + (f" ({context})" if context else "")
    return error_at(file, index + 1, cause, _syntax_fix(problem, lines[index]))


def _syntax_fix(problem: str, line: str) -> str:
    if "escape" in problem:
        return "put the text in single quotes, where a backslash is an ordinary character"
    if "alias" in problem:
        return "define the anchor (&name) above its use, or quote text that starts with *"
    if "{{" in line or "command:" in line:
        return "put the command in quotes, or on lines of its own below `command: |`"
    return "check the indentation, brackets and quotes here, and that each key has ': ' after it"
