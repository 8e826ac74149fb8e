"""Runs the cases, and judges each."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

from comparison.rules import texts_in
from comparison.settings import ALERTS_FILE
from run_summary import Summary, ledger_adds_up

from worst import attacks, capture
from worst.bench import Bench, Run
from worst.case import MIB, ROWS, Case
from worst.options import Options
from worst.table import Table, mib

# For each worker: buffers of a fixed size that only a load touches, such as those for reading.
FIXED_BUFFERS = 8 * MIB
SHEDDING = re.compile(r"memcap|evict|limit|get_used|hard_reuse|early_flush|forgotten|too_deep|_gap")


def rules(case: Case) -> str:
    return attacks.RULES + case.rules


def counters(summary: Summary) -> dict[str, int]:
    skipped = summary["packets"]["skipped"]
    return {**summary["counters"], **{f"packets.skipped.{key}": skipped[key] for key in skipped}}


def _hidden(case: Case, eve: Path) -> list[int]:
    """The attacks within the load for which this log has no alert."""
    log = eve.read_bytes() if case.alerts else b""
    return [sid for sid in case.alerts if b'"signature_id":%d,' % sid not in log]


def faults_in_logs(case: Case, summary: Summary, eve: Path) -> list[str]:
    """The points that hold on any machine and in any build."""
    faults = [f"missed: {name}" for name in attacks.missed(eve)]
    faults += [f"missed: sid {sid}" for sid in _hidden(case, eve)]
    counted = counters(summary)
    faults += [f"the load never raised {name}" for name in case.sheds if not counted.get(name)]
    if not ledger_adds_up(summary):
        faults.append("the ledger does not add up")
    return faults


def _allowed_memory(case: Case, options: Options, idle: Run) -> int:
    caps = case.caps_at(options.scale)
    filled = {*case.fills, ROWS} if options.rows else case.fills
    return idle.memory + sum(caps[key] for key in filled) + FIXED_BUFFERS * len(options.cores)


def _cells(run: Run | None) -> list[str]:
    if not run:
        return ["-"] * 4
    planned = len(attacks.plan())
    found = planned - len(attacks.missed(run.logs / ALERTS_FILE))
    return [f"{run.seconds:.2f}", f"{run.processor:.2f}", mib(run.memory), f"{found}/{planned}"]


def write_load(path: Path, case: Case, options: Options) -> None:
    if case.load_for_rules and options.rules:
        case = case.aimed_at(list(texts_in(options.rules)))
    capture.write(path, case, options.scale)


def _try_case(case: Case, options: Options, folder: Path, table: Table) -> None:
    bench = Bench(options, folder / case.name, rules(case), case.overrides(options.scale))
    idle, loaded = bench.folder / "idle.pcap", bench.folder / "load.pcap"
    capture.write_frames(idle, capture.mixed([]), case.microseconds_apart)
    capture.apart(partial(write_load, loaded, case, options))
    allowed = _allowed_memory(case, options, bench.nidsd(idle))
    ours, theirs = bench.nidsd(loaded), bench.suricata(loaded)
    if not options.keep:
        loaded.unlink()

    summary = ours.summary()
    table.row(
        case.name,
        str(summary["packets"]["seen"]),
        *_cells(ours),
        mib(allowed),
        "exact" if ledger_adds_up(summary) else "wrong",
        *_cells(theirs),
        f"{theirs.seconds / ours.seconds:.1f}" if theirs else "-",
    )
    shed = [
        f"{name} {count}"
        for name, count in counters(summary).items()
        if count and (name in case.sheds or SHEDDING.search(name))
    ]
    if shed:
        table.note("shed: " + ", ".join(shed))
    for fault in faults_in_logs(case, summary, ours.logs / ALERTS_FILE):
        table.fail(fault)
    if ours.memory > allowed:
        table.fail("memory grew by more than the caps")
    if theirs and _hidden(case, theirs.logs / ALERTS_FILE):
        table.note("Suricata gave up before the attack in the load")
    # Suricata does none of the work that rows and scripts add.
    if theirs and not options.rows and ours.seconds > theirs.seconds:
        table.fail("slower than Suricata")


def run(options: Options, folder: Path) -> bool:
    each = ("CPU s", "peak MiB", "attacks")
    table = Table(
        "case", "packets", "nidsd s", *each, "allowed MiB", "ledger", "Suricata s", *each, "ratio"
    )
    for case in options.cases:
        _try_case(case, options, folder, table)
    return not table.failed
