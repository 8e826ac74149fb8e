"""--sniff and --log-packets on an interface."""

import os
import re
import signal
from contextlib import ExitStack

from harness import ENVIRONMENT, PROGRAM, TIMEOUT
from live import LiveTest, datagram
from rig import Sensor


class Sniffing(LiveTest):
    def test_a_count_ends_it_and_the_logger_has_the_frames(self):
        self.build()
        flags = ["--sniff", "--count=2", "--log-packets=all", "not port 2"]
        command = [PROGRAM, *self.rig.arguments(self.back_end), *flags]
        sensor = self.enterContext(Sensor(self.rig, command, cwd=self.folder, env=ENVIRONMENT))
        frames = [datagram(b"hello", port) for port in (1, 2, 3)]
        self.tap("m0").send(*frames)
        self.assertEqual(sensor.process.wait(TIMEOUT), 0, sensor.output)
        self.assertEqual(re.findall(r"UDP +(\d+) ->", sensor.output), ["1", "3"])
        (log,) = self.folder.iterdir()
        data = log.read_bytes()
        self.assertEqual(
            (data[40 : 40 + len(frames[0])], data[56 + len(frames[0]) :]), (*frames[::2],)
        )

    def test_a_reader_that_stalls_costs_no_packet_unaccounted(self):
        self.build()
        os.mkfifo(self.folder / "terminal")
        with ExitStack() as stack:
            fifo = os.open(self.folder / "terminal", os.O_RDONLY | os.O_NONBLOCK)
            terminal = stack.enter_context(os.fdopen(fifo, "rb"))
            command = ["sh", "-c", 'exec "$@" >terminal', "sh", PROGRAM, "--sniff=hex"]
            command += ["--set=sniffer.queue-limit=100kb", *self.rig.arguments(self.back_end)]
            sensor = stack.enter_context(
                Sensor(self.rig, command, cwd=self.folder, env=ENVIRONMENT)
            )
            sent = 400  # twice what the pipe and the queue hold
            self.tap("m0").send(*[datagram(bytes(1400))] * sent)
            sensor.wait_for("standard output")
            sensor.signal(signal.SIGTERM)
            os.set_blocking(fifo, True)
            printed = terminal.read().count(b"\n\n")
            self.assertEqual(sensor.process.wait(TIMEOUT), 0, sensor.output)
            self.assertIn(f"sniffed {sent} packets of {sent} seen", sensor.output)
            unprinted = re.search(r"(\d+) not printed", sensor.output)[1]
            self.assertEqual(printed + int(unprinted), sent)
