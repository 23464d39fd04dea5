"""Small programs in sources/ that travel inside a trial's setup script."""

import shlex
from importlib import resources


def writing(name: str) -> str:
    """A command that writes the source into the working directory."""
    text = resources.files("sgxlab.workloads").joinpath("sources", name).read_text(encoding="utf-8")
    return f"printf %s {shlex.quote(text)} > {name}"
