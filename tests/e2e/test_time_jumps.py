"""Packets' time that jumps, for one packet or for good, ahead or back."""

import itertools
import os
import sqlite3
import time
from contextlib import closing

import traffic
from harness import SECRET_RULE, ProgramTest
from pcap_file import pcapng_packet, pcapng_section
from streaming import NEEDLE_RULE, needles
from traffic import HOME, OUTSIDE, START, Capture, http_request, http_response

SECOND = 1_000_000
YEAR = 365 * 86400
LAST_IN_PCAP = (2**32 - 1) * SECOND
WRONG_TIMES = 0, (START - 9 * YEAR) * SECOND, (START + 900) * SECOND, LAST_IN_PCAP, 2**64 - 1

RULES = (
    SECRET_RULE
    + """\
alert udp any any -> any 7 (content:"in pieces"; sid:2;)
alert udp any any -> any 8 (content:"mark"; xbits:set,m,track ip_src,expire 9; noalert; sid:3;)
alert udp any any -> any 8 (content:"test"; xbits:isset,m,track ip_src; sid:4;)
alert udp any any -> any 8 (content:"kno"; detection_filter:track by_src,count 3,seconds 9; sid:5;)
alert ftp-data any any -> any any (file.data; content:"stolen"; sid:6;)
"""
)
LIMITED = NEEDLE_RULE.replace("sid", "threshold:type limit,track by_rule,count 1,seconds 60; sid")


def pcapng(frames):
    return pcapng_section() + b"".join(pcapng_packet(stamp, frame) for stamp, frame in frames)


def attacks(number=1, start=START):
    """Each of RULES needs state from several of its packets."""
    client = f"10.1.{number // 256}.{number % 256}"
    capture = Capture(now=start * SECOND)
    capture.udp(b"mark", client=client, port=8)
    capture.tcp(client).open().send(http_request("/secret")[:18], 8).send(b"\r\n\r\n").close()
    capture.add(*traffic.fragments(traffic.udp((client, 5), (OUTSIDE, 7), b"in pieces " * 2), 8))
    for word in [b"knock"] * 4 + [b"test"]:
        capture.udp(word, client=client, port=8)
    control = capture.tcp(client, port=21).open().reply(b"220 a\r\n").send(b"USER a\r\nPASV\r\n")
    control.reply(b"230 in\r\n227 Passive (203,0,113,80,200,0)\r\n").send(b"RETR a\r\n")
    capture.tcp(client, port=200 * 256).open().reply(b"stolen", 3).close()
    return capture.frames


def at(seconds, *ports):
    return needles(*ports, start=START + seconds).frames


