"""tools/run adds its sample capture only where the arguments name nothing else to do."""

import shutil
import subprocess

from harness import ROOT, ProgramTest

# In place of tools/setup.sh: nothing is built, and the program prints its arguments.
SETUP = """
root={root}
build={build}
configure() {{ :; }}
compile() {{ :; }}
"""


class RunScript(ProgramTest):
    def passed_on(self, arguments):
        script = shutil.copy(ROOT / "tools/run", self.folder)
        self.write("setup.sh", SETUP.format(root=ROOT, build=self.folder))
        (self.folder / self.write("nidsd", '#!/bin/sh\necho "$@"\n')).chmod(0o755)
        done = subprocess.run([script, *arguments.split()], capture_output=True, check=True)
        return done.stdout.decode().strip()

    def test_an_input_or_a_mode_is_passed_on_alone(self):
        inputs = ("-r a.pcap", "-S a.rules -i eth1", "-q 0", "--af-packet", "--dpdk=port")
        for arguments in (*inputs, "--bench", "--top", "--report logs", "--list-settings"):
            self.assertEqual(self.passed_on(arguments), arguments)

    def test_rules_alone_are_tried_on_the_sample(self):
        self.assertRegex(self.passed_on("-S a.rules"), r"^-r \S+/sample\.pcap .*-S a\.rules$")
