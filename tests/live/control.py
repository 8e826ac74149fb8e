"""What the tests of a sensor's control share: connections to its socket, and suricatasc."""

import json
import subprocess

from command_socket import SOCKET, Client
from harness import TIMEOUT
from live import LiveTest


class ControlTest(LiveTest):
    def connect(self, path=None):
        return self.enterContext(Client(path or self.logs / SOCKET, TIMEOUT))

    def suricatasc(self, command, outcome="OK"):
        """Returns the message of the reply."""
        done = subprocess.run(
            ["suricatasc", "-c", command, self.logs / SOCKET],
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=False,
        )
        self.assertTrue(done.stdout, done.stderr)
        reply = json.loads(done.stdout)
        self.assertEqual(reply["return"], outcome, reply)
        return reply["message"]
