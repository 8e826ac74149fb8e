"""Reloads a sensor's rules again and again, while attacks are planted in its traffic."""

from __future__ import annotations

import argparse
import json
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rig import Rig, RigError, Sensor
from traffic import Capture, http_request, http_response

URI_SID, STREAM_SID, FIRST_IDLE_SID = 990000001, 990000002, 990001000
# Each attack needs a flowbit from an earlier request, and is cut in two.
PLANTED = f"""
alert http any any -> any any (http.uri; content:"/reload-login"; flowbits:set,trial; noalert; \
    sid:990000000;)
alert http any any -> any any (http.uri; content:"/planted-attack"; flowbits:isset,trial; \
    sid:{URI_SID};)
alert tcp any any -> any any (flow:to_client; content:"planted-answer"; sid:{STREAM_SID};)
"""
CONNECTION_SECONDS = 3
FRAMES_PER_CONNECTION = 20
WARM_UP_SECONDS = 10
PATIENCE_SECONDS = 600
MEGABYTE = 1e6
# Two heaps never end exactly alike: the level holds within this share of one rule set.
LEVEL_SHARE = 0.05


def planted_rules(turn: int) -> str:
    """With a rule that is new each time, so that open flows have one to catch up with."""
    idle = f'content:"never-{turn}"; priority:1; sid:{FIRST_IDLE_SID + turn};'
    return f"{PLANTED}alert tcp any any -> any any ({idle})\n"


def client_of(number: int) -> str:
    return f"10.{100 + (number >> 16)}.{number >> 8 & 255}.{number & 255}"


def attack(number: int) -> deque[bytes]:
    capture = Capture()
    connection = capture.tcp(client_of(number)).open()
    connection.send(http_request("/reload-login")).reply(http_response())
    request = http_request("/planted-attack")
    response = http_response(b"planted-answer")
    connection.send(request[:12]).send(request[12:])
    connection.reply(response[:-7]).reply(response[-7:]).close()
    return deque(frame for _, frame in capture.frames)


