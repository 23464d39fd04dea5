"""Compiled modules for the executor's archive."""

import marshal
from importlib.util import MAGIC_NUMBER
from types import CodeType


def unchecked_pyc(code: CodeType) -> bytes:
    """It is not checked against its source. Another version of Python ignores it."""
    return MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8) + marshal.dumps(code)
