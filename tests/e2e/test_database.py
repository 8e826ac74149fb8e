"""The SQLite alert database."""

import json
import re
import sqlite3
import stat
import subprocess
from contextlib import closing

from harness import ENVIRONMENT, ROOT, SECRET_RULE, ProgramTest, secret_capture
from streaming import NEEDLE_RULE, Streaming, needles
from traffic import HOME, OUTSIDE, START, Capture, http_request, icmp

VERSION_1 = (ROOT / "tests/e2e/database_v1.sql").read_text()


class Database(ProgramTest):
    def setUp(self):
        super().setUp()
        self.need_feature("SQLITE")
        self.path = self.folder / "alerts.db"

    def flags(self, *options):
        options = (f"filename={self.path}", *options)
        return [word for option in options for word in ("--set", "outputs.2.sqlite." + option)]

    def connect(self, path=None):
        return closing(sqlite3.connect(path or self.path, isolation_level=None, timeout=60))

    def query(self, text, path=None):
        with self.connect(path) as connection:
            return connection.execute(text).fetchall()

    def ports(self, path=None):
        return [port for (port,) in self.query("SELECT src_port FROM alerts ORDER BY id", path)]

    def start(self, **options):
        return self.enterContext(Streaming(self.folder, *self.flags(), **options))

    def test_a_row_has_the_record_and_its_fields(self):
        message = "x')\\; DROP TABLE alerts\\; -- é"
        rules = SECRET_RULE.replace('"secret"', f'"{message}"')
        rules += 'alert icmp any any -> any any (msg:"no ports"; sid:2;)\n'
        capture = secret_capture().add(icmp(HOME, OUTSIDE, 8))
        flags = [*self.flags("payload=yes"), "--set", "sensor-name=one"]
        flags += ["--set", "outputs.1.eve-log.community-id=yes"]
        flags += ["--set", "outputs.1.eve-log.types.0.alert.payload=yes"]
        environment = {**ENVIRONMENT, "TZ": "NST3:30"}
        result = self.inspect(capture, rules, *flags, "--strict", env=environment, umask=0)
        self.assertEqual(result.sids, [1, 2])
        with self.connect() as connection:
            connection.row_factory = sqlite3.Row
            rows = [dict(row) for row in connection.execute("SELECT * FROM alerts ORDER BY id")]
        for number, (row, alert) in enumerate(zip(rows, result.alerts, strict=True), 1):
            self.assertEqual(json.loads(row.pop("record")), alert)
            time_us = capture.frames[alert["pcap_cnt"] - 1][0]
            fields = {**alert, **alert["alert"], "id": number, "time_us": time_us, "sensor": "one"}
            fields["sid"] = fields["signature_id"]
            self.assertEqual(row, {name: fields.get(name) for name in row})
        self.assertEqual(rows[0]["signature"], message.replace("\\", ""))
        self.assertRegex(self.query("SELECT time FROM alert_log")[0][0], r"T22:13:20\.\d{6}Z$")
        self.assertEqual(stat.S_IMODE(self.path.stat().st_mode), 0o640)

    def test_every_documented_query_finds_something(self):
        self.need("sqlite3")
        rules = SECRET_RULE + SECRET_RULE.replace("sid:1", "sid:2")
        self.inspect(Capture().http(http_request("/secret")), rules, *self.flags())
        page = (ROOT / "docs/database.md").read_text()
        queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
        self.assertGreater(len(queries), 5)
        for query in queries:
            command = ["sqlite3", "-readonly", "-json", self.path, query]
            rows = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            self.assertNotIn(None, rows[0].values(), query)

    def test_version_1_is_continued_and_ends_up_like_a_new_one(self):
        def schema():
            rows = self.query("SELECT sql FROM sqlite_master ORDER BY name")
            return rows, self.query("SELECT * FROM pragma_user_version, pragma_application_id")

        self.inspect(needles(1), NEEDLE_RULE, *self.flags())
        new = schema()
        self.path = self.folder / "old.db"
        with self.connect() as connection:
            connection.executescript(VERSION_1)
        self.inspect(needles(1), NEEDLE_RULE, *self.flags())
        self.assertEqual(
            self.query("SELECT id, sid FROM alert_log ORDER BY id"), [(41, 99), (42, 1)]
        )
        self.assertEqual(schema(), new)

    def test_a_newer_or_foreign_file_is_refused_untouched(self):
        for name, script, words in (
            ("newer.db", VERSION_1 + "PRAGMA user_version = 999;", "version 999"),
            ("foreign.db", "CREATE TABLE alerts (x);", "another program's"),
            ("text.db", None, "not a database"),
        ):
            self.path = self.folder / name
            if script:
                with self.connect() as connection:
                    connection.executescript(script)
            else:
                self.path.write_text("some notes\n" * 100)
            before = self.path.read_bytes()
            result = self.inspect(needles(1), NEEDLE_RULE, *self.flags(), status=1)
            self.assert_one_line(result.stderr, name, words)
            self.assertEqual(self.path.read_bytes(), before)
            self.assertEqual(list(self.folder.glob(name + "-*")), [])

    def test_retention_by_number_and_by_age(self):
        self.inspect(needles(1, 2, 3, 4), NEEDLE_RULE, *self.flags("keep-alerts=3"))
        self.assertEqual(self.ports(), [2, 3, 4])
        later = needles(5, start=START + 20 * 3600).wait(20 * 3600)
        self.inspect(needles(6, capture=later), NEEDLE_RULE, *self.flags("keep-days=1"))
        self.assertEqual(self.ports(), [5, 6])

    def test_it_opens_whole_after_a_kill(self):
        sensor = self.start(umask=0)
        sensor.feed(1)
        sensor.wait_until(self.ports, "the first alert")
        modes = [stat.S_IMODE(path.stat().st_mode) for path in self.folder.glob("alerts.db*")]
        self.assertEqual(modes, [0o640] * 3)
        sensor.feed(*range(2, 3000))
        sensor.wait_until(lambda: len(self.ports()) > 1, "more alerts")
        sensor.kill()
        self.assertEqual(self.query("PRAGMA integrity_check"), [("ok",)])
        ports = self.ports()
        self.assertEqual(ports, list(range(1, len(ports) + 1)))

    def test_a_moved_file_is_completed_and_a_removed_one_replaced(self):
        sensor = self.start()
        sensor.feed(1)
        sensor.wait_until(self.ports, "the first alert")
        moved = self.path.rename(self.folder / "moved.db")
        sensor.feed(2)
        sensor.wait_until(lambda: self.has_port(2), "a new file")
        self.assertEqual((self.ports(moved), self.ports()), ([1], [2]))
        self.path.unlink()
        sensor.feed(3)
        self.assertEqual(sensor.finish()["events_lost"], 0)
        self.assertEqual(self.ports(), [3])

    def test_a_files_options_are_refused_and_an_empty_file_keeps_its_mode(self):
        for key in "filemode", "rotate-interval", "rotate-size", "max-files":
            result = self.nidsd("-T", *self.flags(f"{key}=600"), status=1)
            self.assertIn(f"{key} does not suit a database", result.stderr)
        self.path.touch(0o600)
        self.inspect(needles(1), NEEDLE_RULE, *self.flags())
        self.assertEqual((self.ports(), stat.S_IMODE(self.path.stat().st_mode)), ([1], 0o600))

    def has_port(self, port):
        """Without making the file, or minding that it has no table yet."""
        tables = self.path.exists() and self.query("SELECT name FROM sqlite_master")
        return tables and port in self.ports()

    def test_alerts_do_not_wait_for_a_reader(self):
        sensor = self.start()
        with self.connect() as reader:
            reader.executescript("BEGIN; SELECT count(*) FROM alerts;")
            sensor.feed(1)
            sensor.wait_until(self.ports, "an alert beside the reader")
        self.assertEqual(sensor.finish()["events_lost"], 0)
