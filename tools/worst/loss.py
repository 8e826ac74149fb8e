"""Checks that loss does not feed on itself: a capture with packets removed must cost no more."""

from __future__ import annotations

import random
from pathlib import Path

import pcap_file
from comparison import CompareError

from worst import attacks
from worst.bench import Bench, Run
from worst.options import Options
from worst.table import Table, mib

SHARES = (0.01, 0.1)
MOST_TIME = 1.2  # for each packet, against the whole capture


def thin(whole: Path, thinned: Path, share: float) -> None:
    """Removes the same packets on every run."""
    chance = random.Random(1).random
    with whole.open("rb", 1 << 20) as source, thinned.open("wb", 1 << 20) as target:
        header = source.read(len(pcap_file.FILE_HEADER))
        if not (order := pcap_file.byte_order(header)):
            raise CompareError(f"{whole} is not a classic pcap file; editcap -F pcap makes one")
        target.write(header)
        for record, frame in pcap_file.records(source, order):
            if chance() >= share:
                target.write(record + frame)


def _packets(run: Run) -> int:
    return int(run.summary()["packets"]["seen"])


def _nanoseconds(run: Run) -> float:
    return run.processor / max(_packets(run), 1) * 1e9


def run(options: Options, whole: Path, folder: Path) -> bool:
    bench = Bench(options, folder / "loss", attacks.RULES, ())
    table = Table("removed", "packets", "CPU ns each", "ratio", "peak MiB", "Suricata MiB")
    usual = 0.0
    for share in (0, *SHARES):
        path = bench.folder / f"less-{share * 100:.0f}.pcap" if share else whole.absolute()
        if share:
            thin(whole, path, share)
        ours, theirs = bench.nidsd(path), bench.suricata(path)
        if share and not options.keep:
            path.unlink()
        each = _nanoseconds(ours)
        usual = usual or each
        cells = [str(_packets(ours)), f"{each:.0f}", f"{each / usual:.2f}", mib(ours.memory)]
        table.row(f"{share:.0%}", *cells, mib(theirs.memory) if theirs else "-")
        if each > usual * MOST_TIME:
            table.fail("the time for each packet rose by more than a fifth")
        if theirs and ours.memory > theirs.memory:
            table.fail("more memory than Suricata")
    return not table.failed
