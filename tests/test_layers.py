import ast
import sys
from pathlib import Path

import pytest

import sgxlab

PACKAGE = Path(sgxlab.__file__).parent


def imports(layer):
    found = set()
    for file in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
    return found


def test_the_executor_needs_only_the_standard_library():
    assert {name.split(".")[0] for name in imports("executor")} <= sys.stdlib_module_names


@pytest.mark.parametrize(
    ("layer", "may_use"),
    [
        ("spec", set()),
        ("store", {"spec"}),
        ("workloads", {"spec", "executor"}),
        ("analysis", {"spec", "store"}),
        ("report", {"spec", "store", "analysis"}),
        ("exchange", {"spec", "store", "analysis"}),
        ("planning", {"spec", "store", "executor", "workloads"}),
        ("lab", {"spec", "executor", "planning"}),
        ("runner", {"spec", "store", "executor", "workloads", "planning", "lab", "analysis"}),
    ],
)
def test_imports_point_one_way(layer, may_use):
    used = {name.split(".")[1] for name in imports(layer) if name.startswith("sgxlab.")}
    assert used - {layer, "errors", "assets", "threads", "__version__"} <= may_use
