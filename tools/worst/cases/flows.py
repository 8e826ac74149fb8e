"""Loads that fill the flow table."""

from __future__ import annotations

from collections.abc import Iterator

from worst.case import FLOW, Case, scaled
from worst.wire import TARGET, source, udp


def _idle_udp(scale: float) -> Iterator[bytes]:
    for number in range(scaled(2_000_000, scale)):
        yield udp(source(number), TARGET, 1024 + number % 60000, 7000, b"idle")


CASES = [
    Case(
        "idle-udp",
        "UDP flows of one datagram each",
        _idle_udp,
        fills=(FLOW,),
        sheds=("flow.get_used",),
    ),
]
