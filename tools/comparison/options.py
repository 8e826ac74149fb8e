"""The command line."""

from __future__ import annotations

import argparse
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from argument_types import key_value, positive

from comparison import CompareError

CAPTURE_MAGICS = ("a1b2c3d4", "d4c3b2a1", "a1b23c4d", "4d3cb2a1", "0a0d0d0a")
COMPRESSED_MAGICS = ("1f8b", "28b52ffd")


@dataclass(frozen=True)
class Options:
    capture: Path
    rules: Path
    nidsd: Path
    suricata: Path
    settings: Path | None
    overrides: tuple[str, ...]
    runs: int
    cores: tuple[int, ...]
    json: Path | None
    keep: Path | None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools/compare",
        description="Runs nidsd and Suricata with the same rules, settings and cores, and shows "
        "the speed of each and every alert on which they differ.",
    )
    add = parser.add_argument
    add("capture", type=Path, metavar="CAPTURE", help="a pcap or pcapng file")
    add("rules", type=Path, metavar="RULES", help="a rule file, plain or gzip, or a folder of them")
    add("--nidsd", default="nidsd", metavar="PATH", help="default: build it")
    add("--suricata", default="suricata", metavar="PATH", help="default: the one on the PATH")
    add("-c", type=Path, dest="settings", metavar="FILE", help="a suricata.yaml, for both")
    add(
        "--set",
        type=key_value,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a setting in both; repeatable",
    )
    add("--runs", type=positive, default=3, metavar="N", help="the best of N counts (default 3)")
    add("--cores", type=positive, default=1, metavar="N", help="for each engine (default 1)")
    add("--json", type=Path, metavar="FILE", help="write the results there too")
    add("--keep", type=Path, metavar="DIR", help="keep the settings and logs in this new folder")
    return parser


def program(name: str, flag: str, given: str) -> Path:
    found = shutil.which(given)
    if not found:
        raise CompareError(f"cannot find {name} as {given}; install it, or give {flag} PATH")
    return Path(found).absolute()


def _check_capture(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise CompareError(f"{path} is not a regular file")
    with path.open("rb") as file:
        magic = file.read(4).hex()
    if magic.startswith(COMPRESSED_MAGICS):
        raise CompareError(f"{path} is compressed, which Suricata cannot read; unpack it first")
    if magic not in CAPTURE_MAGICS:
        raise CompareError(f"{path} is not a pcap or pcapng file")


def _check_paths(args: argparse.Namespace) -> None:
    """Now, so that a mistake does not show only after the runs."""
    _check_capture(args.capture)
    if args.settings and not args.settings.is_file():
        raise CompareError(f"{args.settings}: no such settings file")
    if args.json and (args.json.is_dir() or not args.json.parent.is_dir()):
        raise CompareError(f"{args.json}: no file can be written there")
    if args.keep and args.keep.exists() and any(args.keep.iterdir()):
        raise CompareError(f"{args.keep} is not empty; --keep needs a new folder")


def parse(argv: list[str]) -> Options:
    parser = _parser()
    args = parser.parse_args(argv)
    available = sorted(os.sched_getaffinity(0))
    if args.cores > len(available):
        parser.error(f"--cores: only {len(available)} can be used here")
    _check_paths(args)
    return Options(
        capture=args.capture.absolute(),
        rules=args.rules,
        nidsd=program("nidsd", "--nidsd", args.nidsd),
        suricata=program("Suricata", "--suricata", args.suricata),
        settings=args.settings,
        overrides=tuple(args.set),
        runs=args.runs,
        cores=tuple(available[-args.cores :]),  # the first core takes most interrupts
        json=args.json,
        keep=args.keep,
    )
