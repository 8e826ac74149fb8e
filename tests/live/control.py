"""What the tests of a sensor's control share: a client of its socket, and suricatasc."""

import json
import socket
import subprocess

from harness import TIMEOUT
from live import LiveTest

SOCKET = "nidsd-command.socket"


class Client:
    """Speaks the protocol by hand, and so can also break it."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT)
        self.socket.connect(str(path))
        self.lines = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lines.close()
        self.socket.close()

    def send(self, command, **arguments):
        request = {"command": command, "arguments": arguments}
        self.socket.sendall(json.dumps(request).encode() + b"\n")

    def reply(self):
        return json.loads(self.lines.readline())

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.reply()


class ControlTest(LiveTest):
    def connect(self, path=None):
        return self.enterContext(Client(path or self.logs / SOCKET))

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
