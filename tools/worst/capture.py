"""Writes a load, with the attacks mixed in, as a capture file."""

from __future__ import annotations

import multiprocessing
import struct
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from comparison import CompareError
from traffic import START, Capture

from worst import attacks
from worst.case import Case

RECORD = struct.Struct("<IIII")
# This share of the load passes between two frames of an attack, as a round trip would let it.
ROUND_TRIP = 1 / 1000


def mixed(load: list[bytes]) -> Iterator[bytes]:
    planned = attacks.plan()
    for attack in planned:
        yield from attack.opening
    places = [
        (int(len(load) * (attack.moment + step * ROUND_TRIP)), frame)
        for attack in planned
        for step, frame in enumerate(attack.rest)
    ]
    done = 0
    for place, frame in sorted(places, key=lambda item: item[0]):
        yield from load[done:place]
        yield frame
        done = place


def write_frames(path: Path, frames: Iterable[bytes], microseconds_apart: int) -> None:
    now = START * 1_000_000
    remaining = iter(frames)
    with path.open("wb") as file:
        file.write(Capture().pcap())
        while batch := list(islice(remaining, 4096)):
            parts = []
            for frame in batch:
                size = len(frame)
                parts += [RECORD.pack(now // 1_000_000, now % 1_000_000, size, size), frame]
                now += microseconds_apart
            file.write(b"".join(parts))


def write(path: Path, case: Case, scale: float) -> None:
    write_frames(path, mixed(list(case.load(scale))), case.microseconds_apart)


def apart(job: Callable[[], None]) -> None:
    """Runs a job in a child, since an engine's peak memory starts from that of this process."""
    child = multiprocessing.get_context("fork").Process(target=job, daemon=True)
    child.start()
    child.join()
    if child.exitcode:
        raise CompareError("a capture could not be written")
