"""Zeek's logs as files: settings, escaping, rotation, and what an earlier run has left."""

import resource

from harness import SECRET_RULE, ProgramTest, secret_capture
from receivers import eve, figures, outputs
from traffic import Capture, dns_answer, dns_query, http_request
from zeek_files import json_rows, rotated, tsv_rows

ZEEK = 2  # its place after the default outputs


def option(key, value):
    return "--set", f"outputs.{ZEEK}.zeek-logs.{key}={value}"


def lookups(count, first=0):
    capture = Capture()
    for number in range(first, first + count):
        query = dns_query(f"host{number}.example")
        capture.udp(query, dns_answer(query), client=f"10.0.{number // 200}.{number % 200 + 1}")
    return capture


def names_in(*paths):
    return sorted(row["query"] for path in paths for row in tsv_rows(path))


def names(count):
    return sorted(f"host{number}.example" for number in range(count))


def logs_of(result):
    return sorted(path.name for path in result.logs.glob("*.log") if path.name != "fast.log")


class Settings(ProgramTest):
    def test_an_item_chooses_the_logs_and_the_format(self):
        settings = outputs({"zeek-logs": {"types": ["dns"], "format": "json", "filemode": 600}})
        result = self.inspect(lookups(3), SECRET_RULE, "--strict", settings=settings)
        self.assertEqual(logs_of(result), ["dns.log"])
        self.assertEqual((result.logs / "dns.log").stat().st_mode & 0o777, 0o600)
        self.assertEqual(len(json_rows(result.logs / "dns.log")), 3)
        self.assertEqual(figures(result, 0), (3, 0))

    def test_the_flag_enables_an_item_that_is_there(self):
        settings = outputs({"zeek-logs": {"enabled": "no", "types": ["conn"]}})
        self.assertEqual(logs_of(self.inspect(lookups(1), SECRET_RULE, settings=settings)), [])
        result = self.inspect(
            lookups(1), SECRET_RULE, "--zeek-logs", "-A", "fast", settings=settings
        )
        self.assertEqual(logs_of(result), ["conn.log"])

    def test_mistakes_are_named(self):
        self.assert_one_line(self.nidsd("-T", "--zeek-logs=csv", status=2).stderr, "tsv or json")
        for key, value in (("types.0", "con"), ("filename", "zeek.log")):
            result = self.inspect(lookups(1), SECRET_RULE, *option(key, value), status=1)
            self.assert_one_line(result.stderr, f"zeek-logs.{key.removesuffix('.0')}")


class Rows(ProgramTest):
    def test_odd_bytes_in_traffic_break_no_row(self):
        query = dns_query("a\tb\nc.x").replace(b"x", b"\xff")
        request = http_request("/a\\b", {"User-Agent": "one\ttwo \xfe \xc3\xa9", "Referer": "-"})
        capture = Capture().udp(query, dns_answer(query)).http(request)

        logs = self.inspect(capture, SECRET_RULE, "--zeek-logs").logs
        self.assert_has(tsv_rows(logs / "dns.log")[0], query=r"a\x09b\x0ac.\xff")
        self.assert_has(
            tsv_rows(logs / "http.log")[0],
            uri=r"/a\\b",
            user_agent=r"one\x09two \xfe é",
            referrer=r"\x2d",
            username="-",
        )
        logs = self.inspect(capture, SECRET_RULE, "--zeek-logs=json").logs
        self.assert_has(json_rows(logs / "dns.log")[0], query="a\tb\nc.\\xff")
        self.assert_has(
            json_rows(logs / "http.log")[0],
            uri="/a\\b",
            user_agent="one\ttwo \\xfe é",
            referrer="-",
            username=None,
            status_code=200,
        )

    def test_one_uid_joins_a_connections_rows_and_events(self):
        result = self.inspect(secret_capture().http(http_request()), SECRET_RULE, "--zeek-logs")
        uids = {row["id.orig_p"]: row["uid"] for row in tsv_rows(result.logs / "conn.log")}
        self.assertEqual(len(set(uids.values())), 2)
        for log in ("http.log", "files.log"):
            rows = tsv_rows(result.logs / log)
            self.assertEqual({row["id.orig_p"]: row["uid"] for row in rows}, uids)
        events = [record for record in result.records() if "flow_id" in record]
        self.assertEqual({e["event_type"] for e in events}, {"alert", "http", "fileinfo", "flow"})
        for event in events:
            self.assertEqual(event["uid"], uids[str(max(event["src_port"], event["dest_port"]))])


