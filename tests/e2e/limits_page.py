"""Reads the figures of docs/limits.md, so that the tests hold the program to that page."""

import re
from functools import cache

from harness import ROOT

UNITS = {None: 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


@cache
def rows():
    """The value of each limit and the last cell of its row, by the first cell without markup."""
    found = {}
    for line in (ROOT / "docs/limits.md").read_text().splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        figure = len(cells) > 1 and re.match(r"(\d[\d,]*)(?: ([KMG]iB))?", cells[1])
        if figure:
            name = re.sub(r"\]\(.*?\)|[\[`]", "", cells[0])
            found[name] = int(figure[1].replace(",", "")) * UNITS[figure[2]], cells[-1]
    return found


def limit(name):
    return rows()[name][0]
