"""Runs nidsd with a set of rules and with many times as many, and tells how its costs grew."""

from __future__ import annotations

import argparse
import json
import os
import resource
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from comparison import CompareError
from comparison.engines import Engine, sets
from comparison.rules import SID
from multiply_rules import SHAPES, multiply, read_lines
from run_summary import read_summary
from worst.table import Table, mib

SHORTEST_TIME = 0.05
_SETTINGS = ("packet-alert-max=100000",)  # so that no copy's alert displaces another

Alert = tuple[int, str, str, int]


@dataclass(frozen=True)
class Result:
    rules: int
    load: float
    traffic: float
    memory: int
    alerts: Counter[Alert]


def _read_alerts(eve: Path) -> Counter[Alert]:
    with eve.open("rb") as file:
        records = (json.loads(line) for line in file if b'"event_type":"alert"' in line)
        return Counter(
            (r["alert"]["signature_id"], r["timestamp"], r.get("src_ip"), r.get("src_port"))
            for r in records
        )


def _time_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _measure(options: argparse.Namespace, rules: Path, repeats: int) -> Result:
    """Each of the runs is the mean of some repeats, so that a small set meets as much noise."""
    command = [str(options.nidsd), "-S", str(rules), "-r", str(options.capture), "--workers", "1"]
    command += ["-c", str(options.settings)] if options.settings else []
    engine = Engine("nidsd", "", [*command, *sets(_SETTINGS)], rules.with_suffix(".logs"))
    loads = []
    traffics = []
    for _ in range(options.runs):
        before = _time_of_children()
        for _ in range(repeats):
            engine.run(os.sched_getaffinity(0))
        traffics.append(fmean(timing.processor for timing in engine.timings[-repeats:]))
        loads.append((_time_of_children() - before) / repeats - traffics[-1])
    return Result(
        read_summary(engine.logs)["rules"]["loaded"],
        min(loads),
        min(traffics),
        max(timing.memory for timing in engine.timings),
        _read_alerts(engine.logs / "eve.json"),
    )


def _sids(path: Path) -> set[int]:
    return set(map(int, SID.findall(path.read_bytes())))


def _try_shape(options: argparse.Namespace, shape: str, folder: Path, table: Table) -> None:
    results = []
    lines = read_lines(options.rules)
    for times in (1, options.times):
        path = folder / f"{shape}-{times}.rules"
        if not path.exists():
            with path.open("w", encoding="latin-1") as file:
                file.writelines(multiply(lines, times, shape))
        result = _measure(options, path, options.times // times)
        results.append(result)
        cells = (f"{result.load:.2f}", f"{result.traffic:.2f}", mib(result.memory))
        table.row(f"{shape} x{times}", f"{result.rules:,}", *cells, f"{result.alerts.total():,}")
    small, large = results
    growths = {
        "load time": large.load / max(small.load, SHORTEST_TIME),
        "traffic time": large.traffic / max(small.traffic, SHORTEST_TIME),
        "memory": large.memory / small.memory,
    }
    table.row("  growth", "", *(f"x{growth:.1f}" for growth in growths.values()), "")
    for name, growth in growths.items():
        if growth > options.times:
            table.fail(f"{name} grew faster than the rules")
    sids = _sids(folder / f"{shape}-1.rules")
    again = Counter({alert: count for alert, count in large.alerts.items() if alert[0] in sids})
    if again != small.alerts:
        changed = sorted({alert[0] for alert in (again - small.alerts) + (small.alerts - again)})
        table.fail(f"{len(changed)} rules have other alerts in the large set: {changed[:10]}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/rulescale", description=__doc__)
    parser.add_argument("capture", type=Path)
    parser.add_argument("rules", type=Path, help="a file with one rule on a line")
    parser.add_argument("-c", dest="settings", type=Path, help="a file of settings")
    parser.add_argument("--times", type=int, default=10, help="how many times as many (10)")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="repeatable (all)")
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts (3)")
    parser.add_argument("--keep", type=Path, help="a folder to keep the rules in, and reuse them")
    parser.add_argument("--nidsd", type=Path, required=True, help="the program to measure")
    options = parser.parse_args()
    if options.times < 2 or options.runs < 1:
        parser.error("--times must be at least 2, and --runs at least 1")
    table = Table("set", "rules", "load s", "traffic s", "peak MiB", "alerts")
    try:
        with tempfile.TemporaryDirectory() as temporary:
            folder = options.keep or Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            for shape in options.shape or SHAPES:
                _try_shape(options, shape, folder, table)
    except (CompareError, OSError) as error:
        print(f"rulescale: {error}", file=sys.stderr)
        return 1
    return table.failed


if __name__ == "__main__":
    sys.exit(main())
