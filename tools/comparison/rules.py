"""Gathers the rules into the one file that both engines load."""

from __future__ import annotations

import gzip
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from comparison import CompareError

FILE_NAME = "all.rules"
QUOTED = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')
MESSAGE = re.compile(rb'[(;]\s*msg\s*:\s*"([^"\\]*(?:\\.[^"\\]*)*)"')
SID = re.compile(rb"[(;]\s*sid\s*:\s*(\d{1,10})")
GID = re.compile(rb"[(;]\s*gid\s*:\s*(\d{1,10})")
THRESHOLD = re.compile(rb"[(;]\s*(?:threshold|detection_filter)\s*:")
READS_FILE = re.compile(rb"[(;]\s*(?:dataset|datarep|lua\w*|filemd5|filesha\d+)\s*:([^;]*)")


class RuleId(NamedTuple):
    gid: int
    sid: int

    def __str__(self) -> str:
        return f"sid {self.sid}" if self.gid == 1 else f"sid {self.gid}:{self.sid}"


@dataclass(frozen=True, slots=True)
class Rule:
    id: RuleId
    message: str
    has_threshold: bool


@dataclass
class RuleFile:
    """One rule on each line, so that an engine's complaint about a line names a rule."""

    path: Path
    lines: list[Rule] = field(default_factory=list)
    rejects: bool = False

    def by_id(self) -> dict[RuleId, Rule]:
        return {rule.id: rule for rule in self.lines}

    def left_out(self, refusals: Mapping[int, str]) -> dict[RuleId, str]:
        """From causes by line. A rule that is given twice is in if either of its lines is."""
        numbered = list(enumerate(self.lines, 1))
        loaded = {rule.id for line, rule in numbered if line not in refusals}
        return {rule.id: refusals[line] for line, rule in numbered if rule.id not in loaded}


def _texts(path: Path) -> Iterator[bytes]:
    """Without comments, and with continued lines joined."""
    pending = b""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for raw in file:
                line = raw.rstrip()
                if not line or line.lstrip().startswith(b"#"):
                    continue
                pending += line.removesuffix(b"\\")
                if not line.endswith(b"\\"):
                    yield pending
                    pending = b""
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CompareError(f"{path}: {error}") from error
    if pending:
        yield pending


def _describe(text: bytes) -> Rule:
    bare = QUOTED.sub(b"", text)
    gid, sid, message = GID.search(bare), SID.search(bare), MESSAGE.search(text)
    return Rule(
        RuleId(int(gid[1]) if gid else 1, int(sid[1]) if sid else 0),
        message[1].decode(errors="replace") if message else "",
        bool(THRESHOLD.search(bare)),
    )


def _link_companions(text: bytes, source: Path, folder: Path) -> None:
    """Suricata looks for a rule's dataset, script or list of hashes beside the rule file."""
    for value in READS_FILE.findall(text):
        for word in re.findall(rb"\w[\w./-]*", value):
            name = word.decode().split("/")[0]
            if (source / name).exists() and not (folder / name).exists():
                (folder / name).symlink_to((source / name).absolute())


def _files(source: Path) -> list[Path]:
    if source.is_dir():
        return sorted([*source.glob("[!.]*.rules"), *source.glob("[!.]*.rules.gz")])
    return [source]


def texts_in(source: Path) -> Iterator[bytes]:
    for file in _files(source):
        yield from _texts(file)


def gather(source: Path, folder: Path) -> RuleFile:
    folder.mkdir()
    rules = RuleFile(folder / FILE_NAME)
    with rules.path.open("wb") as out:
        for file in _files(source):
            for text in _texts(file):
                out.write(text + b"\n")
                rules.lines.append(_describe(text))
                rules.rejects |= text.lstrip().lower().startswith(b"reject")
                _link_companions(text, file.parent, folder)
    if not any(rule.id.sid for rule in rules.lines):
        raise CompareError(f"{source} holds no rules")
    return rules
