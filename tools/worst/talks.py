"""Turns application messages into the frames of many connections."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from worst.wire import TARGET, Connection, source

CLIENT, SERVER = 0, 1
DEPTH = 1_000_000  # a little under stream.reassembly.depth
_HOME = TARGET + 1

Turn = tuple[int, bytes]  # a side, and what it sends


def connection(number: int, port: int, *, outbound: bool = False) -> Connection:
    if outbound:
        return Connection(_HOME, port, source(number))
    return Connection(source(number), port)


def talk(link: Connection, turns: Iterable[Turn], size: int = 1460) -> Iterator[bytes]:
    """Leaves the connection open. The last ACK makes a passive sensor inspect the last turn."""
    yield from link.open()
    side = CLIENT
    for side, data in turns:
        yield from link.transfer(side, data, size)
    yield link.segment(side)


def repeated(
    count: int, port: int, turns: Sequence[Turn], size: int = 1460, *, closes: bool = True
) -> Iterator[bytes]:
    """The same conversation, from so many clients."""
    for number in range(count):
        link = connection(number, port)
        yield from talk(link, turns, size)
        if closes:
            yield from link.close()


def filled(unit: bytes, size: int) -> bytes:
    """As many whole units as fit, and one at least."""
    return unit * max(1, size // len(unit))
