"""A live sensor whose disk fills, whose receivers stall or go away, or which is killed."""

import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

from harness import ENVIRONMENT, PROGRAM
from live import NEEDLE_RULE, LiveTest, capture_of, datagram
from receivers import eve, figures, listen, outputs, records, waiting
from rig import Sensor

BULKY = [{"alert": {"payload": True, "packet": True}}]
BIG_NEEDLE = datagram(b"needle" + bytes(1400))
SMALL_QUEUE = {"queue-limit": "256kb"}


class LogFaults(LiveTest):
    """The output "fast" is never at fault, so it shows what the sensor has inspected."""

    def start_logging(self, *items):
        self.build()
        self.restart(*items)
        self.client = self.tap("m0")

    def restart(self, *items):
        self.start(NEEDLE_RULE, settings=outputs(*items, "fast"))
        self.sent = 0

    def send(self, count, frame=BIG_NEEDLE):
        self.client.send(*[frame] * count)
        self.sent += count
        fast = self.logs / "fast.log"
        self.sensor.wait_until(lambda: fast.read_bytes().count(b"\n") == self.sent, "the alerts")

    def messages_about(self, path):
        return [line for line in self.sensor.output.splitlines() if str(path) in line]

    def test_a_full_disk(self):
        self.build()
        disk = self.folder / "disk"
        disk.mkdir()
        self.rig.sensor.run("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk)
        inside = Path(f"/proc/{self.rig.sensor.pid}/root{disk}")
        (inside / "filler").write_bytes(bytes((4 << 20) - 100000))
        self.restart(eve(filename=str(disk / "eve.json"), types=BULKY, **SMALL_QUEUE))
        self.client = self.tap("m0")

        self.send(30)
        self.sensor.wait_for("No space left on device")
        self.send(370)
        while_full = len(records((inside / "eve.json").read_bytes()))
        (inside / "filler").unlink()
        self.sensor.wait_for("has resumed")
        self.send(1, datagram(b"needle", 7))
        result = self.finish(status=1)

        self.assert_all_seen(result, self.sent)
        alerts = records((inside / "eve.json").read_bytes())
        self.assertGreater(while_full, 0)
        self.assertGreater(len(alerts), while_full + 30)
        self.assertEqual(alerts[-1]["src_port"], 7)
        lost = self.sent - len(alerts)
        self.assertEqual(figures(result, 0), (len(alerts), lost))
        self.assert_has(result.summary, alerts=self.sent, events_lost=lost)
        _, resumed = self.messages_about(disk)
        self.assertTrue(resumed.endswith(f"events lost: {lost}"), resumed)

    def test_the_summary_is_written_to_a_disk_that_is_still_full(self):
        self.build()
        disk = self.folder / "logs-1"
        disk.mkdir()
        self.rig.sensor.run("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk)
        self.start(NEEDLE_RULE, settings=outputs(eve()))
        self.logs = Path(f"/proc/{self.rig.sensor.pid}/root{disk}")
        self.rig.sensor.run("dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k", check=False)
        self.tap("m0").send(BIG_NEEDLE)
        self.sensor.wait_for("No space left on device")
        self.assertEqual(figures(self.finish(status=1), 0), (0, 1))

    def test_receivers_that_never_read(self):
        paths = [self.folder / name for name in ("stream", "dgram", "syslog", "pipe", "unopened")]
        stream = self.enterContext(listen(paths[0], socket.SOCK_STREAM))
        datagrams = self.enterContext(listen(paths[1], socket.SOCK_DGRAM))
        syslog = self.enterContext(listen(paths[2], socket.SOCK_DGRAM))
        os.mkfifo(paths[3])
        os.mkfifo(paths[4])
        pipe = self.enterContext(os.fdopen(os.open(paths[3], os.O_RDONLY | os.O_NONBLOCK), "rb"))
        common = {"types": BULKY, "timeout": 1, **SMALL_QUEUE}
        self.start_logging(
            eve(filetype="unix_stream", filename=str(paths[0]), **common),
            eve(filetype="unix_dgram", filename=str(paths[1]), **common),
            eve(filetype="syslog", **{"syslog-socket": str(paths[2])}, **common),
            eve(filename=str(paths[3]), **common),
            eve(filename=str(paths[4]), **common),
            eve(),
        )
        self.send(400)
        self.sensor.wait_until(lambda: len(self.logged("alert")) == 400, "eve.json")
        (self.logs / "eve.json").unlink()
        self.sensor.signal(signal.SIGHUP)
        self.sensor.wait_until((self.logs / "eve.json").exists, "the new log")
        self.client.send(BIG_NEEDLE)
        result = self.finish()

        self.assert_all_seen(result, 401)
        with stream.accept()[0] as connection:
            streamed = records(b"".join(waiting(connection)))
        arrived = [streamed, waiting(datagrams), waiting(syslog), records(pipe.read()), []]
        for position, (path, got) in enumerate(zip(paths, arrived, strict=True)):
            self.assertEqual(figures(result, position), (len(got), 401 - len(got)), path)
            self.assertEqual(len(self.messages_about(path)), 1, self.sensor.output)
        self.assertEqual(result.summary["events_lost"], sum(401 - len(got) for got in arrived))
        self.assertEqual((figures(result, 5), len(result.alerts)), ((401, 0), 1))

    def test_a_standard_output_that_is_never_read_does_not_hold_up_the_exit(self):
        self.build()
        os.mkfifo(self.folder / "pipe")
        pipe = os.open(self.folder / "pipe", os.O_RDWR | os.O_NONBLOCK)
        self.addCleanup(os.close, pipe)
        os.write(pipe, bytes(1 << 20))
        settings = self.write("settings.yaml", outputs(eve(filename="stdout", timeout=1)))
        args = "-c", settings, "-S", self.write("test.rules", NEEDLE_RULE), "-i", "m0"
        command = ["sh", "-c", 'exec "$@" >pipe', "sh", PROGRAM, *args, "-l", "."]
        self.logs = self.folder
        self.sensor = self.enterContext(Sensor(self.rig, command, cwd=self.folder, env=ENVIRONMENT))
        self.tap("m0").send(BIG_NEEDLE)
        self.assertEqual(figures(self.finish(), 0), (0, 1))

    def test_events_wait_for_a_receiver_that_comes_late_or_starts_again(self):
        path = self.folder / "stream"
        self.start_logging(eve(filetype="unix_stream", filename=str(path)))
        for port in 1, 2:
            self.send(1, datagram(b"needle", port))
            with listen(path, socket.SOCK_STREAM) as receiver:
                receiver.settimeout(60)
                with receiver.accept()[0] as connection, connection.makefile("rb") as file:
                    self.assertEqual(json.loads(file.readline())["src_port"], port)
                    path.unlink()
                    self.sensor.wait_for("has resumed")
        self.assertEqual(figures(self.finish(), 0), (2, 0))

    def test_alerts_outlast_protocol_records(self):
        path = self.folder / "dgram"
        types = ["alert", {"anomaly": {"types": {"decode": True}}}]
        self.start_logging(
            eve(filetype="unix_dgram", filename=str(path), types=types, **SMALL_QUEUE)
        )
        self.client.send(*[datagram(b"cut short")[:-4]] * 1500)
        self.send(20, datagram(b"needle"))
        with listen(path, socket.SOCK_DGRAM) as receiver:
            arrived = []
            receiver.settimeout(60)
            while arrived.count("alert") < 20:
                arrived.append(json.loads(receiver.recv(65536))["event_type"])
            result = self.finish()
        self.assertLess(arrived.count("anomaly"), 1500)
        self.assertEqual(figures(result, 0), (len(arrived), 1520 - len(arrived)))

    def test_rotation_by_time_needs_no_traffic(self):
        self.start_logging(eve(**{"rotate-interval": "1s"}))
        self.send(1)
        self.sensor.wait_until(lambda: list(self.logs.glob("eve.json.*")), "the rotation")
        result = self.finish()
        (old,) = self.logs.glob("eve.json.*")
        self.assertEqual((len(records(old.read_bytes())), result.alerts), (1, []))

    def test_logs_parse_after_a_kill_in_a_storm(self):
        self.build()
        settings = outputs(eve(types=BULKY), "fast", "alert-full")
        args = "--set", "packet-log.alerts=yes"
        self.start(NEEDLE_RULE, *args, settings=settings)
        storm = capture_of([BIG_NEEDLE] * 100).write(self.folder / "storm.pcap")
        namespace, device = self.rig.peer("m0")
        replay = ["tcpreplay", "-q", "--pps=20000", "--loop=300", "-i", device, storm]
        sender = namespace.start(*replay, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        log, packets = self.logs / "eve.json", self.logs / "logged.pcap"
        self.sensor.wait_until(
            lambda: log.stat().st_size > 1 << 20 and packets.exists() and packets.stat().st_size,
            "the storm",
        )
        self.sensor.kill()
        sender.kill()
        before = len(self.logged("alert"))

        # The kill need not have come in the middle of a write, so here is what that leaves.
        for name, start in ("eve.json", b'{"torn'), ("fast.log", b"torn"), ("alert", b"[**] [torn"):
            with (self.logs / name).open("ab") as file:
                file.write(start)
                file.write(b"." * (-file.tell() % 4096))
        os.truncate(packets, packets.stat().st_size - 1)
        last = capture_of([datagram(b"needle", 7)]).write(self.folder / "last.pcap")
        files = "-S", "test.rules", "-c", "settings.yaml"
        result = self.nidsd("-r", last, "-l", self.logs, *files, *args, logs=self.logs)
        self.assertEqual(len(records(log.read_bytes())), before + 1)
        for name, record in (
            ("fast.log", r"\d\d/.* -> \S+:9\n"),
            ("alert", r"\[\*\*\].*\n(.+\n){4}\n"),
        ):
            text = (result.logs / name).read_text()
            self.assertEqual(re.sub(record, "", text), "")
            self.assertNotIn("torn", text)
        again = self.nidsd("-r", packets, "-S", "test.rules", "-l", "again", logs="again")
        self.assertEqual(again.alerts[-1]["src_port"], 7)
