"""Runs a sensor for long, with reloads and log rotation, and judges its memory and its accounts."""

from __future__ import annotations

import argparse
import signal
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from argument_types import positive
from command_socket import SOCKET, Client
from load.model import LoadError
from rig import Rig, RigError, Sensor
from run_summary import Summary, read_summary

from endurance import mix
from endurance.common import MEGABYTE, PATIENCE_SECONDS, print_findings, reload
from endurance.follower import Follower
from endurance.planted import URI_SID, Attacks, Sightings
from endurance.sender import Background, Sender
from endurance.sensor_site import Site

SAMPLES_PER_RELOAD = 5
ATTACKS_SHARE = 0.1
# Over a longer pass through a capture, the number of its open flows would have a trend of its own.
PASS_SECONDS = 60
WARM_UP_SHARE = 1 / 3
# Memory is flat if its trend adds no more than this share over the rest of the run.
GROWTH_SHARE = 0.01
LEAST_RELOADS = 6
STOCK_TIMEOUTS = {
    "flow-timeouts.tcp.new": 60,
    "flow-timeouts.tcp.established": 600,
    "flow-timeouts.tcp.closed": 60,
    "flow-timeouts.udp.new": 30,
    "flow-timeouts.udp.established": 300,
    "flow-timeouts.icmp.established": 300,
    "flow-timeouts.default.established": 300,
    "defrag.timeout": 60,
}
# A table of fixed size becomes resident as it is used. At their stock sizes these would take hours.
SMALL_TABLES = [
    "detect.thresholds.memcap=1mb",
    "host.memcap=1mb",
    "scripts.settings.intel.suppress-for=30",
    *(
        f"scripts.settings.{script}.limit=1024"
        for script in ("baseline", "beacons", "dns-tunnel", "floods", "guessing", "scans")
    ),
]


@dataclass(frozen=True)
class Sample:
    seconds: float
    memory: int
    descriptors: int
    threads: int


class Shipper(Background):
    """Looks for the attacks in a log that is rotated from outside, and two that nidsd rotates."""

    def __init__(self, logs: Path) -> None:
        super().__init__()
        self.found = {name: Sightings() for name in ("eve.json", "alerts.json", "http.log")}
        self.followers = {
            "eve.json": Follower(logs, "eve.json*", self.found["eve.json"].add_record),
            "alerts.json": Follower(logs, "alerts.json*", self.found["alerts.json"].add_record),
            "http.log": Follower(logs, "http.*log", self.found["http.log"].add_row),
        }

    def work(self) -> None:
        while not self.ending.wait(1):
            for follower in self.followers.values():
                follower.read()
        for follower in self.followers.values():
            follower.read(last=True)


def command_for(rig: Rig, site: Site, options: argparse.Namespace) -> list[str | Path]:
    """Time-outs are cut where the flow table could not level off within the warm-up."""
    command = [options.nidsd.resolve(), *rig.arguments(options.capture), *site.arguments()]
    longest = max(10, int(options.seconds * WARM_UP_SHARE / 4))
    timeouts = [f"{key}={min(stock, longest)}" for key, stock in STOCK_TIMEOUTS.items()]
    for setting in timeouts + SMALL_TABLES:
        command += ["--set", setting]
    return [*command, *options.arguments]


def senders_for(
    rig: Rig, options: argparse.Namespace, attacks: Attacks, scratch: Path
) -> list[Sender]:
    planter = Sender(rig, options.pps * ATTACKS_SHARE, attacks)
    rate = options.pps * (1 - ATTACKS_SHARE)
    if not options.replay:
        return [planter, Sender(rig, rate, mix.conversations())]
    frames = mix.sample_of(options.replay, scratch, rig.mtu, int(rate / 2 * PASS_SECONDS) + 1)
    replay = Sender(rig, rate / 2, mix.replayed(frames), at_once=1)
    return [planter, Sender(rig, rate / 2, mix.conversations()), replay]


def rotate(sensor: Sensor, site: Site) -> None:
    site.move_logs_aside()
    sensor.signal(signal.SIGHUP)
    sensor.wait_until((site.logs / "eve.json").exists, "a new eve.json")


def endure(
    sensor: Sensor, site: Site, options: argparse.Namespace, helpers: list[Background]
) -> list[Sample]:
    """Samples are taken between reloads, each of which needs a second rule set for a moment."""
    samples: list[Sample] = []
    began = time.monotonic()
    while time.monotonic() - began < options.seconds and not any(each.fault for each in helpers):
        site.change_rules()
        reload(sensor, site.turn)
        for _ in range(SAMPLES_PER_RELOAD):
            with Client(site.logs / SOCKET) as client:
                client.ask("dump-counters")
                client.ask("snapshot")
            time.sleep(options.period / SAMPLES_PER_RELOAD)
            figures = sensor.memory(), sensor.descriptors(), len(sensor.threads())
            samples.append(Sample(time.monotonic() - began, *figures))
        rotate(sensor, site)
        last = samples[-1]
        print(
            f"{last.seconds:.0f} s: {last.memory / MEGABYTE:.1f} MB, "
            f"{last.descriptors} descriptors, {last.threads} threads",
            file=sys.stderr,
        )
    return samples


