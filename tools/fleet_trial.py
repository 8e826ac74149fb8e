"""Two shards feed a Kafka broker that is restarted halfway; their alerts must be one sensor's.

It needs root, since it all runs in a network namespace that has only a loopback.
"""

from __future__ import annotations

import argparse
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import kafka_broker
from kafka_broker import PATIENCE, Broker
from rig import Namespace, RigError, wait_until
from run_summary import Summary, read_summary
from traffic import Capture, dns_query, http_request

SHARDS = 2
TOPIC = "alerts"
STEPS = 100
STEP_SECONDS = 0.05
OWN_HOSTS = 10_000
OWN_RULES = """\
alert http any any -> any any (msg:"secret"; http.uri; content:"/secret"; sid:1;)
alert dns any any -> any any (msg:"lookup"; dns.query; content:"bad.example"; sid:2;)
"""
# What these keep from one flow to the next, each shard keeps for itself.
SPANS_FLOWS = re.compile(r"[(;]\s*(threshold|detection_filter|xbits|hostbits)\s*:")

Record = dict[str, Any]


def own_inputs(folder: Path) -> tuple[Path, Path]:
    capture = Capture()
    for host in range(OWN_HOSTS):
        client = f"10.0.{host >> 8}.{host & 255}"
        capture.http(http_request(f"/secret/{host}"), client=client)
        capture.udp(dns_query(f"{host}.bad.example"), client=client)
    (folder / "trial.rules").write_text(OWN_RULES)
    return capture.write(folder / "trial.pcap"), folder / "trial.rules"


def settings(folder: Path, name: str, output: Record) -> Path:
    path = folder / f"{name}.yaml"
    eve = {"types": ["alert"], "community-id": True, **output}
    path.write_text(json.dumps({"sensor-name": name, "outputs": [{"eve-log": eve}]}))
    return path


def command(options: argparse.Namespace, folder: Path, name: str, output: Record) -> list[Any]:
    words = [options.nidsd.resolve(), "-S", options.rules, "-l", folder / name, "--workers", "1"]
    return [*words, "-c", settings(folder, name, output)]


def unsharded_alerts(options: argparse.Namespace, folder: Path) -> list[Record]:
    whole = [*command(options, folder, "whole", {}), "-r", options.capture]
    subprocess.run(whole, check=True, capture_output=True)
    return [json.loads(line) for line in (folder / "whole/eve.json").read_bytes().splitlines()]


class Shard:
    """A sensor that reads the capture as it is fed."""

    def __init__(
        self, namespace: Namespace, options: argparse.Namespace, folder: Path, number: int
    ) -> None:
        self.name = f"shard-{number}"
        self._logs = folder / self.name
        self._console = folder / f"{self.name}.txt"
        where = {"brokers": kafka_broker.ADDRESS, "topic": TOPIC}
        kafka = {"filetype": "kafka", "kafka": where, "timeout": int(PATIENCE)}
        words = [*command(options, folder, self.name, kafka), "--shard", f"{number}/{SHARDS}"]
        with self._console.open("wb") as console:
            self._process = namespace.start(
                *words, "-r", "-", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=console
            )

    def said(self) -> str:
        return self._console.read_text()

    def has_started(self) -> bool:
        return "engine started" in self.said() or self._process.poll() is not None

    def feed(self, data: bytes, steps: range) -> None:
        assert self._process.stdin
        for step in steps:
            start, end = len(data) * step // STEPS, len(data) * (step + 1) // STEPS
            self._process.stdin.write(data[start:end])
            self._process.stdin.flush()
            time.sleep(STEP_SECONDS)

    def finish(self) -> Summary:
        self._process.communicate(timeout=PATIENCE)
        return read_summary(self._logs)


def feed_through_restart(
    shards: list[Shard], broker: Broker, data: bytes, stop_signal: int
) -> None:
    """The broker is stopped halfway through the capture, and is back for its last fifth."""
    with ThreadPoolExecutor(SHARDS) as pool:

        def feed(first: int, end: int) -> list[Any]:
            return [pool.submit(shard.feed, data, range(first, end)) for shard in shards]

        def finish(feeds: list[Any]) -> None:
            for one in feeds:
                one.result(PATIENCE)

        finish(feed(0, 40))
        wait_until(lambda: all(map(Shard.has_started, shards)), "the shards", PATIENCE)
        wait_until(lambda: broker.consume(TOPIC), "the first alert", PATIENCE)
        feeds = feed(40, 80)
        time.sleep(10 * STEP_SECONDS)
        stopped = time.monotonic()
        broker.stop(stop_signal)
        time.sleep(30 * STEP_SECONDS)
        broker.start()
        print(f"The broker was away for {time.monotonic() - stopped:.1f} s.")
        finish(feeds)
        finish(feed(80, STEPS))