class TimeJumps(ProgramTest):
    def run_on(self, frames, rules, *args, **options):
        return self.inspect(pcapng(frames), rules, *args, **options)

    def assert_all_found(self, result, count):
        found = sorted(
            (a["alert"]["signature_id"], a["src_ip"], a["dest_ip"]) for a in result.alerts
        )
        by_rule = {sid: len(set(same)) for sid, same in itertools.groupby(found, lambda a: a[0])}
        self.assertEqual(by_rule, dict.fromkeys((1, 2, 4, 5, 6), count))

    def test_a_wrong_stamp_on_any_one_packet_hides_no_attack(self):
        frames = at(0, 1)
        cases = list(itertools.product(range(len(attacks())), WRONG_TIMES))
        for number, (place, wrong) in enumerate(cases[:: 1 if "NIDSD_ROUNDS" in os.environ else 3]):
            frames += attacks(number, START + number)
            place -= len(attacks())
            frames[place] = wrong, frames[place][1]
        result = self.run_on(frames + at(number + 1, 1), RULES)
        self.assert_all_found(result, number + 1)

    def test_stamps_that_flap_hide_nothing_and_flows_still_end(self):
        steady = []
        for number in range(6):
            steady += at(400 * number, 1, 2) + attacks(number, START + 400 * number + 1)
        every_output = "--zeek-logs=json", "-A", "unified2", "--log-packets", "all"
        for wrong, parity, args in (
            (0, 0, ()),
            (YEAR * SECOND, 0, ()),
            (0, 1, ("--workers", "2", "--script", "all")),
            (2**64 - 1, 1, every_output),
        ):
            with self.subTest(wrong=wrong, parity=parity):
                frames = [(wrong if n % 2 == parity else t, f) for n, (t, f) in enumerate(steady)]
                result = self.run_on(frames, RULES, *args)
                self.assert_all_found(result, 6)
                flows = [record["flow"] for record in result.records("flow")]
                self.assertGreater([flow["reason"] for flow in flows].count("timeout"), 10)
                self.assertTrue(all(flow["start"] <= flow["end"] for flow in flows))
        self.assertTrue(all(row.get("duration", 0) >= 0 for row in result.rows("conn")))
        self.assertIn("<svg", self.nidsd("--report", result.logs, "--report-file", "-").stdout)
        log = next(result.logs.glob("log.pcap.*")).read_bytes()
        second = 24 + 16 + len(frames[0][1])
        self.assertEqual(log[second : second + 4], b"\xff" * 4)

    def test_flows_go_on_through_a_jump_back_and_then_time_out(self):
        frames = attacks(start=START + 9 * YEAR)
        frames[7:] = [(stamp - 9 * YEAR * SECOND, frame) for stamp, frame in frames[7:]]
        before = Capture(now=(START + 9 * YEAR) * SECOND).udp(b"idle")
        before.add(traffic.fragments(traffic.udp((HOME, 5), (OUTSIDE, 7), bytes(32)), 8)[0])
        result = self.run_on(before.frames + frames + at(700, 1, 2), RULES)
        self.assert_all_found(result, 1)
        reasons = [record["flow"]["reason"] for record in result.records("flow")]
        self.assertEqual(reasons, ["timeout"] * (len(reasons) - 2) + ["shutdown"] * 2)

    def test_any_number_of_jumps_leaves_time_outs_working(self):
        frames = []
        for number in range(200):
            frames += at(number % 2 * 200 * YEAR, *range(10 * number, 10 * number + 10))
        result = self.run_on(frames + at(0, *range(3000, 3010)) + at(99, 1, 2), NEEDLE_RULE)
        last = [r["src_port"] for r in result.records("flow") if r["flow"]["reason"] == "shutdown"]
        self.assertEqual(sorted(last), [1, 2])

    def test_state_from_before_a_jump_back_lasts_only_its_time(self):
        def say(seconds, word):
            capture = Capture(now=(START + seconds) * SECOND, next_port=2000 + seconds % 999)
            return capture.udp(word, port=8).udp(b"").frames

        rules = RULES + LIMITED.replace("sid:1", "sid:7")
        rules += (
            'alert udp any any -> any 8 (content:"mark"; tag:host,9,seconds,src; noalert; sid:8;)'
        )
        script = """
            local marks = nidsd.table{name = "marks", expire = 9}
            nidsd.on("connection_start", {resp_p = 8}, function(c)
                print(marks:get("a") and "held" or "gone")
                if nidsd.now() > 1.8e9 then marks:set("a", 1) end
            end)"""
        frames = at(9 * YEAR, *range(9)) + say(9 * YEAR, b"mark")
        frames += at(0, 2) + say(1, b"test") + at(70, 3) + say(71, b"test")
        result = self.run_on(frames, rules, "--script", self.write("marks.lua", script))
        found = [(alert["alert"]["signature_id"], alert["pcap_cnt"]) for alert in result.alerts]
        self.assertEqual(found, [(7, 1), (4, 13), (7, 15)])
        said = [line.split()[-1] for line in result.stderr.splitlines() if "marks: " in line]
        self.assertEqual(said[:3], ["gone", "held", "gone"])

    def test_a_lone_packet_after_a_long_pause_meets_a_fresh_threshold(self):
        self.assertEqual(self.run_on(at(0, 1, 2) + at(YEAR, 3), LIMITED).sids, [1, 1])

    def test_a_connection_that_is_repeated_years_later_is_a_new_one(self):
        once = Capture().http(http_request("/secret"), http_response()).frames
        files = [once, [(stamp + YEAR * SECOND, frame) for stamp, frame in once]]
        for name, frames in zip("abc", (files[0], files[1][:1], files[1][1:]), strict=True):
            self.write(f"{name}.pcap", pcapng(frames))
        rules = self.write("a.rules", SECRET_RULE)
        result = self.nidsd("-r", "a.pcap", "-r", "b.pcap", "-r", "c.pcap", "-S", rules)
        self.assertEqual((result.sids, len(result.records("flow"))), ([1, 1], 2))

    def test_wrong_stamps_push_no_file_out_of_a_series(self):
        frames = at(0, 1)
        for port in range(2, 40):
            frames += at(port % 2 * 9 * YEAR, port)
        frames += at(0, 40) + at(70, 41) + at(140, 42)
        options = "enabled=yes", "rotate-interval=1m", "max-files=5"
        result = self.run_on(frames, "\n", *(f"--set=outputs.2.pcap-log.{o}" for o in options))
        logs = [path.read_bytes() for path in result.logs.glob("log.pcap.*")]
        self.assertEqual((len(logs), sum(log.count(b"needle") for log in logs)), (4, 42))

    def test_logs_from_before_the_clock_was_set_back_count_as_the_oldest(self):
        for name, age in ("1800000000", -9 * YEAR), ("1700000000", 60):
            path = self.folder / self.write(f"logs-1/eve.json.{name}", "{}\n")
            os.utime(path, (0, time.time() - age))
        result = self.run_on(at(0, 1), NEEDLE_RULE, "--set=outputs.1.eve-log.max-files=2")
        self.assertEqual([p.name for p in result.logs.glob("eve.json.*")], ["eve.json.1700000000"])

    def test_a_wrong_stamp_ages_no_alert_in_the_database(self):
        self.need_feature("SQLITE")
        frames = [*at(0, 1, 2), (2**64 - 1, at(0, 3)[0][1]), *at(1, 4)]
        options = "filename=alerts.db", "keep-days=1"
        result = self.run_on(frames, NEEDLE_RULE, *(f"--set=outputs.2.sqlite.{o}" for o in options))
        with closing(sqlite3.connect(result.logs / "alerts.db")) as database:
            self.assertEqual(database.execute("SELECT count(*) FROM alerts").fetchone(), (4,))
