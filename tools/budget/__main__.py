"""Counts the instructions that nidsd spends on a packet, and checks them against a budget."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from run_summary import read_summary

from budget.workloads import WORKLOADS, rules

BUDGET_FILE = Path(__file__).resolve().parents[2] / ".ci/cost.json"
TOLERANCE = 0.10

# These call back to render the records. Callgrind stops counting if one of them calls another.
COUNTED = ("nidsd_worker_inspect", "nidsd_worker_flush")
# Valgrind shows every machine with AVX2 as the same processor, so libc's choices are fixed too.
MATCHER = "simd-avx2"
# Valgrind counts "rep movsb" once for each byte, and memcpy chooses it by the buffers' addresses.
TUNABLES = "glibc.cpu.hwcaps=-ERMS,-FSRM"
# nidsd seeds its hashes at random, which would move the counts.
FIXED_SEED = Path(__file__).with_name("fixed_seed.c")
# How often a log buffer must grow depends on when the writer thread runs, so that is left out.
BUFFER_GROWTH = re.compile(r"(?m)^cfn=nidsd_json_grow\ncalls=.*\n\S+ (\d+)")


class CostError(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    instructions_per_packet: int
    alerts: int


def measure(nidsd: Path, name: str, folder: Path) -> Cost:
    capture = WORKLOADS[name]().write(folder / f"{name}.pcap")
    counts = folder / f"callgrind.{name}"
    command = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={counts}"]
    command += ["--compress-strings=no"]
    command += [f"--toggle-collect={function}" for function in COUNTED]
    command += [str(nidsd), "-r", str(capture), "-S", str(folder / "cost.rules"), "--strict"]
    command += ["-l", str(folder / name), "--workers", "1", "--matcher", MATCHER]
    environment = {
        "PATH": os.environ["PATH"],
        "TZ": "UTC0",
        "GLIBC_TUNABLES": TUNABLES,
        "LD_PRELOAD": str(folder / "seed.so"),
    }
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise CostError(f"{name}: nidsd failed under Valgrind:\n{done.stderr.strip()}")
    profile = counts.read_text()
    total = re.search(r"(?m)^totals: ([1-9]\d*)", profile)
    if not total:
        raise CostError(f"{name}: nothing was counted; is {COUNTED[0]} stripped or inlined?")
    summary = read_summary(folder / name)
    packets = summary["packets"]
    if packets["lost"] or packets["skipped"].keys() - {"app.encrypted"}:
        raise CostError(f"{name}: packets were left out, so the count is too low: {packets}")
    instructions = int(total[1]) - sum(map(int, BUFFER_GROWTH.findall(profile)))
    return Cost(round(instructions / packets["seen"]), summary["alerts"])


def measure_all(nidsd: Path, names: list[str], folder: Path) -> dict[str, Cost]:
    (folder / "cost.rules").write_text(rules())
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "seed.so", FIXED_SEED], check=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        costs = pool.map(lambda name: measure(nidsd, name, folder), names)
        return dict(zip(names, costs, strict=True))


def judge(cost: Cost, budget: Cost | None) -> tuple[bool, str]:
    """Whether it passes, and a remark. With other alerts, it is not the same work."""
    if budget is None:
        return False, "FAILED: it has no budget"
    change = cost.instructions_per_packet / budget.instructions_per_packet - 1
    remark = f"{change:+6.1%} from its budget of {budget.instructions_per_packet:,}"
    if cost.alerts != budget.alerts:
        return False, f"{remark}; FAILED: {cost.alerts:,} alerts in place of {budget.alerts:,}"
    if change > TOLERANCE:
        return False, f"{remark}; FAILED: over by more than {TOLERANCE:.0%}"
    if change < -TOLERANCE:
        return True, f"{remark}; far below, so keep the gain with --update"
    return True, remark


def _read_budgets(path: Path) -> dict[str, Cost]:
    if not path.exists():
        return {}
    try:
        return {name: Cost(**fields) for name, fields in json.loads(path.read_bytes()).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise CostError(f"{path} is not a budget file: {error}") from error


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/cost", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(WORKLOADS)}; default: all")
    add("--update", action="store_true", help="make these counts the budget")
    add("--nidsd", type=Path, default="build/nidsd", metavar="PATH", help="default: build it")
    add("--budget", type=Path, default=BUDGET_FILE, metavar="FILE", help="default: .ci/cost.json")
    add("--keep", type=Path, metavar="DIR", help="keep the inputs, and callgrind's profiles, there")
    args = parser.parse_args()
    for name in args.names:
        if name not in WORKLOADS:
            parser.error(f"there is no workload {name!r}")
    return args


def _run(args: argparse.Namespace) -> bool:
    budgets = _read_budgets(args.budget)
    with tempfile.TemporaryDirectory(prefix="cost-") as scratch:
        folder = Path(args.keep or scratch).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        costs = measure_all(
            args.nidsd.absolute(), [*dict.fromkeys(args.names or WORKLOADS)], folder
        )
    if args.update:
        budgets |= costs
        fields = {name: asdict(budgets[name]) for name in WORKLOADS if name in budgets}
        args.budget.write_text(json.dumps(fields, indent=2) + "\n")
    all_passed = True
    for name, cost in costs.items():
        passed, remark = (True, "the new budget") if args.update else judge(cost, budgets.get(name))
        print(f"{name:<6}{cost.instructions_per_packet:>8,} instructions a packet, {remark}")
        all_passed &= passed
    if not all_passed:
        print("--keep DIR leaves profiles for callgrind_annotate. If it is meant, run --update.")
    return all_passed


def main() -> int:
    try:
        return 0 if _run(_arguments()) else 1
    except (CostError, OSError, subprocess.CalledProcessError) as error:
        print(f"cost: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
