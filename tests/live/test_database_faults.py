"""A live sensor whose alert database cannot be written for a while."""

import signal
import sqlite3
from contextlib import closing

from live import NEEDLE_RULE, LiveTest, capture_of, datagram

SETTINGS = """
outputs:
  - eve-log: {{types: [alert]}}
  - sqlite: {{filename: {path}, queue-limit: 16 KiB}}
"""


def rows(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT count(*) FROM alerts").fetchone()[0]


class DatabaseFaults(LiveTest):
    def setUp(self):
        super().setUp()
        self.need_feature("SQLITE")
        self.build()

    def test_alerts_wait_for_a_lock_and_sighup_begins_a_new_file(self):
        self.folder.chmod(0o755)
        self.start(NEEDLE_RULE, "--user", "nobody", settings=SETTINGS.format(path="alerts.db"))
        path = self.logs / "alerts.db"
        self.assertEqual([file.owner() for file in self.logs.glob("alerts.db*")], ["nobody"] * 3)
        with closing(sqlite3.connect(path, isolation_level=None)) as writer:
            writer.execute("BEGIN EXCLUSIVE")
            self.tap("m0").send(datagram(b"needle", 999))
            self.sensor.wait_for("database is locked")
        self.sensor.wait_until(lambda: rows(path), "the alert that waited")
        moved = path.rename(self.logs / "moved.db")
        self.sensor.signal(signal.SIGHUP)
        self.sensor.wait_until(path.exists, "the new file")
        self.tap("m0").send(datagram(b"needle", 998))
        self.assertEqual(self.finish().summary["events_lost"], 0)
        self.assertEqual((rows(moved), rows(path)), (1, 1))

    def test_a_full_disk_loses_no_packet_and_counts_the_alerts(self):
        self.need("sqlite3")
        disk = self.folder / "disk"
        disk.mkdir()
        self.rig.sensor.run("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk)
        self.start(NEEDLE_RULE, settings=SETTINGS.format(path=disk / "alerts.db"))
        filler = disk / "filler"
        self.rig.sensor.run("dd", "if=/dev/zero", f"of={filler}", "bs=4k", check=False)
        self.tap("m0").send(datagram(b"needle", 999))
        self.sensor.wait_for("disk is full")
        sent = 1 + self.replay(capture_of(datagram(b"needle", port) for port in range(1, 201)))
        self.sensor.wait_until(lambda: len(self.logged("alert")) == sent, "the alerts in eve.json")
        self.rig.sensor.run("rm", filler)
        self.sensor.wait_for("has resumed")
        result = self.finish(status=1)
        self.assert_all_seen(result, sent)
        query = "PRAGMA integrity_check; SELECT count(*) FROM alerts"
        check, count = self.rig.sensor.run("sqlite3", disk / "alerts.db", query).stdout.split()
        self.assertEqual((check, int(count) + result.summary["events_lost"]), ("ok", sent))
        self.assertIn(int(count), range(1, sent))
