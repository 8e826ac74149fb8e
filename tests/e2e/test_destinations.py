"""Where records go in a run on files: rotated files, pipes, Unix sockets and syslog."""

import json
import os
import re
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import traffic
from harness import TIMEOUT, ProgramTest
from receivers import eve, figures, listen, outputs, records, waiting
from traffic import HOME, OUTSIDE, Capture

RULE = 'alert udp any any -> any any (msg:"needle"; content:"needle"; sid:1;)\n'
SYSLOG_HEADER = re.compile(rb"<(\d+)>[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d (\w+)\[\d+\]: (.*)", re.S)


def needles(count, data=b"needle"):
    return Capture().add(
        *[traffic.udp((HOME, port + 1), (OUTSIDE, 9), data) for port in range(count)]
    )


def ports(data):
    return [record["src_port"] for record in records(data)]


class Files(ProgramTest):
    def test_rotation_by_size_keeps_the_newest_files(self):
        self.write("logs-1/eve.json.1", "logrotate's")
        self.write("logs-1/eve.json.1000000000", "an earlier run's\n")
        settings = outputs(eve(**{"rotate-size": "10kb", "max-files": 3}))
        result = self.inspect(needles(200), RULE, settings=settings)
        files = [*sorted(result.logs.glob("eve.json.??????????")), result.logs / "eve.json"]
        self.assertEqual(len(files), 3)
        self.assertLessEqual(max(file.stat().st_size for file in files), 10240)
        kept = [port for file in files for port in ports(file.read_bytes())]
        self.assertEqual(kept, list(range(201 - len(kept), 201)))
        self.assertEqual(figures(result, 0), (200, 0))
        self.assertTrue((result.logs / "eve.json.1").exists())

    def test_a_pattern_a_mode_and_a_prefix(self):
        options = {"filename": "%Y/eve-%s.json", "filemode": 664, "prefix": "@cee: "}
        result = self.inspect(needles(1), RULE, settings=outputs(eve(**options), "fast"))
        (file,) = result.logs.glob("2???/eve-??????????.json")
        self.assertEqual(ports(file.read_bytes().removeprefix(b"@cee: ")), [1])
        self.assertTrue(file.read_text().startswith("@cee: {"))
        self.assertEqual(stat.S_IMODE(file.stat().st_mode), 0o664)
        self.assertFalse((result.logs / "fast.log").stat().st_mode & stat.S_IRWXO)
        self.assertNotIn("without effect", result.stderr)

    def test_alerts_in_another_format_are_not_taken_for_half_a_record(self):
        args = "-r", "-", "-S", self.write("test.rules", RULE), "--workers=1"
        for style in "full", "fast", "full":
            self.nidsd(*args, "-A", style, stdin=needles(2).pcap())
        self.assertEqual((self.folder / "alert").read_text().count("needle"), 6)

    def test_a_damaged_length_does_not_cut_off_the_rest_of_a_file(self):
        damaged = bytes.fromhex("00000068 7fffffff") + bytes(1000)
        name = self.write("logs-1/unified2.alert.1000000000", damaged)
        self.inspect(needles(1), RULE, "-A", "unified2")
        self.assertEqual((self.folder / name).read_bytes(), damaged)

    def test_bad_settings_fail_the_check(self):
        syslog = {"filetype": "syslog", "syslog-socket": str(self.folder / "log")}
        for options, words in [
            ({"rotate-interval": "often"}, "rotate-interval: 'often'"),
            ({"filemode": 999}, "filemode: '999'"),
            ({"prefix": "a\nb"}, "line break"),
            ({"filetype": "unix_stream", "filename": "x" * 108}, "107 bytes"),
            ({**syslog, "facility": "local8"}, "facility: 'local8'"),
            ({**syslog, "level": "loud"}, "level: 'loud'"),
            ({**syslog, "identity": "a b"}, "identity must be one word"),
        ]:
            args = "-c", self.write("a.yaml", outputs(eve(**options))), "-S", self.write("r", RULE)
            self.assertIn(words, self.nidsd("-T", *args, status=1).stderr)


