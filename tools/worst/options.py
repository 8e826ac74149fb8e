"""The command line."""

from __future__ import annotations

import argparse
import math
import os
from dataclasses import dataclass
from pathlib import Path

from argument_types import key_value, positive
from comparison.options import program

from worst.case import Case
from worst.cases import CASES

SMALLEST_SCALE = 0.002


@dataclass(frozen=True)
class Options:
    cases: tuple[Case, ...]
    scale: float
    nidsd: Path
    suricata: Path | None
    rules: Path | None
    overrides: tuple[str, ...]
    inline: bool
    rows: bool
    runs: int
    cores: tuple[int, ...]
    list_only: bool
    loss: Path | None
    growth: bool
    write: Path | None
    keep: Path | None


def _scale(text: str) -> float:
    if not SMALLEST_SCALE <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from {SMALLEST_SCALE} up")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools/worstcase",
        description="Writes captures that fill nidsd's caps, with ordinary attacks mixed in, and "
        "checks its memory, its alerts, its ledger and its speed beside Suricata's.",
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="default: all")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--list", action="store_true", help="only describe the cases")
    mode("--write", type=Path, metavar="DIR", help="only write their captures and rules there")
    mode(
        "--loss", type=Path, metavar="CAPTURE", help="no cases: remove 1%% and 10%% of its packets"
    )
    mode("--growth", action="store_true", help="no cases: ten times the flows, and the length")
    add("--scale", type=_scale, default=1.0, metavar="X", help="of loads and caps (default 1)")
    add("--nidsd", default="nidsd", metavar="PATH", help="default: build it")
    add("--suricata", metavar="PATH", help="run it too")
    add("-S", type=Path, dest="rules", metavar="RULES", help="more rules, as a file or a folder")
    add(
        "--set",
        type=key_value,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a setting in both; repeatable",
    )
    add("--simulate-ips", action="store_true", help="inline semantics in both")
    add("--rows", action="store_true", help="give nidsd --zeek-logs --script all")
    add("--runs", type=positive, default=1, metavar="N", help="the best of N counts (default 1)")
    add("--cores", type=positive, default=1, metavar="N", help="for each engine (default 1)")
    add("--keep", type=Path, metavar="DIR", help="keep captures and logs in this new folder")
    return parser


def parse(argv: list[str]) -> Options:
    parser = _parser()
    args = parser.parse_args(argv)
    available = sorted(os.sched_getaffinity(0))
    if args.cores > len(available):
        parser.error(f"--cores: only {len(available)} can be used here")
    by_name = {case.name: case for case in CASES}
    for name in args.cases:
        if name not in by_name:
            parser.error(f"there is no case {name!r}; see --list")
    if args.cases and (args.loss or args.growth):
        parser.error("--loss and --growth take no case")
    if args.keep and args.keep.exists() and any(args.keep.iterdir()):
        parser.error(f"{args.keep} is not empty; --keep needs a new folder")
    runs_nothing = args.list or args.write
    return Options(
        cases=tuple(by_name[name] for name in args.cases or by_name),
        scale=args.scale,
        nidsd=Path(args.nidsd) if runs_nothing else program("nidsd", "--nidsd", args.nidsd),
        suricata=program("Suricata", "--suricata", args.suricata) if args.suricata else None,
        rules=args.rules,
        overrides=tuple(args.set),
        inline=args.simulate_ips,
        rows=args.rows,
        runs=args.runs,
        cores=tuple(available[-args.cores :]),
        list_only=args.list,
        loss=args.loss,
        growth=args.growth,
        write=args.write,
        keep=args.keep,
    )
