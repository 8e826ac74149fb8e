"""Reads Zeek's logs, and fails on a file that is not whole."""

import json
import re

DATE = r"\d{4}(?:-\d\d){5}"
WHOLE = re.compile(
    r"#separator \\x09\n#set_separator\t,\n#empty_field\t\(empty\)\n#unset_field\t-\n"
    rf"#path\t(?P<path>.+)\n#open\t{DATE}\n#fields\t(?P<fields>.+)\n#types\t(?P<types>.+)\n"
    rf"(?P<rows>(?:[^#].*\n)+)#close\t{DATE}\n"
)


def tsv_rows(path):
    """Each row by its columns' names, with the values as they are written."""
    text = path.read_bytes().decode()
    parts = WHOLE.fullmatch(text)
    assert parts, text
    assert path.name.startswith(parts["path"] + "."), path
    names = parts["fields"].split("\t")
    assert len(names) == len(parts["types"].split("\t"))
    lines = parts["rows"].split("\n")[:-1]
    return [dict(zip(names, line.split("\t"), strict=True)) for line in lines]


def json_rows(path):
    *lines, rest = path.read_bytes().decode().split("\n")
    assert not rest, rest
    return [json.loads(line) for line in lines]


def rotated(folder, log):
    """The log's earlier files, oldest first."""
    return sorted(
        path for path in folder.iterdir() if re.fullmatch(rf"{log}\.{DATE}\.log", path.name)
    )


def rows_so_far(path):
    """How many whole rows a running sensor has written."""
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return sum(not line.startswith(b"#") for line in lines)
