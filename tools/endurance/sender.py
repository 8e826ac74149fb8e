"""Work that goes on beside a trial's main thread, such as sending its traffic."""

from __future__ import annotations

import socket
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Self

from rig import MACS, Rig, for_router

# Of each, so that a conversation of 20 frames lasts three seconds.
FRAMES_PER_SECOND = 7
NAP_SECONDS = 0.01
CLIENT_MAC = bytes.fromhex(MACS["c0"].replace(":", ""))


class Background(threading.Thread):
    """Does work() for the length of a with statement, whose end raises what that has raised."""

    def __init__(self) -> None:
        super().__init__()
        self.ending = threading.Event()
        self.fault: Exception | None = None

    def work(self) -> None:
        """Returns soon after `ending` is set."""
        raise NotImplementedError

    def run(self) -> None:
        try:
            self.work()
        except Exception as fault:
            self.fault = fault

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.ending.set()
        self.join()
        if self.fault and not kind:
            raise self.fault


class Sender(Background):
    """Keeps many conversations open, sends a frame of each in turn, and ends none halfway.

    All frames go to m0, unless the sensor is inline: then the servers' go to m1.
    """

    def __init__(
        self,
        rig: Rig,
        rate: float,
        conversations: Iterator[Iterable[bytes]],
        *,
        inline: bool = False,
        at_once: int = 0,
    ) -> None:
        super().__init__()
        self._rig = rig
        self._rate = rate
        self._conversations = conversations
        self._ports = ("m0", "m1") if inline else ("m0",)
        self._at_once = at_once or max(1, int(rate / FRAMES_PER_SECOND))
        self.begun = 0

    def _frames(self) -> Iterator[bytes]:
        under_way: deque[deque[bytes]] = deque()
        while under_way or not self.ending.is_set():
            if len(under_way) < self._at_once and not self.ending.is_set():
                under_way.append(deque(next(self._conversations)))
                self.begun += 1
            frames = under_way.popleft()
            yield frames.popleft()
            if frames:
                under_way.append(frames)

    def work(self) -> None:
        with ExitStack() as stack:
            wires = {}
            for port in self._ports:
                far, interface = self._rig.peer(port)
                wires[port] = stack.enter_context(far.socket(socket.AF_PACKET, socket.SOCK_RAW))
                wires[port].bind((interface, 0))
            due = time.monotonic()
            for frame in self._frames():
                port = self._ports[-1 if frame.startswith(CLIENT_MAC) else 0]
                wires[port].send(for_router(frame, port) if self._rig.routed else frame)
                due += 1 / self._rate
                if (ahead := due - time.monotonic()) > NAP_SECONDS:
                    time.sleep(ahead)
