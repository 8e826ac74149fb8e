"""Checks that loss does not feed on itself: a capture with packets removed must cost no more."""

from __future__ import annotations

import random
from pathlib import Path

from comparison import CompareError

from worst import attacks
from worst.bench import Bench, Run
from worst.options import Options
from worst.table import Table, mib

SHARES = (0.01, 0.1)
MOST_TIME = 1.2  # for each packet, against the whole capture

_FILE_HEADER, _RECORD_HEADER, _LENGTH = 24, 16, slice(8, 12)
_LITTLE_ENDIAN, _BIG_ENDIAN = ("d4c3b2a1", "4d3cb2a1"), ("a1b2c3d4", "a1b23c4d")


def thin(whole: Path, thinned: Path, share: float) -> None:
    """Removes the same packets on every run."""
    chance = random.Random(1).random
    with whole.open("rb", 1 << 20) as source, thinned.open("wb", 1 << 20) as target:
        header = source.read(_FILE_HEADER)
        if header[:4].hex() not in _LITTLE_ENDIAN + _BIG_ENDIAN:
            raise CompareError(f"{whole} is not a classic pcap file; editcap -F pcap makes one")
        big = header[:4].hex() in _BIG_ENDIAN
        target.write(header)
        while len(record := source.read(_RECORD_HEADER)) == _RECORD_HEADER:
            frame = source.read(int.from_bytes(record[_LENGTH], "big" if big else "little"))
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
