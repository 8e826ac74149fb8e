"""A capture with rows for each of Zeek's logs, and the same odd text wherever a name can be."""

import struct
import uuid
from collections.abc import Iterable, Mapping

from traffic import (
    Capture,
    dcerpc_pdu,
    dns_answer,
    dns_query,
    http_request,
    http_response,
    sized,
    smb2_message,
)

ODD = b"odd\t\xff,\\#"
SERVICES = uuid.UUID("367abb81-9844-35f1-ad32-98f038001003").bytes_le
NDR = uuid.UUID("8a885d04-1ceb-11c9-9fe8-08002b104860").bytes_le + b"\2\0\0\0"


def der(tag: int, *parts: bytes) -> bytes:
    content = b"".join(parts)
    length = sized(1, content) if len(content) < 128 else b"\x82" + sized(2, content)
    return bytes([tag]) + length


def converse(capture: Capture, client: str, port: int, *turns: bytes) -> None:
    """The client has the even turns."""
    connection = capture.tcp(client, port=port).open()
    for number, data in enumerate(turns):
        (connection.reply if number % 2 else connection.send)(data)
    connection.close()


def certificate() -> bytes:
    algorithm = der(0x30, der(6, bytes.fromhex("2a864886f70d01010b")), der(5))
    name = der(0x30, der(0x31, der(0x30, der(6, b"\x55\4\3"), der(0x14, ODD + b"\n"))))
    validity = der(0x30, der(0x17, b"230101000000Z"), der(0x17, b"330101000000Z"))
    numbers = der(0x30, der(2, b"\x7f" * 128), der(2, b"\1\0\1"))
    rsa = der(0x30, der(6, bytes.fromhex("2a864886f70d010101")), der(5))
    key = der(0x30, rsa, der(3, b"\0", numbers))
    body = der(0x30, der(0xA0, der(2, b"\2")), der(2, b"\1"), algorithm, name, validity, name, key)
    return der(0x30, body, algorithm, der(3, bytes(129)))


def tls() -> list[bytes]:
    def message(kind: int, body: bytes) -> bytes:
        return b"\x16\3\3" + sized(2, bytes([kind]) + sized(3, body))

    start = b"\3\3" + bytes(33)
    name = b"\0\0" + sized(2, sized(2, b"\0" + sized(2, ODD + b"\n")))
    finish = b"\x14\3\3\0\1\1\x16\3\3" + sized(2, b"\x99" * 32)
    chain = message(11, sized(3, sized(3, certificate())))
    return [
        message(1, start + sized(2, b"\0\x2f") + b"\1\0" + sized(2, name)),
        message(2, start + b"\0\x2f\0") + chain + message(14, b""),
        message(16, bytes(130)) + finish,
        finish,
    ]


def ssh() -> list[bytes]:
    lists = [b"curve25519-sha256", b"ssh-ed25519", ODD, ODD, ODD, ODD, b"none", b"none", b"", b""]
    offer = b"\x14" + bytes(16) + b"".join(sized(4, names) for names in lists) + bytes(5)
    banner = b"SSH-2.0-" + ODD + b"\r\n"
    return [banner, banner, *[sized(4, b"\4" + offer + bytes(4))] * 2]


def ftp() -> list[bytes]:
    lines = [b"220 ready", b"USER " + ODD, b"331 go on", b"PASS secret", b"230 in"]
    lines += [b"DELE " + ODD, b"250 " + ODD, b"QUIT", b"221 bye"]
    return [b"", *(line + b"\r\n" for line in lines)]


def smtp() -> list[bytes]:
    lines = [b"220 ready ESMTP", b"EHLO " + ODD, b"250 hello", b"MAIL FROM:<a@example.com>"]
    lines += [b"250 ok", b"RCPT TO:<" + ODD + b"@example.com>", b"250 ok", b"DATA", b"354 go on"]
    lines += [b"Subject: " + ODD + b"\r\n\r\nhello\r\n.", b"250 queued", b"QUIT", b"221 bye"]
    return [b"", *(line + b"\r\n" for line in lines)]


