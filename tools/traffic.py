"""Builds packets, conversations and capture files, for the sample capture and the tests.

capture = Capture()
capture.tcp(port=80).open().send(http_request("/")).reply(http_response()).close()
capture.write(Path("web.pcap"))
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path

import pcap_file

HOME = "192.168.1.10"
OUTSIDE = "203.0.113.80"
START = 1_700_000_000  # 2023-11-14T22:13:20Z

ICMP, TCP, UDP, GRE, ICMPV6 = 1, 6, 17, 47, 58
FIN, SYN, RST, PSH, ACK, URG = 0x01, 0x02, 0x04, 0x08, 0x10, 0x20
DNS_A, DNS_NULL, DNS_TXT, DNS_AXFR = 1, 10, 16, 252


def checksum(data: bytes) -> int:
    padded = data + bytes(len(data) % 2)
    total: int = sum(struct.unpack(f"!{len(padded) // 2}H", padded))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    return total ^ 0xFFFF


def _with_checksum(data: bytes, at: int, before: bytes = b"") -> bytes:
    return data[:at] + struct.pack("!H", checksum(before + data) or 0xFFFF) + data[at + 2 :]


def _addresses(source: str, destination: str) -> bytes:
    return ip_address(source).packed + ip_address(destination).packed


def _pseudo_header(source: str, destination: str, protocol: int, length: int) -> bytes:
    return _addresses(source, destination) + struct.pack("!HH", protocol, length)


def ethernet(packet: bytes, vlans: Iterable[int] = (), *, answer: bool = False) -> bytes:
    """Frames an IP packet. An answer has the two MAC addresses the other way round."""
    macs = [bytes.fromhex("020000000002"), bytes.fromhex("020000000001")]
    tags = b"".join(struct.pack("!HH", 0x8100, vlan) for vlan in vlans)
    kind = 0x86DD if packet[0] >> 4 == 6 else 0x0800
    return macs[answer] + macs[not answer] + tags + struct.pack("!H", kind) + packet


def ip(source: str, destination: str, protocol: int, payload: bytes, *, ttl: int = 64) -> bytes:
    """IPv4 or IPv6, as the addresses are."""
    addresses = _addresses(source, destination)
    if ":" in source:
        return struct.pack("!IHBB", 6 << 28, len(payload), protocol, ttl) + addresses + payload
    header = struct.pack("!BBHHHBBH", 0x45, 0, 20 + len(payload), 1, 0, ttl, protocol, 0)
    return _with_checksum(header + addresses, 10) + payload


def fragments(packet: bytes, size: int) -> list[bytes]:
    """Cuts an IPv4 packet without options. The size is a multiple of 8."""
    pieces = []
    for offset in range(0, len(packet) - 20, size):
        data = packet[20 + offset : 20 + offset + size]
        more = 0x2000 if 20 + offset + size < len(packet) else 0
        header = bytearray(packet[:20])
        struct.pack_into("!H", header, 2, 20 + len(data))
        struct.pack_into("!H", header, 6, more | offset // 8)
        struct.pack_into("!H", header, 10, 0)
        pieces.append(_with_checksum(bytes(header), 10) + data)
    return pieces


def tcp(
    source: tuple[str, int],
    destination: tuple[str, int],
    flags: int,
    data: bytes = b"",
    *,
    seq: int = 1,
    ack: int = 0,
    window: int = 65535,
) -> bytes:
    """An IP packet with one TCP segment."""
    numbers = (seq % 2**32, ack % 2**32, 0x50, flags, window, 0, 0)
    segment = struct.pack("!HHIIBBHHH", source[1], destination[1], *numbers) + data
    pseudo = _pseudo_header(source[0], destination[0], TCP, len(segment))
    return ip(source[0], destination[0], TCP, _with_checksum(segment, 16, pseudo))


def udp(source: tuple[str, int], destination: tuple[str, int], data: bytes) -> bytes:
    """An IP packet with one UDP datagram."""
    datagram = struct.pack("!HHHH", source[1], destination[1], 8 + len(data), 0) + data
    pseudo = _pseudo_header(source[0], destination[0], UDP, len(datagram))
    return ip(source[0], destination[0], UDP, _with_checksum(datagram, 6, pseudo))


def icmp(
    source: str, destination: str, kind: int, code: int = 0, data: bytes = b"", *, seq: int = 1
) -> bytes:
    """An IP packet with one ICMP or ICMPv6 message."""
    message = struct.pack("!BBHHH", kind, code, 0, 1, seq) + data
    if ":" not in source:
        return ip(source, destination, ICMP, _with_checksum(message, 2))
    pseudo = _pseudo_header(source, destination, ICMPV6, len(message))
    return ip(source, destination, ICMPV6, _with_checksum(message, 2, pseudo))


def gre(source: str, destination: str, packet: bytes) -> bytes:
    """An IP packet that tunnels another."""
    kind = 0x86DD if packet[0] >> 4 == 6 else 0x0800
    return ip(source, destination, GRE, struct.pack("!HH", 0, kind) + packet)


def _http_message(first_line: str, headers: Mapping[str, str], body: bytes) -> bytes:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode("latin-1") + body


def http_request(
    target: str = "/",
    headers: Mapping[str, str] | None = None,
    body: bytes = b"",
    method: str = "",
) -> bytes:
    """A GET, or a POST if there is a body."""
    fields = {"Host": "www.example.com", "User-Agent": "Mozilla/5.0", **(headers or {})}
    if body:
        fields["Content-Length"] = str(len(body))
    method = method or ("POST" if body else "GET")
    return _http_message(f"{method} {target} HTTP/1.1", fields, body)


def http_response(
    body: bytes = b"hello", headers: Mapping[str, str] | None = None, status: str = "200 OK"
) -> bytes:
    fields = {"Content-Type": "text/html", "Content-Length": str(len(body)), **(headers or {})}
    return _http_message(f"HTTP/1.1 {status}", fields, body)


def sized(size: int, data: bytes) -> bytes:
    """The data after its length, which has this many bytes."""
    return len(data).to_bytes(size, "big") + data


def dns_query(name: str, kind: int = DNS_A, identifier: int = 0x1234) -> bytes:
    labels = b"".join(sized(1, label.encode()) for label in name.split("."))
    header = struct.pack("!HHHHHH", identifier, 0x0100, 1, 0, 0, 0)
    return header + labels + struct.pack("!BHH", 0, kind, 1)


def dns_answer(query: bytes, data: bytes = bytes([203, 0, 113, 80])) -> bytes:
    """Answers a query from dns_query() with one record of the type that it asks for."""
    header = query[:2] + struct.pack("!HHHHH", 0x8180, 1, 1, 0, 0)
    record = b"\xc0\x0c" + query[-4:] + struct.pack("!I", 60) + sized(2, data)
    return header + query[12:] + record


def _tls_hello(kind: int, rest: bytes) -> bytes:
    hello = b"\x03\x03" + bytes(range(32)) + sized(1, b"") + rest
    return b"\x16\x03\x03" + sized(2, bytes([kind]) + sized(3, hello))


def tls_client_hello(server_name: str) -> bytes:
    """Offers TLS 1.3."""
    name = b"\0\0" + sized(2, sized(2, b"\0" + sized(2, server_name.encode())))
    versions = b"\0\x2b" + sized(2, sized(1, b"\x03\x04"))
    ciphers = sized(2, b"\x13\x01\xc0\x2f")
    return _tls_hello(1, ciphers + sized(1, b"\0") + sized(2, name + versions))


def tls_server_hello() -> bytes:
    """Chooses TLS 1.3."""
    return _tls_hello(2, b"\x13\x01\0" + sized(2, b"\0\x2b" + sized(2, b"\x03\x04")))


def tls_data(data: bytes) -> bytes:
    return b"\x17\x03\x03" + sized(2, data)


def smb2_message(command: int, number: int, body: bytes, *, reply: bool = False) -> bytes:
    header = struct.pack("<HHIHHIIQIIQ16x", 64, 1, 0, command, 1, reply, 0, number, 0, 1, 1)
    return sized(4, b"\xfeSMB" + header + body)


def dcerpc_pdu(kind: int, call: int, body: bytes, flags: int = 3) -> bytes:
    """By default it is both the first fragment and the last."""
    return struct.pack("<BBBBIHHI", 5, 0, kind, flags, 0x10, 16 + len(body), 0, call) + body


@dataclass
class Capture:
    """Frames with their times in microseconds. Each comes a millisecond after the last."""

    frames: list[tuple[int, bytes]] = field(default_factory=list)
    now: int = START * 1_000_000
    next_port: int = 40000

    def add_frame(self, frame: bytes) -> Capture:
        self.frames.append((self.now, frame))
        self.now += 1000
        return self

    def add(self, *packets: bytes) -> Capture:
        """Adds IP packets."""
        for packet in packets:
            self.add_frame(ethernet(packet))
        return self

    def wait(self, seconds: float) -> Capture:
        self.now += round(seconds * 1_000_000)
        return self

    def new_port(self) -> int:
        self.next_port += 1
        return self.next_port - 1

    def tcp(
        self, client: str = HOME, server: str = OUTSIDE, port: int = 80, vlans: Iterable[int] = ()
    ) -> Connection:
        return Connection(self, ((client, self.new_port()), (server, port)), tuple(vlans))

    def udp(
        self,
        request: bytes,
        response: bytes | None = None,
        client: str = HOME,
        server: str = OUTSIDE,
        port: int = 53,
    ) -> Capture:
        ends = (client, self.new_port()), (server, port)
        self.add(udp(ends[0], ends[1], request))
        if response is not None:
            self.add_frame(ethernet(udp(ends[1], ends[0], response), answer=True))
        return self

    def http(
        self,
        request: bytes,
        response: bytes | None = None,
        client: str = HOME,
        server: str = OUTSIDE,
    ) -> Capture:
        """A whole connection with one exchange."""
        self.tcp(client, server).open().send(request).reply(response or http_response()).close()
        return self

    def pcap(self) -> bytes:
        records = (pcap_file.record(time, frame) for time, frame in self.frames)
        return pcap_file.FILE_HEADER + b"".join(records)

    def write(self, path: Path) -> Path:
        path.write_bytes(self.pcap())
        return path


@dataclass
class Connection:
    """One TCP connection. Side 0 is the client and side 1 the server."""

    capture: Capture
    ends: tuple[tuple[str, int], tuple[str, int]]
    vlans: tuple[int, ...] = ()
    next_seq: list[int] = field(default_factory=lambda: [1000, 5000])

    def segment(
        self, side: int, flags: int = ACK, data: bytes = b"", *, shift: int = 0
    ) -> Connection:
        """One segment. With a shift it lies that far from its place, and the stream stays put."""
        seq = self.next_seq[side] + shift
        ack = self.next_seq[1 - side] if flags & ACK else 0
        packet = tcp(self.ends[side], self.ends[1 - side], flags, data, seq=seq, ack=ack)
        self.capture.add_frame(ethernet(packet, self.vlans, answer=bool(side)))
        if shift == 0:
            self.next_seq[side] += len(data) + bool(flags & (SYN | FIN))
        return self

    def lose(self, side: int, length: int) -> Connection:
        """Passes over bytes that the capture does not hold."""
        self.next_seq[side] += length
        return self

    def open(self) -> Connection:
        return self.segment(0, SYN).segment(1, SYN | ACK).segment(0)

    def _transfer(self, side: int, data: bytes, size: int) -> Connection:
        for offset in range(0, len(data), size):
            self.segment(side, PSH | ACK, data[offset : offset + size]).segment(1 - side)
        return self

    def send(self, data: bytes, size: int = 1460) -> Connection:
        """From the client, in segments of this size, each acknowledged."""
        return self._transfer(0, data, size)

    def reply(self, data: bytes, size: int = 1460) -> Connection:
        return self._transfer(1, data, size)

    def close(self) -> Connection:
        return self.segment(0, FIN | ACK).segment(1, FIN | ACK).segment(0)
