"""Messages of other protocols that loop, nest or never end."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from traffic import DNS_A, dcerpc_pdu, sized, smb2_message

from worst import quic
from worst.case import APP, MIB, Case, scaled
from worst.talks import CLIENT, SERVER, Turn, filled, repeated
from worst.wire import TARGET, source, udp

_EVICTED, _TX_LIMIT = ("app_layer.evicted",), ("app_layer.tx_limit",)
_WORK_LIMIT = ("app_layer.work_limit",)
_SMALL_CAP = {APP: 128 * MIB}
_DNS_HEADER = 12
_QUESTION = struct.pack("!HH", DNS_A, 1)
_FILE_RULE = 'alert smtp any any -> any any (file.data; content:"wc-body"; sid:9100001;)\n'
_STUB_RULE = 'alert dcerpc any any -> any any (dcerpc.stub_data; content:"wc-stub"; sid:9100001;)\n'


def _pointer(offset: int) -> bytes:
    return struct.pack("!H", 0xC000 | offset)


def _questions(names: list[bytes]) -> bytes:
    return struct.pack("!6H", 1, 0x0100, len(names), 0, 0, 0) + _QUESTION.join([*names, b""])


def _datagrams(count: int, port: int, data: bytes, scale: float) -> Iterator[bytes]:
    for number in range(scaled(count, scale)):
        yield udp(source(number), TARGET, 40000, port, data)


def _pointer_loops(scale: float) -> Iterator[bytes]:
    there_and_back = [_pointer(_DNS_HEADER + 6), _pointer(_DNS_HEADER)]
    return _datagrams(2000, 53, _questions(there_and_back * 115), scale)


def _pointer_chains(scale: float) -> Iterator[bytes]:
    """Each name is a label, and then all of the name before it."""
    names, offset = [b"\1a\0"], _DNS_HEADER
    while len(names) < 170:
        names.append(b"\1a" + _pointer(offset))
        offset += len(names[-2]) + len(_QUESTION)
    return _datagrams(2000, 53, _questions(names), scale)


def _long_names(scale: float) -> Iterator[bytes]:
    name = sized(1, b"a" * 63) * 15 + b"\0"
    message = sized(2, _questions([name, *[_pointer(_DNS_HEADER)] * 10_000]))
    return repeated(scaled(50, scale), 53, [(CLIENT, message)])


def _mail(message: bytes) -> list[Turn]:
    turns = [(SERVER, b"220 mail.example.com ESMTP\r\n")]
    for command in (b"EHLO example.net", b"MAIL FROM:<a@example.net>", b"RCPT TO:<b@example.com>"):
        turns += [(CLIENT, command + b"\r\n"), (SERVER, b"250 OK\r\n")]
    turns += [(CLIENT, b"DATA\r\n"), (SERVER, b"354 Go on\r\n")]
    return [*turns, (CLIENT, message + b".\r\n"), (SERVER, b"250 OK\r\n")]


def _multipart(number: int) -> bytes:
    return b"Content-Type: multipart/mixed; boundary=b%05d\r\n\r\n--b%05d\r\n" % (number, number)


def _attachment(body: bytes) -> bytes:
    return b'Content-Disposition: attachment; filename="f"\r\n\r\n' + body + b"\r\n"


def _nested_mime(scale: float) -> Iterator[bytes]:
    near_boundaries = b"--b9999x\r\n" * 9000
    message = b"".join(map(_multipart, range(100))) + _attachment(near_boundaries + b"wc-body")
    return repeated(scaled(50, scale), 25, _mail(message))


def _attachments(scale: float) -> Iterator[bytes]:
    parts = (_attachment(b"a") + b"--b00000\r\n") * 5000
    return repeated(scaled(50, scale), 25, _mail(_multipart(0) + parts + _attachment(b"wc-body")))


def _smb_flows(requests: Iterator[bytes], scale: float) -> Iterator[bytes]:
    turns = [
        (CLIENT, smb2_message(0, 0, struct.pack("<HH32xH", 36, 1, 0x210))),
        (SERVER, smb2_message(0, 0, struct.pack("<HHH59x", 65, 0, 0x210), reply=True)),
        (CLIENT, b"".join(requests)),
    ]
    return repeated(scaled(50, scale), 445, turns, closes=False)


def _smb_requests(scale: float) -> Iterator[bytes]:
    create = struct.pack("<H42xHH8x", 57, 120, 2) + b"f\0"
    return _smb_flows((smb2_message(5, number, create) for number in range(1, 4000)), scale)


def _smb_writes(scale: float) -> Iterator[bytes]:
    def write(number: int) -> bytes:
        handle = number.to_bytes(16, "little")
        return smb2_message(
            9, number, struct.pack("<HHIQ16s16x", 49, 112, 64, 0, handle) + b"a" * 64
        )

    return _smb_flows(map(write, range(1, 3000)), scale)


def _rpc_flows(flows: int, requests: bytes, scale: float) -> Iterator[bytes]:
    sizes, syntax = struct.pack("<HHI", 4280, 4280, 0), bytes(range(20))
    turns = [
        (CLIENT, dcerpc_pdu(11, 1, sizes + struct.pack("<IHH", 1, 0, 1) + syntax * 2)),
        (SERVER, dcerpc_pdu(12, 1, sizes + struct.pack("<H6sII", 4, b"135", 1, 0) + syntax)),
        (CLIENT, requests),
    ]
    return repeated(scaled(flows, scale), 135, turns, closes=False)


def _rpc_calls(scale: float) -> Iterator[bytes]:
    return _rpc_flows(
        50, b"".join(dcerpc_pdu(0, call, bytes(12)) for call in range(2, 5000)), scale
    )


def _rpc_fragments(scale: float) -> Iterator[bytes]:
    more = dcerpc_pdu(0, 2, bytes(8) + b"a" * 200, flags=0)
    return _rpc_flows(1000, dcerpc_pdu(0, 2, bytes(12), flags=1) + filled(more, 150_000), scale)


def _tls_fragments(scale: float) -> Iterator[bytes]:
    hello = b"\1\x0f\0\0\3\3" + bytes(32_000)
    records = (b"\x16\3\1" + sized(2, hello[at : at + 64]) for at in range(0, len(hello), 64))
    return repeated(scaled(5000, scale), 443, [(CLIENT, b"".join(records))], closes=False)


def _quic_fragments(scale: float) -> Iterator[bytes]:
    start = quic.crypto_frame(0, b"\1\0\xf0\0\3\3")
    return _datagrams(100_000, 443, quic.initial(start + quic.crypto_frame(60_000, b"a")), scale)


CASES = [
    Case(
        "dns-pointer-loops",
        "Queries of 230 names that point at each other",
        _pointer_loops,
        sheds=_WORK_LIMIT,
    ),
    Case("dns-pointer-chains", "Queries in which each name extends the last", _pointer_chains),
    Case("dns-long-names", "10,000 pointers to a name of 960 bytes, over TCP", _long_names),
    Case(
        "nested-mime",
        "An attack within 100 levels of MIME, behind lines that are nearly boundaries",
        _nested_mime,
        rules=_FILE_RULE,
        alerts=(9100001,),
    ),
    Case(
        "many-attachments",
        "An attack in the last of 5,001 attachments",
        _attachments,
        sheds=("file.limit",),
        rules=_FILE_RULE,
        alerts=(9100001,),
    ),
    Case("smb-requests", "SMB requests without responses", _smb_requests, sheds=_TX_LIMIT),
    Case(
        "smb-writes",
        "Writes to files that are never closed",
        _smb_writes,
        sheds=("smb.forgotten",),
        rules=_FILE_RULE.replace("smtp", "smb"),
    ),
    Case("dcerpc-calls", "Calls without answers", _rpc_calls, sheds=_TX_LIMIT, rules=_STUB_RULE),
    Case(
        "dcerpc-fragments",
        "Calls whose last fragment never comes",
        _rpc_fragments,
        sheds=_EVICTED,
        caps=_SMALL_CAP,
        rules=_STUB_RULE,
    ),
    Case(
        "tls-fragments",
        "Hellos in records of 64 bytes, that never end",
        _tls_fragments,
        sheds=_EVICTED,
        caps=_SMALL_CAP,
    ),
    Case(
        "quic-fragments",
        "Initial packets with one byte from far into a hello",
        _quic_fragments,
        rules='alert quic any any -> any any (quic.sni; content:"wc-name"; sid:9100001;)\n',
    ),
]
