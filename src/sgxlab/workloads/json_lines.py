"""Reads a metric from the JSON that a command prints: one object on each line, or one document."""

import json
from collections.abc import Iterator
from contextlib import suppress

from sgxlab.spec.experiment import Metric
from sgxlab.workloads.result import Execution, UnusableOutput

_ABSENT = object()


def _documents(output: bytes) -> Iterator[object]:
    text = output.decode("utf-8-sig", errors="replace")
    try:
        yield json.loads(text)
    except (ValueError, RecursionError):
        for line in text.split("\n"):
            if line.lstrip().startswith("{"):
                with suppress(ValueError, RecursionError):
                    yield json.loads(line)


def _at(document: object, path: str) -> object:
    """A key may itself hold dots, as in `percentiles.99.9`."""
    if isinstance(document, list):
        document = {str(index): item for index, item in enumerate(document)}
    if not isinstance(document, dict):
        return _ABSENT
    if path in document:
        return document[path]
    inner = (
        _at(value, path[len(key) + 1 :]) for key, value in document.items() if path.startswith(f"{key}.")
    )
    return next((value for value in inner if value is not _ABSENT), _ABSENT)


def _values(output: bytes, path: str) -> list[object]:
    return [value for document in _documents(output) if (value := _at(document, path)) is not _ABSENT]


def read_json_metric(name: str, metric: Metric, execution: Execution) -> list[float]:
    path = metric.json_field or ""
    values = _values(execution.stdout, path) or _values(execution.stderr, path)
    subject = f"metric {name}: the field {path}"
    if not values:
        ending = (execution.stdout or execution.stderr)[-200:].decode(errors="replace")
        raise UnusableOutput(f"{subject} is in no JSON line of the output, which ends in {ending!r}")
    if metric.match == "only" and len(values) > 1:
        raise UnusableOutput(
            f"{subject} is in {len(values)} lines; set the metric's `match` to first, last or all"
        )
    numbers = []
    for value in {"first": values[:1], "last": values[-1:]}.get(metric.match, values):
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
            raise UnusableOutput(f"{subject} holds {json.dumps(value)[:40]}, which is not a finite number")
        numbers.append(float(value))
    return numbers