class Files(ProgramTest):
    def run_on(self, capture, *args, **options):
        """Every run has the same log folder."""
        self.runs = 0
        result = self.inspect(capture, SECRET_RULE, *args, *option("types.0", "dns"), **options)
        self.logs = result.logs
        self.log = result.logs / "dns.log"
        return result

    def test_rotation_by_size_leaves_whole_files(self):
        self.run_on(lookups(100), *option("rotate-size", "4kb"))
        files = [*rotated(self.logs, "dns"), self.log]
        self.assertGreater(len(files), 3)
        self.assertLessEqual(max(path.stat().st_size for path in files), 4096)
        self.assertEqual(names_in(*files), names(100))

        self.write("logs-1/dns.mine.log", "not of the series")
        self.run_on(lookups(50), *option("rotate-size", "4kb"), *option("max-files", 2))
        self.assertEqual(len(rotated(self.logs, "dns")), 1)
        self.assertTrue((self.logs / "dns.mine.log").exists())

    def test_a_restart_goes_on_in_the_same_file(self):
        self.run_on(lookups(2))
        self.run_on(lookups(1, first=2))
        self.assertEqual(names_in(self.log), names(3))

        killed = self.log.read_bytes().split(b"#close")[0] + b"1700000000.000000\tCtorn"
        self.log.write_bytes(killed)
        self.run_on(lookups(1, first=3))
        self.assertEqual(names_in(self.log), names(4))

        self.run_on(lookups(1), *option("append", "no"))
        self.assertEqual(names_in(self.log), names(1))
        self.assertEqual(rotated(self.logs, "dns"), [])

    def test_a_file_whose_interval_is_over_is_rotated_at_a_restart(self):
        self.run_on(lookups(1))
        head, tail = self.log.read_text().split("#open\t")
        self.log.write_text(f"{head}#open\t2020-02-03-04-05-06{tail[19:]}")
        self.run_on(lookups(2), *option("rotate-interval", "1d"))
        self.assertEqual(names_in(self.logs / "dns.2020-02-03-04-05-06.log"), names(1))
        self.assertEqual(names_in(self.log), names(2))

    def test_other_columns_formats_and_texts_are_set_aside(self):
        self.write("logs-1/dns.log", "someone's notes")
        self.run_on(lookups(1))
        (notes,) = rotated(self.logs, "dns")
        self.assertEqual(notes.read_text(), "someone's notes")
        notes.unlink()

        self.log.write_text(self.log.read_text().replace("\trtt\t", "\tdelay\t").split("#close")[0])
        self.run_on(lookups(2))
        self.run_on(lookups(3), "--zeek-logs=json")
        older, newer = rotated(self.logs, "dns")
        self.assertIn("delay", tsv_rows(older)[0])
        self.assertEqual(names_in(newer), names(2))

        self.run_on(lookups(1), "--zeek-logs=json")
        self.run_on(lookups(5))
        (in_json,) = set(rotated(self.logs, "dns")) - {older, newer}
        self.assertEqual(len(json_rows(in_json)), 4)
        self.assertEqual(names_in(self.log), names(5))

    def test_a_log_that_cannot_be_written_costs_no_other(self):
        (self.folder / "logs-1/dns.log").mkdir(parents=True)
        result = self.inspect(lookups(3), SECRET_RULE, "--zeek-logs", status=1)
        self.assertIn("dns.log: Is a directory", result.stderr)
        self.assertEqual(len(tsv_rows(result.logs / "conn.log")), 3)
        self.assertEqual(figures(result, ZEEK), (3, 3))

    def test_another_outputs_file_is_never_taken(self):
        settings = outputs(eve(filename="http.log"), {"zeek-logs": {"append": "no"}})
        self.write("logs-1/http.log", '{"event_type": "alert"}\n')
        result = self.inspect(secret_capture(), SECRET_RULE, settings=settings, status=1)
        self.assertIn("http.log: another output or sensor is writing it", result.stderr)
        self.assertEqual(len(result.records("alert", "http.log")), 2)

    def test_a_file_at_its_limit_holds_whole_rows_and_the_rest_is_counted(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

        settings = outputs({"zeek-logs": {"types": ["dns"], "format": "json"}})
        result = self.inspect(
            lookups(200), SECRET_RULE, settings=settings, status=1, preexec_fn=limit
        )
        written = len(json_rows(result.logs / "dns.log"))
        self.assertGreater(written, 0)
        self.assertEqual(figures(result, 0), (written, 200 - written))

    def test_a_small_queue_makes_workers_wait(self):
        result = self.run_on(lookups(600), "--workers", "2", *option("queue-limit", "2kb"))
        self.assertEqual(names_in(self.log), names(600))
        self.assertEqual(figures(result, ZEEK), (600, 0))