def smb() -> list[bytes]:
    def exchange(command: int, request: bytes, response: bytes) -> list[bytes]:
        return [
            smb2_message(command, command, request),
            smb2_message(command, command, response, reply=True),
        ]

    share = "\\\\server\\share".encode("utf-16-le")
    name = (ODD.decode("latin-1") + "\n").encode("utf-16-le")
    handle = b"\1" * 16
    return [
        *exchange(0, struct.pack("<HH32xH", 36, 1, 0x210), struct.pack("<HHH59x", 65, 0, 0x210)),
        *exchange(
            3, struct.pack("<4H", 9, 0, 72, len(share)) + share, struct.pack("<HB13x", 16, 1)
        ),
        *exchange(
            5,
            struct.pack("<H34xIIHH8x", 57, 1, 0x40, 120, len(name)) + name,
            struct.pack("<HHI56x16s8x", 89, 0, 1, handle),
        ),
        *exchange(6, struct.pack("<H6x16s", 24, handle), struct.pack("<H58x", 60)),
    ]


def dce_rpc() -> list[bytes]:
    sizes = struct.pack("<HHI", 4280, 4280, 0)
    return [
        dcerpc_pdu(11, 1, sizes + struct.pack("<IHH16sI", 1, 0, 1, SERVICES, 2) + NDR),
        dcerpc_pdu(12, 1, sizes + struct.pack("<H6sII", 4, b"135", 1, 0) + NDR),
        dcerpc_pdu(0, 2, struct.pack("<IHH4x", 4, 0, 15)),
        dcerpc_pdu(2, 2, struct.pack("<I8x", 4)),
    ]


def kerberos() -> list[bytes]:
    def fields(numbered: Mapping[int, bytes]) -> bytes:
        return der(0x30, *(der(0xA0 + number, value) for number, value in numbered.items()))

    def integer(value: int) -> bytes:
        return der(2, bytes([value]))

    def principal(name: bytes) -> bytes:
        return fields({0: integer(1), 1: der(0x30, der(0x1B, name))})

    realm, time, service = (
        der(0x1B, b"EXAMPLE"),
        der(0x18, b"20330101000000Z"),
        principal(b"krbtgt"),
    )
    body = {0: der(3, bytes(5)), 1: principal(ODD + b"\n"), 2: realm, 3: service, 5: time}
    body |= {7: integer(1), 8: der(0x30, integer(18))}
    refusal = {0: integer(5), 1: integer(30), 4: time, 5: integer(0), 6: integer(6)}
    return [
        der(0x6A, fields({1: integer(5), 2: integer(10), 4: fields(body)})),
        der(0x7E, fields({**refusal, 9: realm, 10: service})),
    ]


def dhcp(operation: int, kind: int, number: int) -> bytes:
    address = bytes([10, 0, 0, 9] if operation == 2 else 4)
    fixed = struct.pack("!BBBBI8x4s8x6s202x", operation, 1, 6, 0, number, address, b"\2\0\0\0\0\1")
    return fixed + b"\x63\x82\x53\x63\x35\1" + bytes([kind, 12]) + sized(1, ODD + b"\n") + b"\xff"


def capture_of_all(clients: Iterable[str] = ("10.0.0.1",)) -> Capture:
    capture = Capture()
    for number, client in enumerate(clients):
        query = dns_query("odd\t\n.x").replace(b"x", b"\xff")
        capture.udp(query, dns_answer(query), client)
        request, refusal = kerberos()
        capture.udp(request, refusal, client, port=88)
        port, capture.next_port = capture.next_port, 68
        capture.udp(dhcp(1, 3, number), dhcp(2, 5, number), client, port=67)
        capture.next_port = port
        text = ODD.decode("latin-1")
        named = {"Content-Disposition": f'attachment; filename="{text}"'}
        capture.http(http_request(headers={"Referer": text}), http_response(headers=named), client)
        capture.http(b"GET / HTTP/1.1\r\n\r\n", client=client)
        for port, turns in (
            (443, tls),
            (22, ssh),
            (21, ftp),
            (25, smtp),
            (445, smb),
            (135, dce_rpc),
        ):
            converse(capture, client, port, *turns())
    return capture
