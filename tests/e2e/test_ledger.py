"""Whatever the frames, the file and the flags, summary.json accounts for each frame once."""

import gzip
import os
import random
import struct

import traffic
from harness import SECRET_RULE, ProgramTest
from pcap_file import ETHERNET, pcapng_block, pcapng_packet, pcapng_section
from traffic import Capture, http_request, http_response

FIRST_SEED = int(os.environ.get("NIDSD_SEED", "1"))
ROUNDS = int(os.environ.get("NIDSD_ROUNDS", "4"))
RULES = (
    SECRET_RULE
    + 'drop tcp any any -> any any (content:"answer"; sid:2;)\n'
    + 'reject dns any any -> any any (dns.query; content:"bad"; sid:3;)\n'
    + 'pass tls any any -> any any (tls.sni; content:"good"; sid:4;)\n'
    + 'alert tcp any any -> any any (content:"/bulk"; bypass; sid:5;)\n'
)
SETTINGS = (
    "flow.memcap=4000",
    "stream.memcap=3000",
    "stream.reassembly.memcap=4000",
    "stream.reassembly.depth=100",
    "app-layer.memcap=4000",
    "defrag.memcap=2000",
    "exception-policy=auto",
    "stream.midstream=no",
    "decoder.max-layers=4",
    "decoder.tunnel-dispatch=outer",
)
# Each with the test of a frame that it stands for, if that is simple.
FILTERS = {
    "ip": lambda frame: frame[12:14] == b"\x08\x00",
    "not ip6": lambda frame: frame[12:14] != b"\x86\xdd",
    "tcp port 80 or udp": None,
}


def conversation(rng):
    capture = Capture(next_port=rng.randrange(1024, 60000))
    client, server = f"10.0.0.{rng.randrange(1, 30)}", traffic.OUTSIDE
    if rng.random() < 0.3:
        client, server = f"2001:db8::{rng.randrange(1, 30)}", "2001:db8:1::1"
    name = rng.choice(["good.example", "bad.example"])
    kind = rng.randrange(4)
    if kind == 0:
        query = traffic.dns_query(name)
        capture.udp(query, traffic.dns_answer(query), client, server)
    elif kind == 1:
        connection = capture.tcp(client, server, 443).open().send(traffic.tls_client_hello(name))
        connection.reply(traffic.tls_server_hello()).send(traffic.tls_data(bytes(99))).close()
    else:
        request = http_request(rng.choice(["/secret", "/bulk", "/"]))
        response = http_response(bytes(rng.randrange(2000)) + rng.choice([b"answer", b""]))
        capture.tcp(client, server).open().send(request, 30).reply(response, 400).close()
    packets = [frame[14:] for _, frame in capture.frames]
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        packets = [traffic.gre("192.0.2.1", "192.0.2.2", packet) for packet in packets]
    if packets[0][0] >> 4 == 4 and rng.random() < 0.3:
        packets = [piece for packet in packets for piece in traffic.fragments(packet, 48)]
    return [traffic.ethernet(packet) for packet in packets]


def records_of(rng):
    """The time in microseconds, the captured bytes and the length of each frame."""
    queues = [conversation(rng) for _ in range(rng.choice([1, 40, 120]))]
    damage = rng.choice([0, 0.02, 0.2])
    now = traffic.START * 1_000_000
    while queues:
        queue = rng.choice(queues[:20])
        frame = bytearray(queue[0] if rng.random() < damage else queue.pop(0))
        if not queue:
            queues.remove(queue)
        if rng.random() < damage:
            frame[rng.randrange(min(len(frame), 70))] = rng.randrange(256)
        now += rng.choice([70, 700, -70]) * 1_000_000 if rng.random() < damage / 20 else 300
        captured = rng.randrange(len(frame)) if rng.random() < damage else len(frame)
        yield now, bytes(frame[:captured]), len(frame)


