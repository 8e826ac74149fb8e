"""Every case of tools/worstcase, tiny and under tiny caps."""

from harness import ProgramTest
from worst import capture, trial
from worst.cases import CASES
from worst.options import SMALLEST_SCALE


class WorstCaseTest(ProgramTest):
    def test_each_load_reaches_its_cap_and_hides_no_attack(self):
        for case in CASES:
            with self.subTest(case.name):
                path = self.folder / "load.pcap"
                capture.write(path, case, SMALLEST_SCALE)
                sets = [f"--set={override}" for override in case.overrides(SMALLEST_SCALE)]
                result = self.inspect(path.read_bytes(), trial.rules(case), *sets)
                eve = result.logs / "eve.json"
                self.assertEqual(trial.faults_in_logs(case, result.summary, eve), [])
