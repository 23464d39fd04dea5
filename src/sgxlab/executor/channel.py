"""The executor's end of the conversation with a trial runner."""

from __future__ import annotations

import socket

from .failures import Failure
from .frames import BrokenFrame, Frame, decode, encode
from .model import Json, Trial

_ANSWER_SECONDS = 300
_LONGEST_WAIT = 1e9  # A socket refuses much more.


class Channel:
    def __init__(self, connection: socket.socket, peer: str) -> None:
        self._connection = connection
        self._peer = peer

    def receive(self, timeout: float) -> Frame:
        self._connection.settimeout(timeout)
        try:
            # Buffered, or a large blob would arrive in pieces that have to be joined. Nothing is sent unasked.
            with self._connection.makefile("rb") as stream:
                return decode(stream.read)
        except socket.timeout:
            raise Failure(f"{self._peer} did not answer within {timeout:.0f} s") from None
        except (BrokenFrame, OSError):
            raise Failure(f"{self._peer} stopped unexpectedly") from None

    def ask(self, request: Json, timeout: float = _ANSWER_SECONDS) -> Frame:
        try:
            self._connection.sendall(encode(Frame(request)))
        except OSError:
            raise Failure(f"{self._peer} stopped unexpectedly") from None
        return self.receive(timeout)

    def observe(self) -> Json:
        return self.ask({}).header

    def stage(self, name: str, trial: Trial, arguments: Json) -> Frame:
        """The trial runner keeps each step's timeout; this one catches a guest that hangs."""
        service, runs = trial["service"], trial["warmup"] + trial["repeat"]
        steps = {
            "open": trial["setup"] + ([service["start"]] if service else []),
            "open_load": service["prepare"] if service else [],
            "close": trial["teardown"],
        }.get(name, [trial["measure"], *([trial["startup"]] if trial["startup"] else [])])
        seconds = sum(step["timeout"] for step in steps) * (runs if name == "measure" else 1)
        return self.ask(
            {"stage": name, "arguments": arguments}, min(seconds, _LONGEST_WAIT) + _ANSWER_SECONDS
        )

    def run_as_root(self, script: str) -> str:
        reply = self.ask({"script": script})
        output, errors = (blob.decode(errors="replace") for blob in reply.blobs)
        if reply.header["status"] != 0:
            raise Failure(
                f"a script in {self._peer} exited with status {reply.header['status']}: {errors[-2000:]}"
            )
        return output
