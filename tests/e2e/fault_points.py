"""The points at which the programs of tests/faults allocate, and which of them are to fail.

NIDSD_ROUNDS is how many faults each test tries, or "all". NIDSD_SEED chooses others. NIDSD_ONLY, a
regular expression, keeps the points whose stack has such a place as "src/flow/table.c:31".
"""

import os
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import PROGRAM

SWEEP_LIBRARY = Path(PROGRAM).parent / "tests/faults/sweep_library"
FAULTY_PROGRAM = Path(PROGRAM).parent / "tests/faults/nidsd_with_faults"
ROUNDS = os.environ.get("NIDSD_ROUNDS")
ONLY = os.environ.get("NIDSD_ONLY")
LIBRARY_OR_BASE = "(?!src/daemon|src/output|capture)"
# The faults of other libraries that docs/library.md lists.
BEYOND_REACH = (
    r"in memset .*\n.*libhs\.so|#0 .*lib(pcap|jansson)\.so|out of dynamic memory in yy"
    r"|load\.c:\d+: lex_\w+: Assertion"
    r"| leak of .*\n.*\n.*\n +#2 .*(libmaxminddb|archive_read_open_memory2)"
)
FOREIGN_VARIANTS = 50 if ONLY else 3  # of the many points in a library that one call leads to


@dataclass(frozen=True)
class Point:
    id: str
    is_foreign: bool
    frames: tuple[str, ...]


def read_points(text):
    lines = re.findall(r"^([0-9a-f]+) ([01]) ([0-9a-f ]+)$", text, re.MULTILINE)
    return [Point(name, foreign == "1", tuple(frames.split())) for name, foreign, frames in lines]


def places(program, points):
    """The file and line of each frame."""
    frames = sorted({frame for point in points for frame in point.frames})
    command = ["addr2line", "-e", program]
    lines = subprocess.check_output(command, input="\n".join(frames), text=True).splitlines()
    short = (re.sub(r".*\.\./| .*", "", line) for line in lines)
    return dict(zip(frames, short, strict=True))


def conclude(test, program, made, wrong):
    """Each that went wrong is a point, its "+" or "", and what was amiss."""
    count = len(wrong)
    wrong = [fault for fault in wrong if not re.search(BEYOND_REACH, str(fault[2]))]
    if ROUNDS:
        tally = f"{made} faults, {len(wrong)} wrong, {count - len(wrong)} beyond reach"
        print(f"{test.id()}: {tally}", file=sys.stderr)
    if wrong:
        place = places(program, [point for point, _, _ in wrong])
        stacks = (" < ".join(map(place.get, point.frames)) for point, _, _ in wrong)
        reports = zip(stacks, wrong, strict=True)
        test.fail("".join(f"\n@ {stack} {lasts}\n{why}" for stack, (_, lasts, why) in reports))


def distinct(points, key, dice):
    """One for each key, or a few if they lie in a library."""
    groups = {}
    for point in points:
        groups.setdefault((point.is_foreign, key(point)), []).append(point)
    return [
        point
        for (is_foreign, _), group in groups.items()
        for point in dice.sample(group, min(len(group), FOREIGN_VARIANTS if is_foreign else 1))
    ]


def choose(program, points, usual_rounds, depth, skipped=None, wanted=None):
    """Points, each with "+" if the fault is to last.

    In a longer search, places that match "skipped" tell no two points apart, and one of those that
    do must match "wanted".
    """
    dice = random.Random(os.environ.get("NIDSD_SEED", "1"))
    frames = {point: point.frames for point in points}
    if ROUNDS or ONLY:
        place = places(program, points)
        if points and not any(re.search(r"/.*:\d", line) for line in place.values()):
            raise RuntimeError("a longer search needs a build with line numbers")
        if log := os.environ.get("NIDSD_PLACES"):
            with Path(log).open("a") as out:
                out.writelines(f"{line}\n" for line in set(place.values()))
        if ONLY:
            points = [p for p in points if any(re.search(ONLY, place[f]) for f in p.frames)]
        if skipped:
            frames = {p: [f for f in p.frames if not re.match(skipped, place[f])] for p in points}
        if wanted:
            points = [
                p for p in points if any(re.search(wanted, place[f]) for f in frames[p][:depth])
            ]
    else:  # the points in libraries differ from one system, and one run, to the next
        points = sorted((point for point in points if not point.is_foreign), key=lambda p: p.id)
    points = distinct(points, lambda point: tuple(frames[point][:depth]), dice)
    faults = [(point, lasts) for point in points for lasts in ("", "+")]
    if ROUNDS == "all":
        return faults
    return dice.sample(faults, min(len(faults), int(ROUNDS or usual_rounds)))
