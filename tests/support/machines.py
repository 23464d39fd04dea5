"""Folders that stand in for a machine's /proc and /sys, and surveys of made-up hosts."""

from sgxlab.executor.tree import Tree
from sgxlab.planning.survey import Survey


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
