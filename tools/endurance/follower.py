"""Reads logs while they are written, renamed and deleted, as a log shipper does."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


class Follower:
    """Hands on each line of the files that fit a pattern, once."""

    def __init__(self, folder: Path, pattern: str, take: Callable[[bytes], None]) -> None:
        self._folder = folder
        self._pattern = pattern
        self._take = take
        self._open: dict[int, BinaryIO] = {}  # by inode, which is not used again while it is open
        self.files = 0
        self.lines = 0
        self.cut_lines = 0

    def _discover(self) -> None:
        for path in self._folder.glob(self._pattern):
            with suppress(FileNotFoundError):
                file = path.open("rb")
                if self._open.setdefault(os.fstat(file.fileno()).st_ino, file) is file:
                    self.files += 1
                else:
                    file.close()

    def read(self, *, last: bool = False) -> None:
        self._discover()
        for inode, file in list(self._open.items()):
            is_over = last or os.fstat(file.fileno()).st_nlink == 0
            while (line := file.readline()).endswith(b"\n"):
                self.lines += 1
                self._take(line)
            if is_over:
                self.cut_lines += bool(line)
                self._open.pop(inode).close()
            else:
                file.seek(-len(line), os.SEEK_CUR)
