"""Has two workers, reloads, commands, log rotation and scrapes meet under ThreadSanitizer."""

from __future__ import annotations

import argparse
import base64
import os
import re
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from argument_types import positive
from command_socket import SOCKET, Client
from rig import Rig, RigError, Sensor
from run_summary import read_summary
from traffic import Capture

from endurance import mix
from endurance.common import PATIENCE_SECONDS, print_findings
from endurance.sender import Background, Sender
from endurance.sensor_site import FILES, Site

FRAMES_PER_SECOND = 1000
CONVERSATIONS_AT_ONCE = 20
LEAST_CONVERSATIONS = 600
RECORDS_BETWEEN_STALLS, STALL_SECONDS = 500, 0.5
METRICS = ("127.0.0.1", 19917)
# What only a short run can have on, as a continuation of the list of outputs.
MORE_SETTINGS = """\
  - file-store: {version: 2, write-fileinfo: yes}
  - tls-store
  - alert-full
  - eve-log: {filetype: unix_dgram, filename: records.socket, types: [alert], queue-limit: 64kb}
datasets: {save-interval: 1}
flow-timeouts: {tcp: {new: 2, established: 5, closed: 1}, udp: {new: 2, established: 2}}
"""
PCAP_LOG_FOR_EACH_WORKER = ["--set", "outputs.6.pcap-log.mode=multi"]
# A descriptor is not taken to order memory, since the design relies on none for that.
SANITIZER_OPTIONS = "io_sync=0 second_deadlock_stack=1 history_size=4"


@dataclass(frozen=True)
class Live:
    back_end: str
    run_mode: str
    inline: bool


LIVE_RUNS = {
    "workers-passive": Live("af-packet", "workers", False),
    "workers-inline": Live("af-packet", "workers", True),
    "autofp-passive": Live("af-packet", "autofp", False),
    "autofp-inline": Live("af-packet", "autofp", True),
    "pcap": Live("pcap", "workers", False),
    "af-xdp": Live("af-xdp", "autofp", True),
    "nfqueue": Live("nfqueue", "workers", True),
}
FILE_RUNS = {
    "file": ["--profile-rules"],
    "file-inline": ["--simulate-ips", *PCAP_LOG_FOR_EACH_WORKER],
}


class Chore(Background):
    """Something that is done again and again, with a pause between."""

    def __init__(self, action: Callable[[], object], pause: float) -> None:
        super().__init__()
        self._action = action
        self._pause = pause
        self.rounds = 0

    def work(self) -> None:
        while not self.ending.wait(self._pause):
            self._action()
            self.rounds += 1


