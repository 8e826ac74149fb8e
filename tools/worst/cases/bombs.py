"""Bodies and headers that are small on the wire and large, or slow, when they are unpacked."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from functools import partial

from traffic import http_request, http_response

from worst import http2
from worst.case import MIB, Case, scaled
from worst.talks import CLIENT, SERVER, filled, repeated

# Without a rule on bodies, nothing would be unpacked.
_BODY_RULE = (
    'alert http any any -> any any (flow:to_client; file.data; content:"wc-body"; sid:9100001;)\n'
)
_GZIP_HEADER = b"\x1f\x8b\x08" + bytes(7)
_BROTLI_WINDOW = 1 << 24


def _deflated(piece: bytes, times: int) -> bytes:
    """A full flush forgets the history, so one piece's blocks can be repeated."""
    packer = zlib.compressobj(9, wbits=-15)
    blocks = packer.compress(piece) + packer.flush(zlib.Z_FULL_FLUSH)
    return blocks * times + packer.flush()


def _gzip(piece: bytes, times: int = 1) -> bytes:
    check = 0
    for _ in range(times):
        check = zlib.crc32(piece, check)
    trailer = check.to_bytes(4, "little") + (len(piece) * times).to_bytes(4, "little")
    return _GZIP_HEADER + _deflated(piece, times) + trailer


def _bits(*fields: tuple[int, int]) -> bytes:
    """Each field is a value and its width. Deflate and brotli both start from the lowest bit."""
    number = width = 0
    for value, size in fields:
        number |= value << width
        width += size
    return number.to_bytes((width + 7) // 8, "little")


def _brotli_start() -> list[tuple[int, int]]:
    """The largest window, and the head of a block that fills it."""
    return [(0b1111, 4), (0, 1), (2, 2), (_BROTLI_WINDOW - 1, 24)]


def _brotli() -> bytes:
    """Each code has one symbol, so 16 MiB of one letter take no bits at all."""
    no_options, one_symbol = (0, 14), (1, 4)
    long_insert, least_inserted = 504, 22594
    codes = [one_symbol, (ord("a"), 8), one_symbol, (long_insert, 10), one_symbol, (0, 6)]
    return _bits(
        *_brotli_start(), no_options, *codes, (_BROTLI_WINDOW - least_inserted, 24), (0b11, 2)
    )


def _plain_gzip() -> bytes:
    return _gzip(bytes(MIB), 4)


def _plain_deflate() -> bytes:
    return _deflated(bytes(MIB), 4)


def _layered() -> bytes:
    return _gzip(_gzip(bytes(MIB), 256))


def _hollow() -> bytes:
    """The inner layer is empty blocks: it never yields a byte, so it reaches no body limit."""
    empty_blocks = _bits(*[(0b010, 10)] * 4)
    return _gzip(_GZIP_HEADER + filled(empty_blocks, 4 * MIB))


def _http1(
    flows: int, each: int, coding: str, body: Callable[[], bytes], scale: float
) -> Iterator[bytes]:
    response = http_response(body(), {"Content-Encoding": coding})
    total = scaled(flows * each, scale)
    each = min(each, total)
    return repeated(total // each, 80, [(CLIENT, http_request()), (SERVER, response)] * each)


def _http2(flows: int, coding: bytes, body: Callable[[], bytes], scale: float) -> Iterator[bytes]:
    total = scaled(flows * 50, scale)
    streams = http2.streams(min(50, total))
    more, packed = http2.header(b"content-encoding", coding), body()
    requests = http2.CLIENT_START + b"".join(map(http2.request, streams))
    responses = http2.SERVER_START + b"".join(http2.response(n, more, packed) for n in streams)
    return repeated(total // len(streams), 80, [(CLIENT, requests), (SERVER, responses)])


def _brotli_windows(scale: float) -> Iterator[bytes]:
    start = _bits(*_brotli_start(), (1, 1)) + b"stored as it is"
    response = http_response(start + bytes(1000), {"Content-Encoding": "br"})[:-1000]
    turns = [(CLIENT, http_request()), (SERVER, response)]
    return repeated(scaled(100, scale), 80, turns, closes=False)


def _hpack(scale: float) -> Iterator[bytes]:
    first, *others = http2.streams(40)
    requests = http2.request(first, http2.header(b"x-long", b"a" * 4000, kept=True))
    requests += b"".join(http2.request(n, http2.NEWEST_ENTRY * 1000) for n in others)
    turns = [(CLIENT, http2.CLIENT_START + requests), (SERVER, http2.SERVER_START)]
    return repeated(scaled(50, scale), 80, turns)


def _case(name: str, description: str, load: Callable[[float], Iterator[bytes]]) -> Case:
    return Case(name, description, load, rules=_BODY_RULE)


CASES = [
    _case(
        "gzip-bombs",
        "4 MiB of zeros in gzip, on each of many flows",
        partial(_http1, 4000, 1, "gzip", _plain_gzip),
    ),
    _case(
        "deflate-bombs",
        "The same in deflate, 200 times on each of a few flows",
        partial(_http1, 20, 200, "deflate", _plain_deflate),
    ),
    _case(
        "layered-bombs",
        "256 MiB of zeros in two layers of gzip",
        partial(_http1, 4000, 1, "gzip, gzip", _layered),
    ),
    Case(
        "hollow-bombs",
        "Two layers, of which the inner is millions of empty blocks",
        partial(_http1, 200, 1, "gzip, gzip", _hollow),
        sheds=("app_layer.work_limit",),
        rules=_BODY_RULE,
    ),
    _case(
        "brotli-bombs",
        "16 MiB in 14 bytes of brotli",
        partial(_http1, 500, 1, "br", _brotli),
    ),
    Case(
        "brotli-windows",
        "Bodies that ask for brotli's largest window, and then stall",
        _brotli_windows,
        rules=_BODY_RULE,
    ),
    _case(
        "http2-gzip-bombs",
        "Gzip bombs on 50 streams of each flow",
        partial(_http2, 10, b"gzip", _plain_gzip),
    ),
    _case(
        "http2-brotli-bombs",
        "Brotli bombs on 50 streams of each flow",
        partial(_http2, 4, b"br", _brotli),
    ),
    Case(
        "hpack-bombs",
        "Requests that name one 4 KB table entry a thousand times",
        _hpack,
        sheds=("app_layer.work_limit",),
        rules='alert http any any -> any any (http.header; content:"wc-header"; sid:9100001;)\n',
    ),
]
