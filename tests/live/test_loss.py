"""A sensor that cannot keep up accounts for what it missed. A pause forces the loss."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

from live import (
    DROP_RULE,
    NEEDLE_RULE,
    LiveTest,
    capture_of,
    datagram,
    for_back_ends,
)
from rig import BACK_ENDS

SMALL_RINGS = """\
stats: {interval: 1}
af-packet: [{interface: default, ring-size: 1024}]
af-xdp: [{interface: default, ring-size: 1024}]
pcap: [{interface: default, buffer-size: 2mb}]
nfq: {queue-length: 1024}
"""


def member(record, dotted_name):
    for part in dotted_name.split("."):
        record = record.get(part, {})
    return record or 0


class Flooding:
    def flood(self):
        """Sends more than any ring holds while the sensor stands still."""
        frames = (datagram(bytes(1000), client=f"10.1.0.{number}") for number in range(200))
        self.sensor.pause()
        sent = self.replay(capture_of(frames), "--topspeed", "--loop", "60")
        self.sensor.resume()
        return sent


@for_back_ends(*BACK_ENDS)
class Loss(Flooding):
    def assert_exact(self, result, sent):
        packets = result.summary["packets"]
        self.assert_has(packets, seen=sent, loss_reported=True)
        self.assertGreater(sum(packets["lost"].values()), 0)
        self.assertGreater(packets["inspected"], 0)

    def await_stats(self, seen):
        def latest():
            return [member(record, "stats.packets.seen") for record in self.logged("stats")][-1:]

        self.sensor.wait_until(lambda: latest() == [seen], f"stats with {seen} packets")
        return self.logged("stats")[-1]["stats"]

    def test_the_summary_the_stats_and_one_message_tell_of_it(self):
        self.build()
        self.start(NEEDLE_RULE, settings=SMALL_RINGS, dpdk_driver="net_pcap")
        sent = self.flood()
        stats = self.await_stats(sent)
        self.sensor.wait_for("losing packets")
        result = self.finish()
        self.assert_exact(result, sent)
        [(stage, lost)] = [item for item in result.summary["packets"]["lost"].items() if item[1]]
        self.assertEqual(member(stats["packets"]["lost"], stage), lost)
        self.assertEqual(result.stderr.count("losing packets"), 1, result.stderr)
        self.assertIn(f"losing packets at {stage}", result.stderr)

    def test_the_ledger_is_exact_with_two_workers_and_two_floods(self):
        self.build(queues=2)
        self.start(NEEDLE_RULE, "--workers", "2", settings=SMALL_RINGS, dpdk_driver="net_pcap")
        sent = self.flood() + self.flood()
        self.assert_exact(self.finish(), sent)

    def test_inline_only_what_was_inspected_crosses(self):
        self.build()
        self.start(DROP_RULE, settings=SMALL_RINGS, inline=True, dpdk_driver="net_pcap")
        sent = self.flood()
        result = self.finish()
        self.assert_exact(result, sent)
        inspected = result.summary["packets"]["inspected"]
        self.assert_has(result.summary["inline"], forwarded=inspected, blocked=0, failed=0)
        self.assertEqual(self.rig.server.counters("s0").rx_packets, inspected)


class Overloading(Flooding):
    def overload(self):
        self.build()
        self.start(DROP_RULE, "--set", "inline.overload=pass", settings=SMALL_RINGS, inline=True)
        sent = self.flood()
        self.sensor.wait_until(lambda: self.rig.server.counters("s0").rx_packets, "a frame")
        return sent, self.finish().summary, self.rig.server.counters("s0").rx_packets


@for_back_ends("af-packet", "af-xdp")
class Overload(Overloading):
    def test_what_is_passed_uninspected_is_counted(self):
        sent, summary, crossed = self.overload()
        packets = summary["packets"]
        self.assertEqual(packets["seen"], sent)
        self.assertGreater(packets["lost"]["overload.passed"], 0)
        self.assertEqual(crossed, packets["inspected"] + packets["lost"]["overload.passed"])
        self.assertEqual(crossed, summary["inline"]["forwarded"])


@for_back_ends("pcap")
class NoChoice(Overloading):
    def test_a_warning_says_that_nothing_is_passed(self):
        _, summary, crossed = self.overload()
        self.assertIn("inline.overload has no effect", self.sensor.output)
        self.assertEqual(crossed, summary["packets"]["inspected"])


@for_back_ends("nfqueue")
class FailOpen(Overloading):
    def test_the_kernel_passes_the_rest_and_the_summary_admits_not_knowing(self):
        sent, summary, crossed = self.overload()
        self.assertEqual(crossed, sent)
        self.assertFalse(summary["packets"]["loss_reported"])


@for_back_ends("dpdk")
class SilentDriver(Flooding):
    def test_the_summary_says_that_loss_is_not_reported(self):
        self.build()
        self.start(NEEDLE_RULE, dpdk_driver="net_af_packet")
        sent = self.flood()
        packets = self.finish().summary["packets"]
        self.assertLess(packets["seen"], sent)
        self.assertFalse(packets["loss_reported"])
        self.assertIn("Loss on net_af_packet0 is unknown", self.sensor.output)


class StalledLog(LiveTest):
    def test_events_are_lost_and_packets_are_not(self):
        path = self.folder / "pipe"
        os.mkfifo(path)
        pipe = self.enterContext(os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb"))
        types = [{"alert": {"payload": "yes", "packet": "yes"}}]
        settings = json.dumps({"outputs": [{"eve-log": {"filename": str(path), "types": types}}]})
        self.build()
        self.start(NEEDLE_RULE, settings=settings, inline=True)

        # Each round waits for the last, so only a stalled worker can fill the ring.
        client = self.tap("m0")
        sent = 0
        for _ in range(100):
            client.send(*[datagram(b"needle" + bytes(1400))] * 500)
            sent += 500
            self.await_crossed(sent)
        self.sensor.wait_for("losing events")

        os.set_blocking(pipe.fileno(), True)
        with ThreadPoolExecutor() as pool:
            lines = pool.submit(lambda: sum(1 for line in pipe if json.loads(line)))
            try:
                result = self.finish()
            finally:
                self.sensor.kill()
        self.assert_all_seen(result, sent)
        self.assertGreater(result.summary["events_lost"], 0)
        self.assertEqual(result.stderr.count("losing events at output"), 1, result.stderr)
        self.assert_has(result.summary, alerts=sent, events_lost=sent - lines.result())

    def await_crossed(self, count):
        self.sensor.wait_until(
            lambda: self.rig.server.counters("s0").rx_packets == count, f"{count} frames"
        )
