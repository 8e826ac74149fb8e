"""The command line."""

from __future__ import annotations

import argparse
import itertools
import math
import os
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from argument_types import positive
from rig import BACK_ENDS

from load import sources
from load.engines import Programs
from load.model import NIDSD, LoadError, Setup
from load.search import Method

Item = TypeVar("Item")


@dataclass(frozen=True)
class Options:
    setups: list[Setup]
    programs: Programs
    method: Method
    seconds: float
    burst: int
    generator_cores: tuple[int, ...]
    out: Path


def _list_of(parse: Callable[[str], Item]) -> Callable[[str], list[Item]]:
    def comma_list(text: str) -> list[Item]:
        try:
            return [parse(word) for word in text.split(",")]
        except LoadError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return comma_list


def _matching(pattern: str) -> Callable[[str], str]:
    def word(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(f"'{text}' does not match {pattern}")
        return text

    return word


def _number(text: str) -> float:
    """Above zero, with k or M for thousands or millions."""
    found = re.fullmatch(r"(\d*\.?\d+)([kM]?)", text)
    if not found or not float(found[1]):
        raise argparse.ArgumentTypeError(f"'{text}' is no number above zero")
    return float(found[1]) * {"": 1, "k": 1e3, "M": 1e6}[found[2]]


def _existing(text: str) -> str:
    if not text or not Path(text).exists():
        raise argparse.ArgumentTypeError(f"'{text}' does not exist")
    return text


def _program(text: str) -> Path:
    if not (found := shutil.which(text)):
        raise argparse.ArgumentTypeError(f"'{text}' is no program")
    return Path(found).absolute()


def _cores(text: str) -> tuple[int, ...]:
    cores: set[int] = set()
    for word in text.split(","):
        first, _, last = _matching(r"\d{1,4}(-\d{1,4})?")(word).partition("-")
        cores.update(range(int(first), int(last or first) + 1))
    if not cores or not cores <= os.sched_getaffinity(0):
        raise argparse.ArgumentTypeError(f"{text} are not among this process's cores")
    return tuple(sorted(cores))


# In the order of Setup's fields: flag, parser of one value, default, help.
VARIATIONS: list[tuple[str, Callable[[str], object], str, str]] = [
    ("traffic", sources.check, "udp:64,udp:1518,storm", "FILE, udp:SIZE, tcp:N:WINDOW, storm"),
    ("back-end", _matching("|".join(BACK_ENDS)), "af-packet", ", ".join(BACK_ENDS)),
    ("mode", _matching("passive|inline"), "passive", "passive, inline"),
    ("workers", positive, "1", "of each sensor"),
    ("pinning", _matching("on|off"), "on", "on, off"),
    ("priority", _matching(r"-?\d+|(fifo|rr):\d+"), "0", "a nice level, fifo:N or rr:N"),
    ("matcher", str, "auto", "nidsd's multi-pattern matcher"),
    ("rules", _existing, "", "a file or folder"),
    ("sensors", positive, "1", "how many share the cores and the rate"),
]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools/loadtest",
        description="Finds the highest rate that nidsd holds without loss. See docs/loadtest.md.",
        allow_abbrev=False,
    )
    add = parser.add_argument_group("comma lists; every combination is measured").add_argument
    for name, parse, default, text in VARIATIONS:
        text += f" (default: {default or 'the starter set'})"
        add(f"--{name}", type=_list_of(parse), default=default or [""], metavar="LIST", help=text)

    add = parser.add_argument_group("the sensors").add_argument
    add("--nidsd", default="nidsd", metavar="PATH", help="in place of the one that is built")
    add("--suricata", type=_program, metavar="PATH", help="measure it too, on AF_PACKET")
    add("-c", dest="settings", type=_existing, metavar="FILE", help="settings for both engines")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="override one of them")
    add("--logs", type=_list_of(str), default=[], metavar="LIST", help="events besides alerts")
    add(
        "--ring", type=positive, default=32768, metavar="N", help="AF_PACKET's frames (%(default)s)"
    )
    add("--cpus", type=_cores, metavar="LIST", help="their cores (the upper half)")
    add("--generator-cpus", type=_cores, metavar="LIST", help="the generator's (the others)")

    add = parser.add_argument_group("the search; rates are packets a second").add_argument
    add("--start", type=_number, default="50k", metavar="RATE", help="first step (%(default)s)")
    add("--factor", type=_number, default=2, help="from one step to the next (%(default)s)")
    add("--max-rate", type=_number, default=math.inf, metavar="RATE", help="go no higher")
    add("--precision", type=_number, default=5, metavar="PERCENT", help="when to end (%(default)s)")
    add("--trials", type=positive, default=5, metavar="N", help="in each step (%(default)s)")
    add("--seconds", type=_number, default=2, help="of each trial (%(default)s)")
    add("--burst", type=positive, default=1, metavar="N", help="packets back to back (%(default)s)")
    add("--stop-at-loss", action="store_true", help="end a step at its first trial with loss")
    parser.add_argument(
        "--out", type=Path, default="loadtest", metavar="DIR", help="for the results (%(default)s)"
    )
    return parser


def _setups(args: argparse.Namespace) -> list[Setup]:
    lists = [getattr(args, name.replace("-", "_")) for name, *_ in VARIATIONS]
    setups = [Setup(NIDSD, *values) for values in itertools.product(*lists)]
    # NFQUEUE has no passive mode.
    return list(dict.fromkeys(replace(s, mode="inline") if s.routed else s for s in setups))


def parse(arguments: Sequence[str]) -> Options:
    parser = _parser()
    args = parser.parse_args(arguments)
    if args.factor <= 1:
        parser.error("--factor must be above 1")
    try:
        nidsd = _program(args.nidsd)
    except argparse.ArgumentTypeError as error:
        parser.error(f"argument --nidsd: {error}")
    free = tuple(sorted(os.sched_getaffinity(0) - set(args.generator_cpus or ())))
    cores = args.cpus or (free if args.generator_cpus else free[len(free) // 2 :])
    generator_cores = args.generator_cpus or tuple(core for core in free if core not in cores)
    if not cores or not generator_cores:
        parser.error("the sensor and the generator each need a core; see --generator-cpus")
    return Options(
        setups=_setups(args),
        programs=Programs(
            nidsd=nidsd,
            suricata=args.suricata,
            cores=cores,
            settings=Path(args.settings) if args.settings else None,
            overrides=tuple(args.set),
            log_types=tuple(args.logs),
            ring_frames=args.ring,
        ),
        method=Method(
            start=args.start,
            factor=args.factor,
            max_rate=args.max_rate,
            precision=args.precision / 100,
            trials=args.trials,
            stop_at_loss=args.stop_at_loss,
        ),
        seconds=args.seconds,
        burst=args.burst,
        generator_cores=generator_cores,
        out=args.out,
    )
