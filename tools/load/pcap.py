"""Reads a capture by conversation, and writes the file that the generator replays."""

from __future__ import annotations

import mmap
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pcap_file import FILE_HEADER, RECORD_HEADER, byte_order, record, records

from load.model import LoadError

ETHERNET_HEADER = 14
LONGEST_FRAME = 0xFFFF
VLAN_TYPES = (b"\x81\x00", b"\x88\xa8")
# By Ethernet type: where the two addresses lie in the IP header, and their length together.
ADDRESS_FIELDS = {b"\x08\x00": (12, 8), b"\x86\xdd": (8, 32)}


def address_span(frame: bytes) -> tuple[int, int]:
    """Where the IP addresses start and end; an empty span if there are none."""
    at = 12
    while frame[at : at + 2] in VLAN_TYPES:
        at += 4
    offset, length = ADDRESS_FIELDS.get(frame[at : at + 2], (0, 0))
    start = at + 2 + offset
    return (start, start + length) if start + length <= len(frame) else (0, 0)


def shifted(addresses: bytes, distance: int) -> bytes:
    """Moves the higher address up and the lower one down, within their last 16 bits.

    Both directions of a flow move alike, and the sum stays, so every checksum stays right.
    """
    half = len(addresses) // 2
    source, destination = addresses[:half], addresses[half:]
    if source == destination:
        return addresses

    def move(address: bytes, by: int) -> bytes:
        return address[:-2] + ((int.from_bytes(address[-2:]) + by) % 0xFFFF).to_bytes(2)

    up = distance if source > destination else -distance
    return move(source, up) + move(destination, -up)


def read_frames(path: Path, scratch: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        magic = file.read(4)
    if byte_order(magic) != "little":
        path = _converted(path, scratch / "converted.pcap")
    with path.open("rb", buffering=1 << 20) as file:
        if file.read(len(FILE_HEADER))[20:22] != FILE_HEADER[20:22]:
            raise LoadError(f"{path} does not hold Ethernet frames")
        for _, frame in records(file):
            if len(frame) > LONGEST_FRAME:
                return
            yield frame


def _converted(path: Path, copy: Path) -> Path:
    """Not with tcprewrite, which turns a short frame's padding into data."""
    with path.open("rb") as source, copy.open("wb") as target:
        command = ["tcpdump", "-r", "-", "-w", "-"]
        done = subprocess.run(command, stdin=source, stdout=target, stderr=subprocess.DEVNULL)
    if done.returncode:
        raise LoadError(f"{path} is no pcap or pcapng file")
    return copy


class Pool:
    """IP frames, grouped by the pair of hosts that exchange them."""

    def __init__(self, frames: Iterable[bytes]) -> None:
        self.frames: list[bytes] = []
        pairs: dict[bytes, list[int]] = defaultdict(list)
        for frame in frames:
            start, end = address_span(frame)
            if start < end:
                middle = (start + end) // 2
                pair = min(frame[start:end], frame[middle:end] + frame[start:middle])
                pairs[pair].append(len(self.frames))
                self.frames.append(frame)
        if not self.frames:
            raise LoadError("the traffic has no IP packet that can be sent on this rig")
        self._pairs = sorted(pairs.values(), key=len, reverse=True)
        self.longest = max(map(len, self.frames))
        self.mean_length = sum(map(len, self.frames)) / len(self.frames)

    def sample(self, count: int) -> list[bytes]:
        """About this many frames, in order: whole conversations, large and small in proportion."""
        share = count / len(self.frames)
        chosen: list[int] = []
        due = 0.0
        for numbers in self._pairs:
            due += share * len(numbers)
            if len(chosen) + len(numbers) / 2 <= due:
                chosen += numbers
        if abs(len(chosen) - count) > count / 4:  # a few conversations are most of the capture
            return self.frames[:count]
        return [self.frames[number] for number in sorted(chosen)]


class ReplayFile:
    """A capture whose addresses can be changed in place."""

    def __init__(self, path: Path, frames: Sequence[bytes], macs: bytes) -> None:
        self.path = path
        self.count = len(frames)
        self._places: dict[bytes, list[int]] = defaultdict(list)
        with path.open("wb", buffering=1 << 20) as file:
            at = file.write(FILE_HEADER)
            for frame in frames:
                start, end = address_span(frame)
                self._places[frame[start:end]].append(at + RECORD_HEADER.size + start)
                at += file.write(record(0, macs + frame[12:]))

    def shift(self, distance: int) -> None:
        """Puts every pair of addresses this far from where it was at first."""
        with self.path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
            for addresses, places in self._places.items():
                moved, length = shifted(addresses, distance), len(addresses)
                for place in places:
                    data[place : place + length] = moved
