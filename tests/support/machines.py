"""Folders that stand in for a machine's /proc and /sys, and surveys of made-up hosts."""

from sgxlab.executor.tree import Tree
from sgxlab.planning.survey import Survey

GIB = 1 << 30
XEON = {
    "description": {"memory": 256 * GIB},
    "cores": [[cpu, cpu + 8] for cpu in range(8)],
    "nodes": {0: [0, 1, 2, 3, 8, 9, 10, 11], 1: [4, 5, 6, 7, 12, 13, 14, 15]},
    "node_memory": {0: 128 * GIB, 1: 128 * GIB},
    "epc_by_node": {0: 64 * GIB, 1: 64 * GIB},
    "first_epc_section": 64 * GIB,
}
"""For `sgx_host(**XEON)`: two sockets."""


def tree_with(root, files):
    for name, content in files.items():
        file = root / name.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{content}\n")
    return Tree(root)


def sgx_host(**changes):
    """Four cores with two threads each, and 93.5 MiB of EPC."""
    facts = {
        "machine": "physical",
        "boot_id": "first",
        "description": {"memory": 16 << 30},
        "cores": [[0, 4], [1, 5], [2, 6], [3, 7]],
        "flags": ["sgx", "sgx_lc", "nonstop_tsc"],
        "settings": {"paging": "nested", "thp": "madvise", "smt": "on", "turbo": "on"},
        "nodes": {0: [0, 1, 2, 3, 4, 5, 6, 7]},
        "epc_by_node": {0: 187 << 19},
        "first_epc_section": 187 << 19,
        "provisioned": {"user": "sgxlab", "image": "/images/one", "image_sha256": "1" * 64},
        "bundle": {"path": "/bundle", "runtimes": ["native", "sgx-sim", "sgx"]},
    }
    return Survey.model_validate(facts | changes)


def lacking(*needs):
    """For `sgx_host(findings=...)`."""
    return [
        {"check": "made-up", "fatal": True, "cause": "it is off", "fix": "turn it on", "needed_for": needs}
    ]
