"""nidsd --top, on a terminal and in a pipe."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
from contextlib import contextmanager

from harness import ENVIRONMENT, PROGRAM
from live import NEEDLE_RULE, LiveTest, capture_of, datagram
from rig import TIMEOUT, wait_until
from traffic import HOME, OUTSIDE

HOSTILE_RULE = NEEDLE_RULE.replace('msg:"needle"', 'msg:"né\x1b]0&title\x07\u202edle"')
ESCAPED = r"né\x1b]0&title\x07\xe2\x80\xaedle"
HOME_CURSOR = "\x1b[H"
RESTORED = "\x1b[?7h\x1b[?25h\x1b[?1049l"
LOCALE = {"LC_ALL": "C.UTF-8", "NO_COLOR": ""}


class Terminal:
    def __init__(self):
        self.master, self.slave = pty.openpty()
        self.modes = termios.tcgetattr(self.slave)
        self.bytes = b""
        self.resize(100, 30)

    def resize(self, width, height):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))

    @property
    def output(self):
        while select.select([self.master], [], [], 0)[0]:
            self.bytes += os.read(self.master, 1 << 16)
        return self.bytes.decode(errors="replace")

    @property
    def screen(self):
        """The text of the latest frame."""
        return re.sub(r"\x1b\[[\d;]*[mKJ]|\r", "", self.output.rpartition(HOME_CURSOR)[2])

    def wait_for(self, text):
        wait_until(lambda: text in self.screen, f"{text} on the screen")


class Top(LiveTest):
    def setUp(self):
        super().setUp()
        self.socket = f"--unix-socket={self.folder / 'control'}"
        self.build()

    @contextmanager
    def top(self, **environment):
        """The body must make it quit, and the terminal must then be as it was."""
        terminal = Terminal()
        self.addCleanup(os.close, terminal.master)
        self.addCleanup(os.close, terminal.slave)
        terminal.process = subprocess.Popen(
            ["setsid", "--ctty", PROGRAM, "--top", self.socket],
            stdin=terminal.slave,
            stdout=terminal.slave,
            stderr=terminal.slave,
            env={**ENVIRONMENT, **LOCALE, "TERM": "xterm", **environment},
        )
        self.addCleanup(terminal.process.wait)
        self.addCleanup(terminal.process.kill)
        terminal.wait_for("Latest alerts")
        self.assertNotEqual(termios.tcgetattr(terminal.slave), terminal.modes)
        yield terminal
        wait_until(lambda: terminal.output.endswith(RESTORED), "the first screen")
        self.assertEqual(terminal.process.wait(TIMEOUT), 0, terminal.output)
        self.assertEqual(termios.tcgetattr(terminal.slave), terminal.modes)

    def test_it_follows_the_terminals_size_and_a_restart_of_the_sensor(self):
        self.start(HOSTILE_RULE, self.socket)
        self.tap("m0").send(datagram(b"needle"))
        with self.top() as terminal:
            terminal.wait_for(ESCAPED)
            self.assertIn("\x1b[1;36m", terminal.output)
            terminal.resize(30, 8)
            wait_until(lambda: len(terminal.screen.partition("\n")[0]) == 30, "a narrow title")
            self.assertLessEqual(max(map(len, terminal.screen.splitlines())), 30)
            terminal.resize(100, 30)
            self.finish()
            terminal.wait_for("Waiting: ")
            terminal.wait_for(ESCAPED)
            self.start(NEEDLE_RULE, self.socket, "--workers", "2")
            terminal.wait_for("worker-1")
            wait_until(lambda: "Waiting" not in terminal.screen, "the end of the wait")
            self.sensor.pause()
            os.write(terminal.master, b"q")
        self.finish()

    def test_signals_restore_the_terminal_and_a_pipe_gets_plain_text(self):
        self.start(HOSTILE_RULE, self.socket, "--workers", "2", "--runmode", "autofp")
        not_ip = bytes.fromhex("020000000002 020000000001 88b5") + bytes(50)
        self.replay(capture_of([datagram(b"needle", 7), datagram(b"hay"), not_ip]))
        self.sensor.wait_until(lambda: self.logged("alert"), "the alert")
        self.write("test.rules", NEEDLE_RULE)  # the view must outlive the rule that alerted
        self.sensor.signal(signal.SIGUSR2)
        self.sensor.wait_for("reloaded")
        with self.top(NO_COLOR="1", LC_ALL="C") as terminal:
            os.write(terminal.master, b"\x03")
        self.assertTrue(terminal.output.isascii())
        self.assertNotRegex(terminal.output, r"\x1b\[[\d;]*3\dm")
        with self.top() as terminal:
            terminal.process.send_signal(signal.SIGTERM)

        def view():
            return self.nidsd("--top", self.socket, env={**ENVIRONMENT, **LOCALE}).stdout

        views = []
        wait_until(lambda: views.append(view()) or "66.67% inspected" in views[-1], "all packets")
        self.assertNotIn("\x1b", views[-1])
        self.assertRegex(
            views[-1], r"skipped +decode\.not_ip +\d+ +1 +33\.33%\s+not IP, such as ARP"
        )
        self.assertRegex(views[-1], r"1 rule +2 flows")
        self.assertRegex(views[-1], r"reader +\S+ +\d+%")
        self.assertIn(f"{HOME}:7 > {OUTSIDE}:9  {ESCAPED}\n", views[-1])
        self.finish()
        self.assert_one_line(self.nidsd("--top", self.socket, status=1).stderr, "no sensor listens")
