"""Explains a program whose guest makes a known number of CPUID exits."""

import json
import subprocess

from support.cli import sgxlab, write

_EXITS = 5000
_PROGRAM = """
    #include <cpuid.h>
    #include <stdlib.h>
    int main(int argc, char **argv)
    {
        unsigned a, b, c, d;
        for (int left = atoi(argv[argc - 1]); left > 0; left--)
            __asm__ volatile("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(0), "c"(0));
    }
"""
_EXPERIMENT = f"""
    rounds: 1
    platforms: {{vm: {{host: {{paging: nested, thp: always}}, guest: {{memory: 256MiB, vcpus: 1}}}}}}
    workloads: [{{name: ask, files: [ask], command: './ask {{{{ times }}}}', with: {{times: [0, {_EXITS}]}}}}]
"""


def check_cpuid_exits(folder, lab):
    """Returns the two steps into the guest."""
    subprocess.run(["cc", "-static", "-o", folder / "ask", write(folder / "ask.c", _PROGRAM)], check=True)
    file = write(folder / "exits.yml", _EXPERIMENT)
    done = sgxlab(
        "explain", file, "-i", lab.inventory, "--out", folder / "exits", "--allow-fallback", "--json"
    )
    found = json.loads(done.stdout)
    assert [(one["params"]["times"], one["cause"]) for one in found] == [(0, None), (_EXITS, None)]
    steps = [one["steps"][-1] for one in found]
    assert {(step["name"], step["pairs"]) for step in steps} == {("the guest", 1)}
    # The C library asks too, as each process starts.
    without, with_them = (step["counts_to"] for step in steps)
    assert with_them["vm_exits.cpuid"] - without["vm_exits.cpuid"] == _EXITS
    reasons = [count for name, count in with_them.items() if name.startswith("vm_exits.")]
    assert with_them["vm_exits"] == sum(reasons)
    assert with_them["page_faults"] > 0
    assert lab.root("ls /sys/kernel/tracing/instances; cat /sys/kernel/tracing/kprobe_events") == ""
    return steps
