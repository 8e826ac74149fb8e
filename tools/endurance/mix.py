"""Traffic of many protocols, whose addresses, ports and names keep changing."""

from __future__ import annotations

import gzip
import random
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import every_log
import traffic
from load.pcap import ETHERNET_HEADER, Pool, address_span, read_frames, shifted
from traffic import Capture, http_request, http_response

# One client in ten is one of these, so that workers meet at the same counts, keys and certificates.
REGULARS = [f"192.168.7.{number}" for number in range(1, 5)]
MOST_FRAMES_READ = 500_000
REPLAYED_AT_A_TIME = 50
DISTANCE_PER_PASS = 257


class Scene:
    """A client, a server and a name, all new, and what may happen between them."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.capture = Capture(next_port=chance.randrange(10_000, 60_000))
        self.word = f"{chance.getrandbits(32):08x}"
        self.name = f"{self.word}.{chance.getrandbits(16):x}.example"
        self.client = f"10.{chance.randrange(64)}.{chance.randrange(256)}.{chance.randrange(256)}"
        self.server = self.new_server()
        if chance.random() < 0.1:
            self.client, self.word = chance.choice(REGULARS), "0000abcd"

    def new_server(self) -> str:
        return f"198.18.{self.chance.randrange(256)}.{self.chance.randrange(1, 255)}"

    def connect(self, port: int) -> traffic.Connection:
        return self.capture.tcp(self.client, self.server, port).open()

    def renamed(self, data: bytes) -> bytes:
        return data.replace(every_log.ODD, self.word.encode())

    def look_up(self) -> None:
        query = traffic.dns_query(self.name)
        self.capture.udp(query, traffic.dns_answer(query), self.client, self.server)

    def browse(self) -> None:
        if self.chance.random() < 0.2:
            self.client, self.server = (f"2001:db8:{n}::{self.word[:4]}" for n in (1, 2))
        page = self.chance.randbytes(self.chance.randrange(3000)).hex().encode()
        headers = {"Host": self.name, "User-Agent": f"agent/{self.word}"}
        connection = self.connect(80)
        connection.send(http_request(f"/page/{self.word}", headers))
        response = http_response(gzip.compress(page, 1), {"Content-Encoding": "gzip"})
        connection.reply(response, size=1400)
        connection.send(http_request("/login", headers, f"password={self.word}".encode()))
        connection.reply(http_response(b"%PDF-1.4\n" + page[:500])).close()

    def encrypt(self) -> None:
        connection = self.connect(443).send(traffic.tls_client_hello(self.name))
        connection.reply(traffic.tls_server_hello()).reply(traffic.tls_data(bytes(2000))).close()

    def use_a_service(self) -> None:
        services = {443: every_log.tls, 22: every_log.ssh, 25: every_log.smtp}
        services |= {445: every_log.smb, 135: every_log.dce_rpc}
        port = self.chance.choice(list(services))
        connection = self.connect(port)
        for number, data in enumerate(services[port]()):
            (connection.reply if number % 2 else connection.send)(self.renamed(data))
        connection.close()

    def join_the_network(self) -> None:
        request, refusal = map(self.renamed, every_log.kerberos())
        self.capture.udp(request, refusal, self.client, self.server, 88)
        self.capture.next_port = 68
        number = self.chance.getrandbits(32)
        self.capture.udp(self.renamed(every_log.dhcp(1, 3, number)), None, self.client, port=67)
        lease = self.renamed(every_log.dhcp(2, 5, number))
        self.capture.add(traffic.udp((self.server, 67), (self.client, 68), lease))

    def tunnel(self, start: int) -> None:
        """Puts the frames from this one on into GRE."""
        ends = self.new_server(), self.new_server()
        first_macs = self.capture.frames[start][1][:12]
        for place, (time, frame) in enumerate(self.capture.frames[start:], start):
            answer = not frame.startswith(first_macs)
            packet = traffic.gre(ends[answer], ends[not answer], frame[ETHERNET_HEADER:])
            self.capture.frames[place] = time, traffic.ethernet(packet, answer=answer)

    def download(self) -> None:
        """The data comes in a tunnel, which may take it to another worker than the commands."""
        port = self.chance.randrange(20_000, 60_000)
        place = ",".join([*self.server.split("."), str(port >> 8), str(port & 255)])
        control = self.connect(21).reply(b"220 ready\r\n")
        control.send(f"USER {self.word}\r\n".encode()).reply(b"230 in\r\n")
        control.send(b"PASV\r\n").reply(f"227 Entering Passive Mode ({place})\r\n".encode())
        control.send(f"RETR {self.word}.txt\r\n".encode()).reply(b"150 here\r\n")
        start = len(self.capture.frames)
        self.connect(port).reply(self.word.encode() * 200, size=1000).close()
        self.tunnel(start)
        control.reply(b"226 done\r\n").close()

    def scan(self) -> None:
        source = (self.client, self.capture.new_port())
        for port in self.chance.sample(range(1, 1024), 3):
            self.capture.add(traffic.tcp(source, (self.server, port), traffic.SYN))
        self.capture.add(traffic.icmp(self.client, self.server, 8, data=self.word.encode()))

    def hide(self) -> None:
        """In a tunnel and in fragments, of which some never come."""
        ends = (self.client, self.capture.new_port()), (self.server, 9)
        packet = traffic.udp(*ends, b"hidden" + self.word.encode() * 100)
        self.capture.add(traffic.gre(self.new_server(), self.new_server(), packet))
        self.capture.add(*traffic.fragments(packet, 400)[self.chance.randrange(2) :])

    def break_off(self) -> None:
        """After a hole, and without an end."""
        request = http_request(f"/{self.word}", {"Host": self.name}, bytes(3000))
        self.connect(80).send(request[:1000]).lose(0, 500).send(request[1500:2500])


# Each with its weight.
PLOTS: dict[Callable[[Scene], None], int] = {
    Scene.look_up: 6,
    Scene.browse: 4,
    Scene.encrypt: 2,
    Scene.use_a_service: 4,
    Scene.join_the_network: 1,
    Scene.download: 1,
    Scene.scan: 1,
    Scene.hide: 1,
    Scene.break_off: 1,
}


def conversations(seed: int = 0) -> Iterator[list[bytes]]:
    chance = random.Random(seed)
    while True:
        scene = Scene(chance)
        chance.choices(list(PLOTS), list(PLOTS.values()))[0](scene)
        yield [frame for _, frame in scene.capture.frames]


def _moved(frame: bytes, distance: int) -> bytes:
    start, end = address_span(frame)
    return frame[:start] + shifted(frame[start:end], distance) + frame[end:]


def sample_of(capture: Path, scratch: Path, mtu: int, length: int) -> list[bytes]:
    """Whole conversations, of about so many frames in all."""
    frames = islice(read_frames(capture, scratch), MOST_FRAMES_READ)
    return Pool(frame for frame in frames if len(frame) <= ETHERNET_HEADER + mtu).sample(length)


def replayed(frames: list[bytes]) -> Iterator[list[bytes]]:
    """Pieces of these, which come again and again, with other addresses each time."""
    for distance in count(0, DISTANCE_PER_PASS):
        for start in range(0, len(frames), REPLAYED_AT_A_TIME):
            yield [_moved(frame, distance) for frame in frames[start : start + REPLAYED_AT_A_TIME]]
