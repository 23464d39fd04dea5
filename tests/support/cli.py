"""Runs sgxlab as a user would."""

import json
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, suppress

COMMAND = [sys.executable, "-m", "sgxlab"]


def sgxlab(*arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, stdin=subprocess.DEVNULL, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


@contextmanager
def start_sgxlab(*arguments):
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell starts background jobs, such as a test run, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def await_line(process, text):
    """Returns all that it has printed since it was last read."""
    printed = ""
    while text not in printed:
        line = process.stdout.readline()
        assert line, printed
        printed += line
    return printed


def finish(process, status=0, seconds=120):
    """Returns the rest of what it printed."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    process.kill()
    printed = process.stdout.read()
    assert process.wait() == status and "Traceback" not in printed, printed
    return printed


def summary(folder):
    return json.loads(sgxlab("summary", folder, "--format", "json").stdout)


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(textwrap.dedent(text))
    return file


def wait_for(condition, seconds=60, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause)
    return result
