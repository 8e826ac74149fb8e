"""The shipped scripts in a running sensor."""

from live import LiveTest
from traffic import HOME, OUTSIDE, SYN, Capture, tcp


class Detections(LiveTest):
    def test_a_scan_is_reported_while_its_flows_are_still_open(self):
        self.build()
        self.start("", "--script", "all", "--set", "flow-timeouts.tcp.new=3000")
        self.replay(Capture().add(*(tcp((OUTSIDE, 5), (HOME, port), SYN) for port in range(1, 21))))
        self.sensor.wait_until(lambda: self.logged("notice"), "a notice")
        [record] = self.finish().records("notice")
        self.assert_has(record["notice"], note="Scan::Port_Scan", src=OUTSIDE, dst=HOME)
