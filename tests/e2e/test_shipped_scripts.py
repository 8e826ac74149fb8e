"""The shipped scripts for scans, floods, beacons and baselines, on built captures."""

import struct
import subprocess
import sys
from ipaddress import ip_address
from random import Random

from harness import ENVIRONMENT, PROGRAM, ROOT, SECRET_RULE, ProgramTest
from traffic import ACK, HOME, OUTSIDE, RST, SYN, Capture, icmp, tcp, udp

SCANNER = "198.51.100.7"


def syn(capture, source, target, port):
    capture.add(tcp((source, capture.new_port()), (target, port), SYN))


def port_scan(capture, ports=20, gap=0):
    for port in range(1, ports + 1):
        syn(capture, SCANNER, HOME, port)
        capture.wait(gap)
    return capture


def spoofed(number):
    return f"100.{64 + (number >> 16)}.{number >> 8 & 255}.{number & 255}"


class Shipped(ProgramTest):
    script = "all"

    def notices(self, capture, **settings):
        """They must be the same with one worker and two."""
        args = ["--script", self.script]
        for key, value in settings.items():
            args += ["--set", f"scripts.settings.{self.script}.{key.replace('_', '-')}={value}"]
        data, runs = capture.pcap(), []
        for workers in ("1", "2"):
            result = self.inspect(data, "", *args, "--workers", workers)
            self.assertNotIn("script.faults", result.summary["counters"], result.stderr)
            notices = [record["notice"] for record in result.records("notice")]
            runs.append(sorted(notices, key=lambda notice: notice["msg"]))
        self.assertEqual(runs[0], runs[1])
        return runs[0]

    def assert_notices(self, notices, *expected):
        """Each is a note, a source and a destination."""
        outline = [tuple(map(notice.get, ("note", "src", "dst"))) for notice in notices]
        self.assertCountEqual(outline, expected)


class Naming(ProgramTest):
    def test_a_shipped_script_runs_once_by_any_of_its_names(self):
        for names in (["scans"], [ROOT / "rules/scans.lua"], ["scans", "all"]):
            args = [word for name in names for word in ("--script", name)]
            result = self.inspect(port_scan(Capture()), "", *args)
            self.assertEqual(len(result.records("notice")), 1, names)

    def test_a_copy_takes_the_place_of_the_shipped_script(self):
        text = (ROOT / "rules/scans.lua").read_text().replace("Scan::Port", "Local::Port")
        copy = self.write("mine/scans.lua", text)
        result = self.inspect(port_scan(Capture()), "", "--script", "all", "--script", copy)
        notes = [record["notice"]["note"] for record in result.records("notice")]
        self.assertEqual(notes, ["Local::Port_Scan"])

    def test_an_unknown_name_is_answered_with_the_known_ones(self):
        result = self.inspect(Capture(), SECRET_RULE, "--script", "scan", status=1)
        self.assert_one_line(result.stderr, "scan:", "scans", "floods")

    def test_the_counting_tool_fails_on_a_scan(self):
        port_scan(Capture()).write(self.folder / "scan.pcap")
        tool = [sys.executable, ROOT / "tools/count_notices.py", "--program", PROGRAM, self.folder]
        done = subprocess.run(tool, capture_output=True, text=True, env=ENVIRONMENT)
        self.assertEqual(done.returncode, 1)
        self.assertEqual(done.stdout.split(), "1 Scan::Port_Scan 1 in 1 captures".split())


class Failures(ProgramTest):
    SCRIPT = """
        nidsd.on("connection_failure", function(c)
            local words = {c.resp_p, c.reason, c.flags or "-", c.packets, tostring(c.first)}
            nidsd.notice{note = "Failure", msg = table.concat(words, " "), suppress_for = 0}
        end)
    """

    def test_only_attempts_without_a_conversation_are_failures(self):
        capture = Capture()
        retried = capture.tcp(port=1).segment(0, SYN, shift=-1).segment(0, SYN, shift=-1)
        capture.tcp(port=2).segment(0, SYN).segment(1, RST | ACK)
        capture.tcp(port=3).segment(0, SYN).segment(1, SYN | ACK).segment(0, RST)
        capture.tcp(port=4).open().segment(0, RST | ACK)
        capture.tcp(port=5).segment(0).reply(b"joined late")
        capture.udp(b"?", b"!", port=6).udp(b"?", server="224.0.0.251", port=7)
        question = udp((HOME, 5000), (OUTSIDE, 8), b"?")
        capture.add(question, icmp(OUTSIDE, HOME, 3, 3, question))
        capture.wait(4)
        retried.segment(0, SYN, shift=-1)
        result = self.inspect(capture, "", "--script", self.write("tell.lua", self.SCRIPT))
        self.assertEqual(
            [record["notice"]["msg"] for record in result.records("notice")],
            [
                "1 unanswered S 2 true",
                "2 refused S 1 true",
                "3 half_open S 1 true",
                "8 unanswered - 1 true",
                "1 unanswered S 1 false",
            ],
        )


