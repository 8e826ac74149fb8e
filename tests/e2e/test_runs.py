"""A run as a whole: threads, signals, the progress bar and the summary."""

import json
import os
import pty
import select
import signal
import subprocess
import time

import traffic
from harness import ENVIRONMENT, PROGRAM, SECRET_RULE, TIMEOUT, ProgramTest, Result, secret_capture
from traffic import HOME, OUTSIDE, Capture, http_request

RULES = SECRET_RULE + 'alert udp any any -> any any (msg:"udp"; content:"needle"; sid:2;)\n'


def busy_capture():
    """More than the rings hold, with fragments, tunnels and frames of unusual size."""
    capture = Capture()
    for number in range(1000):
        client = f"10.1.{number // 250}.{number % 250}"
        capture.http(http_request("/secret"), traffic.http_response(bytes(9000)), client=client)
        datagram = traffic.udp((client, 5), (OUTSIDE, 6), bytes(20) + b"needle")
        capture.add(*traffic.fragments(datagram, 16), traffic.gre(client, HOME, datagram))
    return capture.add_frame(traffic.ethernet(datagram) + bytes(262144 - 14 - len(datagram)))


class Workers(ProgramTest):
    def test_any_number_of_workers_writes_the_same_records(self):
        capture = busy_capture().pcap()
        outcomes = []
        for workers in ("1", "2", "5"):
            result = self.inspect(capture, RULES, "--workers", workers, "--set", "stats.enabled=no")
            self.assert_has(result.summary, workers=int(workers), alerts=3001)
            lines = sorted((result.logs / "eve.json").read_text().splitlines())
            outcomes.append((result.summary["packets"], lines))
        self.assertTrue(outcomes[0] == outcomes[1] == outcomes[2])

    def test_how_many_workers_start(self):
        cores = sorted(os.sched_getaffinity(0))
        args = ["-r", self.write("a.pcap", Capture().pcap()), "-S", self.write("r", RULES)]
        for more, workers in (
            ([], min(len(cores), 8)),
            (["--runmode", "single"], 1),
            (["--cpus", str(cores[-1])], 1),
            (["--set", "runmode=single", "--workers", "3"], 3),
        ):
            self.assertEqual(self.nidsd(*args, *more).summary["workers"], workers)

    def test_a_core_that_is_not_there_fails(self):
        for workers in ("1", "2"):
            result = self.inspect(
                Capture(), RULES, "--cpus", "1023", "--workers", workers, status=1
            )
            self.assert_one_line(result.stderr, "core 1023")


class OpenInput(ProgramTest):
    """The capture comes through a pipe that stays open."""

    def start(self, *args, **options):
        process = subprocess.Popen(
            [PROGRAM, "-r", "-", "-S", self.write("test.rules", RULES), *args],
            **{"env": ENVIRONMENT, "stderr": subprocess.DEVNULL, **options},
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        process.stdin.write(secret_capture().pcap())
        process.stdin.flush()
        return process

    def await_record(self, event_type):
        eve = self.folder / "eve.json"
        deadline = time.monotonic() + TIMEOUT
        while not (eve.exists() and f'"event_type":"{event_type}"' in eve.read_text()):
            self.assertLess(time.monotonic(), deadline, f"no {event_type} record came")
            time.sleep(0.02)

    def check_stop(self, number, workers):
        process = self.start("--workers", workers)
        self.await_record("alert")
        process.send_signal(number)
        self.assertEqual(process.wait(TIMEOUT), 0)
        result = Result(process.stdout.read().decode(), "", self.folder)
        self.assertIn("Stopped by a signal", result.stdout)
        self.assertEqual(len(result.records("flow")), 1)
        self.assert_has(result.summary, interrupted=True, alerts=1)

    def test_sigint_flushes_and_stops_one_worker(self):
        self.check_stop(signal.SIGINT, "1")

    def test_sigterm_flushes_and_stops_two(self):
        self.check_stop(signal.SIGTERM, "2")

    def test_stats_come_at_their_interval(self):
        self.start("--workers", "2", "--set", "stats.interval=1")
        self.await_record("stats")
        record = Result("", "", self.folder).records("stats")[0]
        self.assertEqual(record["stats"]["decoder"]["pkts"], 10)

    def test_a_terminal_shows_progress(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.start(stderr=terminal, env={**ENVIRONMENT, "TERM": "xterm"})
        shown = b""
        while b"10 packets" not in shown and select.select([screen], [], [], TIMEOUT)[0]:
            shown += os.read(screen, 4096)
        self.assertRegex(shown, rb"\r\x1b\[K\d+ B  10 packets")


class Summary(ProgramTest):
    def setUp(self):
        super().setUp()
        capture = secret_capture().udp(b"needle", port=9).udp(b"needle", port=9)
        capture.add_frame(bytes(12) + b"\x88\xcc" + bytes(46))
        capture.tcp(port=9).open().send(b"before").lose(0, 100).send(b"after").close()
        self.packets = len(capture.frames)
        self.result = self.inspect(capture, RULES)

    def test_for_programs(self):
        summary = self.result.summary
        self.assert_has(summary, format_version=1, alerts=3, events_lost=0)
        self.assertEqual(summary["inline"], {"forwarded": 0, "blocked": 0, "failed": 0})
        self.assert_has(summary["packets"], seen=self.packets, skipped={"decode.not_ip": 1})
        counts = [(rule["signature_id"], rule["count"]) for rule in summary["alerts_by_rule"]]
        self.assertEqual(counts, [(2, 2), (1, 1)], json.dumps(summary))

    def test_for_a_person(self):
        for pattern in (
            rf"^Read {self.packets} packets",
            r"3 alerts from 2 rules:\n +2  udp \[sid 2\]\n +1  secret \[sid 1\]",
            r"1 packet .* not inspected in full:\n +1  not IP",
            r"Gaps and limits:\n +1  holes in streams",
            r"The logs are in logs-1\n$",
        ):
            self.assertRegex(self.result.stdout, pattern)
