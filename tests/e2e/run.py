#!/usr/bin/env python3
"""Runs the end-to-end tests, the live tests or the trials: all, or those that match a pattern."""

import argparse
import multiprocessing
import os
import sys
import unittest
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def each_test(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from each_test(item)
        else:
            yield item


def outcome_of(test):
    """Its faults, and why it was skipped, if it was."""
    result = unittest.TestResult()
    test.run(result)
    faults = [f"{part}\n{trace}" for part, trace in result.failures + result.errors]
    return faults, result.skipped[0][1] if result.skipped and not faults else None


@cache
def tests_of(suite):
    return list(each_test(unittest.defaultTestLoader.discover(str(HERE.parent / suite))))


def run_one(suite, index):
    return outcome_of(tests_of(suite)[index])


def outcomes(suite, indexes, jobs):
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        yield from pool.map(partial(run_one, suite), indexes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="parts of test names")
    parser.add_argument("--program", type=Path, default=ROOT / "build/nidsd")
    parser.add_argument("--suite", choices=("e2e", "live", "trials"), default="e2e")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="tests to run at a time")
    parser.add_argument("--tap", action="store_true", help="report each test, for meson")
    args = parser.parse_args()
    os.environ["NIDSD"] = str(args.program.resolve())
    sys.path[:0] = [str(ROOT / "tools"), str(HERE)]

    tests = {
        index: test
        for index, test in enumerate(tests_of(args.suite))
        if not args.patterns or any(pattern in test.id() for pattern in args.patterns)
    }
    if args.tap:
        print(f"1..{len(tests)}", flush=True)
    failed = 0
    skipped = Counter()
    results = zip(tests.values(), outcomes(args.suite, tests, args.jobs), strict=True)
    for number, (test, (faults, excuse)) in enumerate(results, 1):
        failed += bool(faults)
        skipped.update([excuse] if excuse else [])
        for fault in faults:
            print("FAILED", fault, file=sys.stderr)
        if args.tap:
            note = f" # SKIP {excuse}" if excuse else ""
            print("not ok" if faults else "ok", number, test.id() + note, flush=True)
    if not args.tap:
        for excuse, count in skipped.items():
            print(f"{count} skipped: {excuse}")
        print(f"{len(tests) - failed - skipped.total()} passed, {failed} failed")
    return 1 if failed or not tests else 0


if __name__ == "__main__":
    sys.exit(main())
