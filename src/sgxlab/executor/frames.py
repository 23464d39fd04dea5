"""A JSON header with binary blobs behind it: the format of spool files and of the channel to a trial runner."""

from __future__ import annotations

import json
import struct
import zlib
from typing import Callable, Iterator, NamedTuple, Sequence

from .model import Json

_PREFIX = struct.Struct("<4sQI")
_MAGIC = b"SGXF"


class Frame(NamedTuple):
    header: Json
    blobs: Sequence[bytes] = ()


class BrokenFrame(Exception):
    """The stream ended or is damaged."""


def encode(frame: Frame) -> bytes:
    head = json.dumps([frame.header, [len(blob) for blob in frame.blobs]]).encode()
    body = b"".join([head, b"\n", *frame.blobs])
    return _PREFIX.pack(_MAGIC, len(body), zlib.crc32(body)) + body


def _read_exactly(read: Callable[[int], bytes], count: int) -> bytes:
    parts = []
    while count:
        part = read(min(count, 1 << 20))
        if not part:
            raise BrokenFrame("the stream ended")
        parts.append(part)
        count -= len(part)
    return b"".join(parts)


def decode(read: Callable[[int], bytes]) -> Frame:
    magic, length, checksum = _PREFIX.unpack(_read_exactly(read, _PREFIX.size))
    if magic != _MAGIC:
        raise BrokenFrame("the stream is damaged")
    body = _read_exactly(read, length)
    if not body or zlib.crc32(body) != checksum:
        raise BrokenFrame("the stream is damaged")
    start = body.index(b"\n") + 1
    header, sizes = json.loads(body[:start])
    blobs = []
    for size in sizes:
        blobs.append(body[start : start + size])
        start += size
    return Frame(header, blobs)


def whole_frames(read: Callable[[int], bytes]) -> Iterator[Frame]:
    """Stops at a torn tail, which is what a power cut leaves of the last record."""
    while True:
        try:
            yield decode(read)
        except BrokenFrame:
            return
