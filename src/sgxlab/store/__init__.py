"""The run directory. Nothing outside this package knows its format, which docs/results.md describes."""

from sgxlab.store.directory import RunDirectory

__all__ = ["RunDirectory"]
