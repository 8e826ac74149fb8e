#!/usr/bin/env python3
"""Counts the notices that the shipped scripts raise on captures of ordinary traffic.

    tools/count_notices.py [--program build/nidsd] [--list] FOLDER_OR_CAPTURE...

Each capture is read by itself, with one worker and with two. The exit status is 1 if the two
differ, if a script fails, or on a notice of a scan, a flood, password guessing or a tunnel.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from run_summary import read_summary

ROOT = Path(__file__).resolve().parent.parent
CAPTURE_NAME = re.compile(r".*\.(pcap|pcapng|cap)(\.gz|\.zst)?")
NEVER_ORDINARY = re.compile("scan|flood|guess|tunnel", re.IGNORECASE)
SETTINGS = "outputs:\n  - eve-log:\n      types: [notice]\n"


class Notice(NamedTuple):
    note: str
    message: str


class RunError(Exception):
    pass


def captures_in(paths: list[Path]) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        if path.is_dir():
            found += sorted(file for file in path.iterdir() if CAPTURE_NAME.fullmatch(file.name))
        else:
            found.append(path)
    return found


def notices_of(program: Path, capture: Path, workers: int) -> list[Notice]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "settings.yaml").write_text(SETTINGS)
        (folder / "empty.rules").touch()
        command: list[str | Path] = [
            *(program, "-r", capture, "-l", folder, "--workers", str(workers), "--script", "all"),
            *("-c", folder / "settings.yaml", "-S", folder / "empty.rules"),
        ]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise RunError(done.stderr.strip())
        counters = read_summary(folder)["counters"]
        if counters.get("script.faults"):
            raise RunError(f"a script failed:\n{done.stderr.strip()}")
        records = map(json.loads, (folder / "eve.json").read_bytes().splitlines())
        notices = (record["notice"] for record in records if record["event_type"] == "notice")
        return sorted(Notice(notice["note"], notice.get("msg", "")) for notice in notices)


def examine(program: Path, capture: Path, lists: bool) -> tuple[list[Notice], list[str]]:
    """The capture's notices, and what is wrong with them."""
    try:
        one, two = (notices_of(program, capture, workers) for workers in (1, 2))
    except RunError as error:
        return [], [str(error)]
    for notice in one if lists else []:
        print(f"{capture.name}: {notice.note}: {notice.message!a}")
    faults = [f"false {note}: {text!a}" for note, text in one if NEVER_ORDINARY.search(note)]
    for these, those, who in ((one, two, "one worker"), (two, one, "two workers")):
        faults += [
            f"only with {who}: {note}: {text!a}" for note, text in Counter(these) - Counter(those)
        ]
    return one, faults


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="FOLDER_OR_CAPTURE")
    parser.add_argument("--program", type=Path, default=ROOT / "build/nidsd")
    parser.add_argument("--list", action="store_true", help="print every notice")
    args = parser.parse_args()
    captures = captures_in(args.paths)
    if not captures:
        parser.error("there is no capture in those folders")
    if not args.program.is_file():
        parser.error(f"{args.program} is not there; tools/run builds it")

    counts: Counter[str] = Counter()
    failed = False
    for capture in captures:
        notices, faults = examine(args.program.resolve(), capture, args.list)
        counts.update(notice.note for notice in notices)
        for fault in faults:
            print(f"{capture.name}: {fault}", file=sys.stderr)
            failed = True
    for note, count in sorted(counts.items()):
        print(f"{count:6} {note}")
    print(f"{counts.total():6} in {len(captures)} captures")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
