"""check_service.py TREE: tries the unit and the logrotate file of an unpacked package. Needs root.

systemd itself does not run. The unit's command runs in a rig, as nobody, with the unit's
capabilities. strace shows whether it used a system call or an address family that the unit bars.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from rig import DPDK_EAL, Rig, Sensor
from sample import sample

USER = "nobody"
GROUP = "nogroup"
RULE = 'alert udp any any -> any any (content:"needle"; pcre:"/needle \\d/"; sid:1;)\n'
FOLDERS = ("/etc/nidsd", "/run/nidsd", "/var/lib/nidsd", "/var/log/nidsd")

# Each drop-in, and what stands for the interface that an operator would name.
CAPTURES = {
    "": ["--set", "af-packet.0.interface=m0"],
    "af-xdp.conf": ["--set", "af-xdp.0.interface=m0"],
    "dpdk.conf": [
        "--set",
        "dpdk.interfaces.0.interface=net_pcap0,iface=m0",
        "--dpdk-eal",
        DPDK_EAL,
    ],
}


def values(unit: str, key: str) -> list[str]:
    return re.findall(rf"^{key}=(.*)$", unit, re.MULTILINE)


def words(unit: str, key: str) -> list[str]:
    return " ".join(values(unit, key)).split()


def calls_in(name: str) -> set[str]:
    if not name.startswith("@"):
        return {name}
    listing = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
    members = re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE)
    return {call for member in members for call in calls_in(member)}


def allowed_calls(unit: str) -> set[str]:
    allowed: set[str] = set()
    for line in values(unit, "SystemCallFilter"):
        calls = {call for name in line.lstrip("~").split() for call in calls_in(name)}
        allowed = allowed - calls if line.startswith("~") else allowed | calls
    return allowed


def moved(text: str, scratch: Path) -> str:
    """With the scratch folder in place of the machine's own, and nobody in place of nidsd."""
    for folder in FOLDERS:
        text = text.replace(folder, f"{scratch}{folder}")
    text = text.replace("su nidsd nidsd", f"su {USER} {GROUP}")
    return text.replace("--user nidsd", f"--user {USER}").replace("/usr/bin", str(scratch))


def lay_out(tree: Path, scratch: Path) -> None:
    scratch.chmod(0o755)
    for folder in FOLDERS:
        Path(f"{scratch}{folder}").mkdir(parents=True)
        shutil.chown(f"{scratch}{folder}", USER, GROUP)
    (scratch / "var/lib/nidsd/rules").mkdir()
    shutil.copy(tree / "usr/bin/nidsd", scratch)
    for name, copy in (
        ("nidsd/nidsd.yaml", "etc/nidsd/nidsd.yaml"),
        ("logrotate.d/nidsd", "rotate"),
    ):
        (scratch / copy).write_text(moved((tree / "etc" / name).read_text(), scratch))


def command_of(unit: str, scratch: Path) -> list[str]:
    capture = values(unit, "Environment=NIDSD_CAPTURE")[-1]
    start = moved(values(unit, "ExecStart")[-1], scratch).replace("$NIDSD_CAPTURE", capture)
    granted = ",".join(f"+{name[4:].lower()}" for name in words(unit, "AmbientCapabilities"))
    return [
        *("setpriv", f"--reuid={USER}", f"--regid={GROUP}", "--clear-groups", "--no-new-privs"),
        *(f"--{kind}=-all,{granted}" for kind in ("inh-caps", "ambient-caps", "bounding-set")),
        *("strace", "--follow-forks", f"--output={scratch}/run/nidsd/trace"),
        *start.split(),
    ]


def exercise(rig: Rig, sensor: Sensor, scratch: Path, manager: socket.socket) -> None:
    def await_notice(text: bytes) -> None:
        sensor.wait_until(lambda: text in manager.recv(4096), text.decode())

    await_notice(b"READY=1")
    pid = int((scratch / "run/nidsd/nidsd.pid").read_text())
    try:
        (scratch / "var/lib/nidsd/rules/suricata.rules").write_text(RULE)
        os.kill(pid, signal.SIGUSR2)
        await_notice(b"RELOADING=1")
        await_notice(b"READY=1")
        await_notice(b"WATCHDOG=1")

        eve = scratch / "var/log/nidsd/eve.json"
        for needle in (b"needle 1", b"needle 2"):
            rig.replay(sample().udp(needle).write(scratch / "sample.pcap"))
            sensor.wait_until(lambda: b"signature_id" in eve.read_bytes(), "an alert")
            rotate = ["logrotate", "--force", "--state", f"{scratch}/state", f"{scratch}/rotate"]
            subprocess.run(rotate, check=True)
            sensor.wait_until(eve.exists, "a new eve.json")
    finally:
        os.kill(pid, signal.SIGTERM)
    if sensor.process.wait(60) != 0:
        sys.exit(sensor.output)


def trace_run(tree: Path, unit: str, flags: list[str]) -> str:
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
        Rig() as rig,
    ):
        scratch = Path(folder)
        lay_out(tree, scratch)
        manager.bind(f"{scratch}/notify")
        manager.settimeout(60)
        (scratch / "notify").chmod(0o666)
        told = {
            "NOTIFY_SOCKET": f"{scratch}/notify",
            "RUNTIME_DIRECTORY": f"{scratch}/run/nidsd",
            "WATCHDOG_USEC": "4000000",
        }
        command = [*command_of(unit, scratch), *flags, "--workers", "1", "--prometheus"]
        with Sensor(rig, command, cwd=scratch, env={**os.environ, **told}) as sensor:
            exercise(rig, sensor, scratch, manager)
        return (scratch / "run/nidsd/trace").read_text(errors="replace")


def main(tree: Path) -> int:
    status = 0
    for drop_in, flags in CAPTURES.items():
        unit = next(tree.glob("**/system/nidsd.service")).read_text()
        if drop_in:
            unit += (tree / "usr/share/nidsd/systemd" / drop_in).read_text()
        trace = trace_run(tree, unit, flags)
        calls = set(re.findall(r"^\d+ +(\w+)\(", trace, re.MULTILINE))
        families = set(re.findall(r"^\d+ +socket\((\w+)", trace, re.MULTILINE))
        barred = (calls - allowed_calls(unit)) | (
            families - set(words(unit, "RestrictAddressFamilies"))
        )
        outcome = f"the unit bars {sorted(barred)}" if barred else "passed"
        print(f"{drop_in or 'nidsd.service'}, {len(calls)} calls, {sorted(families)}: {outcome}")
        status |= bool(barred)
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
