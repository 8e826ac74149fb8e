"""suricata-update manages a running sensor's rules."""

from control import SOCKET, ControlTest
from harness import ENVIRONMENT, PROGRAM
from live import NEEDLE_RULE, datagram
from rig import Sensor

SETTINGS = """default-rule-path: data/rules
rule-files: [suricata.rules]
app-layer: {protocols: {smtp: {enabled: no}}}
"""
# Of these, it must disable the last two, and must not take the unsupported one for a failure.
UPDATE = """alert udp $HOME_NET any -> $EXTERNAL_NET !$SIP_PORTS (msg:"new"; content:"pin"; sid:2;)
alert tls any any -> any any (msg:"ja3"; ja3.hash; content:"e7d705a3286e19ea"; sid:3;)
alert mqtt any any -> any any (msg:"unsupported"; mqtt.type:CONNECT; sid:4;)
alert smtp any any -> any any (msg:"turned off"; sid:5;)
alert udp $NOWHERE any -> any any (msg:"unknown variable"; sid:6;)
"""


class SuricataUpdate(ControlTest):
    def update(self, rules):
        """In the sensor's namespace, which has no way out."""
        source = self.folder / self.write("source.rules", rules)
        command = [
            "suricata-update",
            "--suricata",
            "./suricata",
            "--suricata-conf",
            "settings.yaml",
        ]
        command += ["-c", self.write("update.yaml", ""), "-D", "data", "--url", source.as_uri()]
        command += ["--force", "--reload-command", f"suricatasc -c reload-rules logs/{SOCKET}"]
        return self.rig.sensor.run(*command, check=False, cwd=self.folder, env=ENVIRONMENT)

    def test_it_installs_tests_and_reloads_rules_and_rolls_malformed_ones_back(self):
        self.need("suricata-update", "suricatasc")
        self.build()
        (self.folder / "suricata").symlink_to(PROGRAM)
        installed = self.folder / self.write("data/rules/suricata.rules", NEEDLE_RULE)
        self.logs = self.folder / "logs"
        command = [PROGRAM, "-i", "m0", "-l", "logs", "--workers", "1"]
        command += ["-c", self.write("settings.yaml", SETTINGS)]
        self.sensor = self.enterContext(Sensor(self.rig, command, cwd=self.folder, env=ENVIRONMENT))

        done = self.update(UPDATE)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn("Found Suricata version 8.0.", done.stdout + done.stderr)
        counts = self.connect().ask("ruleset-stats")["message"][0]
        self.assert_has(counts, rules_loaded=2, rules_skipped=1, rules_failed=0)
        self.tap("m0").send(datagram(b"needle pin"))

        good = installed.read_text()
        done = self.update('alert udp any any -> any any (msg:"bad"; dsize:many; sid:7;)\n')
        self.assertNotEqual(done.returncode, 0)
        self.assertEqual(installed.read_text(), good)
        self.assertEqual(self.finish().sids, [2])
