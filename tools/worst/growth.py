"""Checks that time and memory grow no faster than the flows, or the capture's length."""

from __future__ import annotations

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import traffic

from worst import attacks, capture
from worst.bench import Bench, Run
from worst.case import scaled
from worst.options import Options
from worst.table import Table, mib
from worst.wire import TARGET, Connection, source, udp

FACTOR = 10
CLIENTS, GENERATIONS = 10_000, 3

# Ended flows time out in the course of the next generation or so, as they would on a network.
_GENERATION_MICROSECONDS = 60_000_000
_QUERY = traffic.dns_query("www.example.com")
_ANSWER = traffic.dns_answer(_QUERY)
_REQUEST = traffic.http_request("/news/today.html", {"Accept": "text/html"})
_RESPONSE = traffic.http_response(b"<p>Nothing has happened today.</p>\n" * 30)


def _visit(number: int) -> list[bytes]:
    client = source(number)
    frames = [udp(client, TARGET, 40000, 53, _QUERY), udp(TARGET, client, 53, 40000, _ANSWER)]
    web = Connection(client)
    return frames + web.open() + web.send(_REQUEST) + web.reply(_RESPONSE) + web.close()


def _frames(clients: int, generations: int) -> Iterator[bytes]:
    """The clients of a generation all have flows open at once, and take their turns at random."""
    shuffle = random.Random(1).shuffle
    for generation in range(generations):
        visits = [_visit(generation * clients + client) for client in range(clients)]
        for step in range(len(visits[0])):
            shuffle(visits)
            yield from (visit[step] for visit in visits)


def _measure(bench: Bench, clients: int, generations: int) -> Run:
    path = bench.folder / f"{clients}-by-{generations}.pcap"
    apart = max(1, _GENERATION_MICROSECONDS // (clients * len(_visit(0))))
    capture.apart(partial(capture.write_frames, path, _frames(clients, generations), apart))
    measured = bench.nidsd(path)
    if not bench.options.keep:
        path.unlink()
    return measured


def run(options: Options, folder: Path) -> bool:
    bench = Bench(options, folder / "growth", attacks.RULES, ())
    clients = scaled(CLIENTS, options.scale)
    table = Table("input", "packets", "flows", "CPU s", "ratio", "peak MiB", "ratio")
    usual = None
    for name, wider, longer in (
        ("usual", 1, 1),
        (f"{FACTOR} times the flows", FACTOR, 1),
        (f"{FACTOR} times the length", 1, FACTOR),
    ):
        ours = _measure(bench, clients * wider, GENERATIONS * longer)
        usual = usual or ours
        summary = ours.summary()
        time, memory = ours.processor / usual.processor, ours.memory / usual.memory
        counts = map(str, (summary["packets"]["seen"], summary["counters"]["flow.total"]))
        table.row(
            name, *counts, f"{ours.processor:.2f}", f"{time:.1f}", mib(ours.memory), f"{memory:.1f}"
        )
        if time > FACTOR:
            table.fail("the time grew faster than the input")
        if memory > FACTOR:
            table.fail("memory grew faster than the input")
    return not table.failed
