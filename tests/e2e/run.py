#!/usr/bin/env python3
"""Runs the end-to-end tests: every test_*.py in this folder, or those that match a pattern."""

import argparse
import os
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def each_test(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from each_test(item)
        else:
            yield item


def faults_of(test):
    result = unittest.TestResult()
    test.run(result)
    return [f"{part}\n{trace}" for part, trace in result.failures + result.errors]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="parts of test names")
    parser.add_argument("--program", type=Path, default=ROOT / "build/nidsd")
    parser.add_argument("--tap", action="store_true", help="report each test, for meson")
    args = parser.parse_args()
    os.environ["NIDSD"] = str(args.program.resolve())
    sys.path.insert(0, str(ROOT / "tools"))

    tests = [
        test
        for test in each_test(unittest.defaultTestLoader.discover(str(HERE)))
        if not args.patterns or any(pattern in test.id() for pattern in args.patterns)
    ]
    if args.tap:
        print(f"1..{len(tests)}")
    failed = 0
    for number, test in enumerate(tests, 1):
        faults = faults_of(test)
        failed += bool(faults)
        for fault in faults:
            print("FAILED", fault, file=sys.stderr)
        if args.tap:
            print("not ok" if faults else "ok", number, test.id(), flush=True)
    if not args.tap:
        print(f"{len(tests) - failed} passed, {failed} failed")
    return 1 if failed or not tests else 0


if __name__ == "__main__":
    sys.exit(main())
