"""A client, a sensor and a server in network namespaces that have no way out. Needs root.

    client c0 ---- m0 sensor m1 ---- s0 server
           c1 ---- m2        d0 ---- s1          (the second link, and the divert link)

with Rig() as rig, Sensor(rig, [program, *rig.arguments("af-packet"), "-l", logs]) as sensor:
    rig.replay(capture)
    sensor.stop()

A namespace has no name. It lasts as long as the processes in it, and those end with the thread
that started them, so a crash leaves nothing behind.
"""

from __future__ import annotations

import ctypes
import os
import signal
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pcap_file

BACK_ENDS = ("af-packet", "pcap", "af-xdp", "dpdk", "nfqueue")
DPDK_EAL = "--no-huge --no-pci -m 128 --no-shconf --no-telemetry"
CLIENT_ADDRESS = "10.77.0.1"
TIMEOUT = 60.0

MACS = {
    name: f"02:00:00:00:00:{number:02x}"
    for number, name in enumerate(("c0", "s0", "m0", "m1", "c1", "m2", "s1", "d0"), 1)
}

Command = Sequence[str | Path]

_CLONE_NEWNET = 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)


class RigError(Exception):
    pass


def wait_until(condition: Callable[[], object], what: str, timeout: float = TIMEOUT) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise RigError(f"waited {timeout:g} seconds for {what}")
        time.sleep(0.01)


@dataclass(frozen=True)
class Counters:
    rx_bytes: int
    rx_packets: int
    tx_packets: int


