"""Prints a table a row at a time, since each row takes a while."""

from __future__ import annotations

from worst.case import MIB

FIRST_WIDTH = 22


class Table:
    def __init__(self, *headings: str) -> None:
        self.widths = [max(len(heading), 9) for heading in headings[1:]]
        self.failed = False
        self.row(*headings)

    def row(self, name: str, *cells: str) -> None:
        padded = [cell.rjust(width) for cell, width in zip(cells, self.widths, strict=True)]
        print(name.ljust(FIRST_WIDTH), *padded, sep="  ", flush=True)

    def note(self, text: str) -> None:
        print(f"    {text}", flush=True)

    def fail(self, fault: str) -> None:
        self.failed = True
        self.note(f"FAILED: {fault}")


def mib(size: int) -> str:
    return f"{size / MIB:.0f}"
