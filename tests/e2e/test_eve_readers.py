"""What other programs need of eve.json: the Community ID, and the members that they read."""

import base64
import shutil
import struct
import subprocess
from pathlib import Path

import traffic
from harness import SECRET_RULE, TIMEOUT, ProgramTest, secret_capture
from traffic import HOME, OUTSIDE, Capture

EVE = "outputs.1.eve-log."
EVERY_PACKET = "alert ip any any -> any any (ttl:64; sid:1;)\n"
HOSTS = [
    (HOME, OUTSIDE),
    (OUTSIDE, "10.0.0.1"),
    (HOME, HOME),
    ("2001:db8::1", "2001:db8:1::"),
    ("fe80::1", "2001:db8::ff"),
    ("2001:db8::1", "2001:db8::1"),
]
ICMP_PAIRS = [(8, 0), (10, 9), (13, 14), (15, 16), (17, 18)]
ICMPV6_PAIRS = [(128, 129), (130, 131), (133, 134), (135, 136), (139, 140), (144, 145)]
ESP = 50
SCTP = 132

# Runs the command once for each line, without starting Python for each.
MANY_TIMES = """
import runpy, sys
main = runpy.run_path(sys.argv[1])["main"]
for line in sys.stdin:
    sys.argv[1:] = line.split()
    main()
"""


def sctp(source, destination):
    header = struct.pack("!HHII", source[1], destination[1], 1, 0)
    return traffic.ip(source[0], destination[0], SCTP, header + bytes([11, 0, 0, 4]))


def tuple_of(record):
    protocol = {"IPv6-ICMP": "icmp6", "ESP": str(ESP)}.get(record["proto"], record["proto"])
    keys = ("src_ip", "dest_ip", "src_port", "dest_port", "icmp_type", "icmp_code")
    return " ".join([protocol, *(str(record[key]) for key in keys if key in record)])


class CommunityId(ProgramTest):
    def setUp(self):
        super().setUp()
        self.need("community-id")

    def reference(self, tuples, seed=0):
        command = Path(shutil.which("community-id")).resolve()
        return subprocess.run(
            [command.with_name("python3"), "-c", MANY_TIMES, command],
            input="".join(f"--seed {seed} {words}\n" for words in tuples),
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=True,
        ).stdout.split()

    def log(self, capture, seed=0):
        args = ["--set", EVE + "community-id=yes", "--set", f"{EVE}community-id-seed={seed}"]
        result = self.inspect(capture, EVERY_PACKET, *args)
        self.assertEqual(len(result.alerts), len(capture.frames))
        return result

    def assert_agrees(self, capture, seed=0):
        result = self.log(capture, seed)
        records = result.alerts + result.records("flow")
        tuples = [tuple_of(record) for record in records]
        found = [record.get("community_id") for record in records]
        expected = self.reference(tuples, seed)
        for words, ours, theirs in zip(tuples, found, expected, strict=True):
            self.assertEqual(ours, theirs, words)

    def test_transports_in_both_directions_with_and_without_a_seed(self):
        capture = Capture()
        for client, server in HOSTS:
            for ends in [((client, 40000), (server, 258)), ((client, 7), (server, 513))]:
                capture.add(traffic.tcp(*ends, traffic.SYN))
                capture.add(traffic.tcp(*ends[::-1], traffic.SYN | traffic.ACK, ack=2))
                capture.add(traffic.udp(*ends, b"a"), traffic.udp(*ends[::-1], b"b"))
                capture.add(sctp(*ends), sctp(*ends[::-1]))
            capture.add(traffic.ip(client, server, ESP, bytes(16)))
        for seed in (0, 0xFE01):
            self.assert_agrees(capture, seed)

    def test_icmp_pairs_one_way_types_and_icmpv6_errors(self):
        capture = Capture()
        for client, server in HOSTS:
            is_v6 = ":" in client
            for request, reply in ICMPV6_PAIRS if is_v6 else ICMP_PAIRS:
                capture.add(traffic.icmp(client, server, request, data=bytes(32)))
                capture.add(traffic.icmp(server, client, reply, data=bytes(32)))
            quoted = traffic.udp((server, 5), (client, 6), b"a")
            one_way = [(1, 4), (2, 0), (3, 1), (4, 2), (132, 0), (137, 0), (143, 0), (200, 7)]
            for kind, code in one_way if is_v6 else [(6, 0), (30, 1), (42, 0), (43, 2)]:
                capture.add(traffic.icmp(client, server, kind, code, quoted))
                capture.add(traffic.icmp(client, server, kind, code + 1, quoted))
                capture.add(traffic.icmp(server, client, kind, code, quoted))
        self.assert_agrees(capture, seed=1)

    def test_an_icmp_error_has_the_id_of_the_flow_that_it_quotes(self):
        probe = traffic.udp((HOME, 5), (OUTSIDE, 6), b"a")
        unseen = traffic.udp((HOME, 7), (OUTSIDE, 8), b"a")
        errors = [traffic.icmp(OUTSIDE, HOME, 3, 3, quoted) for quoted in (probe, unseen)]
        alerts = self.log(Capture().add(probe, *errors)).alerts
        [of_probe] = self.reference([f"udp {HOME} {OUTSIDE} 5 6"])
        self.assertEqual(
            [record.get("community_id") for record in alerts], [of_probe, of_probe, None]
        )


class Members(ProgramTest):
    def test_what_evebox_filebeat_and_wazuh_read(self):
        capture = secret_capture()
        query = traffic.dns_query("www.example.com")
        capture.udp(query, traffic.dns_answer(query))
        rule = SECRET_RULE.replace("sid:", "classtype:misc-activity; metadata:a b; sid:")
        args = ["--set", "sensor-name=s1"]
        for name in ("payload", "packet"):
            args += ["--set", f"{EVE}types.0.alert.{name}=yes"]
        result = self.inspect(capture, rule, *args)
        for record in result.records():
            self.assertRegex(record["timestamp"], r"^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}[+-]\d{4}$")
            self.assertEqual(record["host"], "s1")
            self.assertLess(record.get("flow_id", 0), 2**51)

        [record] = result.alerts
        self.assert_has(record, src_ip=HOME, dest_ip=OUTSIDE, proto="TCP", app_proto="http")
        self.assert_has(record["alert"], signature="secret", signature_id=1, action="allowed")
        self.assert_has(record["alert"], severity=3, metadata={"a": ["b"]})
        self.assertTrue(record["alert"]["category"])
        self.assertEqual(base64.b64decode(record["payload"]), traffic.http_request("/secret"))
        self.assertIn(base64.b64decode(record["packet"]), [frame for _, frame in capture.frames])
        self.assertEqual(record["packet_info"]["linktype"], 1)

        self.assertEqual(result.records("http")[0]["http"]["status"], 200)
        self.assertEqual(result.records("dns")[0]["dns"]["queries"][0]["rrname"], "www.example.com")
        [file] = result.records("fileinfo")
        self.assertEqual(file["fileinfo"]["filename"], "/secret")
        self.assertGreater(file["fileinfo"]["size"], 0)
        counts = {f"{unit}_to{side}" for unit in ("pkts", "bytes") for side in ("server", "client")}
        for flow in result.records("flow"):
            self.assertLessEqual({"start", "end", "state", *counts}, flow["flow"].keys())
        self.assertNotIn("memcap", result.records("stats")[-1]["stats"]["flow"])