def pcap(records, rng):
    order = rng.choice("<>")
    magic, ticks = rng.choice([(0xA1B2C3D4, 1), (0xA1B23C4D, 1000)])
    parts = [struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, 65535, 1)]
    for time, data, length in records:
        seconds, rest = divmod(time, 1_000_000)
        parts += [struct.pack(order + "IIII", seconds, rest * ticks, len(data), length), data]
    return b"".join(parts)


def pcapng(records, rng):
    order = rng.choice("<>")
    section = pcapng_section([ETHERNET, ETHERNET], order)
    parts = [section]
    for time, data, length in records:
        parts.append(pcapng_packet(time, data, 1, length, order))
        if rng.random() < 0.01:
            parts.append(rng.choice([section, pcapng_block(0xBAD, "I", 0, order=order)]))
    return b"".join(parts)


class Ledger(ProgramTest):
    def write_inputs(self, rng, records, folder):
        """Cuts the records into files of any formats. Returns the flags and standard input."""
        cuts = sorted(rng.randrange(len(records) + 1) for _ in range(rng.choice([0, 0, 1, 3])))
        flags = []
        for start, end in zip([0, *cuts], [*cuts, len(records)], strict=True):
            data = rng.choice([pcap, pcapng])(records[start:end], rng)
            data = gzip.compress(data, 1) if rng.random() < 0.3 else data
            flags += ["-r", self.write(f"{folder}/{len(flags)}", data)]
        if not cuts and rng.random() < 0.3:
            return ["-r", "-"], data
        return rng.choice([flags, ["-r", folder]]), b""

    def check_run(self, flags, frames, logs, stdin):
        result = self.nidsd("-l", logs, *flags, logs=logs, stdin=stdin)
        packets = result.summary["packets"]
        self.assertEqual(packets["seen"], frames)
        self.assertEqual(packets["lost"], {})
        self.assertEqual(packets["inspected"] + sum(packets["skipped"].values()), frames)
        self.assertEqual(result.summary["alerts"], len(result.alerts))
        self.assertEqual(result.summary["events_lost"], 0)
        stats = result.records("stats")[-1]["stats"]
        self.assertEqual(len(result.records("flow")), stats.get("flow", {}).get("total", 0))
        given = stats.get("decoder", {}).get("pkts", 0)
        if "--simulate-ips" in flags:
            verdicts = [result.summary["inline"][key] for key in ("forwarded", "blocked", "failed")]
            self.assertEqual(sum(verdicts), given)
        return packets["skipped"], given

    def check_round(self, seed):
        rng = random.Random(seed)
        records = list(records_of(rng))
        flags, stdin = self.write_inputs(rng, records, f"input-{seed}")
        flags += ["-S", self.write("test.rules", RULES)]
        flags += [flag for flag in ("--simulate-ips", "--zeek-logs") if rng.random() < 0.4]
        for setting in rng.sample(SETTINGS, rng.randrange(4)):
            flags += ["--set", setting]
        wanted = rng.choice([None, None, *FILTERS])
        shards = rng.choice([1, 1, 2, 3])
        taken = filtered = 0
        for shard in range(1, shards + 1):
            own = ["--workers", str(rng.randrange(1, 5))]
            own += ["--shard", f"{shard}/{shards}"] * (shards > 1) + [wanted] * bool(wanted)
            skipped, given = self.check_run(flags + own, len(records), f"{seed}-{shard}", stdin)
            filtered = skipped.get("capture.filtered", 0)
            self.assertEqual(
                given + filtered + skipped.get("dispatch.other_shard", 0), len(records)
            )
            taken += given
        self.assertEqual(taken + filtered, len(records), "each frame belongs to one shard")
        if FILTERS.get(wanted):
            passing = sum(len(data) >= 14 and FILTERS[wanted](data) for _, data, _ in records)
            self.assertEqual(taken, passing)

    def test_it_adds_up(self):
        for seed in range(FIRST_SEED, FIRST_SEED + ROUNDS):
            with self.subTest(NIDSD_SEED=seed):
                self.check_round(seed)
