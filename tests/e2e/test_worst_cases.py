"""Every case of tools/worstcase, tiny and under tiny caps."""

from harness import ProgramTest
from traffic import Capture
from worst import capture, loss, trial
from worst.cases import CASES
from worst.options import SMALLEST_SCALE


class WorstCaseTest(ProgramTest):
    def test_each_load_reaches_its_cap_and_hides_no_attack(self):
        for case in CASES:
            with self.subTest(case.name):
                path = self.folder / "load.pcap"
                capture.write(path, case, SMALLEST_SCALE)
                sets = [f"--set={override}" for override in case.overrides(SMALLEST_SCALE)]
                sets += ["--simulate-ips"] * case.rules.startswith("drop")
                result = self.inspect(path.read_bytes(), trial.rules(case), *sets)
                eve = result.logs / "eve.json"
                self.assertEqual(trial.faults_in_logs(case, result.summary, eve), [])

    def test_loss_removes_whole_packets_and_always_the_same(self):
        whole = Capture()
        for _ in range(500):
            whole.udp(b"datagram")
        paths = [self.folder / name for name in ("first.pcap", "second.pcap")]
        for path in paths:
            loss.thin(whole.write(self.folder / "whole.pcap"), path, 0.1)
        self.assertEqual(paths[0].read_bytes(), paths[1].read_bytes())
        seen = self.inspect(paths[0].read_bytes(), "").summary["packets"]["seen"]
        self.assertAlmostEqual(seen, 450, delta=20)
