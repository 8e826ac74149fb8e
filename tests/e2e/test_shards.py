"""Sensors that share the flows of one capture."""

import json
import re

import traffic
from harness import ROOT, SECRET_RULE, ProgramTest, secret_capture
from traffic import OUTSIDE, Capture, http_request

RULES = (
    SECRET_RULE
    + 'alert udp any any -> any any (msg:"needle"; content:"needle"; sid:2;)\n'
    + 'alert icmp any any -> any any (msg:"unreachable"; itype:3; sid:3;)\n'
    + 'alert ftp-data any any -> any any (msg:"download"; ftpdata_command:retr; sid:4;)\n'
)
HOSTS = 12
ARP = bytes(6 * [0xFF]) + bytes(6) + b"\x08\x06" + bytes(46)


def add_ftp(capture, client):
    control = capture.tcp(client, port=21).open().reply(b"220 hello\r\n")
    control.send(b"USER a\r\n").reply(b"230 in\r\n").send(b"PASV\r\n")
    control.reply(b"227 Entering Passive Mode (203,0,113,80,200,1)\r\n")
    control.send(b"RETR file\r\n").reply(b"150 here\r\n")
    capture.tcp(client, port=200 * 256 + 1).open().reply(b"contents").close()
    control.reply(b"226 done\r\n").close()


def related_packets():
    """For each host, packets that only make sense together."""
    capture = Capture().add_frame(ARP)
    for host in range(1, HOSTS + 1):
        client = f"10.0.0.{host}"
        capture.http(http_request("/secret"), client=client)
        capture.http(http_request("/secret"), client=f"2001:db8::{host}", server="2001:db8:1::1")
        datagram = traffic.udp((client, 5), (OUTSIDE, 9), bytes(60) + b"needle")
        capture.add(*traffic.fragments(datagram, 32))
        capture.add(traffic.icmp(f"198.51.100.{host}", client, 3, 3, datagram[:28]))
        ends = (f"10.1.0.{host}", 5), (OUTSIDE, 9)
        capture.add(traffic.gre("192.0.2.1", "192.0.2.2", traffic.udp(*ends, b"needle")))
        capture.add(traffic.gre("192.0.2.3", "192.0.2.4", traffic.udp(*ends[::-1], b"answer")))
        add_ftp(capture, client)
    # Only one shard gets this, but the flows of all have timed out by then.
    return capture.wait(1000).udp(b"late", port=9)


def events(result):
    records = (record for record in result.records() if record["event_type"] != "stats")
    return [json.dumps(record) for record in records]


def documented_shard():
    page = (ROOT / "docs/fleet.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    return names["shard"]


class Shards(ProgramTest):
    def test_together_they_log_what_one_sensor_does(self):
        capture = related_packets()
        whole = self.inspect(capture, RULES)
        self.assertEqual(whole.sids, sorted([1, 1, 2, 2, 3, 4, 4] * HOSTS))
        shards = [
            self.inspect(capture, RULES, "--shard", "1/3"),
            self.inspect(capture, RULES, "--shard", "2/3", "--workers", "2"),
            self.inspect(capture, RULES, settings="shard: 3/3\n"),
        ]
        union = [event for shard in shards for event in events(shard)]
        self.assertEqual(sorted(union), sorted(events(whole)))

        ledgers = [shard.summary["packets"] for shard in shards]
        frames = len(capture.frames)
        self.assertEqual([ledger["seen"] for ledger in ledgers], [frames] * 3)
        left = sum(ledger["skipped"]["dispatch.other_shard"] for ledger in ledgers)
        self.assertEqual(left, 2 * frames)
        not_ip = [ledger["skipped"].get("decode.not_ip", 0) for ledger in ledgers]
        self.assertEqual(not_ip, [1, 0, 0])
        self.assertIn("left to the other shards", shards[0].stdout)

        shard_of = documented_shard()
        for number, shard in enumerate(shards, 1):
            ends = [(flow["src_ip"], flow["dest_ip"]) for flow in shard.records("flow")]
            inner = [pair for pair in ends if not pair[0].startswith("192.0.2.")]
            self.assertEqual({shard_of(*pair, 3) for pair in inner}, {number})

    def test_one_of_one_takes_everything(self):
        self.assertEqual(self.inspect(secret_capture(), SECRET_RULE, "--shard", "1/1").sids, [1])

    def test_a_share_that_does_not_exist_is_refused(self):
        for text in ("0/2", "3/2", "2", "1/2/", "1/65537"):
            result = self.nidsd("-T", "--shard", text, status=2)
            self.assert_one_line(result.stderr, "K/N", text)
