"""Writes a load, with the attacks mixed in, as a capture file."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path

import pcap_file
from comparison import CompareError
from traffic import START

from worst import attacks
from worst.case import Case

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
    times = count(START * 1_000_000, microseconds_apart)
    with path.open("wb", 1 << 20) as file:
        file.write(pcap_file.FILE_HEADER)
        file.writelines(map(pcap_file.record, times, frames))


def write(path: Path, case: Case, scale: float) -> None:
    write_frames(path, mixed(list(case.load(scale))), case.microseconds_apart)


def apart(job: Callable[[], None]) -> None:
    """Runs a job in a child, since an engine's peak memory starts from that of this process."""
    child = multiprocessing.get_context("fork").Process(target=job, daemon=True)
    child.start()
    child.join()
    if child.exitcode:
        raise CompareError("a capture could not be written")
