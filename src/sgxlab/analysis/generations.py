"""Whether a host's CPU is of the generation that a paper used."""

import re


def generation(cpu: str) -> int | None:
    """Intel's count for Core processors, in which Skylake is 6 and Kaby Lake 7."""
    if core := re.search(r"\bi[3579]-(1\d|[2-9])\d{2,3}", cpu):
        return int(core[1])
    if xeon := re.search(r"\bE3-\d{4}[A-Z]? ?v([2-6])", cpu, re.IGNORECASE):
        return int(xeon[1]) + 1
    return None


def unlike_cpu(ours: str | None, theirs: str) -> str:
    """A sentence, or nothing if the two are alike."""
    if not ours:
        return f"The CPU is unknown; the paper's was a {theirs}."
    plain = re.sub(r"\((R|TM)\)| CPU", "", ours)
    if theirs in plain or (generation(theirs) and generation(ours) == generation(theirs)):
        return ""
    return f"The CPU, {plain}, is not of the generation of the paper's {theirs}."