class Planter(threading.Thread):
    """Keeps many connections open, and sends a frame of each in turn."""

    def __init__(self, rig: Rig, rate: int) -> None:
        super().__init__()
        far, interface = rig.peer("m0")
        self._socket = far.socket(socket.AF_PACKET, socket.SOCK_RAW)
        self._socket.bind((interface, 0))
        self._rate = rate
        self._ending = threading.Event()
        self.attacks = 0

    def run(self) -> None:
        wanted = max(1, self._rate * CONNECTION_SECONDS // FRAMES_PER_CONNECTION)
        connections: deque[deque[bytes]] = deque()
        due = time.monotonic()
        while connections or not self._ending.is_set():
            if len(connections) < wanted and not self._ending.is_set():
                connections.append(attack(self.attacks))
                self.attacks += 1
            frames = connections.popleft()
            self._socket.send(frames.popleft())
            if frames:
                connections.append(frames)
            due += 1 / self._rate
            if (ahead := due - time.monotonic()) > 0.01:
                time.sleep(ahead)

    def finish(self) -> None:
        self._ending.set()
        self.join()
        self._socket.close()


def memory(sensor: Sensor, kind: str = "VmRSS") -> int:
    status = Path(f"/proc/{sensor.pid}/status").read_text()
    return 1024 * int(re.findall(rf"{kind}:\s+(\d+)", status)[0])


def sensor_for(rig: Rig, options: argparse.Namespace, logs: Path, *rules: Path) -> Sensor:
    command = [options.nidsd.resolve(), *rig.arguments(options.capture), "-l", logs]
    command += ["--workers", str(options.workers), "--set", "flow-timeouts.tcp.closed=1"]
    for path in rules:
        command += ["-S", path.resolve()]
    return Sensor(rig, [*command, *options.arguments], timeout=PATIENCE_SECONDS)


def start_background(rig: Rig, options: argparse.Namespace, stack: ExitStack) -> None:
    far, interface = rig.peer("m0")
    pace = ["--loop", "0", "--mbps", str(options.mbps), "--timer", "nano"]
    command = ["tcpreplay", "--quiet", "--intf1", interface, *pace, options.background.resolve()]
    process = far.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    stack.callback(process.wait)
    stack.callback(process.kill)


def reload(sensor: Sensor, turn: int) -> None:
    sensor.signal(signal.SIGUSR2)
    sensor.wait_until(
        lambda: len(re.findall("rules reloaded|the reload failed", sensor.output)) >= turn,
        f"reload {turn}",
    )


def count_alerts(logs: Path) -> Counter[tuple[int, str]]:
    found: Counter[tuple[int, str]] = Counter()
    with (logs / "eve.json").open("rb") as lines:
        for record in map(json.loads, lines):
            sid = record.get("alert", {}).get("signature_id")
            if sid in (URI_SID, STREAM_SID):
                found[sid, record["src_ip" if sid == URI_SID else "dest_ip"]] += 1
    return found


@contextmanager
def traffic(rig: Rig, options: argparse.Namespace, sensor: Sensor) -> Iterator[Planter]:
    """Once the sensor has warmed up under it, and has forgotten its peak so far."""
    with ExitStack() as stack:
        planter = Planter(rig, options.pps)
        planter.start()
        stack.callback(planter.finish)
        if options.background:
            start_background(rig, options, stack)
        time.sleep(WARM_UP_SECONDS)
        Path(f"/proc/{sensor.pid}/clear_refs").write_text("5")
        yield planter


def run_control(rig: Rig, options: argparse.Namespace, folder: Path, seconds: float) -> int:
    """How much memory grows under the same traffic, for as long, without a reload."""
    rules = [*options.rules, folder / "planted.rules"]
    logs = folder / "control"
    with sensor_for(rig, options, logs, *rules) as sensor, traffic(rig, options, sensor):
        before = memory(sensor)
        time.sleep(seconds)
        return memory(sensor) - before


def run_trial(rig: Rig, options: argparse.Namespace, folder: Path) -> dict[str, float]:
    planted = folder / "planted.rules"
    planted.write_text(planted_rules(0))
    with sensor_for(rig, options, folder / "bare", planted) as sensor:
        bare = memory(sensor)
    figures: dict[str, float] = {}
    logs = folder / "logs"
    far, interface = rig.peer("m0")
    with sensor_for(rig, options, logs, *options.rules, planted) as sensor:
        figures["set"] = memory(sensor) - bare
        sent_before = far.counters(interface).tx_packets
        with traffic(rig, options, sensor) as planter:
            figures["before"] = memory(sensor)
            began = time.monotonic()
            for turn in range(1, options.reloads + 1):
                planted.write_text(planted_rules(turn))
                reload(sensor, turn)
                print(f"reload {turn}: {memory(sensor) / MEGABYTE:.1f} MB", file=sys.stderr)
            figures["seconds"] = time.monotonic() - began
            figures["after"] = memory(sensor)
            figures["peak"] = memory(sensor, "VmHWM")
        figures["sent"] = far.counters(interface).tx_packets - sent_before
        sensor.stop()
    figures["control"] = run_control(rig, options, folder, figures["seconds"])
    summary = json.loads((logs / "summary.json").read_bytes())
    packets = summary["packets"]
    found = count_alerts(logs)
    expected = {
        (sid, client_of(n)) for n in range(planter.attacks) for sid in (URI_SID, STREAM_SID)
    }
    return figures | {
        "rules": summary["rules"]["loaded"],
        "reloads": summary["rules"]["reloads"],
        "lost": figures["sent"] - packets["seen"] + sum(packets["lost"].values()),
        "attacks": len(expected),
        "missed": len(expected - found.keys()),
        "repeated": sum(found.values()) - len(found),
    }


def report(figures: dict[str, float], reloads: int) -> bool:
    megabytes = {name: f"{value / MEGABYTE:.1f} MB" for name, value in figures.items()}
    level = figures["before"] + figures["control"]
    left = figures["after"] - level
    rise = figures["peak"] - level
    lines = {
        f"{figures['reloads']} reloads of {figures['rules']} rules, "
        f"{figures['seconds'] / reloads:.1f} s each": figures["reloads"] == reloads,
        f"{figures['lost']} of {figures['sent']} packets lost": figures["lost"] == 0,
        f"{figures['missed']} of {figures['attacks']} attacks missed": figures["missed"] == 0,
        f"{figures['repeated']} reported twice": figures["repeated"] == 0,
        f"memory {megabytes['before']} before and {megabytes['after']} after; without reloads it "
        f"grows by {megabytes['control']}, so they left {left / MEGABYTE:.1f} MB, "
        f"or {left / figures['set']:.1%} of a rule set": left <= LEVEL_SHARE * figures["set"],
        f"peak {megabytes['peak']}: {rise / MEGABYTE:.1f} MB above that level, "
        f"where one rule set takes {megabytes['set']}": rise <= figures["set"],
    }
    for line, holds in lines.items():
        print(f"{'ok  ' if holds else 'FAIL'} {line}")
    return all(lines.values())


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/reloadtest", description=__doc__)
    parser.add_argument("--nidsd", type=Path, required=True, help="the program to try")
    parser.add_argument(
        "--rules",
        type=Path,
        action="append",
        required=True,
        help="a set that is large enough to weigh",
    )
    parser.add_argument("--reloads", type=positive, default=100, help="default: 100")
    parser.add_argument("--pps", type=positive, default=2000, help="of attacks; default: 2000")
    parser.add_argument("--background", type=Path, metavar="PCAP", help="replayed in a loop")
    parser.add_argument("--mbps", type=positive, default=100, help="of that; default: 100")
    parser.add_argument("--workers", type=positive, default=1, help="default: 1")
    parser.add_argument("--capture", default="af-packet", choices=("af-packet", "pcap", "af-xdp"))
    parser.add_argument("arguments", nargs="*", help="after --: more arguments for nidsd")
    options = parser.parse_args()
    try:
        with Rig() as rig, tempfile.TemporaryDirectory() as folder:
            figures = run_trial(rig, options, Path(folder))
    except (RigError, OSError) as error:
        print(f"reloadtest: {error}", file=sys.stderr)
        return 2
    return 0 if report(figures, options.reloads) else 1


if __name__ == "__main__":
    sys.exit(main())
