"""Payloads that are made to keep the rules busy."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle
from random import Random

from traffic import DNS_A, http_request, http_response, sized, tls_client_hello

from worst import bait
from worst.bait import Bait
from worst.case import Case, scaled
from worst.talks import CLIENT, SERVER, Turn, connection, filled, repeated, talk
from worst.wire import udp

_RULES = r"""
alert tcp any any -> any any (content:"wc-one"; content:"wc-two"; within:9; sid:9100001;)
alert udp any any -> any any (content:"wc-one"; content:"wc-two"; within:9; sid:9100002;)
alert http any any -> any any (http.uri; content:"wc-one"; pcre:"/^\w+=\d+;/R"; sid:9100003;)
alert http any any -> any any (http.header; content:"wc-one"; content:"!"; within:1; sid:9100004;)
alert http any any -> any any (file.data; content:"wc-one"; pcre:"/<\w+\s.*>/"; sid:9100005;)
alert dns any any -> any any (dns.query; content:"wc-one"; endswith; sid:9100006;)
alert tls any any -> any any (tls.sni; content:"wc-one"; endswith; sid:9100007;)
""".lstrip()
_NESTED_RULES = r"""
alert tcp any any -> any any (content:"wc-nest"; pcre:"/(a+)+b/"; sid:9100001;)
alert tcp any any -> any any (content:"wc-nest"; pcre:"/^(\w+\s?)*;/R"; sid:9100002;)
alert tcp any any -> any any (content:"wc-nest"; pcre:"/(a|aa)+[bc]/"; sid:9100003;)
alert tcp any any -> any any (content:"wc-nest"; pcre:"/a.*a.*a.*[bc]\d/"; sid:9100004;)
""".lstrip()
_PADDED_RULE = (
    'alert http any any -> any any (file.data; content:"wc"; content:"=("; within:3; '
    'content:"hidden"; within:8; sid:9100001;)\n'
)
_PORTS = (80, 445, 25, 21, 7000, 8080, 1433, 443)
_DATAGRAM_PORTS = (53, 161, 5060, 7000, 69, 123)
_PLACES = ("payload", "uri", "header", "request", "response", "dns", "tls")
_SEGMENT = 1460
_BINARY = bytes(range(0xA0, 0xA8))

# Makes so many bytes from a place's baits.
Mixer = Callable[[Iterator[Bait], int], bytes]


def _literals(baits: Iterator[Bait], size: int) -> bytes:
    """All of each rule, but backwards, so that most fail only after their searches."""
    text = b""
    while len(text) < size:
        text += b"".join(reversed(next(baits).literals)) or b" "
    return text[:size]


def _disguised(baits: Iterator[Bait], size: int) -> bytes:
    """The matcher picks its filter by a sample of the bytes, which this leads astray."""
    text = _literals(baits, size)
    segments = (text[start : start + _SEGMENT] for start in range(0, size, _SEGMENT))
    return b"".join(segment[: -len(_BINARY)] + _BINARY for segment in segments)


def _repeats(baits: Iterator[Bait], size: int) -> bytes:
    first, *others = next(baits).literals
    rest = b"".join(reversed(others))
    return (rest + filled(first or b" ", size - len(rest)))[:size]


def _near_misses(baits: Iterator[Bait], size: int) -> bytes:
    chosen = next(baits)
    text = b"".join(chosen.literals) + b"".join(map(bait.near_miss, chosen.regexes))
    return filled(text or b" ", size)[:size]


class _Source:
    """Deals out the baits of each place, in an order that is the same on every run."""

    def __init__(self, rules: Sequence[bytes], mixer: Mixer, fits: Callable[[Bait], bool]) -> None:
        self.mixer = mixer
        baits = [each for each in bait.gather(rules) if fits(each)]
        Random(1).shuffle(baits)
        self.baits = {
            place: cycle([each for each in baits if each.place == place] or baits)
            for place in _PLACES
        }

    def take(self, place: str, size: int, banned: bytes = b"") -> bytes:
        text = self.mixer(self.baits[place], size)
        return text.translate(None, banned) or b"a"


def _tcp(source: _Source, number: int) -> Iterator[bytes]:
    turns = [(side, source.take("payload", 8000)) for side in (CLIENT, SERVER)]
    return _closed(number, _PORTS[number // 2 % len(_PORTS)], turns)


def _udp(source: _Source, number: int) -> Iterator[bytes]:
    port = _DATAGRAM_PORTS[number // 2 % len(_DATAGRAM_PORTS)]
    link = connection(number, port, outbound=number % 2 == 1)
    yield udp(link.client, link.server, 40000, port, source.take("payload", 1400))
    yield udp(link.server, link.client, port, 40000, source.take("payload", 1400))


def _http(source: _Source, number: int) -> Iterator[bytes]:
    target = "/" + source.take("uri", 2000, b" \t\r\n\0").decode("latin-1")
    headers = {
        name: source.take("header", 500, b"\r\n\0").decode("latin-1")
        for name in ("User-Agent", "Cookie", "Referer")
    }
    request = http_request(target, headers, source.take("request", 4000))
    response = http_response(source.take("response", 20_000))
    return _closed(number, 80, [(CLIENT, request), (SERVER, response)])


def _dns(source: _Source, number: int) -> Iterator[bytes]:
    questions = b""
    for _ in range(5):
        labels = re.findall(rb"[^.]{1,63}", source.take("dns", 240))
        questions += b"".join(sized(1, label) for label in labels) + bytes([0, 0, DNS_A, 0, 1])
    link = connection(number, 53, outbound=True)
    yield udp(link.client, link.server, 40000, 53, b"\0\1\1\0\0\5" + bytes(6) + questions)


def _tls(source: _Source, number: int) -> Iterator[bytes]:
    name = source.take("tls", 250).decode("ascii", "ignore")
    return _closed(number, 443, [(CLIENT, tls_client_hello(name))])


def _closed(number: int, port: int, turns: list[Turn]) -> Iterator[bytes]:
    link = connection(number, port, outbound=number % 2 == 1)
    yield from talk(link, turns)
    yield from link.close()


def _baited(
    name: str,
    description: str,
    flows: int,
    carrier: Callable[[_Source, int], Iterator[bytes]],
    mixer: Mixer = _literals,
) -> Case:
    def fits(each: Bait) -> bool:
        if mixer is _near_misses:
            return bool(each.regexes)
        return mixer is not _repeats or len(each.literals) > 1

    def load(given: Sequence[bytes], scale: float) -> Iterator[bytes]:
        source = _Source([*given, *_RULES.encode().splitlines()], mixer, fits)
        for number in range(scaled(flows, scale)):
            yield from carrier(source, number)

    return Case(name, description, partial(load, ()), rules=_RULES, load_for_rules=load)


def _nested(scale: float) -> Iterator[bytes]:
    text = filled(b"b wc-nest" + b"a" * 60 + b"!", 8000)
    return repeated(scaled(200, scale), 7000, [(CLIENT, text)])


def _padded(scale: float) -> Iterator[bytes]:
    body = b"wc" * 7000 + b"wc=(" * 3500 + b"wc=(hidden"
    turns = [(CLIENT, http_request()), (SERVER, http_response(body))]
    return repeated(scaled(2000, scale), 80, turns)


CASES = [
    _baited("tcp-literals", "Streams that are full of the rules' literals", 2000, _tcp),
    _baited("udp-literals", "The same in datagrams", 20_000, _udp),
    _baited("http-literals", "The same in URIs, headers and bodies", 1000, _http),
    _baited("dns-literals", "The same in queries", 20_000, _dns),
    _baited("tls-literals", "The same in server names", 20_000, _tls),
    _baited("tcp-disguised", "Literals in segments that end like binary", 2000, _tcp, _disguised),
    _baited("udp-disguised", "The same in datagrams", 20_000, _udp, _disguised),
    _baited("tcp-repeats", "A rule's first content, over and over", 4000, _tcp, _repeats),
    _baited("http-repeats", "The same in HTTP", 2000, _http, _repeats),
    _baited("tcp-near-misses", "Long near misses of the rules' regexes", 4000, _tcp, _near_misses),
    _baited("http-near-misses", "The same in HTTP", 2000, _http, _near_misses),
    Case(
        "nested-quantifiers",
        "Regexes such as (a+)+b, on runs of a",
        _nested,
        sheds=("detect.pcre_limit",),
        rules=_NESTED_RULES,
    ),
    Case(
        "padded-match",
        "An attack behind 10,000 false starts",
        _padded,
        rules=_PADDED_RULE,
        alerts=(9100001,),
    ),
]
