"""A sensor whose wall clock is stepped. Only its own is: see tests/faults/wall_clock.c."""

import sqlite3
import struct
import time
from contextlib import closing
from datetime import datetime

from fault_points import FAULTY_PROGRAM
from harness import ENVIRONMENT, SECRET_RULE
from live import NEEDLE_RULE, LiveTest, datagram
from traffic import Capture, http_request

YEAR = 365 * 86400
SETTINGS = """\
flow-timeouts.udp.new: 1
stats.interval: 1
outputs:
  - eve-log: {types: [alert, flow, stats]}
  - fast: {rotate-interval: 1s}
  - zeek-logs: {rotate-interval: 1s, types: [conn]}
  - sqlite: {filename: alerts.db, keep-days: 1}
  - file-store: {version: 2, enabled: yes}
"""


class SteppedClock(LiveTest):
    program = FAULTY_PROGRAM

    def step(self, seconds):
        with (self.folder / "step").open("r+b") as file:
            file.write(struct.pack("q", seconds))

        def stats_follow():
            last = self.logged("stats")[-1:]
            times = [datetime.fromisoformat(stats["timestamp"]).timestamp() for stats in last]
            return times and abs(times[0] - time.time() - seconds) < YEAR

        self.sensor.wait_until(stats_follow, "statistics at the new time")

    def test_flows_logs_and_time_outs_outlast_steps_both_ways(self):
        self.need_feature("SQLITE")
        if not FAULTY_PROGRAM.exists():
            self.excuse("the programs of tests/faults are not built")
        self.write("step", bytes(8))
        self.environment = {**ENVIRONMENT, "NIDSD_CLOCK_STEP": "step"}
        capture = Capture()
        capture.tcp().open().send(http_request("/secret"), 8).close()
        frames = [frame for _, frame in capture.frames]
        self.build()
        self.start(SECRET_RULE + NEEDLE_RULE.replace("sid:1", "sid:2"), settings=SETTINGS)
        client = self.tap("m0")

        client.send(*frames[:5], datagram(b"needle", 1))
        self.sensor.wait_until(lambda: self.logged("alert"), "the first alert")
        self.step(30 * YEAR)
        self.sensor.wait_until(lambda: list(self.logs.glob("fast.log.*")), "a rotation")
        self.sensor.wait_until(lambda: self.logged("flow"), "the first datagram's time-out")
        self.step(-30 * YEAR)
        client.send(*frames[5:], datagram(b"needle", 2), datagram(b"hay", 3))
        self.sensor.wait_until(lambda: len(self.logged("flow")) >= 3, "more time-outs")
        for pattern in "fast.log.*", "conn.*.log":
            self.sensor.wait_until(lambda p=pattern: len(list(self.logs.glob(p))) > 1, pattern)

        self.assertEqual(self.finish().sids, [1, 2, 2])
        with closing(sqlite3.connect(self.logs / "alerts.db")) as database:
            self.assertEqual(database.execute("SELECT count(*) FROM alerts").fetchone(), (3,))
