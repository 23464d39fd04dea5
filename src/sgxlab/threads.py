"""Work on several hosts at once. The threads are daemons, so that Ctrl-C never waits for a silent host."""

import signal
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from sgxlab.errors import SgxlabError

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_background(work: Callable[[], object]) -> threading.Event:
    """Returns what is set once the work has ended: Thread.join takes a thread for ended after Ctrl-C."""
    ended = threading.Event()

    def run() -> None:
        try:
            work()
        finally:
            ended.set()

    threading.Thread(target=run, daemon=True).start()
    return ended


def for_each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result | SgxlabError]:
    """One item's failure does not stop the others. A single item is worked on in this thread."""
    results: dict[int, Result | Exception] = {}

    def attempt(index: int) -> None:
        try:
            results[index] = work(items[index])
        except Exception as failure:
            results[index] = failure

    if threading.current_thread() is threading.main_thread():
        # Polars installs a handler that restarts system calls, under which Ctrl-C would not end a wait.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if len(items) == 1:
        attempt(0)
    else:
        for ended in [in_background(partial(attempt, index)) for index in range(len(items))]:
            ended.wait()
    ordered: list[Result | SgxlabError] = []
    for index in range(len(items)):
        result = results[index]
        if isinstance(result, Exception) and not isinstance(result, SgxlabError):
            raise result
        ordered.append(result)
    return ordered
