"""Reads from rules what would draw them in: their literals, and near misses of their regexes."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

_OPTION = re.compile(rb"\s*([\w.-]+)\s*(?::\s*((?:[^;\\]|\\.)*))?;")
_ATOM = re.compile(
    rb"(\(\?<?[=!]|\((?:\?P?<\w+>|\?[a-z-]*:?)?|\[\^?\]?(?:[^\]\\]|\\.)*\]|\\x[0-9a-fA-F]{2}|\\.|.)"
    rb"(?:([*+?])|\{(\d*)(,?)(\d*)\})?[?+]?",
    re.DOTALL,
)
_LONG_RUN = 300
_FAVOURITES = b"a0A /." + bytes(range(256))

# Where a keyword's bytes are put. Those of other buffers are left out.
_PLACES = {
    rb"pkt_data": "payload",
    rb"http[._](raw_)?uri(\.raw)?|http\.request_line": "uri",
    rb"http[._](user_agent|cookie|referer|host|(raw_)?header|request_header|start).*": "header",
    rb"http[._](request|client)_body": "request",
    rb"file[._]data|http[._](response|server)_body": "response",
    rb"dns[._]query": "dns",
    rb"tls[._]sni": "tls",
    rb"(http|dns|tls|ja[34]s?|ssh|smb|dce|dcerpc|krb5|sip|quic|base64)[._].*": "other",
}


@dataclass
class Bait:
    """Of one buffer of one rule."""

    protocol: bytes
    place: str
    literals: list[bytes] = field(default_factory=list)
    regexes: list[bytes] = field(default_factory=list)


@cache
def _place_of(keyword: bytes) -> str | None:
    return next((place for name, place in _PLACES.items() if re.fullmatch(name, keyword)), None)


def _literal(text: bytes) -> bytes:
    pieces = text.strip()[1:].rpartition(b'"')[0].split(b"|")
    return b"".join(
        bytes.fromhex(piece.decode()) if number % 2 else re.sub(rb"\\(.)", rb"\1", piece)
        for number, piece in enumerate(pieces)
    )


def _baits_of(rule: bytes) -> list[Bait]:
    head, _, options = rule.partition(b"(")
    protocol = b"".join(head.split()[1:2])
    baits = [Bait(protocol, "payload")]
    for keyword, value in _OPTION.findall(options):
        place = None if value else _place_of(keyword)
        if place:
            baits.append(Bait(protocol, place))
        elif keyword == b"content" and value.startswith(b'"'):
            baits[-1].literals.append(_literal(value))
        elif keyword == b"pcre" and value.startswith(b'"/'):
            baits[-1].regexes.append(value[2:].rpartition(b"/")[0])
    return [bait for bait in baits if any(bait.literals) or bait.regexes]


def gather(rules: Iterable[bytes]) -> Iterator[Bait]:
    for rule in rules:
        try:
            yield from _baits_of(rule)
        except ValueError:
            continue  # the engines report a malformed rule


@cache
def _byte_for(atom: bytes) -> bytes:
    try:
        with warnings.catch_warnings(action="ignore"):
            found = re.search(atom, _FAVOURITES)
    except re.error:
        return b""
    return found[0] if found else b""


def near_miss(regex: bytes) -> bytes:
    """Follows each first alternative, makes each open repeat long, and leaves out the end."""
    groups: list[list[bytes]] = [[]]
    closed = [False]  # by group: its first alternative is over
    for atom, sign, least, comma, most in _ATOM.findall(regex):
        if atom.startswith(b"("):
            groups.append([])
            closed.append(atom.endswith((b"=", b"!")))
            continue
        if atom == b"|":
            closed[-1] = True
            continue
        if atom == b")" and len(groups) > 1:
            text = b"".join(groups.pop())
            closed.pop()
        else:
            text = _byte_for(atom)
        is_open = sign in {b"*", b"+"} or (comma and not most)
        times = _LONG_RUN if is_open else int(most or least or 1)
        if text and not closed[-1]:
            groups[-1].append(text * min(times, max(1, _LONG_RUN // len(text))))
    whole = groups[0]
    return b"".join(whole[:-1] if len(whole) > 1 else whole)
