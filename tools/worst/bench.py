"""Runs both engines on a capture, with the same rules and settings."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from comparison import engines, rules, settings
from comparison.engines import Engine, Timing
from run_summary import Summary, read_summary

from worst.options import Options

# Suricata is set to keep as much state as nidsd does by default.
_SURICATA_OVERRIDES = ("stream.midstream=yes", "stream.async-oneside=yes")
_HASH_SIZE = 1 << 18
_CHECKSUMS = ("pcap-file.checksum-checks=yes", "stream.checksum-validation=yes")


@dataclass(frozen=True)
class Run:
    """The best of an engine's runs, and the logs of the last."""

    seconds: float
    processor: float
    memory: int
    logs: Path

    def summary(self) -> Summary:
        return read_summary(self.logs)


def _best(timings: list[Timing], logs: Path) -> Run:
    return Run(
        min(timing.traffic for timing in timings),
        min(timing.processor for timing in timings),
        max(timing.memory for timing in timings),
        logs,
    )


class Bench:
    """One set of rules and settings, in a folder of its own."""

    def __init__(
        self, options: Options, folder: Path, own_rules: str, overrides: Iterable[str]
    ) -> None:
        self.options = options
        self.folder = folder
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        rule_file = folder / "own.rules"
        rule_file.write_text(own_rules)
        self.rejects = False
        if options.rules:
            given = rules.gather(options.rules, folder / "rules")
            self.rejects = given.rejects
            rule_file = given.path
            with rule_file.open("a") as file:
                file.write(own_rules)
        self.arguments = ["-c", str(settings.write(None, folder / "settings"))]
        self.arguments += ["-S", str(rule_file)]
        self.arguments += ["--runmode", "single" if len(options.cores) == 1 else "autofp"]
        self.arguments += ["--simulate-ips"] * options.inline
        self.arguments += engines.sets([*_CHECKSUMS, *overrides, *options.overrides])

    def _run(self, name: str, command: list[str], capture: Path) -> Run:
        logs = self.folder / f"{name.lower()}-{capture.stem}"
        engine = Engine(name, "", [*command, "-r", str(capture)], logs, peak_after_start=True)
        for _ in range(self.options.runs):
            engine.run(self.options.cores)
        return _best(engine.timings, logs)

    def nidsd(self, capture: Path) -> Run:
        command = [str(self.options.nidsd), *self.arguments]
        command += ["--workers", str(len(self.options.cores))]
        command += ["--zeek-logs", "--script", "all"] * self.options.rows
        return self._run("nidsd", command, capture)

    def suricata(self, capture: Path) -> Run | None:
        if not self.options.suricata:
            return None
        program = str(self.options.suricata)
        hyperscan = engines.has_hyperscan(program)
        own = engines.suricata_overrides(len(self.options.cores), hyperscan)
        own.append(f"flow.hash-size={round(_HASH_SIZE * self.options.scale)}")
        command = [*engines.isolation(self.rejects), program, *engines.sets(_SURICATA_OVERRIDES)]
        return self._run("Suricata", [*command, *self.arguments, *engines.sets(own)], capture)
