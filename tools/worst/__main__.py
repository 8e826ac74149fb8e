"""Does what the command line asks."""

from __future__ import annotations

import signal
import sys
import tempfile
from pathlib import Path

from comparison import CompareError

from worst import growth, loss, options, trial
from worst.options import Options
from worst.table import FIRST_WIDTH


def _write(given: Options, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for case in given.cases:
        path = folder / f"{case.name}.pcap"
        trial.write_load(path, case, given)
        path.with_suffix(".rules").write_text(trial.rules(case))
        print(path, *(f"--set {override}" for override in case.overrides(given.scale)))


def _run(given: Options) -> bool:
    if given.list_only:
        for case in given.cases:
            print(case.name.ljust(FIRST_WIDTH), case.description)
        return True
    if given.write:
        _write(given, given.write)
        return True
    with tempfile.TemporaryDirectory(prefix="worstcase-") as scratch:
        folder = (given.keep or Path(scratch)).absolute()
        if given.loss:
            return loss.run(given, given.loss, folder)
        if given.growth:
            return growth.run(given, folder)
        return trial.run(given, folder)


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return 0 if _run(options.parse(sys.argv[1:])) else 1
    except CompareError as error:
        reason = str(error)
    except OSError as error:
        reason = f"{error.filename or 'error'}: {error.strerror or error}"
    except KeyboardInterrupt:
        reason = "interrupted"
    print(f"worstcase: {reason}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
