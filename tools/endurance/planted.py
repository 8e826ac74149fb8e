"""Attacks that each come from an address of their own, so that the logs show which were found."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from traffic import Capture, http_request, http_response

URI_SID, STREAM_SID, FIRST_IDLE_SID = 990000001, 990000002, 990001000
URI = "/planted-attack"
# Each attack needs a flowbit from an earlier request, and is cut in two.
RULES = f"""
alert http any any -> any any (http.uri; content:"/reload-login"; flowbits:set,trial; noalert; \
    sid:990000000;)
alert http any any -> any any (http.uri; content:"{URI}"; flowbits:isset,trial; sid:{URI_SID};)
alert tcp any any -> any any (flow:to_client; content:"planted-answer"; sid:{STREAM_SID};)
"""

Sighting = tuple[int, str]  # the sid, and the client


def planted_rules(turn: int) -> str:
    """With a rule that is new each time, so that open flows have one to catch up with."""
    idle = f'content:"never-{turn}"; priority:1; sid:{FIRST_IDLE_SID + turn};'
    return f"{RULES}alert tcp any any -> any any ({idle})\n"


def client_of(number: int) -> str:
    return f"10.{100 + (number >> 16)}.{number >> 8 & 255}.{number & 255}"


class Attacks(Iterator[list[bytes]]):
    """The frames of one attack after another."""

    def __init__(self) -> None:
        self.count = 0

    def __next__(self) -> list[bytes]:
        capture = Capture()
        connection = capture.tcp(client_of(self.count)).open()
        connection.send(http_request("/reload-login")).reply(http_response())
        request = http_request(URI)
        response = http_response(b"planted-answer")
        connection.send(request[:12]).send(request[12:])
        connection.reply(response[:-7]).reply(response[-7:]).close()
        self.count += 1
        return [frame for _, frame in capture.frames]

    def expected(self, sids: Sequence[int] = (URI_SID, STREAM_SID)) -> set[Sighting]:
        return {(sid, client_of(number)) for number in range(self.count) for sid in sids}


class Sightings:
    """How often a log tells of each attack."""

    def __init__(self) -> None:
        self._times: Counter[Sighting] = Counter()

    def add_record(self, line: bytes) -> None:
        """Takes any line of EVE."""
        for sid, client in ((URI_SID, "src_ip"), (STREAM_SID, "dest_ip")):
            if b'"signature_id":%d,' % sid in line:
                self._times[sid, json.loads(line)[client]] += 1

    def add_row(self, line: bytes) -> None:
        """Takes any line of http.log."""
        if f"\t{URI}\t".encode() in line:
            self._times[URI_SID, line.split(b"\t")[2].decode()] += 1

    def missed(self, expected: set[Sighting]) -> int:
        return len(expected - self._times.keys())

    def repeated(self) -> int:
        return self._times.total() - len(self._times)
