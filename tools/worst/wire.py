"""Builds IPv4 frames by the million, with one pack each. traffic.py builds all other kinds."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from ipaddress import IPv4Address

from traffic import ACK, FIN, PSH, SYN, TCP, UDP

TARGET = int(IPv4Address("192.168.1.80"))
MORE_FRAGMENTS = 0x2000

_SOURCES, _SOURCE_COUNT = int(IPv4Address("100.64.0.0")), 1 << 22
_START = bytes.fromhex("020000000002 020000000001 0800 4500")
_IP = struct.Struct("!16sHHHBBHII")
_TCP = struct.Struct("!16sHHHBBHII HHIIBBHHH")
_UDP = struct.Struct("!16sHHHBBHII HHHH")
_TTL = 64
_WINDOW = 65535


def source(number: int) -> int:
    """An address outside HOME_NET. Four million numbers have one each, in no order."""
    return _SOURCES + number * 0x9E3779B1 % _SOURCE_COUNT


def _words(data: bytes) -> int:
    """Congruent to the sum of the 16-bit words, as any big-endian number is modulo 65535."""
    return int.from_bytes(data, "big") % 0xFFFF << 8 * (len(data) % 2)


def ip(
    src: int, dst: int, protocol: int, data: bytes, identifier: int = 1, fragment: int = 0
) -> bytes:
    """`fragment` is the field as sent: the offset in eights, and MORE_FRAGMENTS."""
    size = 20 + len(data)
    check = -(0x4500 + size + identifier + fragment + (_TTL << 8) + protocol + src + dst) % 0xFFFF
    return _IP.pack(_START, size, identifier, fragment, _TTL, protocol, check, src, dst) + data


def tcp(
    src: int, dst: int, sport: int, dport: int, flags: int, seq: int, ack: int, data: bytes = b""
) -> bytes:
    seq &= 0xFFFFFFFF
    ack &= 0xFFFFFFFF
    size = 40 + len(data)
    shared = src + dst + TCP + size
    outer = -(shared + 0x4501 + (_TTL << 8)) % 0xFFFF
    inner = shared - 20 + sport + dport + seq + ack + 0x5000 + flags + _WINDOW
    inner = -(inner + _words(data) if data else inner) % 0xFFFF
    headers = _TCP.pack(
        _START, size, 1, 0, _TTL, TCP, outer, src, dst,
        sport, dport, seq, ack, 0x50, flags, _WINDOW, inner, 0,
    )  # fmt: skip
    return headers + data


def udp(src: int, dst: int, sport: int, dport: int, data: bytes) -> bytes:
    size = 8 + len(data)
    shared = src + dst + UDP + size
    outer = -(shared + 20 + 0x4501 + (_TTL << 8)) % 0xFFFF
    inner = -(shared + sport + dport + size + _words(data)) % 0xFFFF or 0xFFFF
    headers = _UDP.pack(
        _START, 20 + size, 1, 0, _TTL, UDP, outer, src, dst, sport, dport, size, inner
    )
    return headers + data


@dataclass(slots=True)
class Connection:
    """Like traffic.Connection, but it returns its frames. Side 0 is the client."""

    client: int
    port: int = 80
    server: int = TARGET
    client_port: int = 40000
    next_seq: list[int] = field(default_factory=lambda: [1000, 5000])

    def at(self, side: int, shift: int, data: bytes, flags: int = ACK) -> bytes:
        """A segment that lies this far from its place. The stream stays put."""
        seq = self.next_seq[side] + shift
        ack = self.next_seq[1 - side] if flags & ACK else 0
        if side:
            return tcp(self.server, self.client, self.port, self.client_port, flags, seq, ack, data)
        return tcp(self.client, self.server, self.client_port, self.port, flags, seq, ack, data)

    def segment(self, side: int, flags: int = ACK, data: bytes = b"") -> bytes:
        frame = self.at(side, 0, data, flags)
        self.next_seq[side] += len(data) + bool(flags & (SYN | FIN))
        return frame

    def open(self) -> list[bytes]:
        return [self.segment(0, SYN), self.segment(1, SYN | ACK), self.segment(0)]

    def transfer(self, side: int, data: bytes, size: int = 1460) -> Iterator[bytes]:
        """In segments of this size. Every eighth is acknowledged, and the last."""
        for number, offset in enumerate(range(0, len(data), size), 1):
            yield self.segment(side, PSH | ACK, data[offset : offset + size])
            if number % 8 == 0 or offset + size >= len(data):
                yield self.segment(1 - side)

    def send(self, data: bytes, size: int = 1460) -> list[bytes]:
        return list(self.transfer(0, data, size))

    def reply(self, data: bytes, size: int = 1460) -> list[bytes]:
        return list(self.transfer(1, data, size))

    def close(self) -> list[bytes]:
        return [self.segment(0, FIN | ACK), self.segment(1, FIN | ACK), self.segment(0)]
