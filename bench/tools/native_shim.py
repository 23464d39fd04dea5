"""Write what sgx_edger8r would for an EDL file, with the same buffer copies but no enclave.

Usage: native_shim.py EDL FOLDER, in the folder that imports start from. Anything not understood is an error.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import NamedTuple

FUNCTION = re.compile(r"(?:public )?void (\w+) ?\((.*?)\)(?: transition_using_threads)?")
PARAMETER = re.compile(r"(?:\[(.*)\] ?)?([\w ]+?(?: | ?\*+ ?))(\w+)")

TYPES = """\
#include <stddef.h>
#include <stdint.h>
typedef enum { SGX_SUCCESS = 0, SGX_ERROR_INVALID_PARAMETER = 2, SGX_ERROR_OUT_OF_MEMORY = 3 } sgx_status_t;
typedef uint64_t sgx_enclave_id_t;
"""


class Parameter(NamedTuple):
    type: str
    name: str
    copied_in: bool
    copied_out: bool
    size: str


class Function(NamedTuple):
    name: str
    parameters: list[Parameter]
    is_ecall: bool

    @property
    def trusted_name(self) -> str:
        """Both sides of an EDL use one name; in a single program they need two."""
        return f"trusted_{self.name}"

    def declaration(self, result: str, name: str, *leading: str) -> str:
        parameters = [*leading, *(f"{p.type}{p.name}" for p in self.parameters)]
        return f"{result} {name}({', '.join(parameters) or 'void'})"

    def proxy(self) -> str:
        if self.is_ecall:
            return self.declaration("sgx_status_t", self.name, "sgx_enclave_id_t enclave")
        return self.declaration("sgx_status_t", self.trusted_name)

    def target_name(self) -> str:
        return self.trusted_name if self.is_ecall else self.name

    def target(self) -> str:
        return self.declaration("void", self.target_name())


def unsupported(text: str) -> SystemExit:
    return SystemExit(
        f"error: the native shim does not understand '{text}'\n"
        "fix: use void functions with in, out, size= or user_check, or extend tools/native_shim.py"
    )


def parse_parameter(text: str) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if not match:
        raise unsupported(text)
    attributes = dict(
        word.partition("=")[::2] for word in (match[1] or "").replace(" ", "").split(",") if word
    )
    if attributes.keys() - {"in", "out", "size", "user_check"} or ("*" in match[2]) != bool(attributes):
        raise unsupported(text)
    size = attributes.get("size", f"sizeof *{match[3]}")
    return Parameter(match[2], match[3], "in" in attributes, "out" in attributes, size)


def parse_function(text: str, is_ecall: bool) -> Function:
    match = FUNCTION.fullmatch(text)
    if not match:
        raise unsupported(text)
    outside_brackets = re.split(r",(?![^\[]*\])", match[2])
    parameters = [parse_parameter(p.strip()) for p in outside_brackets if p.strip() not in ("", "void")]
    return Function(match[1], parameters, is_ecall)


def read_with_imports(path: Path) -> str:
    """Without comments, and without the SDK's own files, whose functions only the SDK calls."""
    edl = " ".join(re.sub(r"/\*.*?\*/|//[^\n]*", "", path.read_text(), flags=re.DOTALL).split())
    imported = re.findall(r'from "(?!sgx_)([^"]+)" import \*', edl)
    return " ".join([edl, *(read_with_imports(Path(name)) for name in imported)])


def parse(edl: str) -> tuple[list[str], list[Function]]:
    functions = [
        parse_function(statement.strip(), is_ecall=side == "trusted")
        for side, body in re.findall(r"\b(trusted|untrusted) ?\{(.*?)\}", edl)
        for statement in body.split(";")
        if statement.strip()
    ]
    return re.findall(r'include ("[^"]+")', edl), functions


def define_proxy(function: Function) -> str:
    """As in the SDK, an ecall's copies live on the heap and an ocall's on the stack."""
    copied = [p for p in function.parameters if p.copied_in or p.copied_out]
    allocate = "malloc" if function.is_ecall else "alloca"
    lines = ["(void)enclave;"] if function.is_ecall else []
    for p in copied:
        lines.append(f"void *{p.name}_copy = {allocate}({p.size});")
        if function.is_ecall:
            lines.append(f"if (!{p.name}_copy) return SGX_ERROR_OUT_OF_MEMORY;")
        fill = f"memcpy({p.name}_copy, {p.name}" if p.copied_in else f"memset({p.name}_copy, 0"
        lines.append(f"{fill}, {p.size});")
    arguments = (f"{p.name}_copy" if p in copied else p.name for p in function.parameters)
    lines.append(f"{function.target_name()}({', '.join(arguments)});")
    lines += [f"memcpy({p.name}, {p.name}_copy, {p.size});" for p in copied if p.copied_out]
    lines += [f"free({p.name}_copy);" for p in copied if function.is_ecall]
    body = "".join(f"    {line}\n" for line in [*lines, "return SGX_SUCCESS;"])
    return f"{function.proxy()}\n{{\n{body}}}\n"


def generate(edl: str) -> dict[str, str]:
    includes, functions = parse(edl)
    untrusted = ["#pragma once", TYPES, *(f"#include {name}" for name in includes)]
    # noipa: no call is inlined or optimised by what its callee does, so no copy can be dropped.
    untrusted += [f"__attribute__((noipa)) {d};" for f in functions for d in (f.proxy(), f.target())]
    trusted = ["#pragma once", '#include "bench_u.h"', "#define NATIVE_SHIM"]
    trusted += [f"#define {f.name} {f.trusted_name}" for f in functions]
    shim = [f"#include {name}" for name in ("<alloca.h>", "<stdlib.h>", "<string.h>", '"bench_u.h"')]
    shim += map(define_proxy, functions)
    files = {"bench_u.h": untrusted, "bench_t.h": trusted, "shim.c": shim}
    return {name: "\n".join(lines) + "\n" for name, lines in files.items()}


if __name__ == "__main__":
    edl_path, folder = map(Path, sys.argv[1:])
    for file_name, source in generate(read_with_imports(edl_path)).items():
        (folder / file_name).write_text(source)
