"""Reads the summary.json of a run."""

import json
from pathlib import Path
from typing import Any

Summary = dict[str, Any]


def read_summary(logs: Path) -> Summary:
    summary: Summary = json.loads((logs / "summary.json").read_bytes())
    return summary


def ledger_adds_up(summary: Summary) -> bool:
    packets = summary["packets"]
    missed = sum(packets["lost"].values()) + sum(packets["skipped"].values())
    return bool(packets["seen"] == packets["inspected"] + missed)
