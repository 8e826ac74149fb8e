"""Runs the program on a pipe, so that a test can act between its packets."""

import subprocess

from harness import ENVIRONMENT, PROGRAM, TIMEOUT
from rig import wait_until
from run_summary import read_summary
from traffic import HOME, OUTSIDE, START, Capture, udp

NEEDLE_RULE = 'alert udp any any -> any any (msg:"needle"; content:"needle"; sid:1;)\n'


def needles(*ports, start=START, capture=None):
    """A datagram from each port, on which NEEDLE_RULE fires."""
    capture = capture or Capture(now=start * 1_000_000)
    return capture.add(*(udp((HOME, port), (OUTSIDE, 9), b"needle") for port in ports))


class Streaming:
    """Has NEEDLE_RULE, and logs in the folder. The keywords are those of subprocess.Popen."""

    def __init__(self, folder, *args, **options):
        self._folder = folder
        (folder / "needle.rules").write_text(NEEDLE_RULE)
        with (folder / "console.txt").open("wb") as console:
            self.process = subprocess.Popen(
                [PROGRAM, "-r", "-", "-S", "needle.rules", "--workers", "1", *args],
                cwd=folder,
                env=ENVIRONMENT,
                stdin=subprocess.PIPE,
                stdout=console,
                stderr=console,
                **options,
            )

    def __enter__(self):
        self._header = Capture().pcap()
        self._write(self._header)
        self.wait_for("engine started")
        return self

    def __exit__(self, *_):
        self.kill()

    def _write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def feed(self, *ports):
        self._write(needles(*ports).pcap().removeprefix(self._header))

    def said(self):
        return (self._folder / "console.txt").read_text()

    def wait_until(self, condition, what):
        wait_until(lambda: self.process.poll() is not None or condition(), what)
        assert self.process.returncode is None, self.said()

    def wait_for(self, text):
        self.wait_until(lambda: text in self.said(), f'"{text}"')

    def finish(self, status=0):
        """Ends the input, and returns the summary."""
        self.process.communicate(timeout=TIMEOUT)
        assert self.process.returncode == status, self.said()
        return read_summary(self._folder)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
