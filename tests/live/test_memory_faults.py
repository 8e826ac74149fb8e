"""Allocations that fail in a live sensor. See tests/e2e/fault_points.py for a longer search."""

import json
import re
import signal
from contextlib import suppress

from command_socket import SOCKET, Client
from control import ControlTest
from fault_points import FAULTY_PROGRAM, LIBRARY_OR_BASE, choose, conclude, read_points
from harness import ENVIRONMENT, TIMEOUT
from live import NEEDLE_RULE, datagram
from rig import wait_until

RULES = (
    NEEDLE_RULE + "alert udp any any -> any 1 (ip.src; dataset:set,s,type ipv4,state s; sid:2;)\n"
)
ITEM = {"setname": "s", "settype": "ipv4", "datavalue": "192.0.2.1"}
COMMANDS = {
    "reload-rules": {},
    "command-list": {},
    "conf-get": {"variable": "default-log-dir"},
    "dump-counters": {},
    "snapshot": {},
    "iface-stat": {"iface": "m0"},
    "ruleset-stats": {},
    "ruleset-failed-rules": {},
    "dataset-add": ITEM,
    "dataset-remove": ITEM,
    "reopen-log-files": {},
}


class MemoryFaults(ControlTest):
    program = FAULTY_PROGRAM

    def setUp(self):
        super().setUp()
        if not FAULTY_PROGRAM.exists():
            self.excuse("the programs of tests/faults are not built")
        self.environment = ENVIRONMENT | {"NIDSD_FAULT": "fault", "NIDSD_FAULT_POINTS": "points"}
        self.write("fault", "0")
        self.build()

    def points(self):
        return read_points((self.folder / "points").read_text())

    def arm(self, choice):
        self.write("fault", choice)
        self.sensor.signal(signal.SIGWINCH)
        self.sensor.wait_until(lambda: (self.folder / "fault").read_text() != choice, "the signal")

    def ask(self, command):
        """The reply, or None if the sensor hangs up."""
        with suppress(ConnectionError), Client(self.logs / SOCKET) as client:
            client.send(command, **COMMANDS[command])
            return json.loads(line) if (line := client.lines.readline()) else None
        return None

    def test_reloads_and_commands_fail_cleanly_and_the_old_rules_go_on(self):
        self.start(RULES, "--workers", "2", "--profile-rules")
        sender = self.tap("m0")
        commands = {}
        for command in COMMANDS:
            known = len(self.points())
            self.assertEqual(self.ask(command)["return"], "OK")
            commands |= dict.fromkeys(self.points()[known:], command)
        faults = choose(FAULTY_PROGRAM, list(commands), 6, 2, LIBRARY_OR_BASE)
        wrong = []
        for port, (point, lasts) in enumerate(faults, 2):
            self.ask("dataset-add")
            self.arm(point.id + lasts)
            reply = self.ask(commands[point])
            self.arm("0")
            if (
                reply
                and reply["return"] != "OK"
                and not re.search("memory|unavail", reply["message"])
            ):
                wrong.append((point, lasts, reply))
            sender.send(datagram(b"needle", port))
            self.sensor.wait_until(lambda n=port: len(self.logged("alert")) == n - 1, "an alert")
        # A lasting fault may also cost a record of statistics, or the saving of a set.
        status = self.sensor.stop()
        self.assertIn(status, (0, 1) if re.search("memory", self.sensor.output) else (0,))
        result = self.finish(status)
        conclude(self, FAULTY_PROGRAM, len(faults), wrong)
        self.assertEqual(result.sids, [1] * len(faults))
        self.assert_has(result.summary["rules"], loaded=2, malformed=0, unsupported=0)

    def run_briefly(self, choice):
        """Returns the exit status, and what it said."""
        self.write("fault", choice)
        command = [FAULTY_PROGRAM, *self.rig.arguments(self.back_end), "--workers", "2", "-l", "."]
        command += ["-S", self.write("a.rules", RULES), "--prometheus", "udp"]
        console = self.folder / "console"
        with console.open("w") as out:
            where = {"cwd": self.folder, "env": self.environment, "stdout": out, "stderr": out}
            process = self.rig.sensor.start(*command, **where)
        self.addCleanup(process.kill)
        wait_until(lambda: process.poll() is not None or "started" in console.read_text(), "start")
        process.terminate()
        return process.wait(TIMEOUT), console.read_text()

    def test_it_starts_and_stops_or_says_why_not(self):
        self.assertEqual(self.run_briefly("0")[0], 0)
        wanted = "capture/|daemon/(control|live|monitor)/|sensor/services"
        wrong = []
        faults = choose(FAULTY_PROGRAM, self.points(), 1, 1, LIBRARY_OR_BASE, wanted)
        for point, lasts in faults:
            status, said = self.run_briefly(point.id + lasts)
            if status and (status != 1 or not re.search("memory|unavail", said)):
                wrong.append((point, lasts, f"{status}: {said[:3000]}"))
        conclude(self, FAULTY_PROGRAM, len(faults), wrong)
