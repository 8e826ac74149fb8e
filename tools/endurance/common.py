"""Small steps that each of the trials takes."""

from __future__ import annotations

import re
import signal
from collections.abc import Mapping

from rig import Sensor

PATIENCE_SECONDS = 600
MEGABYTE = 1e6


def reload(sensor: Sensor, turn: int) -> None:
    """Has the sensor reload, for this time in its run, and waits until it has."""
    sensor.signal(signal.SIGUSR2)
    sensor.wait_until(
        lambda: len(re.findall("rules reloaded|the reload failed", sensor.output)) >= turn,
        f"reload {turn}",
    )


def print_findings(findings: Mapping[str, bool]) -> bool:
    """Returns whether all of them hold."""
    for line, holds in findings.items():
        print(f"{'ok  ' if holds else 'FAIL'} {line}", flush=True)
    return all(findings.values())
