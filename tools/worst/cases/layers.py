"""Frames that are mostly headers."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import partial

import traffic
from traffic import GRE, UDP

from worst.case import FLOW, Case, scaled
from worst.wire import TARGET, ip, source, udp

_ETHERNET = 14
_VXLAN_PORT, _VXLAN = 4789, bytes.fromhex("08000000 00000100")
_GRE_IPV4 = bytes.fromhex("0000 0800")
_DESTINATION_OPTIONS = 60
_DISTINCT = 1000
_TOO_DEEP = ("packets.skipped.decode.too_deep",)


def _repeated(frames: list[bytes], packets: int, scale: float) -> Iterator[bytes]:
    return (frames[number % len(frames)] for number in range(scaled(packets, scale)))


def _nested_gre(depth: int, scale: float) -> Iterator[bytes]:
    frames = []
    for number in range(scaled(_DISTINCT, scale)):
        frame = udp(source(number), TARGET, 40000, 7000, b"deep inside " * 20)
        for _ in range(depth):
            frame = ip(source(number), TARGET, GRE, _GRE_IPV4 + frame[_ETHERNET:])
        frames.append(frame)
    return _repeated(frames, 100_000, scale)


def _nested_vxlan(scale: float) -> Iterator[bytes]:
    for number in range(scaled(300_000, scale)):
        frame = udp(source(number), TARGET, 40000, 7000, b"deep inside")
        for level in range(3):
            frame = udp(source(number), TARGET, 40000 + level, _VXLAN_PORT, _VXLAN + frame)
        yield frame


def _extension_chain(scale: float) -> Iterator[bytes]:
    ends = "2001:db8::1", "2001:db8:1::80"
    datagram = traffic.udp((ends[0], 40000), (ends[1], 7000), b"at last")[40:]
    followers = [*[_DESTINATION_OPTIONS] * 169, UDP]
    chain = b"".join(bytes([follower, 0, 0, 0, 0, 0, 0, 0]) for follower in followers)
    packet = traffic.ip(*ends, _DESTINATION_OPTIONS, chain + datagram)
    return _repeated([traffic.ethernet(packet)], 200_000, scale)


def _label_stack(scale: float) -> Iterator[bytes]:
    frame = udp(source(0), TARGET, 40000, 7000, b"at last")
    labels = struct.pack("!I", 1000 << 12 | 64) * 339 + struct.pack("!I", 1000 << 12 | 0x140)
    return _repeated([frame[:12] + b"\x88\x47" + labels + frame[_ETHERNET:]], 200_000, scale)


CASES = [
    Case("tunnels-deep", "GRE in GRE, as deep as is decoded", partial(_nested_gre, 6), (FLOW,)),
    Case("tunnels-too-deep", "50 levels of GRE", partial(_nested_gre, 50), (FLOW,), _TOO_DEEP),
    Case(
        "tunnels-with-flows",
        "Three levels of VXLAN, each a new flow",
        _nested_vxlan,
        (FLOW,),
        ("flow.get_used",),
    ),
    Case("extension-headers", "170 IPv6 extension headers to a packet", _extension_chain, (FLOW,)),
    Case("label-stacks", "340 MPLS labels to a frame", _label_stack, (FLOW,)),
]
