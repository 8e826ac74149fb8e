"""A sensor on the settings that are installed."""

import signal

from harness import ENVIRONMENT, PROGRAM, ROOT
from live import NEEDLE_RULE, LiveTest
from rig import Sensor


class DefaultSettings(LiveTest):
    def test_a_reload_replaces_the_starter_rules_and_never_goes_back_to_them(self):
        self.build()
        self.logs = self.folder / "logs"
        command = [PROGRAM, "-c", ROOT / "packaging/nidsd.yaml", "-i", "m0", "--workers", "1"]
        command += ["-l", self.logs, "--data-dir", self.logs, "--set", "default-rule-path=."]
        command += ["--set", "unix-command.enabled=no"]
        self.sensor = self.enterContext(Sensor(self.rig, command, cwd=self.folder, env=ENVIRONMENT))

        rules = self.folder / self.write("suricata.rules", NEEDLE_RULE)
        self.sensor.signal(signal.SIGUSR2)
        self.sensor.wait_for("rules reloaded")
        rules.unlink()
        self.sensor.signal(signal.SIGUSR2)
        self.sensor.wait_for("the old rules stay")
        self.assert_has(self.finish().summary["rules"], loaded=1, reloads=1, reloads_failed=1)