class Namespace:
    """A network namespace, with a /sys that shows its own devices."""

    def __init__(self) -> None:
        script = "mount -t sysfs sysfs /sys && echo ready && exec cat"
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--mount", "sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._started: list[subprocess.Popen[Any]] = []
        self.pid = self._holder.pid
        assert self._holder.stdout
        answer = self._holder.stdout.readline().decode().strip()
        if answer != "ready":
            self.close()
            raise RigError(f"cannot make a network namespace (run as root): {answer}")

    def close(self) -> None:
        for process in self._started:
            process.kill()
            process.wait()
        self._holder.communicate()

    def _wrap(self, command: Command, cwd: Path | None) -> list[str]:
        """Each of these programs turns into the next, so the command keeps the process id."""
        return [
            *("setpriv", "--pdeathsig", "KILL"),
            *("nsenter", "--target", str(self.pid), "--net", "--mount"),
            *("env", "--chdir", str((cwd or Path()).resolve())),
            *map(str, command),
        ]

    def run(
        self, *command: str | Path, check: bool = True, cwd: Path | None = None, **options: object
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end. The options are those of subprocess.run()."""
        merged: dict[str, Any] = {"timeout": TIMEOUT, **options}
        done = subprocess.run(self._wrap(command, cwd), capture_output=True, text=True, **merged)
        if check and done.returncode:
            raise RigError(f"{' '.join(map(str, command))}: {done.stderr.strip()}")
        return done

    def start(
        self, *command: str | Path, cwd: Path | None = None, **options: object
    ) -> subprocess.Popen[Any]:
        """Starts a command, which close() kills. The options are those of subprocess.Popen."""
        merged: dict[str, Any] = {"stdin": subprocess.DEVNULL, **options}
        self._started.append(subprocess.Popen(self._wrap(command, cwd), **merged))
        return self._started[-1]

    def ip(self, *lines: str) -> None:
        self.run("ip", "-batch", "-", input="\n".join(lines) + "\n")

    @contextmanager
    def _entered(self) -> Iterator[None]:
        def enter(descriptor: int) -> None:
            if _libc.setns(descriptor, _CLONE_NEWNET):
                raise RigError(f"cannot enter a namespace: {os.strerror(ctypes.get_errno())}")

        with (
            Path("/proc/thread-self/ns/net").open("rb") as home,
            Path(f"/proc/{self.pid}/ns/net").open("rb") as target,
        ):
            enter(target.fileno())
            try:
                yield
            finally:
                enter(home.fileno())

    def socket(self, family: int, kind: int, protocol: int = 0) -> socket.socket:
        """A socket of this namespace, for use in the calling process."""
        with self._entered():
            return socket.socket(family, kind, protocol)

    def sysctl(self, name: str, value: int) -> None:
        """Sets net.NAME, which the kernel keeps for each namespace."""
        with self._entered():
            Path("/proc/sys/net", *name.split(".")).write_text(str(value))

    def proc_net(self, name: str) -> str:
        return Path(f"/proc/{self.pid}/net/{name}").read_text()

    def counters(self, interface: str) -> Counters:
        for line in self.proc_net("dev").splitlines():
            name, _, numbers = line.partition(":")
            if name.strip() == interface:
                return Counters(*(int(numbers.split()[column]) for column in (0, 1, 9)))
        raise RigError(f"there is no interface {interface}")

    def is_running(self, interface: str) -> bool:
        """Whether the kernel has noticed the carrier. Until then it discards what is sent."""
        return " state UP " in self.run("ip", "link", "show", interface).stdout


class Rig:
    """Bridged, nothing crosses unless a program in the sensor's namespace forwards it.

    Routed, the kernel forwards through the NFQUEUE queues 0 to queues - 1, and whatever is not for
    the client goes to the server. The hook may be PREROUTING, which also sees what cannot be
    routed. Neighbours are static unless arp is set, so no frame is sent unasked.
    """

    client: Namespace
    sensor: Namespace
    server: Namespace

    def __init__(
        self,
        *,
        routed: bool = False,
        queues: int = 1,
        mtu: int = 1500,
        divert: bool = False,
        second_link: bool = False,
        arp: bool = False,
        hook: str = "FORWARD",
    ) -> None:
        self.routed = routed
        self.queues = queues
        self.mtu = mtu
        self.arp = arp
        self.hook = hook
        self.ports = ["m0", "m1"] + ["m2"] * second_link + ["d0"] * divert
        self.server_address = "10.77.1.2" if routed else "10.77.0.2"
        self._stack = ExitStack()
        self._routable: dict[tuple[Path, int], Path] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.client, self.sensor, self.server = (self._namespace(stack) for _ in range(3))
            if self.routed:
                self._make_router()
            for port in self.ports:
                self.add_link(port)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @staticmethod
    def _namespace(stack: ExitStack) -> Namespace:
        namespace = Namespace()
        stack.callback(namespace.close)
        namespace.sysctl("ipv6.conf.default.disable_ipv6", 1)
        return namespace

    def _make_router(self) -> None:
        for name, value in {
            "ipv4.ip_forward": 1,
            "ipv4.conf.all.rp_filter": 0,
            "ipv4.conf.default.rp_filter": 0,
            "ipv6.conf.default.disable_ipv6": 0,
            "ipv6.conf.default.addr_gen_mode": 1,
            "ipv6.conf.all.forwarding": 1,
        }.items():
            self.sensor.sysctl(name, value)
        rule = f"-t mangle -A {self.hook} -j NFQUEUE --queue-num 0"
        if self.queues > 1:
            rule = rule.replace("--queue-num 0", f"--queue-balance 0:{self.queues - 1}")
        for program in ("iptables", "ip6tables"):
            self.sensor.run(program, "--wait", *rule.split())
        no_group_reports = "-A OUTPUT -p icmpv6 --icmpv6-type 143 -j DROP"
        self.sensor.run("ip6tables", "--wait", *no_group_reports.split())

    def peer(self, port: str) -> tuple[Namespace, str]:
        """The far end of one of the sensor's interfaces."""
        name = {"m0": "c0", "m1": "s0", "m2": "c1", "d0": "s1"}[port]
        return self.client if name.startswith("c") else self.server, name

    def add_link(self, port: str) -> None:
        """Makes the link of one of the sensor's interfaces: at first, or after it was deleted."""
        far, peer = self.peer(port)
        shape = f"mtu {self.mtu} numrxqueues {self.queues} numtxqueues {self.queues}"
        # Up from the start: DPDK reads the flags and writes them back, and could undo a later step.
        near_lines = [
            f"link add {port} up address {MACS[port]} {shape} type veth"
            f" peer name {peer} address {MACS[peer]} {shape} netns {far.pid}",
        ]
        far_lines = ["link set lo up", f"link set {peer} up"]
        if port in ("m0", "m1"):
            near_lines += self._router_lines(port) if self.routed else []
            far_lines += self._host_lines(port)
        self.sensor.ip(*near_lines)
        # Otherwise checksums are unfinished, and frames are longer than the MTU.
        far.run("ethtool", "--offload", peer, "tx", "off")
        far.ip(*far_lines)
        self.wait_for_link(port)

    def wait_for_link(self, port: str) -> None:
        far, peer = self.peer(port)
        wait_until(lambda: self.sensor.is_running(port) and far.is_running(peer), f"{port}'s link")

    def _router_lines(self, port: str) -> list[str]:
        if port == "m0":
            return [
                "address add 10.77.0.254/24 dev m0",
                f"neighbour add {CLIENT_ADDRESS} lladdr {MACS['c0']} dev m0",
            ]
        return [
            "address add 10.77.1.254/24 dev m1",
            f"neighbour add {self.server_address} lladdr {MACS['s0']} dev m1",
            f"neighbour add fe80::2 lladdr {MACS['s0']} dev m1",
            f"route add default via {self.server_address}",
            "route add ::/0 via fe80::2 dev m1",
        ]

    def _host_lines(self, port: str) -> list[str]:
        ends = [("c0", CLIENT_ADDRESS), ("s0", self.server_address)]
        (name, address), (other, neighbour) = ends if port == "m0" else ends[::-1]
        lines = [f"address add {address}/24 dev {name}"]
        if self.routed:
            other, neighbour = port, address.rpartition(".")[0] + ".254"
            lines.append(f"route add 10.77.0.0/16 via {neighbour}")
        if not self.arp:
            lines.append(f"neighbour add {neighbour} lladdr {MACS[other]} dev {name}")
        return lines

    def arguments(
        self,
        back_end: str,
        *,
        inline: bool = False,
        watch: Sequence[str] = ("m0",),
        divert: bool = False,
        dpdk_driver: str = "net_af_packet",
    ) -> list[str]:
        """What makes nidsd watch these interfaces, or forward between m0 and m1.

        Of DPDK's drivers net_af_packet has several queues. net_pcap counts its loss, but its ring
        holds only some tens of milliseconds, however few frames: a busy machine overflows it.
        """
        if back_end == "nfqueue":
            numbers = f"0:{self.queues - 1}" if self.queues > 1 else "0"
            return ["-q", numbers, *(["--divert", "d0"] if divert else [])]
        ports = [("-i", "m0"), ("--inline", "m1")] if inline else [("-i", name) for name in watch]
        arguments = ["--capture", back_end]
        eal = DPDK_EAL
        for number, (flag, name) in enumerate(ports):
            if back_end == "dpdk":
                device = f"{dpdk_driver}{number}"
                eal += f" --vdev {device},iface={name}{self._vdev_queues(dpdk_driver)}"
                name = device
            arguments += [flag, name]
        if back_end == "dpdk":
            arguments += ["--dpdk-eal", eal]
        return arguments + (["--divert", "d0"] if divert else [])

    def _vdev_queues(self, driver: str) -> str:
        return {
            "net_af_packet": f",qpairs={self.queues},framecnt=4096",
            "net_af_xdp": f",queue_count={self.queues}",
        }.get(driver, "")

    def replayable(self, capture: Path) -> Path:
        """The file to send for a capture: on a routed rig, a copy that the router will accept."""
        if not self.routed:
            return capture
        key = capture.resolve(), capture.stat().st_mtime_ns
        if key not in self._routable:
            self._routable[key] = self._folder / f"{len(self._routable)}.pcap"
            _copy_for_router(capture, self._routable[key])
        return self._routable[key]

    def replay(self, capture: Path, *options: str, port: str = "m0") -> int:
        """Sends a capture to a port of the sensor, and returns how many frames arrived there.

        The options are tcpreplay's; without any it sends at top speed.
        """
        far, peer = self.peer(port)
        before = far.counters(peer).tx_packets
        pace = options or ("--topspeed",)
        far.run("tcpreplay", "--quiet", "--intf1", peer, *pace, self.replayable(capture))
        return far.counters(peer).tx_packets - before


def for_router(frame: bytes, port: str = "m0") -> bytes:
    """The frame without VLAN tags, and addressed to this port of the sensor."""
    at = 12
    while frame[at : at + 2] in (b"\x81\x00", b"\x88\xa8"):
        at += 4
    return bytes.fromhex(MACS[port].replace(":", "")) + frame[6:12] + frame[at:]


def _copy_for_router(source: Path, target: Path) -> None:
    with source.open("rb") as reader, target.open("wb") as writer:
        header = reader.read(len(pcap_file.FILE_HEADER))
        if pcap_file.byte_order(header) != "little":
            raise RigError(f"{source} is no little-endian pcap file; convert it with tcpdump -w")
        writer.write(header)
        for record, original in pcap_file.records(reader):
            frame = for_router(original)
            writer.write(record[:8] + struct.pack("<II", len(frame), len(frame)) + frame)


class Sensor:
    """A program in the sensor's namespace. Entering starts it and waits until it is ready."""

    def __init__(
        self,
        rig: Rig,
        command: Command,
        *,
        ready: str = "engine started",
        cwd: Path | None = None,
        env: dict[str, str] | None = None,
        timeout: float = TIMEOUT,
    ) -> None:
        self._rig = rig
        self._command = command
        self._ready = ready
        self._cwd = cwd
        self._env = env
        self._timeout = timeout

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._log = stack.enter_context(tempfile.TemporaryFile("a+b"))
            self.process = self._rig.sensor.start(
                *self._command, cwd=self._cwd, env=self._env, stdout=self._log, stderr=self._log
            )
            self.pid = self.process.pid
            stack.callback(self.kill)
            self.wait_for(self._ready)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def output(self) -> str:
        """What it has printed so far, on both streams."""
        descriptor = self._log.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Gives up at once if the program ends. The error has its output."""
        try:
            wait_until(lambda: self.process.poll() is not None or condition(), what, self._timeout)
        except RigError as error:
            raise RigError(f"{error}; the sensor said:\n{self.output}") from None
        if self.process.returncode is not None and not condition():
            status = self.process.returncode
            raise RigError(f"the sensor ended with status {status} before {what}:\n{self.output}")

    def wait_for(self, text: str, times: int = 1) -> None:
        self.wait_until(lambda: self.output.lower().count(text.lower()) >= times, f'"{text}"')

    def threads(self) -> list[int]:
        return sorted(int(task.name) for task in Path(f"/proc/{self.pid}/task").iterdir())

    def _stat(self, path: str) -> list[str]:
        """The fields after the name. The first is number 3 in proc(5)."""
        return Path(f"/proc/{self.pid}/{path}").read_text().rpartition(")")[2].split()

    def cpu_seconds(self) -> float:
        user, system = self._stat("stat")[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def _status(self, thread: int) -> dict[str, str]:
        lines = Path(f"/proc/{self.pid}/task/{thread}/status").read_text().splitlines()
        return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}

    def memory(self, kind: str = "VmRSS") -> int:
        return 1024 * int(self._status(self.pid)[kind].split()[0])

    def descriptors(self) -> int:
        return len(list(Path(f"/proc/{self.pid}/fd").iterdir()))

    def names(self) -> dict[int, str]:
        return {thread: self._status(thread)["Name"] for thread in self.threads()}

    def switches(self) -> int:
        """How often its threads have left a core."""
        kinds = ("voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")
        return sum(int(self._status(thread)[kind]) for thread in self.threads() for kind in kinds)

    def signal(self, number: int) -> None:
        self.process.send_signal(number)

    def pause(self) -> None:
        """Returns once every thread stands still."""
        self.signal(signal.SIGSTOP)
        self.wait_until(
            lambda: all(self._stat(f"task/{thread}/stat")[0] == "T" for thread in self.threads()),
            "the pause",
        )

    def resume(self) -> None:
        self.signal(signal.SIGCONT)

    def stop(self) -> int:
        """Asks it to end, even if it is paused, and returns its exit status."""
        self.signal(signal.SIGTERM)
        self.resume()
        self.wait_until(lambda: self.process.poll() is not None, "its end")
        return self.process.returncode

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