def judge_resources(samples: list[Sample]) -> dict[str, bool]:
    warm = samples[int(len(samples) * WARM_UP_SHARE) :]
    span = warm[-1].seconds - warm[0].seconds
    memory = [sample.memory / MEGABYTE for sample in warm]
    growth = span * statistics.linear_regression([each.seconds for each in warm], memory).slope
    share = growth / statistics.mean(memory)
    findings = {
        f"memory {min(memory):.1f} to {max(memory):.1f} MB in the {span:.0f} s after the warm-up; "
        f"its trend adds {growth:.1f} MB, or {share:.2%}": share <= GROWTH_SHARE
    }
    for name in ("descriptors", "threads"):
        counts = [getattr(sample, name) for sample in warm]
        quarter = len(counts) // 4
        early, late = max(counts[:quarter]), statistics.median_low(counts[-quarter:])
        findings[f"{early} {name} after the warm-up, and {late} at the end"] = late <= early
    return findings


def judge_accounts(summary: Summary, sent: int, reloads: int) -> dict[str, bool]:
    packets, rules = summary["packets"], summary["rules"]
    seen, inspected = packets["seen"], packets["inspected"]
    lost, skipped = (sum(packets[part].values()) for part in ("lost", "skipped"))
    return {
        f"{rules['reloads']} of {reloads} reloads of {rules['loaded']} rules succeeded": (
            rules["reloads"] == reloads
        ),
        f"{sent} packets sent, and {seen} seen": sent == seen,
        f"of those {inspected} inspected, {skipped} skipped and {lost} lost": (
            inspected + skipped + lost == seen
        ),
    }


def judge_logs(summary: Summary, shipper: Shipper, attacks: Attacks) -> dict[str, bool]:
    findings = {}
    outputs = {Path(output["target"]).name: output for output in summary["outputs"]}
    for name, follower in shipper.followers.items():
        found = shipper.found[name]
        expected = attacks.expected([URI_SID]) if name == "http.log" else attacks.expected()
        missed, repeated = found.missed(expected), found.repeated()
        findings[
            f"{name}, in {follower.files} files: {missed} of {len(expected)} attacks missed, "
            f"{repeated} repeated, {follower.cut_lines} lines cut"
        ] = missed == repeated == follower.cut_lines == 0
        if name in outputs:
            written, lost = outputs[name]["written"], outputs[name]["lost"]
            findings[f"{name}: {follower.lines} of {written} records read, and {lost} lost"] = (
                follower.lines == written and lost == 0
            )
    return findings


def soak(rig: Rig, options: argparse.Namespace, folder: Path) -> dict[str, bool]:
    site = Site(folder / "site", options.rules)
    attacks = Attacks()
    far, interface = rig.peer("m0")
    sensor = Sensor(rig, command_for(rig, site, options), timeout=PATIENCE_SECONDS)
    with sensor, Shipper(site.logs) as shipper:
        sent_before = far.counters(interface).tx_packets
        with ExitStack() as stack:
            senders = map(stack.enter_context, senders_for(rig, options, attacks, folder))
            samples = endure(sensor, site, options, [shipper, *senders])
        sent = far.counters(interface).tx_packets - sent_before
        if status := sensor.stop():
            raise RigError(f"the sensor ended with status {status}:\n{sensor.output}")
    summary = read_summary(site.logs)
    findings = judge_resources(samples) | judge_accounts(summary, sent, site.turn)
    return findings | judge_logs(summary, shipper, attacks)


def duration(text: str) -> int:
    unit = {"s": 1, "m": 60, "h": 3600}.get(text[-1:])
    return positive(text[:-1]) * unit if unit else positive(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/soak", description=__doc__)
    parser.add_argument("seconds", type=duration, metavar="DURATION", help="such as 20m or 1h")
    parser.add_argument("--nidsd", type=Path, required=True, help="the program to try")
    parser.add_argument(
        "--rules", type=Path, action="append", default=[], help="a file, beside the trial's own"
    )
    parser.add_argument("--replay", type=Path, metavar="PCAP", help="in place of half the mix")
    parser.add_argument("--pps", type=positive, default=1000, help="default: 1000")
    parser.add_argument(
        "--period", type=duration, default=20, help="of reloads and of rotation; default: 20s"
    )
    parser.add_argument("--capture", default="af-packet", choices=("af-packet", "pcap", "af-xdp"))
    parser.add_argument("arguments", nargs="*", help="after --: more arguments for nidsd")
    options = parser.parse_intermixed_args()
    if options.seconds < LEAST_RELOADS * options.period:
        parser.error(f"a trend needs a duration of at least {LEAST_RELOADS} periods")
    try:
        with Rig() as rig, tempfile.TemporaryDirectory() as folder:
            findings = soak(rig, options, Path(folder))
    except (RigError, LoadError, OSError) as error:
        print(f"soak: {error}", file=sys.stderr)
        return 2
    return 0 if print_findings(findings) else 1


if __name__ == "__main__":
    sys.exit(main())
