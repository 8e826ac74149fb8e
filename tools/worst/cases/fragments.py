"""Fragments of datagrams that never complete."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import partial
from itertools import count, islice

import traffic
from traffic import UDP

from worst.case import DEFRAG, Case, scaled
from worst.wire import MORE_FRAGMENTS, TARGET, ip, source

_EVICTED = ("defrag.tracker_hard_reuse",)
_FRAGMENT_HEADER = 44
_EIGHTS = 8000  # of a datagram that is nearly as long as can be


def _fragment(number: int, eights: int, data: bytes) -> bytes:
    return ip(source(number), TARGET, UDP, data, number & 0xFFFF, MORE_FRAGMENTS | eights)


def _lone(datagrams: int, size: int, scale: float) -> Iterator[bytes]:
    data = b"f" * size
    for number in range(scaled(datagrams, scale)):
        yield _fragment(number, number % 2 * 200, data)


def _lone_ipv6(scale: float) -> Iterator[bytes]:
    rest = struct.pack("!BBHI", UDP, 0, 1200 | 1, 0) + b"f" * 400
    frame = traffic.ethernet(traffic.ip("2001:db8::1", "2001:db8:1::80", _FRAGMENT_HEADER, rest))
    before, after = frame[:58], frame[62:]
    for number in range(scaled(400_000, scale)):
        yield before + number.to_bytes(4) + after


def _backwards() -> Iterator[bytes]:
    for number in count():
        for eights in range(_EIGHTS, 0, -1):
            yield _fragment(number, eights, b"eightful")


def _descending(scale: float) -> Iterator[bytes]:
    return islice(_backwards(), scaled(100_000, scale))


def _overlaps() -> Iterator[bytes]:
    for number in count():
        for eights in range(2, 180, 2):
            yield _fragment(number, eights, b"eightful")
        for turn in range(200):
            yield _fragment(number, 1 + turn % 5, bytes([turn]) * 1440)


def _overlapping(scale: float) -> Iterator[bytes]:
    return islice(_overlaps(), scaled(200_000, scale))


CASES = [
    Case(
        "fragments-full-size",
        "One full IPv4 fragment of each datagram",
        partial(_lone, 200_000, 1480),
        (DEFRAG,),
        _EVICTED,
    ),
    Case(
        "fragments-tiny",
        "Eight bytes of each datagram",
        partial(_lone, 1_000_000, 8),
        (DEFRAG,),
        _EVICTED,
    ),
    Case("fragments-ipv6", "One IPv6 fragment of each datagram", _lone_ipv6, (DEFRAG,), _EVICTED),
    Case(
        "fragments-descending",
        "8,000 fragments of each datagram, last first",
        _descending,
        (DEFRAG,),
    ),
    Case(
        "fragments-overlapped", "Fragments that each contradict 180 pieces", _overlapping, (DEFRAG,)
    ),
]
