"""unified2, as idstools reads it."""

import base64
import json
import struct
import subprocess

import traffic
from harness import SECRET_RULE, ProgramTest, secret_capture
from traffic import HOME, OUTSIDE, START, Capture, http_request, http_response

NEEDLE_RULE = 'alert ip any any -> any any (content:"needle"; classtype:second; sid:2; rev:7;)\n'
CLASSES = "config classification: first,First,3\nconfig classification: second,Second,1\n"
KEY = "--set=outputs.2.unified2-alert."


def datagram(data=b"needle", port=5, client=HOME):
    return traffic.udp((client, port), (OUTSIDE, 9), data)


def records_in(path):
    """The type and the event id of each."""
    data, records = path.read_bytes(), []
    while data:
        kind, length, _, event_id = struct.unpack_from("!IIII", data)
        assert len(data) >= 8 + length
        records.append((kind, event_id))
        data = data[8 + length :]
    return records


class Unified2(ProgramTest):
    def alerts(self, result):
        """Each event, with the bytes of its packet as "frame"."""
        self.need("idstools-u2json")
        (path,) = result.logs.glob("unified2.alert.[0-9]*")
        lines = subprocess.run(["idstools-u2json", path], capture_output=True, check=True).stdout
        records = [json.loads(line) for line in lines.splitlines()]
        events = []
        for first, second in zip(records[::2], records[1::2], strict=True):
            event, packet = first["event"], second["packet"]
            for name in "sensor-id", "event-id", "event-second":
                self.assertEqual(event[name], packet[name])
            self.assertEqual(packet["linktype"], 1)
            events.append({**event, "frame": base64.b64decode(packet["data"])})
        return events

    def test_the_fields_of_events(self):
        self.write("classification.config", CLASSES)
        capture = Capture().add_frame(traffic.ethernet(datagram(), (12, 13)))
        capture.add(traffic.icmp("2001:db8::1", "2001:db8::2", 129, 0, b"needle"))
        capture.add_frame(bytes(12) + b"\x88\x47\0\x06\x41\x09" + datagram(port=6))
        capture.add(datagram(b"poison", 7), *traffic.fragments(datagram(b"12345needle", 8), 16))
        rules = NEEDLE_RULE + 'drop udp any any -> any any (content:"poison"; sid:3;)\n'
        result = self.inspect(capture, rules, "--simulate-ips", KEY + "sensor-id=9")
        tagged, ping, labelled, blocked, pieced = self.alerts(result)
        expected = {
            "sensor-id": 9,
            "event-id": 1,
            "event-second": START,
            "generator-id": 1,
            "signature-id": 2,
            "signature-revision": 7,
            "classification-id": 2,
            "priority": 1,
            "source-ip": HOME,
            "destination-ip": OUTSIDE,
            "sport-itype": 5,
            "dport-icode": 9,
            "protocol": 17,
            "vlan-id": 12,
            "blocked": 0,
            "frame": capture.frames[0][1],
        }
        self.assert_has(tagged, **expected)
        self.assert_has(ping, **{"sport-itype": 129, "dport-icode": 0, "event-microsecond": 1000})
        self.assertRegex(ping["source-ip"], "^2001:0?db8:[0:]*1$")
        self.assertEqual(labelled["mpls-label"], 100)
        self.assert_has(blocked, **{"blocked": 1, "impact-flag": 32, "classification-id": 0})
        self.assertTrue(pieced["frame"].endswith(b"12345needle"))

    def test_the_packet_holds_what_matched_in_a_stream_or_a_transaction(self):
        body_rule = 'alert http any any -> any any (file.data; content:"payload"; sid:3;)\n'
        request = http_request("/secret", headers={f"X-{n}": "y" * 60 for n in range(200)})
        capture = Capture()
        web = capture.tcp().open().send(request, 500)
        web.reply(http_response(body=b"payload" + bytes(90_000))).close()
        capture.tcp(port=99).open().send(bytes(2557) + b"needle" + bytes(9000), 64).close()
        for mode in [], ["--simulate-ips"]:
            rules = SECRET_RULE + NEEDLE_RULE + body_rule
            events = self.alerts(self.inspect(capture, rules, "-A", "unified2", *mode))
            matched = {1: b"GET /secret", 2: b"needle", 3: b"payload"}
            self.assertEqual({event["signature-id"] for event in events}, set(matched))
            for event in events:
                self.assertIn(matched[event["signature-id"]], event["frame"])

    def test_ids_are_unique_and_rotation_parts_no_event_from_its_packet(self):
        capture = Capture().add(*(datagram(client=f"10.1.0.{n}") for n in range(200)))
        result = self.inspect(capture, NEEDLE_RULE, "--workers", "3", KEY + "limit=3900")
        ids = []
        for path in result.logs.glob("unified2.alert.*"):
            self.assertRegex(path.name, r"^unified2\.alert\.\d+$")
            self.assertLessEqual(path.stat().st_size, 3900)
            records = records_in(path)
            self.assertEqual(records[1::2], [(2, event_id) for _, event_id in records[::2]])
            ids += [event_id for kind, event_id in records if kind == 104]
        self.assertEqual(sorted(ids), list(range(1, 201)))

    def test_the_outputs_of_a_snort_conf(self):
        conf = """
output unified2: filename merged.log, limit 128, nostamp, mpls_event_types, vlan_event_types
output alert_unified2: filename snort.alert
output log_unified2: filename snort.log, limit 1
output log_tcpdump: tcpdump.log
"""
        result = self.inspect(secret_capture(), SECRET_RULE, "-c", self.write("snort.conf", conf))
        self.assertNotIn("warning", result.stderr)
        for pattern, expected in (
            ("merged.log", [(104, 1), (2, 1)]),
            ("snort.alert.*", [(104, 1)]),
            ("snort.log.*", [(2, 1)]),
        ):
            self.assertEqual([records_in(path) for path in result.logs.glob(pattern)], [expected])
        self.assertIn(b"GET /secret", (result.logs / "tcpdump.log").read_bytes())
        self.write("snort.conf", "output unified2: limit many\n")
        self.assertIn("megabytes", self.nidsd("-T", "-c", "snort.conf", status=1).stderr)

    def test_the_outputs_of_a_snort_lua(self):
        lua = self.write("snort.lua", "unified2 = { limit = 5 }\nlog_pcap = { }\n")
        result = self.inspect(secret_capture(), SECRET_RULE, "-c", lua)
        self.assertNotIn("warning", result.stderr)
        self.assertEqual(records_in(result.logs / "unified2.log"), [(104, 1), (2, 1)])
        self.assertIn(b"GET /secret", (result.logs / "log.pcap").read_bytes())
