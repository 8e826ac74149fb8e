"""Starts each engine, times it, and reads from its messages which rules it left out."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from run_summary import read_summary

from comparison import CompareError, settings
from comparison.options import Options
from comparison.rules import FILE_NAME, RuleFile

CONSOLE_FILE = "console.log"
STARTED = re.compile(rb"^(nidsd: )?engine started|[Ee]ngine started\.\s*$")
SURICATA_ERROR = re.compile(r"^(?:E|Error): (?:[\w-]+: )?(.*)|<Error> - (.*)")
SURICATA_REFUSAL = re.compile(rf"from file .*{re.escape(FILE_NAME)} at line (\d+)")
SURICATA_READ = re.compile(r"read \d+ files?, (\d+) packets")


@dataclass(frozen=True)
class Timing:
    start_up: float
    traffic: float
    memory: int
    processor: float  # during the traffic


@dataclass
class Engine:
    name: str
    version: str
    command: list[str]
    logs: Path
    timings: list[Timing] = field(default_factory=list)
    peak_after_start: bool = False  # leaves out the memory that compiling the rules took

    def console(self) -> Iterator[str]:
        with (self.logs / CONSOLE_FILE).open(errors="replace") as file:
            yield from map(str.strip, file)

    def run(self, cores: Iterable[int]) -> None:
        """The logs of the latest run replace those of the one before."""
        if self.logs.exists():
            shutil.rmtree(self.logs)
        self.logs.mkdir()
        begun = time.monotonic()
        started = None
        spent = 0.0
        with (
            (self.logs / CONSOLE_FILE).open("wb") as console,
            subprocess.Popen(
                [*self.command, "-l", str(self.logs)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                preexec_fn=lambda: os.sched_setaffinity(0, cores),
            ) as process,
        ):
            try:
                for line in process.stdout or ():
                    if started is None and STARTED.search(line):
                        started = time.monotonic()
                        spent = _processor_time(process.pid)
                        if self.peak_after_start:
                            _forget_peak(process.pid)
                    console.write(line)
                _, status, usage = os.wait4(process.pid, 0)
            except BaseException:
                process.kill()
                raise
            process.returncode = os.waitstatus_to_exitcode(status)
        ended = time.monotonic()
        if process.returncode or started is None:
            raise _failure(self.name, process.returncode, self.console())
        processor = usage.ru_utime + usage.ru_stime - spent
        memory = usage.ru_maxrss * 1024
        self.timings.append(Timing(started - begun, ended - started, memory, processor))


def _processor_time(pid: int) -> float:
    """By the clock that clock_getcpuclockid() names, since /proc counts only in ticks."""
    return time.clock_gettime(~pid << 3 | time.CLOCK_PROCESS_CPUTIME_ID)


def _forget_peak(pid: int) -> None:
    with contextlib.suppress(OSError):  # it may have ended already
        Path(f"/proc/{pid}/clear_refs").write_text("5")


def _last_words(lines: Iterable[str]) -> str:
    said = [line for line in lines if line.strip()]
    errors = [line for line in said if SURICATA_ERROR.search(line)]
    return (errors or said or ["it gave no message"])[-1][:300]


def _failure(name: str, status: int, lines: Iterable[str]) -> CompareError:
    if status < 0:
        how = f"was killed ({signal.strsignal(-status)})"
    else:
        how = f"failed with status {status}" if status else "never started"
    return CompareError(f"{name} {how}: {_last_words(lines)}")


def _ask(name: str, command: list[str]) -> str:
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise _failure(name, done.returncode, (done.stdout + done.stderr).splitlines())
    return done.stdout


def _version(text: str) -> str:
    found = re.search(r"\d+\.\d+\.\d+", text)
    return found[0] if found else "?"


def sets(overrides: Iterable[str]) -> list[str]:
    return [word for override in overrides for word in ("--set", override)]


def isolation(rejects: bool) -> list[str]:
    """Suricata answers a reject with real packets even when it reads a file."""
    for flags in (["-n"], ["-r", "-n"]) if shutil.which("unshare") else ():
        if subprocess.run(["unshare", *flags, "true"], capture_output=True).returncode == 0:
            return ["unshare", *flags]
    if rejects:
        raise CompareError(
            "the rules or settings have a reject action, for which Suricata would send real "
            "packets, and 'unshare -n' cannot cut it off here; run as root, or change it to drop"
        )
    return []


def has_hyperscan(suricata: str) -> bool:
    build = _ask("Suricata", [suricata, "--build-info"])
    return bool(re.search(r"Hyperscan support:\s*yes", build))


def suricata_overrides(cores: int, hyperscan: bool) -> list[str]:
    # It has no flag for the number of workers, and multiplies this by the machine's cores.
    ratio = (cores + 0.01) / (os.cpu_count() or 1)
    overrides = [f"threading.detect-thread-ratio={ratio:.6f}"]
    overrides += [f"pcap-file.{key}=no" for key in ("delete-when-done", "continuous")]
    if hyperscan:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nidsd-compare")
        cache.mkdir(parents=True, exist_ok=True)
        overrides += ["detect.sgh-mpm-caching=yes", f"detect.sgh-mpm-caching-path={cache}"]
        overrides += ["mpm-algo=hs"]
    return overrides


def prepare(options: Options, rules: RuleFile, folder: Path) -> tuple[Engine, Engine]:
    """nidsd and Suricata, ready to run."""
    nidsd, suricata = str(options.nidsd), str(options.suricata)
    build = _ask("Suricata", [suricata, "--build-info"])
    hyperscan = has_hyperscan(suricata)

    shared = ["-c", str(settings.write(options.settings, folder / "settings"))]
    own = sets(options.overrides)
    dump = _ask("Suricata", [suricata, *shared, *own, "--dump-config"])
    in_force = dict(re.findall(r"(?m)^(\S+) = (.*)$", dump))
    shared += [*sets(settings.missing_defaults(in_force)), "-S", str(rules.path)]
    shared += ["-r", str(options.capture)]
    workers = len(options.cores)
    shared += ["--runmode", "single" if workers == 1 else "autofp"]

    special = sets(suricata_overrides(workers, hyperscan))
    unshare = isolation(rules.rejects or settings.may_reject(in_force))
    return (
        Engine(
            "nidsd",
            _version(_ask("nidsd", [nidsd, "-V"])),
            [nidsd, *shared, "--workers", str(workers), "--matcher", "auto", *own],
            folder / "nidsd",
        ),
        Engine(
            "Suricata",
            _version(build) + (" with Hyperscan" if hyperscan else " without Hyperscan"),
            [*unshare, suricata, "-v", *shared, *own, *special],
            folder / "suricata",
        ),
    )


@dataclass(frozen=True)
class Reading:
    """What an engine made of its input."""

    packets: int | None
    size: int | None
    refusals: dict[int, str]  # causes, by the line of the rule file


def read_nidsd(engine: Engine) -> Reading:
    summary = read_summary(engine.logs)
    refusals = {}
    for problem in summary["rules"]["problems"]:
        found = re.search(rf"{re.escape(FILE_NAME)}:(\d+): (.*)", problem["message"])
        if found and problem["outcome"] != "warning":
            refusals[int(found[1])] = found[2]
    return Reading(summary["packets"]["seen"], summary["counters"].get("decoder.bytes"), refusals)


def read_suricata(engine: Engine) -> Reading:
    """The cause of a refusal is in the error before it."""
    refusals = {}
    packets = None
    cause = ""
    for line in engine.console():
        if refusal := SURICATA_REFUSAL.search(line):
            unmet = "missing requirements" in line
            refusals[int(refusal[1])] = "its 'requires' is not met" if unmet else cause
            cause = ""
        elif (error := SURICATA_ERROR.search(line)) and "-config: " not in line:
            cause = cause or error[1] or error[2] or ""
        elif read := SURICATA_READ.search(line):
            packets = int(read[1])
    if packets == 0:
        raise CompareError(f"Suricata read no packet: {_last_words(engine.console())}")
    return Reading(packets, None, refusals)
