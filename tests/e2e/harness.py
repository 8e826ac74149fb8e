"""Runs the program in a folder of its own, and reads what it wrote."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from run_summary import ledger_adds_up, read_summary
from traffic import Capture, http_request

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("NIDSD", str(ROOT / "build/nidsd"))
TIMEOUT = 120

# A sanitizer's own exit status must not pass for the program's.
ENVIRONMENT = {
    **os.environ,
    "TZ": "UTC",
    "ASAN_OPTIONS": "exitcode=99",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1:exitcode=99",
}

SECRET_RULE = 'alert http any any -> any any (msg:"secret"; http.uri; content:"/secret"; sid:1;)\n'


@cache
def build_info():
    return subprocess.check_output([PROGRAM, "--build-info"], text=True)


def secret_capture():
    """One HTTP exchange, on which SECRET_RULE fires."""
    return Capture().http(http_request("/secret"))


@dataclass
class Result:
    stdout: str
    stderr: str
    logs: Path

    def records(self, event_type=None, file="eve.json"):
        records = map(json.loads, (self.logs / file).read_bytes().splitlines())
        return [record for record in records if event_type in (None, record["event_type"])]

    def rows(self, log):
        """Those of one of Zeek's logs, from a run with --zeek-logs=json."""
        path = self.logs / f"{log}.log"
        return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []

    @property
    def alerts(self):
        return self.records("alert")

    @property
    def sids(self):
        return sorted(record["alert"]["signature_id"] for record in self.alerts)

    @property
    def summary(self):
        return read_summary(self.logs)


class ProgramTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.runs = 0

    def excuse(self, reason):
        """Skips the test, or with NIDSD_REQUIRE_LIVE=1 fails it."""
        if os.environ.get("NIDSD_REQUIRE_LIVE") == "1":
            self.fail(reason)
        self.skipTest(reason)

    def need(self, *programs):
        for program in programs:
            if not shutil.which(program):
                self.excuse(f"{program} is not installed")

    def need_feature(self, name):
        if name not in build_info().split():
            self.excuse(f"this build has no {name}")

    def write(self, name, content):
        """Puts a file in the test's folder, and returns its name."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def nidsd(self, *args, status=0, stdin=b"", logs=".", **options):
        """Runs the program with just these arguments, and checks its exit status."""
        done = subprocess.run(
            [PROGRAM, *args],
            **{"cwd": self.folder, "env": ENVIRONMENT, "timeout": TIMEOUT, **options},
            input=stdin,
            capture_output=True,
        )
        self.assertEqual(done.returncode, status, done.stderr.decode(errors="replace"))
        return Result(done.stdout.decode(), done.stderr.decode(), self.folder / logs)

    def inspect(self, capture, rules, *args, settings=None, **options):
        """Runs on a Capture or its bytes, with these rules (None for the starter set) and YAML.

        Every run has a new log folder, and its ledger must add up.
        """
        self.runs += 1
        logs = f"logs-{self.runs}"
        data = capture.pcap() if isinstance(capture, Capture) else capture
        args = ["-r", self.write("input.pcap", data), "-l", logs, "--workers", "1", *args]
        if rules is not None:
            args += ["-S", self.write("test.rules", rules)]
        if settings is not None:
            args += ["-c", self.write("settings.yaml", settings)]
        result = self.nidsd(*args, logs=logs, **options)
        if options.get("status", 0) == 0:
            self.assert_ledger_adds_up(result.summary)
        return result

    def assert_ledger_adds_up(self, summary):
        self.assertTrue(ledger_adds_up(summary), summary["packets"])

    def assert_has(self, record, **members):
        self.assertEqual({key: record.get(key) for key in members}, members)

    def assert_one_line(self, text, *words):
        self.assertEqual(len(text.splitlines()), 1, text)
        for word in words:
            self.assertIn(word, text)
