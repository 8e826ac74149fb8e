"""install_settings.py SOURCE TARGET: for meson install. Leaves a TARGET that exists as it is."""

import os
import shutil
import sys
from pathlib import Path


def install(source: Path, target: Path) -> str:
    if os.path.lexists(target):
        return f"Keeping {target}"
    os.umask(0o022)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    return f"Installing {source} to {target}"


if __name__ == "__main__":
    report = install(Path(sys.argv[1]), Path(os.environ.get("DESTDIR", "") + sys.argv[2]))
    if not os.environ.get("MESON_INSTALL_QUIET"):
        print(report)
