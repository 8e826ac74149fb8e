"""A client of a sensor's control socket."""

from __future__ import annotations

import json
import socket
from pathlib import Path
from typing import Any, Self

from rig import TIMEOUT

SOCKET = "nidsd-command.socket"


class Client:
    """Speaks the protocol by hand, and so can also break it."""

    def __init__(self, path: Path, timeout: float = TIMEOUT) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(timeout)
        self.socket.connect(str(path))
        self.lines = self.socket.makefile("rb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.lines.close()
        self.socket.close()

    def send(self, command: str, **arguments: object) -> None:
        request = {"command": command, "arguments": arguments}
        self.socket.sendall(json.dumps(request).encode() + b"\n")

    def reply(self) -> dict[str, Any]:
        reply: dict[str, Any] = json.loads(self.lines.readline())
        return reply

    def ask(self, command: str, **arguments: object) -> dict[str, Any]:
        self.send(command, **arguments)
        return self.reply()
