#!/usr/bin/env python3
"""Checks that includes point down the table of folders in docs/architecture.md, with no cycle."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
TABLE_ROW = re.compile(r"^\| `((?:src/)?[a-z]+)` \|", re.MULTILINE)
TREES = ("src", "capture", "matchers", "include")
PUBLIC = "include"


def read_layers(root: Path) -> list[str]:
    """From the top down. Anything may include the public API, which includes nothing of ours."""
    return [*TABLE_ROW.findall((root / "docs/architecture.md").read_text()), PUBLIC]


def layer_of(path: Path) -> str:
    return "/".join(path.parts[: 2 if path.parts[0] == "src" else 1])


def resolve(name: str) -> Path:
    return Path(name) if Path(name).parts[0] in (*TREES, "tests", "tools") else Path("src", name)


def read_includes(root: Path) -> dict[Path, list[Path]]:
    return {
        path.relative_to(root): [resolve(name) for name in INCLUDE.findall(path.read_text())]
        for tree in TREES
        for path in sorted((root / tree).rglob("*.[ch]"))
    }


def wrong_directions(includes: dict[Path, list[Path]], layers: list[str]) -> Iterator[str]:
    for source, headers in includes.items():
        if layer_of(source) not in layers:
            yield f"{source}: docs/architecture.md does not list its folder"
            continue
        allowed = layers[layers.index(layer_of(source)) :]
        for header in headers:
            if header not in includes:
                yield f"{source}: {header} is not a file of the product, named from its root"
            elif layer_of(header) not in allowed:
                yield f"{source}: includes {header}, which is above it"


def cycles(uses: dict[Path, list[Path]]) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "a cycle: " + " includes ".join(str(path) for path in reversed(error.args[1]))


def find_faults(root: Path) -> Iterator[str]:
    includes = read_includes(root)
    yield from wrong_directions(includes, read_layers(root))
    yield from cycles(includes)


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    faults = list(find_faults(root))
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
