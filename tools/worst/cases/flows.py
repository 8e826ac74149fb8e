"""Loads that fill the flow table."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from traffic import ACK, SYN

from worst.case import FLOW, STREAM, Case, scaled
from worst.wire import TARGET, source, tcp, udp

_EVICTED = ("flow.get_used",)
_FLOWBITS = "".join(
    f'alert udp any any -> any 7000 (content:"mark"; flowbits:set,wc.{bit}; flowbits:noalert; '
    f"sid:{9100000 + bit};)\n"
    for bit in range(4)
)


def _port(number: int) -> int:
    return 1024 + number % 60000


def _syn_flood(scale: float) -> Iterator[bytes]:
    for number in range(scaled(1_000_000, scale)):
        yield tcp(source(number), TARGET, _port(number), 80, SYN, number * 7919, 0)


def _ack_flood(scale: float) -> Iterator[bytes]:
    for number in range(scaled(1_000_000, scale)):
        yield tcp(source(number), TARGET, _port(number), 80, ACK, number * 7919, number)


def _idle_udp(scale: float) -> Iterator[bytes]:
    for number in range(scaled(2_000_000, scale)):
        yield udp(source(number), TARGET, _port(number), 7000, b"idle")


def _idle_tcp(scale: float) -> Iterator[bytes]:
    for number in range(scaled(1_000_000, scale)):
        client, port = source(number), _port(number)
        yield tcp(client, TARGET, port, 80, SYN, 1000, 0)
        yield tcp(TARGET, client, 80, port, SYN | ACK, 5000, 1001)
        yield tcp(client, TARGET, port, 80, ACK, 1001, 5001)


def _mixed_flood(scale: float) -> Iterator[bytes]:
    for number in range(scaled(1_500_000, scale)):
        if number % 3:
            yield udp(source(number), TARGET, _port(number), 7000, b"idle")
        else:
            yield tcp(source(number), TARGET, _port(number), 80, SYN, number, 0)


def _flowbit_flood(scale: float) -> Iterator[bytes]:
    count = scaled(1_200_000, scale)
    for number in range(count):
        payload = b"idle" if number < count * 0.55 else b"mark"
        yield udp(source(number), TARGET, _port(number), 7000, payload)


def _vlan_twins(scale: float) -> Iterator[bytes]:
    for number in range(scaled(1000, scale)):
        frame = udp(source(number), TARGET, _port(number), 7000, b"idle")
        for vlan in range(1, 1001):
            yield frame[:12] + struct.pack("!HH", 0x8100, vlan) + frame[12:]


CASES = [
    Case("syn-flood", "SYNs from spoofed sources", _syn_flood, (FLOW, STREAM), _EVICTED),
    Case(
        "ack-flood", "Lone ACKs, each taken for a connection", _ack_flood, (FLOW, STREAM), _EVICTED
    ),
    Case("idle-udp", "UDP flows of one datagram each", _idle_udp, (FLOW,), _EVICTED),
    Case("idle-tcp", "Handshakes that nothing follows", _idle_tcp, (FLOW, STREAM), _EVICTED),
    Case(
        "mixed-flood",
        "SYNs among datagrams, to fill two caps",
        _mixed_flood,
        (FLOW, STREAM),
        _EVICTED,
    ),
    Case(
        "flowbit-flood",
        "Idle flows, and then flows that set flowbits",
        _flowbit_flood,
        (FLOW,),
        _EVICTED,
        rules=_FLOWBITS,
    ),
    Case(
        "vlan-twins", "The same addresses and ports on 1,000 VLANs", _vlan_twins, (FLOW,), _EVICTED
    ),
]
