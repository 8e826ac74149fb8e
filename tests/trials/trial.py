"""Records a real client and server on the loopback of a private namespace, for the program to read.

    tests/e2e/run.py --suite trials [ftp]

Without root, or a program, a trial is skipped. NIDSD_REQUIRE_LIVE=1 makes it fail instead.
"""

import hashlib
import random
import socket
import subprocess
from pathlib import Path

from harness import ProgramTest
from rig import Namespace, RigError, wait_until

PATIENCE = 60
LAST_WORD = b"the trial is over"
# For observe(): Zeek's logs too, whose files get their SHA-256.
WITH_ROWS = ("--zeek-logs=json", "--set", "outputs.1.zeek-logs.force-hash=[sha256]")


def file_content(size, seed=1):
    """Bytes to transfer, and their SHA-256 as a record has it."""
    content = random.Random(seed).randbytes(size)
    return content, hashlib.sha256(content).hexdigest()


class Trial(ProgramTest):
    programs = ()  # that it needs
    types = ()  # of the records that it wants, beside alerts, flows, anomalies and files

    def setUp(self):
        super().setUp()
        self.need("tcpdump", *self.programs)
        try:
            self.namespace = Namespace()
        except RigError as error:
            self.excuse(str(error))
        self.addCleanup(self.namespace.close)
        self.namespace.ip("link set lo up mtu 1500")
        self.recording = self.folder / "trial.pcap"
        tcpdump = self.namespace.start(
            *("tcpdump", "-i", "lo", "-U", "--immediate-mode", "-B", "65536", "-Z", "root"),
            *("-w", self.recording),
            stderr=subprocess.PIPE,
        )
        self.addCleanup(tcpdump.stderr.close)
        self.assertIn(b"listening on", tcpdump.stderr.readline())

    def wait_for(self, condition, what):
        wait_until(condition, what, PATIENCE)

    def serve(self, *command, port, udp=False, **options):
        """Starts a server in the test's folder, and returns once it listens on that port."""
        log = self.folder / f"server-{port}.log"
        with log.open("wb") as output:
            server = self.namespace.start(
                *command, cwd=self.folder, stdout=output, stderr=output, **options
            )

        def listens():
            if server.poll() is not None:
                self.fail(f"the server ended: {log.read_text()}")
            names, listening = (("udp",), "07") if udp else (("tcp", "tcp6"), "0A")
            tables = (Path(f"/proc/{self.namespace.pid}/net/{name}") for name in names)
            rows = [
                line.split() for t in tables if t.exists() for line in t.read_text().splitlines()
            ]
            return any(row[1].endswith(f":{port:04X}") and row[3] == listening for row in rows)

        self.wait_for(listens, f"a server on port {port}")
        return server

    def client(self, *command, **options):
        """Runs a client in the test's folder, to its end."""
        return self.namespace.run(*command, cwd=self.folder, **options)

    def observe(self, rules="", *args):
        """Runs the program on all the traffic so far, with Zeek's logs. Files get their SHA-256."""
        count = self.recording.read_bytes().count(LAST_WORD)
        with self.namespace.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.bind(("127.0.0.1", 9))
            sender.sendto(LAST_WORD, ("127.0.0.1", 9))
        self.wait_for(lambda: self.recording.read_bytes().count(LAST_WORD) > count, "tcpdump")
        types = ", ".join(["alert, flow, anomaly, files: {force-hash: [sha256]}", *self.types])
        settings = f"outputs:\n  - eve-log:\n      types: [{types}]\n"
        args = ("--zeek-logs=json", *args)
        return self.inspect(self.recording.read_bytes(), rules, *args, settings=settings)
