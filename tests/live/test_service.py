"""A sensor as a service: in the background, under logrotate, and under a service manager."""

import ctypes
import os
import select
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from control import ControlTest
from harness import ENVIRONMENT, PROGRAM, TIMEOUT, Result
from live import NEEDLE_RULE, datagram
from rig import Sensor, wait_until

LOGROTATE = """{folder}/logs/eve.json {folder}/logs/messages.log {{
    rotate 1
    nocreate
    sharedscripts
    postrotate
        kill -HUP $(cat {folder}/run/nidsd.pid)
    endscript
}}
"""
MESSAGE_FILE = """logging:
  outputs:
    - console: {enabled: yes}
    - file: {enabled: yes, filename: messages.log}
"""


@contextmanager
def held_still(thread):
    """Stops one thread of a child, as a debugger does, in a system call, where it holds no lock."""
    seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000
    libc = ctypes.CDLL(None, use_errno=True)

    def stopped_in_call():
        for request in (seize, interrupt):
            if libc.ptrace(request, thread, None, None) != 0:
                raise OSError(ctypes.get_errno(), "ptrace")
        os.waitpid(thread, any_thread)
        in_call = not Path(f"/proc/{thread}/syscall").read_text().startswith("-1")
        if not in_call:
            libc.ptrace(detach, thread, None, None)
        return in_call

    wait_until(stopped_in_call, "a thread at rest")
    try:
        yield
    finally:
        libc.ptrace(detach, thread, None, None)


class Background(ControlTest):
    def launch(self, *args):
        """Returns the parent's status and output, once nothing holds that open any more."""
        command = [PROGRAM, "-D", "-i", "m0", "-l", "logs", "--workers", "1", *args]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        parent = self.rig.sensor.start(*command, cwd=self.folder, env=ENVIRONMENT, **pipes)
        output = parent.communicate(timeout=TIMEOUT)[0]
        return parent.returncode, output.decode() if isinstance(output, bytes) else output

    def adopt(self, pid):
        handle = os.pidfd_open(pid)

        def kill():
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, signal.SIGKILL)
            os.close(handle)

        self.addCleanup(kill)
        return handle

    def test_it_detaches_and_logrotate_finds_it_by_its_pid_file(self):
        self.need("logrotate")
        self.build()
        self.logs = self.folder / "logs"
        pid_file = self.folder / self.write("run/nidsd.pid", "4194303\n")
        args = ["--pidfile", "run/nidsd.pid", "-S", self.write("test.rules", NEEDLE_RULE)]
        status, output = self.launch(*args, "-c", self.write("settings.yaml", MESSAGE_FILE))
        self.assertEqual(status, 0, output)
        pid = int(pid_file.read_text())
        handle = self.adopt(pid)
        self.assertIn("engine started", output)
        self.assertEqual(os.getsid(pid), pid)

        status, output = self.launch(*args)
        self.assertEqual(status, 1)
        self.assert_one_line(output, f"running already, as process {pid}")

        client = self.tap("m0")
        client.send(datagram(b"needle", 1))
        wait_until(lambda: self.logged("alert"), "the first alert", TIMEOUT)
        rotation = self.folder / self.write("rotate.conf", LOGROTATE.format(folder=self.folder))
        rotation.chmod(0o644)
        subprocess.run(["logrotate", "-f", "-s", self.folder / "state", rotation], check=True)
        fresh = [self.logs / "eve.json", self.logs / "messages.log"]
        wait_until(lambda: all(map(Path.exists, fresh)), "the new logs", TIMEOUT)
        client.send(datagram(b"needle", 2))
        os.kill(pid, signal.SIGTERM)
        self.assertTrue(select.select([handle], [], [], TIMEOUT)[0])

        result = Result("", "", self.logs)
        self.assertEqual([alert["src_port"] for alert in result.alerts], [2])
        self.assert_has(result.records("alert", "eve.json.1")[0], src_port=1)
        before = (self.logs / "messages.log.1").read_text()
        self.assertRegex(before, r"\d{4}-\d\d-\d\dT\S+ nidsd: engine started")
        self.assertIn("needle", fresh[1].read_text())
        self.assertNotIn("Sanitizer", fresh[1].read_text())
        self.assertFalse(pid_file.exists())

    def test_a_failure_to_start_is_the_parents(self):
        self.build()
        self.write("nidsd.pid", "4194303\n")
        status, output = self.launch("-S", "missing.rules", "--set", "pid-file=nidsd.pid")
        self.assertEqual(status, 1)
        self.assertIn("missing.rules", output)
        self.assertIn("missing.rules", (self.folder / "logs/nidsd.log").read_text())
        self.assertFalse((self.folder / "nidsd.pid").exists())

    def test_signals_during_the_start_do_not_end_it(self):
        self.build()
        settings = self.folder / "settings.yaml"
        os.mkfifo(settings)
        rules = self.write("test.rules", NEEDLE_RULE)
        command = [PROGRAM, "-i", "m0", "--workers", "1", "-c", settings, "-S", rules]
        ends = []

        def open_once_read():
            with suppress(OSError):
                ends.append(os.fdopen(os.open(settings, os.O_WRONLY | os.O_NONBLOCK), "w"))
            return ends

        with Sensor(self.rig, command, ready="", cwd=self.folder, env=ENVIRONMENT) as sensor:
            sensor.wait_until(open_once_read, "the reading of the settings")
            with ends[0] as pipe:
                sensor.signal(signal.SIGHUP)
                sensor.signal(signal.SIGUSR2)
                pipe.write("default-log-dir: logs\n")
            sensor.wait_for("engine started")
            self.assertEqual(sensor.stop(), 0, sensor.output)