class Scans(Shipped):
    script = "scans"

    def test_a_scan_is_reported_once_while_it_lasts(self):
        capture = port_scan(Capture(), 200, gap=10)
        port_scan(capture.wait(1000))
        first, second = self.notices(capture, suppress_for=600)
        self.assert_has(first, note="Scan::Port_Scan", src=SCANNER, dst=HOME, n=15)
        self.assert_has(first["evidence"], ports=15, technique="SYN", proto="tcp", window=300)
        self.assertLessEqual(set(first["evidence"]["sample_ports"]), set(range(1, 21)))
        self.assertEqual(first["msg"], second["msg"])

    def test_an_allowed_scanner_is_not_reported(self):
        capture = port_scan(Capture())
        for port in range(1, 21):
            syn(capture, OUTSIDE, HOME, port)
        notices = self.notices(capture, ignore="10.0.0.1,198.51.100.0/24")
        self.assert_notices(notices, ("Scan::Port_Scan", OUTSIDE, HOME))

    def test_sweeps_are_found_whatever_answers(self):
        capture = Capture()
        for n in range(1, 31):
            capture.add(icmp(SCANNER, f"10.0.0.{n}", 8), icmp(f"10.0.0.{n}", SCANNER, 0))
            capture.add(icmp("2001:db8::1", f"2001:db8:1::{n}", 128))
            syn(capture, HOME, f"203.0.113.{n}", 443)
            syn(capture, "192.168.1.11", f"100.{n}.0.1", 23)
            capture.udp(b"?", client="192.168.1.12", server=f"10.0.0.{n}", port=161)
        self.assert_notices(
            self.notices(capture),
            ("Scan::Ping_Sweep", SCANNER, None),
            ("Scan::Ping_Sweep", ip_address("2001:db8::1").exploded, None),
            *(("Scan::Address_Scan", f"192.168.1.{n}", None) for n in (10, 11, 12)),
        )

    def test_ordinary_failures_and_successes_are_no_scan(self):
        capture = Capture()
        for n in range(1, 61):
            syn(capture, HOME, f"100.{n}.0.1", 443)  # a browser that is cut off
            capture.udp(b"", port=33434 + n)  # traceroute
            capture.add(udp((OUTSIDE, 53), (HOME, 50000 + n), b"an answer by another path"))
            capture.tcp(port=2000 + n).open()  # passive FTP
            capture.tcp(server=f"10.0.0.{n}", port=22).open()
        self.assertEqual(self.notices(capture), [])

    def test_a_scan_is_found_among_more_spoofed_sources_than_are_kept(self):
        capture = Capture()
        for n in range(3000):
            syn(capture, spoofed(n), HOME, 1000 + n)
            if n % 100 == 0:
                syn(capture, SCANNER, HOME, 1 + n // 100)
        result = self.inspect(
            capture, "", "--script", "scans", "--set", "scripts.settings.scans.limit=512"
        )
        notices = [record["notice"] for record in result.records("notice")]
        self.assert_notices(notices, ("Scan::Port_Scan", SCANNER, HOME))


class Floods(Shipped):
    script = "floods"

    def test_a_flood_is_reported_once_while_it_lasts(self):
        capture = Capture()
        for _ in range(400):
            syn(capture, SCANNER, HOME, 80)
            capture.wait(0.2)
        [notice] = self.notices(capture, attempts=20, suppress_for=20)
        self.assert_has(notice, note="Flood::SYN_Flood", src=SCANNER, dst=HOME, p=80)
        self.assertEqual(
            notice["evidence"], {"packets": 20, "port": 80, "proto": "tcp", "window": 10}
        )

    def test_a_few_of_many_flooding_sources_are_named(self):
        capture = Capture()
        for n in range(15 * 25):
            syn(capture, spoofed(n % 15), HOME, 80)
        args = ("--script", "floods", "--set", "scripts.settings.floods.attempts=20")
        records = self.inspect(capture, "", *args).records("notice")
        kinds = [record["notice"]["sub"] for record in records]
        self.assertEqual(kinds, ["many sources"] + ["one source"] * 10)

    def test_random_sources_and_ports_are_a_flood(self):
        capture = Capture()
        for n in range(100):
            syn(capture, spoofed(n), HOME, 1000 + n)
        self.assert_notices(self.notices(capture, attempts=20), ("Flood::SYN_Flood", None, HOME))

    def test_of_fast_flows_only_the_unanswered_one_is_a_flood(self):
        capture = Capture()
        client = (HOME, 50000)
        capture.add(udp(client, ("203.0.113.1", 8443), b"request"))
        for n in range(250):
            capture.add(
                udp(("203.0.113.1", 8443), client, b"a download"),
                udp(("203.0.113.2", 443), client, b"half of a download"),
                udp(("203.0.113.3", 5004), client, struct.pack("!BBHII", 0x80, 96, n, 0, 7)),
                udp(("203.0.113.4", 5000), (HOME, 514), b"syslog"),
                udp((SCANNER, 5000), ("192.168.1.11", 9000), b"a flood"),
            )
        self.assert_notices(
            self.notices(capture, udp_rate=100), ("Flood::UDP_Flood", SCANNER, "192.168.1.11")
        )

    def test_a_busy_server_is_not_flooded_by_the_clients_that_give_up(self):
        capture = Capture()
        for n in range(250):
            connection = capture.tcp(spoofed(n), HOME).segment(0, SYN).segment(1, SYN | ACK)
            connection.segment(0, ACK if n % 5 else RST)
        self.assertEqual(self.notices(capture, attempts=10), [])


class Beacons(Shipped):
    script = "beacons"

    def test_regular_connections_are_told_from_random_ones(self):
        random = Random(1)
        gaps = {
            ("203.0.113.1", 443): lambda: 60,
            ("203.0.113.2", 443): lambda: random.uniform(30, 60),
            ("203.0.113.3", 443): lambda: 60 if random.random() < 0.9 else 120,
            ("203.0.113.4", 443): lambda: random.expovariate(1 / 60),
            ("203.0.113.5", 443): lambda: random.expovariate(1 / 5),
            ("203.0.113.6", 123): lambda: 64,
        }
        starts = []
        for (server, port), gap in gaps.items():
            time = 0
            while (time := time + gap()) < 2400:
                starts.append((time, server, port))
        capture = Capture()
        origin = capture.now
        for time, server, port in sorted(starts):
            capture.now = max(capture.now, origin + round(time * 1e6))
            capture.tcp(server=server, port=port).open()
        notices = self.notices(capture)
        self.assert_notices(
            notices, *(("Beacon::Regular_Connections", HOME, f"203.0.113.{n}") for n in (1, 2, 3))
        )
        self.assertEqual(notices[0]["evidence"], {"period": 60, "jitter_percent": 0, "beats": 10})
        self.assertAlmostEqual(notices[1]["evidence"]["period"], 45, delta=8)


class Baseline(Shipped):
    script = "baseline"

    def test_a_connection_without_a_history_is_no_fault(self):
        capture = Capture().udp(b"ask", b"ok", client=OUTSIDE, server=HOME)
        result = self.inspect(capture, "", "--script", self.script, "--set", "rows.memcap=1")
        self.assertIn("rows.memcap", result.summary["counters"])
        self.assertNotIn("script.faults", result.summary["counters"], result.stderr)

    def test_a_host_is_judged_by_its_own_past(self):
        quiet, busy, new = (f"192.168.1.{n}" for n in (10, 11, 12))
        capture = Capture()

        def spend_an_interval(*visits):
            for host, connections, size in visits:
                for _ in range(connections):
                    capture.udp(bytes(size), b"ok", client=host, port=9000)
            capture.wait(300)

        for _ in range(13):
            spend_an_interval((quiet, 2, 100), (busy, 20, 1000))
        for _ in range(3):
            spend_an_interval((quiet, 20, 1000), (busy, 25, 1000), (new, 30, 1000))
        spend_an_interval((quiet, 2, 100))
        opened, sent = self.notices(capture, min_connections=10, min_bytes_sent=10000)
        self.assert_has(opened, note="Baseline::Departure", src=quiet, sub="connections")
        self.assert_has(opened["evidence"], value=20, mean=2, peak=2)
        self.assert_has(sent, src=quiet, sub="bytes_sent")
        self.assert_has(sent["evidence"], value=20 * 1028, mean=2 * 128, interval=300)
