"""Runs the program as the sensor of a rig.

    tests/e2e/run.py --suite live -j3 [af_xdp]

Without root, or a back end, its tests are skipped. NIDSD_REQUIRE_LIVE=1 makes them fail instead.
"""

import json
import os
import sys
from functools import cache

import traffic
from harness import ENVIRONMENT, PROGRAM, ProgramTest, Result, build_info
from rig import BACK_ENDS, Namespace, Rig, RigError, Sensor
from traffic import HOME, OUTSIDE, Capture
from wire import Tap

PASSIVE = tuple(name for name in BACK_ENDS if name != "nfqueue")
ON_INTERFACES = ("af-packet", "pcap", "af-xdp")

NEEDLE_RULE = 'alert udp any any -> any any (msg:"needle"; content:"needle"; sid:1;)\n'
DROP_RULE = NEEDLE_RULE.replace("alert", "drop")


def datagram(data, port=5, client=HOME, vlans=()):
    return traffic.ethernet(traffic.udp((client, port), (OUTSIDE, 9), data), vlans)


def capture_of(frames):
    capture = Capture()
    for frame in frames:
        capture.add_frame(frame)
    return capture


@cache
def obstacle(back_end):
    """Why the back end cannot be tested here, or None."""
    if os.geteuid() != 0:
        return "live tests need root"
    try:
        Namespace().close()
    except RigError as error:
        return str(error)
    if back_end not in build_info().split():
        return f"this build has no {back_end}"
    return None


def for_back_ends(*back_ends):
    """Turns a class of tests into one LiveTest for each back end, such as Replay_af_xdp."""

    def multiply(tests):
        for back_end in back_ends:
            name = f"{tests.__name__}_{back_end.replace('-', '_')}"
            members = {"back_end": back_end, "__module__": tests.__module__}
            setattr(sys.modules[tests.__module__], name, type(name, (tests, LiveTest), members))
        return tests

    return multiply


class LiveTest(ProgramTest):
    """A test calls build(), start() and finish(), which keep self.rig and self.sensor."""

    back_end = "af-packet"
    program = PROGRAM
    environment = ENVIRONMENT

    def setUp(self):
        if reason := obstacle(self.back_end):
            self.excuse(reason)
        super().setUp()

    def build(self, **shape):
        self.rig = self.enterContext(Rig(routed=self.back_end == "nfqueue", **shape))

    def start(self, rules, *args, settings=None, **where):
        """Starts the back end with one worker. The keywords are those of Rig.arguments()."""
        args = [*self.rig.arguments(self.back_end, **where), "--workers", "1", *args]
        self.start_with(rules, *args, settings=settings)

    def start_with(self, rules, *args, settings=None):
        """Starts with just these arguments, and a new log folder."""
        self.runs += 1
        self.logs = self.folder / f"logs-{self.runs}"
        command = [self.program, "-l", self.logs, "-S", self.write("test.rules", rules)]
        if settings is not None:
            command += ["-c", self.write("settings.yaml", settings)]
        sensor = Sensor(self.rig, [*command, *args], cwd=self.folder, env=self.environment)
        self.sensor = self.enterContext(sensor)

    def finish(self, status=0):
        """Stops the sensor. Its ledger must add up, and agree with those of its interfaces."""
        self.assertEqual(self.sensor.stop(), status, self.sensor.output)
        result = Result(self.sensor.output, self.sensor.output, self.logs)
        summary = result.summary
        self.assert_ledger_adds_up(summary)
        parts = [interface["packets"]["seen"] for interface in summary["interfaces"]]
        self.assertEqual(summary["packets"]["seen"], sum(parts))
        return result

    def replay(self, capture, *options, port="m0"):
        """Returns how many frames the sensor's interface got."""
        return self.rig.replay(capture.write(self.folder / "replay.pcap"), *options, port=port)

    def tap(self, port):
        """The far end of one of the sensor's interfaces."""
        return self.enterContext(Tap(self.rig, port))

    def logged(self, event_type):
        """The whole records that the running sensor has written so far."""
        lines = (self.logs / "eve.json").read_bytes().split(b"\n")[:-1]
        return [record for record in map(json.loads, lines) if record["event_type"] == event_type]

    def assert_all_seen(self, result, sent):
        packets = result.summary["packets"]
        self.assertEqual((packets["seen"], sum(packets["lost"].values())), (sent, 0), packets)
