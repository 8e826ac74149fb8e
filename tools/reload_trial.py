"""Reloads a sensor's rules again and again, while attacks are planted in its traffic."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from argument_types import positive
from endurance.common import MEGABYTE, PATIENCE_SECONDS, print_findings, reload
from endurance.planted import Attacks, Sightings, planted_rules
from endurance.sender import Sender
from rig import Rig, RigError, Sensor
from run_summary import read_summary

WARM_UP_SECONDS = 10
# Two heaps never end exactly alike: the level holds within this share of one rule set.
LEVEL_SHARE = 0.05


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


@contextmanager
def traffic(rig: Rig, options: argparse.Namespace, sensor: Sensor) -> Iterator[Attacks]:
    """Once the sensor has warmed up under it, and has forgotten its peak so far."""
    with ExitStack() as stack:
        attacks = Attacks()
        stack.enter_context(Sender(rig, options.pps, attacks))
        if options.background:
            start_background(rig, options, stack)
        time.sleep(WARM_UP_SECONDS)
        Path(f"/proc/{sensor.pid}/clear_refs").write_text("5")
        yield attacks


def run_control(rig: Rig, options: argparse.Namespace, folder: Path, seconds: float) -> int:
    """How much memory grows under the same traffic, for as long, without a reload."""
    rules = [*options.rules, folder / "planted.rules"]
    logs = folder / "control"
    with sensor_for(rig, options, logs, *rules) as sensor, traffic(rig, options, sensor):
        before = sensor.memory()
        time.sleep(seconds)
        return sensor.memory() - before


def run_trial(rig: Rig, options: argparse.Namespace, folder: Path) -> dict[str, float]:
    planted = folder / "planted.rules"
    planted.write_text(planted_rules(0))
    with sensor_for(rig, options, folder / "bare", planted) as sensor:
        bare = sensor.memory()
    figures: dict[str, float] = {}
    logs = folder / "logs"
    far, interface = rig.peer("m0")
    with sensor_for(rig, options, logs, *options.rules, planted) as sensor:
        figures["set"] = sensor.memory() - bare
        sent_before = far.counters(interface).tx_packets
        with traffic(rig, options, sensor) as attacks:
            figures["before"] = sensor.memory()
            began = time.monotonic()
            for turn in range(1, options.reloads + 1):
                planted.write_text(planted_rules(turn))
                reload(sensor, turn)
                print(f"reload {turn}: {sensor.memory() / MEGABYTE:.1f} MB", file=sys.stderr)
            figures["seconds"] = time.monotonic() - began
            figures["after"] = sensor.memory()
            figures["peak"] = sensor.memory("VmHWM")
        figures["sent"] = far.counters(interface).tx_packets - sent_before
        sensor.stop()
    figures["control"] = run_control(rig, options, folder, figures["seconds"])
    summary = read_summary(logs)
    packets = summary["packets"]
    found = Sightings()
    with (logs / "eve.json").open("rb") as lines:
        for line in lines:
            found.add_record(line)
    return figures | {
        "rules": summary["rules"]["loaded"],
        "reloads": summary["rules"]["reloads"],
        "lost": figures["sent"] - packets["seen"] + sum(packets["lost"].values()),
        "attacks": len(attacks.expected()),
        "missed": found.missed(attacks.expected()),
        "repeated": found.repeated(),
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
    return print_findings(lines)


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
