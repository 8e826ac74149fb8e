"""Builds HTTP/2 frames and header blocks."""

from __future__ import annotations

import struct

DATA, HEADERS, RESET, SETTINGS, PING, CONTINUATION = 0, 1, 3, 4, 6, 9
END_STREAM, END_HEADERS = 1, 4
GET = b"\x82\x86\x84"  # GET http /, from the static table
OK = b"\x88"
NEWEST_ENTRY = b"\xbe"

_LONGEST_FRAME = 16384


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3, "big") + struct.pack("!BBI", kind, flags, stream) + payload


SERVER_START = frame(SETTINGS, 0, 0)
CLIENT_START = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + SERVER_START


def _string(text: bytes) -> bytes:
    if len(text) < 0x7F:
        return bytes([len(text)]) + text
    length, rest = [0x7F], len(text) - 0x7F
    while rest >= 0x80:
        length.append(0x80 | rest & 0x7F)
        rest >>= 7
    return bytes([*length, rest]) + text


def header(name: bytes, value: bytes, *, kept: bool = False) -> bytes:
    """One that is kept goes into the table."""
    return (b"\x40" if kept else b"\0") + _string(name) + _string(value)


def request(stream: int, more: bytes = b"") -> bytes:
    return frame(HEADERS, END_HEADERS | END_STREAM, stream, GET + more)


def response(stream: int, more: bytes = b"", body: bytes = b"") -> bytes:
    frames = [frame(HEADERS, END_HEADERS, stream, OK + more)]
    for at in range(0, len(body), _LONGEST_FRAME):
        frames.append(frame(DATA, 0, stream, body[at : at + _LONGEST_FRAME]))
    return b"".join(frames) + frame(DATA, END_STREAM, stream)


def streams(count: int) -> range:
    return range(1, 2 * count, 2)
