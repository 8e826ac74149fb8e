"""The folder of a sensor under trial: its settings, rules and scripts, which keep changing."""

from __future__ import annotations

import gzip
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from endurance.planted import planted_rules

FILES = Path(__file__).with_name("site")
FIRST_PASSING_SID = 992000000
PASSING_RULES = 20
# At each turn, one in so many of the given rules is left out, or gets a new expression.
LEFT_OUT_PERIOD, REWRITTEN_PERIOD = 50, 10


def passing_rules(turn: int) -> Iterator[str]:
    """Half of them are new at each turn, with their expressions, and half are a turn old."""
    for number in range(turn * PASSING_RULES // 2, (turn + 2) * PASSING_RULES // 2):
        expression = "|".join(f"{number + step:03x}[a-f]{{1,3}}" for step in range(1 + number % 9))
        yield (
            f'alert http any any -> any any (http.uri; content:"/page/"; pcre:"/{expression}/"; '
            f"threshold:type limit, track by_src, count 1, seconds 5; "
            f"sid:{FIRST_PASSING_SID + number};)\n"
        )


def revised(path: Path, turn: int) -> Iterator[bytes]:
    """A comment in an expression has it compiled anew, and keeps its meaning."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        follows_on = False
        for place, line in enumerate(lines, turn):
            goes_on = line.rstrip().endswith(b"\\")
            if place % LEFT_OUT_PERIOD or follows_on or goes_on:
                yield line.replace(b'pcre:"/', b'pcre:"/(?#%d)' % (place // REWRITTEN_PERIOD))
            follows_on = goes_on


class Site:
    def __init__(self, folder: Path, rules: Sequence[Path] = (), more_settings: str = "") -> None:
        self.folder = shutil.copytree(FILES, folder)
        self.logs = folder / "logs"
        self._given = {folder / f"given-{n}.rules": path for n, path in enumerate(rules)}
        self.turn = -1
        with (folder / "nidsd.yaml").open("a") as settings:
            settings.write(more_settings)
        self.change_rules()

    def arguments(self) -> list[str | Path]:
        arguments: list[str | Path] = ["-c", self.folder / "nidsd.yaml", "-l", self.logs]
        arguments += ["--workers", "2", "--script", "all", "--script", self.folder / "policy.lua"]
        arguments += ["--intel", self.folder / "indicators.intel"]
        arguments += ["--set", f"threshold-file={self.folder / 'threshold.config'}"]
        for path in (self.folder / "shared.rules", self.folder / "changing.rules", *self._given):
            arguments += ["-S", path]
        # Where the lists and scripts of the given rules are.
        for path in list(self._given.values())[:1]:
            arguments += ["--set", f"default-rule-path={path.resolve().parent}"]
        return arguments

    def replace(self, path: Path, text: bytes) -> None:
        draft = path.with_suffix(".new")
        draft.write_bytes(text)
        draft.replace(path)

    def change_rules(self) -> None:
        self.turn += 1
        own = planted_rules(self.turn) + "".join(passing_rules(self.turn))
        self.replace(self.folder / "changing.rules", own.encode())
        for copy, path in self._given.items():
            self.replace(copy, b"".join(revised(path, self.turn)))

    def move_logs_aside(self) -> None:
        """As logrotate does before its SIGHUP, keeping one old file of each."""
        for name in ("eve.json", "fast.log", "conn.log"):
            if (self.logs / name).exists():
                (self.logs / name).replace(self.logs / f"{name}.1")