class Operator:
    """What people and their tools do to a running sensor."""

    def __init__(self, rig: Rig, sensor: Sensor, site: Site) -> None:
        self._rig = rig
        self._sensor = sensor
        self._site = site
        self._round = 0
        with self.connect() as client:
            self._commands = client.ask("command-list")["message"]["commands"]
            self._interface = client.ask("iface-list")["message"]["ifaces"][0]

    def connect(self) -> Client:
        return Client(self._site.logs / SOCKET, PATIENCE_SECONDS)

    def _ask(self, client: Client, command: str) -> None:
        """A command ignores another's arguments. A set may be full, or lack a value."""
        value = base64.b64encode(b"%d.example" % (self._round // 4)).decode()
        name = ("names", "listed")[self._round % 2]
        dataset = {"setname": name, "settype": "string", "datavalue": value}
        reply = client.ask(command, variable="stats.interval", iface=self._interface, **dataset)
        if reply["return"] != "OK" and not command.startswith("dataset-"):
            raise RigError(f"{command} failed: {reply}")

    def give_commands(self) -> None:
        self._round += 1
        with self.connect() as client:
            for command in self._commands:
                if command != "shutdown" and not re.search("reload-(rules|nonblocking)", command):
                    self._ask(client, command)

    def reload(self) -> None:
        """In each way, with other columns in a script's log, and every third time once in vain."""
        self._site.change_rules()
        script = self._site.folder / "policy.lua"
        column = f'{{"turn{self._site.turn}", "count"}}, '
        text = (FILES / script.name).read_text().replace('{"hosts",', column + '{"hosts",')
        with self.connect() as client:
            if self._site.turn % 3 == 0:
                self._site.replace(script, b"not Lua")
                if client.ask("reload-rules")["return"] == "OK":
                    raise RigError("a reload with a broken script succeeded")
            self._site.replace(script, text.encode())
            self._sensor.signal(signal.SIGUSR2)
            self._ask(client, "ruleset-reload-nonblocking")
            self._ask(client, ("reload-rules", "ruleset-reload-rules")[self._site.turn % 2])

    def rotate(self) -> None:
        self._site.move_logs_aside()
        self._sensor.signal(signal.SIGHUP)

    def scrape(self) -> None:
        with self._rig.sensor.socket(socket.AF_INET, socket.SOCK_STREAM) as connection:
            connection.settimeout(PATIENCE_SECONDS)
            connection.connect(METRICS)
            connection.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            with connection.makefile("rb") as answer:
                if b"\nnidsd_" not in answer.read():
                    raise RigError("a scrape brought no metrics")

    def replace_link(self) -> None:
        """The sensor stops its threads for that, and starts new ones."""
        self._rig.sensor.ip("link delete m2")
        self._rig.add_link("m2")

    def chores(self) -> list[Chore]:
        chores = [Chore(self.reload, 1), Chore(self.give_commands, 0.1)]
        chores += [Chore(self.rotate, 0.7), Chore(self.scrape, 0.1)]
        return chores + [Chore(self.replace_link, 2)] * ("m2" in self._rig.ports)

    def shut_down(self) -> None:
        """In the middle of a reload."""
        with self.connect() as client:
            self._ask(client, "ruleset-reload-nonblocking")
            self._ask(client, "shutdown")
        self._sensor.wait_until(lambda: self._sensor.process.poll() is not None, "its end")


class Receiver(Background):
    """Takes the records that an output sends to a socket, and now and then holds it up."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(str(path))
        self._socket.settimeout(STALL_SECONDS)

    def work(self) -> None:
        with self._socket:
            while not self.ending.wait(STALL_SECONDS):
                with suppress(TimeoutError):
                    for _ in range(RECORDS_BETWEEN_STALLS):
                        self._socket.recv(1)


def sensor_for(rig: Rig, site: Site, program: Path, arguments: list[str | Path]) -> Sensor:
    """Older sanitizers cannot start under the wide address randomisation of newer kernels."""
    command: list[str | Path] = ["setarch", "--addr-no-randomize", program]
    command += [*site.arguments(), *arguments]
    settings = f"{SANITIZER_OPTIONS} log_path={site.folder / 'report'}"
    environment = {**os.environ, "TSAN_OPTIONS": settings}
    return Sensor(rig, command, env=environment, timeout=PATIENCE_SECONDS)


def check_status(sensor: Sensor) -> None:
    if status := sensor.process.returncode:
        raise RigError(f"the sensor ended with status {status}:\n{sensor.output}")


def run_live(live: Live, site: Site, options: argparse.Namespace) -> None:
    routed, second_link = live.back_end == "nfqueue", not live.inline
    with Rig(routed=routed, queues=2, second_link=second_link) as rig:
        rig.sensor.ip("link set lo up")
        where = rig.arguments(live.back_end, inline=live.inline, watch=("m0", "m2"))
        arguments: list[str | Path] = [*where, "--runmode", live.run_mode, "--profile-rules"]
        arguments += PCAP_LOG_FOR_EACH_WORKER * live.inline
        with sensor_for(rig, site, options.nidsd, arguments) as sensor:
            operator = Operator(rig, sensor, site)
            with operator.connect() as client:
                if (mode := client.ask("running-mode")["message"]) != live.run_mode:
                    raise RigError(f"the sensor runs in the mode {mode}")
            traffic = mix.conversations(options.seed)
            with Sender(
                rig, FRAMES_PER_SECOND, traffic, inline=live.inline, at_once=CONVERSATIONS_AT_ONCE
            ) as sender:
                keep_busy(sensor, operator.chores(), sender, options.rounds)
                operator.shut_down()
            check_status(sensor)


def keep_busy(sensor: Sensor, chores: list[Chore], sender: Sender, rounds: int) -> None:
    def is_enough() -> bool:
        is_done = all(chore.rounds >= rounds for chore in chores)
        return is_done and sender.begun >= LEAST_CONVERSATIONS

    with ExitStack() as stack:
        for chore in chores:
            stack.enter_context(chore)
        sensor.wait_until(
            lambda: is_enough() or any(each.fault for each in [sender, *chores]), "the chores"
        )


def run_on_file(flags: list[str], site: Site, options: argparse.Namespace) -> None:
    capture = Capture()
    for frames in islice(mix.conversations(options.seed), LEAST_CONVERSATIONS * options.rounds):
        for frame in frames:
            capture.add_frame(frame)
    path = capture.write(site.folder / "mix.pcap")
    with Rig() as rig, sensor_for(rig, site, options.nidsd, ["-r", path, *flags]) as sensor:
        sensor.wait_until(lambda: sensor.process.poll() is not None, "its end")
        check_status(sensor)


def idle_parts(site: Site) -> list[str]:
    """A run says nothing of what it has not set to work."""
    summary = read_summary(site.logs)
    rules = re.findall(r"^alert.*sid:(\d+);", (FILES / "shared.rules").read_text(), re.MULTILINE)
    alerted = {str(rule["signature_id"]) for rule in summary["alerts_by_rule"]}
    idle = [f"rule {sid}" for sid in rules if sid not in alerted]
    return idle + [output["name"] for output in summary["outputs"] if not output["written"]]


def try_run(name: str, options: argparse.Namespace, folder: Path) -> bool:
    site = Site(folder / name, more_settings=MORE_SETTINGS)
    site.logs.mkdir()
    if name in LIVE_RUNS:
        run = partial(run_live, LIVE_RUNS[name])
    else:
        run = partial(run_on_file, FILE_RUNS[name])
    try:
        with Receiver(site.logs / "records.socket"):
            run(site, options)
        trouble = "".join(f"; {part} did nothing" for part in idle_parts(site))
    except (RigError, OSError, ValueError) as error:
        trouble = f"; {error}"
    reports = "".join(path.read_text(errors="replace") for path in site.folder.glob("report.*"))
    sys.stderr.write(reports)
    finding = f"{name}: {reports.count('SUMMARY: ')} reports{trouble}"
    return print_findings({finding: not reports and not trouble})


def main() -> int:
    names = [*LIVE_RUNS, *FILE_RUNS]
    parser = argparse.ArgumentParser(prog="tools/racetest", description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"default: {' '.join(names)}")
    parser.add_argument("--nidsd", type=Path, required=True, help="built with the sanitizer")
    parser.add_argument("--rounds", type=positive, default=4, help="of reloads; default: 4")
    parser.add_argument("--seed", type=int, default=0, help="of the traffic; default: 0")
    options = parser.parse_args()
    options.nidsd = options.nidsd.resolve()
    if unknown := set(options.runs) - set(names):
        parser.error(f"there is no run {unknown.pop()}")
    if not options.nidsd.is_file() or b"__tsan_init" not in options.nidsd.read_bytes():
        parser.error(f"{options.nidsd} is no program that was built with -Db_sanitize=thread")
    with tempfile.TemporaryDirectory() as folder:
        outcomes = [try_run(name, options, Path(folder)) for name in options.runs or names]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