class ServiceManager(ControlTest):
    def supervise(self, address, **variables):
        """Starts a sensor that reports to a mock, which is in the sensor's namespace."""
        self.build()
        self.manager = self.enterContext(self.rig.sensor.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.manager.bind(address.replace("@", "\0"))
        self.manager.settimeout(TIMEOUT)
        self.logs = self.folder / "logs"
        command = [PROGRAM, "-i", "m0", "-l", self.logs, "--workers", "2"]
        command += ["-S", self.write("test.rules", NEEDLE_RULE)]
        env = {**ENVIRONMENT, "NOTIFY_SOCKET": address, **variables}
        self.sensor = self.enterContext(Sensor(self.rig, command, cwd=self.folder, env=env))

    def hear(self, name):
        """The next message that has this field."""
        while True:
            fields = dict(
                line.split("=", 1) for line in self.manager.recv(4096).decode().split("\n")
            )
            if name in fields:
                return fields

    def test_it_hears_of_each_phase(self):
        self.supervise(str(self.folder / "notify"))
        self.assert_has(self.hear("READY"), READY="1", MAINPID=str(self.sensor.pid))
        self.assertIn("Rules: 1;", self.hear("STATUS")["STATUS"])
        asked = time.monotonic_ns() // 1000
        self.sensor.signal(signal.SIGUSR2)
        self.assertGreaterEqual(int(self.hear("RELOADING")["MONOTONIC_USEC"]), asked)
        self.hear("READY")
        self.finish()
        self.assert_has(self.hear("STOPPING"), STOPPING="1")

    def test_the_watchdog_is_not_fed_while_a_worker_is_stuck(self):
        self.supervise("@notify", WATCHDOG_USEC="1000")
        self.hear("WATCHDOG")
        worker = next(id for id, name in self.sensor.names().items() if name == "worker-1")
        client = self.connect()
        rounds = set()

        def other_has_gone_round():
            rounds.add(client.ask("snapshot")["message"]["threads"][0]["counted_us"])
            return len(rounds) > 4

        with held_still(worker):
            self.drain()
            self.sensor.wait_until(other_has_gone_round, "several rounds")
            # Up to two were earned before the worker stopped.
            self.assertLessEqual(self.drain().count(b"WATCHDOG=1"), 2)
        self.hear("WATCHDOG")
        self.finish()

    def drain(self):
        messages = []
        while select.select([self.manager], [], [], 0)[0]:
            messages.append(self.manager.recv(4096))
        return messages
