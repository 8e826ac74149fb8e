"""The bytes of capture files, for the tools and tests that write or copy them."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO, Literal

ByteOrder = Literal["little", "big"]

ETHERNET = 1
FILE_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, ETHERNET)
RECORD_HEADER = struct.Struct("<IIII")

_BYTE_ORDERS: dict[str, ByteOrder] = {
    "d4c3b2a1": "little",
    "4d3cb2a1": "little",
    "a1b2c3d4": "big",
    "a1b23c4d": "big",
}
_LONGEST_FRAME = 1 << 24


def record(microseconds: int, frame: bytes) -> bytes:
    return RECORD_HEADER.pack(*divmod(microseconds, 1_000_000), len(frame), len(frame)) + frame


def byte_order(header: bytes) -> ByteOrder | None:
    """None unless these are the first bytes of a classic pcap file."""
    return _BYTE_ORDERS.get(header[:4].hex())


def records(file: BinaryIO, order: ByteOrder = "little") -> Iterator[tuple[bytes, bytes]]:
    """Each header and frame after the file's header, up to the first that is cut off."""
    while len(header := file.read(RECORD_HEADER.size)) == RECORD_HEADER.size:
        length = int.from_bytes(header[8:12], order)
        frame = file.read(min(length, _LONGEST_FRAME))
        if len(frame) < length:
            return
        yield header, frame


def pcapng_block(
    kind: int, layout: str, *fields: int, data: bytes = b"", order: str = "<"
) -> bytes:
    """The layout and the order are as the module struct has them."""
    body = struct.pack(order + layout, *fields) + data + bytes(-len(data) % 4)
    size = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + size + body + size


def pcapng_section(link_types: Iterable[int] = (ETHERNET,), order: str = "<") -> bytes:
    """Its head, with an interface of each type."""
    head = pcapng_block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1, order=order)
    return head + b"".join(pcapng_block(1, "HHI", kind, 0, 0, order=order) for kind in link_types)


def pcapng_packet(
    microseconds: int, frame: bytes, interface: int = 0, length: int | None = None, order: str = "<"
) -> bytes:
    """The length on the wire is the frame's, unless it is given."""
    sizes = len(frame), len(frame) if length is None else length
    time = divmod(microseconds, 2**32)
    return pcapng_block(6, "5I", interface, *time, *sizes, data=frame, order=order)
