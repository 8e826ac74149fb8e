"""The parts of monitoring that need no sensor."""

import subprocess
from pathlib import Path

from harness import ProgramTest

HERE = Path(__file__).resolve().parent


class Prometheus(ProgramTest):
    def test_the_example_rules_are_valid_and_fire_only_on_faults(self):
        self.need("promtool")
        rules = HERE.parents[1] / "packaging/prometheus/nidsd.rules.yml"
        for verb, path in (("check", rules), ("test", HERE / "alerting_rules.yml")):
            done = subprocess.run(["promtool", verb, "rules", path], capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_the_endpoint_is_off_unless_asked_for(self):
        self.assertIn("prometheus.enabled = no\n", self.nidsd("--dump-config").stdout)
        shown = self.nidsd("--dump-config", "--prometheus", "[::]:9100").stdout
        self.assertIn("prometheus.enabled = yes\n", shown)
        self.assertIn("prometheus.listen = [::]:9100\n", shown)

    def test_wrong_usage(self):
        result = self.nidsd("-T", "--prometheus=sensor:9100", status=2)
        self.assert_one_line(result.stderr, "'sensor:9100' is no [ADDRESS:]PORT")
        result = self.nidsd("-r", "input.pcap", "--prometheus", status=2)
        self.assert_one_line(result.stderr, "needs live capture")
        result = self.nidsd("-r", "input.pcap", "--top", status=2)
        self.assert_one_line(result.stderr, "watches a live sensor")
