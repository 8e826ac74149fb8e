"""HTTP messages, pipelines and streams that do not end."""

from __future__ import annotations

from collections.abc import Iterator

from traffic import http_request, http_response

from worst import http2
from worst.case import APP, MIB, Case, scaled
from worst.talks import CLIENT, DEPTH, SERVER, filled, repeated

_START = b"GET / HTTP/1.1\r\nHost: www.example.com\r\n"
_SHORT_REQUEST = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"
_SHORT_RESPONSE = b"HTTP/1.1 204 No Content\r\n\r\n"
_ATTACK = http_request("/", {"User-Agent": "wc-agent"})
_EVICTED, _TX_LIMIT = ("app_layer.evicted",), ("app_layer.tx_limit",)
_SMALL_CAP = {APP: 128 * MIB}
_RULES = """\
alert http any any -> any any (http.header; content:"wc-header"; sid:9100001;)
alert http any any -> any any (file.data; content:"wc-body"; sid:9100002;)
alert http any any -> any any (http.user_agent; content:"wc-agent"; sid:9100003;)
"""


def _sent(flows: int, data: bytes, scale: float, size: int = 1460) -> Iterator[bytes]:
    return repeated(scaled(flows, scale), 80, [(CLIENT, data)], size, closes=False)


def _names(count: int, value: bytes = b"v") -> bytes:
    return b"".join(b"X-%04d: %s\r\n" % (number, value) for number in range(count))


def _endless_line(scale: float) -> Iterator[bytes]:
    return _sent(100, _START + b"X-Long: " + b"a" * DEPTH, scale)


def _endless_headers(scale: float) -> Iterator[bytes]:
    return _sent(50, _START + _names(1000) + filled(b"X-0999: v\r\n", DEPTH) + b"\r\n", scale)


def _stalled_heads(scale: float) -> Iterator[bytes]:
    return _sent(5000, _START + _names(30, b"v" * 1000), scale)


def _dribbled_headers(scale: float) -> Iterator[bytes]:
    return _sent(500, _START + _names(200), scale, 1)


def _padded_heads(scale: float) -> Iterator[bytes]:
    head = _START + _names(200, b"v" * 1000) + b"User-Agent: wc-agent\r\n\r\n"
    return repeated(scaled(500, scale), 80, [(CLIENT, head), (SERVER, http_response())])


def _stalled_bodies(scale: float) -> Iterator[bytes]:
    turns = [(CLIENT, http_request()), (SERVER, http_response(b"a" * 40_000)[:-1000])]
    return repeated(scaled(4000, scale), 80, turns, closes=False)


def _unanswered(scale: float) -> Iterator[bytes]:
    return _sent(50, _SHORT_REQUEST * 10_000 + _ATTACK, scale)


def _dribbled_pipeline(scale: float) -> Iterator[bytes]:
    turns = [(CLIENT, _SHORT_REQUEST * 500 + _START), *[(CLIENT, b"X: v\r\n")] * 1000]
    return repeated(scaled(50, scale), 80, turns)


def _answered(scale: float) -> Iterator[bytes]:
    turns = [(CLIENT, _SHORT_REQUEST * 400), (SERVER, _SHORT_RESPONSE * 400)] * 10
    return repeated(scaled(100, scale), 80, [*turns, (CLIENT, _ATTACK)])


def _tiny_chunks(scale: float) -> Iterator[bytes]:
    head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
    response = head + b"1\r\na\r\n" * 100_000 + b"7\r\nwc-body\r\n0\r\n\r\n"
    return repeated(scaled(50, scale), 80, [(CLIENT, http_request()), (SERVER, response)])


def _many_files(scale: float) -> Iterator[bytes]:
    part = b'--b\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n%s\r\n'
    form = part % b"a" * 1200 + part % b"wc-body" + b"--b--\r\n"
    request = http_request("/", {"Content-Type": "multipart/form-data; boundary=b"}, form)
    return repeated(scaled(200, scale), 80, [(CLIENT, request), (SERVER, http_response())])


def _http2(flows: int, frames: bytes, scale: float) -> Iterator[bytes]:
    frames += http2.request(99_999, http2.header(b"user-agent", b"wc-agent"))
    turns = [(CLIENT, http2.CLIENT_START), (SERVER, http2.SERVER_START), (CLIENT, frames)]
    return repeated(scaled(flows, scale), 80, turns, closes=False)


def _open_streams(scale: float) -> Iterator[bytes]:
    return _http2(50, b"".join(map(http2.request, http2.streams(5000))), scale)


def _reset_streams(scale: float) -> Iterator[bytes]:
    pairs = (
        http2.request(n) + http2.frame(http2.RESET, 0, n, bytes(4)) for n in http2.streams(5000)
    )
    return _http2(50, b"".join(pairs), scale)


def _continuations(scale: float) -> Iterator[bytes]:
    more = http2.frame(http2.CONTINUATION, 0, 1, http2.header(b"x", b"v"))
    return _http2(50, http2.frame(http2.HEADERS, 0, 1, http2.GET) + filled(more, DEPTH // 2), scale)


def _pings(scale: float) -> Iterator[bytes]:
    return _http2(50, http2.frame(http2.PING, 0, 0, bytes(8)) * 20_000, scale)


CASES = [
    Case("endless-line", "A header that never ends", _endless_line, rules=_RULES),
    Case(
        "endless-headers",
        "A thousand names, and the last of them again and again",
        _endless_headers,
        rules=_RULES,
    ),
    Case(
        "stalled-heads",
        "Many requests that stop after 30 KB of headers",
        _stalled_heads,
        sheds=_EVICTED,
        caps=_SMALL_CAP,
        rules=_RULES,
    ),
    Case("dribbled-headers", "Headers a byte at a time", _dribbled_headers, rules=_RULES),
    Case(
        "padded-heads",
        "An attack behind 200 KB of headers",
        _padded_heads,
        rules=_RULES,
        alerts=(9100003,),
    ),
    Case(
        "stalled-bodies",
        "Many responses that stop just before their first inspection",
        _stalled_bodies,
        sheds=_EVICTED,
        caps=_SMALL_CAP,
        rules=_RULES,
    ),
    Case(
        "unanswered-pipeline",
        "Requests without responses",
        _unanswered,
        sheds=_TX_LIMIT,
        rules=_RULES,
        alerts=(9100003,),
    ),
    Case("dribbled-pipeline", "Small segments behind 500 open requests", _dribbled_pipeline),
    Case(
        "answered-pipeline",
        "Tiny requests and responses, 400 at a time",
        _answered,
        rules=_RULES,
        alerts=(9100003,),
    ),
    Case(
        "tiny-chunks",
        "An attack behind 100,000 chunks of one byte",
        _tiny_chunks,
        rules=_RULES,
        alerts=(9100002,),
    ),
    Case(
        "many-files",
        "An attack in the last of 1,201 files of a form",
        _many_files,
        sheds=("file.limit",),
        rules=_RULES,
        alerts=(9100002,),
    ),
    Case(
        "http2-streams",
        "Streams that are never answered",
        _open_streams,
        sheds=_TX_LIMIT,
        rules=_RULES,
        alerts=(9100003,),
    ),
    Case(
        "http2-resets",
        "Streams that are reset at once",
        _reset_streams,
        rules=_RULES,
        alerts=(9100003,),
    ),
    Case("http2-continuations", "A header block that never ends", _continuations, rules=_RULES),
    Case(
        "http2-pings", "Frames that are a transaction each", _pings, rules=_RULES, alerts=(9100003,)
    ),
]