class Receivers(ProgramTest):
    def test_slow_receivers_are_waited_for(self):
        stream = self.enterContext(listen(self.folder / "stream", socket.SOCK_STREAM))
        datagrams = self.enterContext(listen(self.folder / "dgram", socket.SOCK_DGRAM))
        stream.settimeout(TIMEOUT)
        datagrams.settimeout(TIMEOUT)
        os.mkfifo(self.folder / "pipe")

        def read_stream():
            with stream.accept()[0] as connection, connection.makefile("rb") as file:
                return file.read()

        small = {"queue-limit": "16kb"}
        settings = outputs(
            eve(filetype="unix_stream", filename="../stream", **small),
            eve(filetype="unix_dgram", filename="../dgram", **small),
            eve(filename="../pipe", **small),
        )
        with ThreadPoolExecutor(3) as pool:
            streamed = pool.submit(read_stream)
            messages = pool.submit(lambda: [datagrams.recv(65536) for _ in range(2000)])
            piped = pool.submit((self.folder / "pipe").read_bytes)
            try:
                self.inspect(needles(2000), RULE, settings=settings)
            finally:
                os.close(os.open(self.folder / "pipe", os.O_RDWR))
        self.assertEqual(ports(streamed.result()), list(range(1, 2001)))
        self.assertEqual(piped.result(), streamed.result())
        self.assertEqual(messages.result(), streamed.result().splitlines(keepends=True))

    def test_outputs_that_share_standard_output_do_not_mix_their_records(self):
        settings = outputs(*[eve(filename="stdout")] * 16)
        result = self.inspect(needles(1000), RULE, settings=settings)
        text = result.stdout[: result.stdout.rindex("}\n") + 2]
        self.assertEqual(sorted(ports(text.encode())), sorted([*range(1, 1001)] * 16))

    def test_a_receiver_that_is_gone_does_not_hang_the_run(self):
        os.mkfifo(self.folder / "pipe")
        settings = outputs(
            eve(filetype="unix_stream", filename="nobody", timeout=1),
            eve(filename="../pipe", timeout=1),
            eve(),
        )
        result = self.inspect(needles(5), RULE, settings=settings, status=1)
        self.assertEqual([figures(result, i) for i in range(3)], [(0, 5), (0, 5), (5, 0)])
        self.assertEqual(result.summary["events_lost"], 10)
        self.assertEqual(result.stderr.count("events are being lost"), 2)


class Syslog(ProgramTest):
    def messages(self, name, options, capture, rules=RULE):
        """Each is a priority, an identity and a text."""
        path = self.folder / f"log-{self.runs}"
        with listen(path, socket.SOCK_DGRAM) as daemon:
            settings = outputs({name: {"syslog-socket": str(path), **options}})
            self.result = self.inspect(capture, rules, settings=settings)
            parts = [SYSLOG_HEADER.fullmatch(message).groups() for message in waiting(daemon)]
        return [(int(priority), who.decode(), text.decode()) for priority, who, text in parts]

    def test_alert_lines(self):
        ends = f"[Priority: 3] {{UDP}} {HOME}:1 -> {OUTSIDE}:9"
        self.assertEqual(
            self.messages("syslog", {}, needles(1)),
            [(131, "nidsd", f"[1:1:0] needle [Classification: (null)] {ends}")],
        )
        options = {"identity": "snort", "facility": "auth", "level": "Alert"}
        self.assertEqual(
            self.messages("alert-syslog", options, needles(1)),
            [(33, "snort", f"[1:1:0] needle {ends}")],
        )

    def test_traffic_cannot_forge_a_message(self):
        data = b"needle\r\n\0<0>Jan  1 00:00:00 root: forged\n"
        types = [{"alert": {"payload-printable": True}}]
        options = {"filetype": "syslog", "facility": "local5", "types": types}
        ((priority, _, text),) = self.messages("eve-log", options, needles(1, data))
        self.assertEqual(priority, 174)
        self.assertTrue(text.isprintable())
        self.assertIn("forged\n", json.loads(text)["payload_printable"])

        ((_, _, text),) = self.messages("alert-full", {"filetype": "syslog"}, needles(1, data))
        self.assertTrue(text.isprintable())
        self.assertIn("TTL:64", text)

    def test_a_message_that_is_too_long_is_counted(self):
        capture = needles(2, b"needle" + bytes(1400)).add(
            traffic.udp((HOME, 7), (OUTSIDE, 9), b"needle")
        )
        types = [{"alert": {"payload": True}}]
        options = {"filetype": "syslog", "message-limit": 1500, "types": types}
        ((_, _, text),) = self.messages("eve-log", options, capture)
        self.assertEqual(json.loads(text)["src_port"], 7)
        self.assertEqual(figures(self.result, 0), (1, 2))
        self.assertEqual(self.result.stderr.count("too long"), 1)

    def test_snorts_settings(self):
        for name, text, facility, level in [
            ("a.conf", "output alert_syslog", "auth", "alert"),
            ("a.conf", "output alert_syslog: LOG_LOCAL4 LOG_ERR LOG_PID", "LOCAL4", "ERR"),
            ("a.lua", "alert_syslog = { facility = 'daemon' }", "daemon", "info"),
        ]:
            result = self.nidsd("-c", self.write(name, text), "--dump-config")
            for line in "identity = snort", f"facility = {facility}", f"level = {level}":
                self.assertIn(f".alert-syslog.{line}\n", result.stdout)
            self.assertNotIn("alert_syslog", result.stderr)