def stateful_sids(rules: Path) -> set[int]:
    lines = rules.read_text(encoding="latin1").splitlines()
    found = (
        re.search(r"[(;]\s*sid\s*:\s*(\d+)", line) for line in filter(SPANS_FLOWS.search, lines)
    )
    return {int(match[1]) for match in found if match}


def tally(alerts: list[Record], aside: set[int]) -> Counter[str]:
    """Whole records, but for the sensor's name."""
    kept = (alert for alert in alerts if alert["alert"]["signature_id"] not in aside)
    return Counter(json.dumps({**alert, "host": None}) for alert in kept)


def judge(expected: list[Record], messages: list[Record], aside: set[int]) -> bool:
    alerts = [json.loads(message["payload"]) for message in messages]
    wanted, got = tally(expected, aside), tally(alerts, aside)
    missing, surplus = wanted - got, got - wanted
    duplicates = sum(count for record, count in surplus.items() if record in wanted)
    unexpected = surplus.total() - duplicates
    mislabelled = sum(
        message["key"] != alert.get("community_id", alert["host"])
        or message["headers"] != ["sensor", alert["host"]]
        for message, alert in zip(messages, alerts, strict=True)
    )
    print(f"One sensor: {len(expected):,} alerts. The topic: {len(alerts):,}.")
    print(
        f"Of rules with state across flows, set aside: {len(expected) - wanted.total():,} and "
        f"{len(alerts) - got.total():,}."
    )
    print(
        f"Of the other {wanted.total():,}: {missing.total():,} missing, {duplicates:,} duplicates, "
        f"{unexpected:,} unexpected. With a wrong key or header: {mislabelled:,}."
    )
    for title, records in (("missing", missing), ("surplus", surplus)):
        for record in list(records)[:3]:
            print(f"{title}: {record}")
    return bool(wanted) and not (missing or unexpected or mislabelled)


def run(options: argparse.Namespace, folder: Path) -> bool:
    if not options.capture:
        options.capture, options.rules = own_inputs(folder)
    kafka_broker.fetch(options.jars)
    expected = unsharded_alerts(options, folder)
    with closing(Namespace()) as namespace:
        namespace.ip("link set lo up")
        broker = Broker(namespace, options.jars, folder)
        broker.start()
        shards = [Shard(namespace, options, folder, number + 1) for number in range(SHARDS)]
        stop_signal = signal.SIGKILL if options.kill else signal.SIGTERM
        feed_through_restart(shards, broker, options.capture.read_bytes(), stop_signal)
        for shard in shards:
            summary = shard.finish()
            print(f"{shard.name}: {summary['alerts']:,} alerts, {summary['events_lost']:,} lost.")
            for line in shard.said().partition("engine started")[2].splitlines()[1:]:
                print(f"    {line}")
        return judge(expected, broker.consume(TOPIC), stateful_sids(options.rules))


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/fleet-trial", description=__doc__)
    parser.add_argument("-r", "--capture", type=Path, help="by default, a generated one")
    parser.add_argument("-S", "--rules", type=Path, help="one plain file of rules for it")
    parser.add_argument("--kill", action="store_true", help="stop the broker with SIGKILL")
    parser.add_argument("--nidsd", type=Path, required=True, help="the program")
    parser.add_argument("--jars", type=Path, required=True, help="where the broker is kept")
    options = parser.parse_args()
    if bool(options.capture) != bool(options.rules):
        parser.error("give both --capture and --rules, or neither")
    try:
        with tempfile.TemporaryDirectory(prefix="fleet-") as folder:
            passed = run(options, Path(folder))
    except (RigError, OSError, subprocess.SubprocessError) as error:
        print(f"fleet-trial: {error}", file=sys.stderr)
        return 1
    print("Passed." if passed else "FAILED.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
