"""embed_rules.py ARRAY FILE...: prints rule files or scripts as C, for the program to carry."""

import sys
from pathlib import Path


def literal(data: bytes) -> str:
    plain = set(range(0x20, 0x7F)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in data) + '"'


def main() -> None:
    print('#include "daemon/rules/rule_files.h"\n')
    print(f"const struct nidsd_starter_file {sys.argv[1]}[] = {{")
    for path in map(Path, sys.argv[2:]):
        lines = map(literal, path.read_bytes().splitlines(keepends=True))
        print(f"    {{ {literal(f'built-in {path.name}'.encode())},", *lines, "},", sep="\n      ")
    print("    { NULL, NULL },\n};")


if __name__ == "__main__":
    main()
