"""Ordinary attacks to mix into a load. Their payloads are harmless markers.

Most are found only if the sensor keeps their flow, and not if it picks the flow up again.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

import traffic

from worst import wire

RULES = """\
alert http any any -> any any (msg:"worstcase login"; flow:established,to_server; http.uri; \
content:"/wc-login"; flowbits:set,wc.login; flowbits:noalert; sid:9200001;)
alert http any any -> any any (msg:"worstcase attack after a login"; flow:established,to_server; \
flowbits:isset,wc.login; http.uri; content:"/wc-admin-marker"; sid:9200002;)
alert http any any -> any any (msg:"worstcase attack in a URI"; flow:established,to_server; \
http.uri; content:"/wc-uri-marker"; sid:9200003;)
alert tcp any any -> any any (msg:"worstcase attack in a stream"; flow:established,to_server; \
content:"wc-stream-marker"; sid:9200004;)
alert dns any any -> any any (msg:"worstcase attack in a query"; dns.query; \
content:"wc-dns-marker"; sid:9200005;)
alert udp any any -> any any (msg:"worstcase attack in a datagram"; \
content:"wc-fragmented-datagram-marker"; sid:9200006;)
"""
MOMENTS = (0.3, 0.6, 0.8, 0.95, 1.0)

_CLIENTS = int(IPv4Address("198.51.100.1"))
_SERVER = int(IPv4Address("192.168.1.10"))

Frames = list[bytes]
Sighting = tuple[int, str]  # a sid, and the client's address


@dataclass(frozen=True)
class Attack:
    name: str
    sighting: Sighting
    moment: float  # the share of the load that has passed when `rest` begins
    opening: Frames  # before the load
    rest: Frames


def _in_two(connection: wire.Connection, data: bytes) -> tuple[Frames, Frames]:
    cut = data.index(b"-marker")
    return connection.send(data[:cut]), connection.send(data[cut:])


def _ending(connection: wire.Connection) -> Frames:
    return connection.reply(traffic.http_response()) + connection.close()


def _after_login(client: int) -> tuple[Frames, Frames]:
    web = wire.Connection(client, 80, _SERVER)
    opening = web.open() + web.send(traffic.http_request("/wc-login"))
    opening += web.reply(traffic.http_response())
    return opening, web.send(traffic.http_request("/wc-admin-marker")) + _ending(web)


def _split_uri(client: int) -> tuple[Frames, Frames]:
    web = wire.Connection(client, 80, _SERVER)
    opening = web.open() + web.send(traffic.http_request()) + web.reply(traffic.http_response())
    first, second = _in_two(web, traffic.http_request("/wc-uri-marker"))
    return opening + first, second + _ending(web)


def _split_stream(client: int) -> tuple[Frames, Frames]:
    chat = wire.Connection(client, 7000, _SERVER)
    opening = chat.open() + chat.send(b"hello, server\n") + chat.reply(b"hello, client\n")
    first, second = _in_two(chat, b"say wc-stream-marker\n")
    return opening + first, second + chat.close()


def _reordered_stream(client: int) -> tuple[Frames, Frames]:
    chat = wire.Connection(client, 7000, _SERVER)
    opening = chat.open() + chat.send(b"hello, server\n") + chat.reply(b"hello, client\n")
    pieces = [chat.segment(0, data=piece) for piece in (b"say wc-str", b"eam-mar", b"ker\n")]
    return opening, [*reversed(pieces), chat.segment(1), *chat.close()]


def _query(client: int) -> tuple[Frames, Frames]:
    return [], [wire.udp(client, _SERVER, 40000, 53, traffic.dns_query("wc-dns-marker.example"))]


def _fragmented(client: int) -> tuple[Frames, Frames]:
    whole = wire.udp(client, _SERVER, 40000, 7000, b"say wc-fragmented-datagram-marker\n")
    return [], [traffic.ethernet(piece) for piece in traffic.fragments(whole[14:], 24)]


_KINDS: list[tuple[str, int, Callable[[int], tuple[Frames, Frames]]]] = [
    ("request after a login", 9200002, _after_login),
    ("split URI", 9200003, _split_uri),
    ("split stream", 9200004, _split_stream),
    ("reordered stream", 9200004, _reordered_stream),
    ("DNS query", 9200005, _query),
    ("fragmented datagram", 9200006, _fragmented),
]


def plan() -> list[Attack]:
    """Each kind at each moment: on a connection from before the load, and on a new one."""
    attacks: list[Attack] = []
    for moment in MOMENTS:
        for kind, sid, build in _KINDS:
            for age in ("new", "old"):
                client = _CLIENTS + len(attacks)
                opening, rest = build(client)
                if age == "new":
                    opening, rest = [], opening + rest
                elif not opening:
                    continue
                name = f"{kind} ({age} flow, at {moment:.0%})"
                attacks.append(Attack(name, (sid, str(IPv4Address(client))), moment, opening, rest))
    return attacks


def missed(eve: Path) -> list[str]:
    """The names of the attacks for which this log has no alert."""
    with eve.open("rb") as file:
        records = [json.loads(line) for line in file if b"worstcase attack" in line]
    seen = {(record["alert"]["signature_id"], record["src_ip"]) for record in records}
    return [attack.name for attack in plan() if attack.sighting not in seen]
