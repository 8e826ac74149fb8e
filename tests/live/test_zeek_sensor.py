"""Zeek's logs from a live sensor: rotation by the clock and by logrotate, and a full disk."""

import signal
from pathlib import Path

from live import NEEDLE_RULE, LiveTest
from receivers import eve, figures, outputs
from traffic import Capture, dns_answer, dns_query, http_request, http_response
from zeek_files import rotated, rows_so_far, tsv_rows

OWN_LOG = """
local log = nidsd.log("names", {{"NAME", "string"}})
nidsd.on("dns", function(dns) log:write{NAME = dns.query} end)
"""
NOTICE = """
nidsd.on("dns", {query = "last.example"}, function() nidsd.notice{note = "Test::Last"} end)
"""


def names_in(*paths):
    return [row["query"] for path in paths for row in tsv_rows(path)]


class ZeekSensor(LiveTest):
    def setUp(self):
        super().setUp()
        self.build()
        self.capture = Capture()

    def start_logging(self, *args, **options):
        self.start(NEEDLE_RULE, *args, settings=outputs({"zeek-logs": options}))
        self.client = self.tap("m0")
        self.log = self.logs / "dns.log"

    def look_up(self, name):
        query = dns_query(name)
        self.client.send(
            *[frame for _, frame in self.capture.udp(query, dns_answer(query)).frames[-2:]]
        )

    def await_rows(self, count):
        self.sensor.wait_until(lambda: rows_so_far(self.log) == count, f"{count} rows")

    def test_the_clock_rotates_a_log_that_is_idle(self):
        self.start_logging(**{"rotate-interval": "1s"})
        self.look_up("first.example")
        self.sensor.wait_until(lambda: rotated(self.logs, "dns"), "the rotation")
        self.assertEqual(names_in(*rotated(self.logs, "dns")), ["first.example"])
        self.look_up("second.example")
        result = self.finish()
        files = sorted(self.logs.glob("dns.*log"))
        self.assertEqual(names_in(*files), ["first.example", "second.example"])
        self.assertEqual(figures(result, 0), (4, 0))

    def test_sighup_ends_a_log_that_was_moved(self):
        self.start_logging(types=["dns"])
        self.look_up("first.example")
        self.await_rows(1)
        moved = self.log.rename(self.logs / "dns.log.1")
        self.sensor.signal(signal.SIGHUP)
        self.sensor.wait_until(lambda: b"#close" in moved.read_bytes(), "the footer")
        self.look_up("second.example")
        self.finish()
        self.assertEqual(names_in(moved), ["first.example"])
        self.assertEqual(names_in(self.log), ["second.example"])

    def test_a_reload_changes_a_scripts_columns(self):
        self.start_logging("--script", self.write("test.lua", OWN_LOG.replace("NAME", "query")))
        self.log = self.logs / "names.log"
        self.look_up("first.example")
        self.await_rows(1)
        self.write("test.lua", OWN_LOG.replace("NAME", "asked"))
        self.sensor.signal(signal.SIGUSR2)
        self.sensor.wait_for("rules reloaded")
        self.look_up("second.example")
        self.finish()
        self.assertEqual(names_in(*rotated(self.logs, "names")), ["first.example"])
        self.assertEqual(tsv_rows(self.log), [{"asked": "second.example"}])

    def test_a_connection_outlasts_a_reload_and_times_out_in_silence(self):
        self.start_logging("--set", "flow-timeouts.tcp.closed=1")
        connection = self.capture.tcp().open().send(http_request("/first")).reply(http_response())
        connection.send(http_request("/second"))
        self.client.send(*[frame for _, frame in self.capture.frames])
        self.log = self.logs / "http.log"
        self.await_rows(1)
        self.sensor.signal(signal.SIGUSR2)
        self.sensor.wait_for("rules reloaded")
        self.capture.frames.clear()
        connection.reply(http_response()).close()
        self.client.send(*[frame for _, frame in self.capture.frames])
        self.log = self.logs / "conn.log"
        self.await_rows(1)
        self.finish()
        [conn] = tsv_rows(self.log)
        self.assert_has(conn, service="http", history="ShADadFf")
        rows = tsv_rows(self.logs / "http.log")
        self.assertEqual(
            [(row["uid"], row["uri"], row["status_code"]) for row in rows],
            [(conn["uid"], "/first", "200"), (conn["uid"], "/second", "200")],
        )

    def test_rows_wait_for_a_full_disk_and_notices_are_lost_last(self):
        disk = self.folder / "logs-1"
        disk.mkdir()
        self.rig.sensor.run("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk)
        elsewhere = self.folder / "notices.json"
        zeek = {"zeek-logs": {"types": ["dns", "notice"], "queue-limit": "8kb"}}
        settings = outputs(zeek, eve(filename=str(elsewhere)))
        self.start(NEEDLE_RULE, "--script", self.write("test.lua", NOTICE), settings=settings)
        self.client = self.tap("m0")
        self.logs = Path(f"/proc/{self.rig.sensor.pid}/root{disk}")
        self.rig.sensor.run("dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k", check=False)

        self.look_up("first.example")
        self.sensor.wait_for("dns.log: No space left on device")
        for _ in range(98):
            self.look_up("many.example")
        self.look_up("last.example")
        self.sensor.wait_until(lambda: rows_so_far(elsewhere), "the notice")
        (self.logs / "filler").unlink()
        result = self.finish(status=1)

        names = names_in(self.logs / "dns.log")
        self.assertEqual(names[0], "first.example")
        self.assertLess(len(names), 100)
        self.assertEqual(len(tsv_rows(self.logs / "notice.log")), 1)
        self.assertEqual(figures(result, 0), (len(names) + 1, 100 - len(names)))
