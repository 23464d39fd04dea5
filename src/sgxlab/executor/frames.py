"""A JSON header with binary blobs behind it: the format of spool files and of the channel to a trial runner."""

from __future__ import annotations

import json
import struct
import zlib
from typing import Callable, Iterator, NamedTuple, Sequence

from .model import Json

_PREFIX = struct.Struct("<4sQI")
_MAGIC = b"SGXF"
# Most blobs come in one piece and are never copied, yet a damaged length cannot exhaust memory.
_LONGEST_READ = 1 << 24


class Frame(NamedTuple):
    header: Json
    blobs: Sequence[bytes] = ()


class BrokenFrame(Exception):
    """The stream ended or is damaged."""


def pieces(frame: Frame) -> list[bytes]:
    """The frame's bytes in order, with no blob copied."""
    head = json.dumps([frame.header, [(len(blob), zlib.crc32(blob)) for blob in frame.blobs]]).encode()
    return [_PREFIX.pack(_MAGIC, len(head), zlib.crc32(head)) + head, *frame.blobs]


def encode(frame: Frame) -> bytes:
    return b"".join(pieces(frame))


def _read_exactly(read: Callable[[int], bytes], count: int) -> bytes:
    parts = []
    while count:
        part = read(min(count, _LONGEST_READ))
        if not part:
            raise BrokenFrame("the stream ended")
        parts.append(part)
        count -= len(part)
    return b"".join(parts)


def _read_checked(read: Callable[[int], bytes], count: int, checksum: int) -> bytes:
    content = _read_exactly(read, count)
    if zlib.crc32(content) != checksum:
        raise BrokenFrame("the stream is damaged")
    return content


def decode(read: Callable[[int], bytes]) -> Frame:
    magic, length, checksum = _PREFIX.unpack(_read_exactly(read, _PREFIX.size))
    if magic != _MAGIC or not length:
        raise BrokenFrame("the stream is damaged")
    header, blobs = json.loads(_read_checked(read, length, checksum))
    return Frame(header, [_read_checked(read, *blob) for blob in blobs])


def whole_frames(read: Callable[[int], bytes]) -> Iterator[Frame]:
    """Stops at a torn tail, which is what a power cut leaves of the last record."""
    while True:
        try:
            yield decode(read)
        except BrokenFrame:
            return
