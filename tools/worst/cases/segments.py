"""Loads on TCP reassembly."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, islice

from traffic import ACK, URG, http_request, http_response

from worst.case import FLOW, MIB, REASSEMBLY, STREAM, Case, scaled
from worst.wire import Connection, source

_CAPS = (FLOW, STREAM, REASSEMBLY)
_ENDLESS = {"stream.reassembly.depth": "0"}
_GAPS, _FLUSHES = ("tcp.reassembly_gap",), ("tcp.reassembly_early_flush",)
_DROP = 'drop tcp any any -> any any (content:"wc-never-sent"; sid:9100000;)\n'
_CHAT_PORT = 7000
_FULL = bytes(random.Random(1).choices(b"abcdefghijklmnopqrstuvwxyz ", k=1400))

Round = Callable[[Connection], Iterator[bytes]]


def _bytewise_http() -> Iterator[bytes]:
    for number in count():
        web = Connection(source(number))
        yield from web.open()
        yield from web.transfer(0, http_request("/" + "a/" * 100), 1)
        yield from web.transfer(1, http_response(_FULL), 1)
        yield from web.close()


def _one_byte_http(scale: float) -> Iterator[bytes]:
    return islice(_bytewise_http(), scaled(1_000_000, scale))


def _rounds(one_round: Round) -> Iterator[bytes]:
    chat = Connection(source(0), _CHAT_PORT)
    yield from chat.open()
    while True:
        yield from one_round(chat)


def _one_flow(one_round: Round, packets: int, scale: float) -> Iterator[bytes]:
    return islice(_rounds(one_round), scaled(packets, scale))


def _bytewise(chat: Connection) -> Iterator[bytes]:
    return chat.transfer(0, _FULL, 1)


def _scatter(chat: Connection, places: Sequence[int]) -> Iterator[bytes]:
    """A byte at each place, then an ACK for the holes too."""
    for place in places:
        yield chat.at(0, place, b"x")
    chat.next_seq[0] += max(places) + 1
    yield chat.segment(1)


def _descending(chat: Connection) -> Iterator[bytes]:
    """Just fewer pieces than make nidsd give a hole up."""
    return _scatter(chat, range(8000, 0, -2))


def _shuffled(chat: Connection) -> Iterator[bytes]:
    return _scatter(chat, random.Random(chat.next_seq[0]).sample(range(2, 16000, 2), 7000))


def _overlapping(chat: Connection) -> Iterator[bytes]:
    for place in range(2, len(_FULL), 2):
        yield chat.at(0, place, b"x")
    for turn in range(2000):
        yield chat.at(0, 1 + turn % 7, _FULL)
    chat.next_seq[0] += len(_FULL) + 7
    yield chat.segment(1)


def _crumbs(chat: Connection) -> Iterator[bytes]:
    """Inline, each is inspected with its neighbours."""
    for place in range(1, 4000):
        yield chat.at(0, place, b"x")
    yield chat.at(0, 0, b"x")
    chat.next_seq[0] += 4000
    yield chat.segment(1)


def _urgent(chat: Connection) -> Iterator[bytes]:
    for place in range(40000, 48000, 2):
        yield chat.at(0, place, b"x")
    for _ in range(19000):
        # The checksum stays right, as what the pointer adds is taken from the data.
        yield chat.segment(0, ACK | URG, b"xy")[:-4] + b"\0\1xx"
    chat.next_seq[0] += 10000
    yield chat.segment(1)


def _many_flows(flows: int, each: int, data: bytes, scale: float) -> Iterator[bytes]:
    chats = [Connection(source(number), _CHAT_PORT) for number in range(scaled(flows, scale))]
    for chat in chats:
        yield from chat.open()
        yield chat.segment(1)
    for turn in range(each):
        for chat in chats:
            yield chat.at(0, 1 + turn * (len(data) + 1), data)


CASES = [
    Case("one-byte-http", "HTTP exchanges, a byte to a segment", _one_byte_http),
    Case(
        "one-byte-stream",
        "One endless stream, a byte to a segment",
        partial(_one_flow, _bytewise, 1_000_000),
        _CAPS,
        settings=_ENDLESS,
    ),
    Case(
        "holes-descending",
        "One stream's bytes, last first, with a hole before each",
        partial(_one_flow, _descending, 500_000),
        _CAPS,
        _GAPS,
        settings=_ENDLESS,
    ),
    Case(
        "holes-shuffled",
        "The same in random order, and more than may wait",
        partial(_one_flow, _shuffled, 500_000),
        _CAPS,
        _GAPS,
        settings=_ENDLESS,
    ),
    Case(
        "holes-overlapped",
        "Segments that each contradict 1,400 pieces",
        partial(_one_flow, _overlapping, 50_000),
        _CAPS,
        settings=_ENDLESS,
    ),
    Case(
        "one-byte-behind-hole",
        "Runs of one-byte segments behind a hole, under a drop rule",
        partial(_one_flow, _crumbs, 500_000),
        _CAPS,
        rules=_DROP,
        settings=_ENDLESS,
    ),
    Case(
        "holes-urgent",
        "Urgent bytes, each of which shifts 4,000 waiting pieces",
        partial(_one_flow, _urgent, 500_000),
        _CAPS,
        settings=_ENDLESS,
    ),
    Case(
        "holes-full-size",
        "Full segments behind holes, in many connections",
        partial(_many_flows, 5000, 40, _FULL),
        _CAPS,
        _FLUSHES,
    ),
    Case(
        "holes-one-byte",
        "Single bytes behind holes, in many connections",
        partial(_many_flows, 5000, 200, b"x"),
        _CAPS,
        _FLUSHES,
        caps={REASSEMBLY: 64 * MIB},
    ),
]
