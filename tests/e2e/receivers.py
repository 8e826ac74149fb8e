"""Unix sockets for the program to write to."""

import contextlib
import json
import socket


def outputs(*items):
    return json.dumps({"outputs": items})


def eve(**options):
    return {"eve-log": {"types": ["alert"], **options}}


def figures(result, position):
    """What an output wrote and lost."""
    output = result.summary["outputs"][position]
    return output["written"], output["lost"]


def listen(path, kind):
    receiver = socket.socket(socket.AF_UNIX, kind)
    receiver.bind(str(path))
    if kind == socket.SOCK_STREAM:
        receiver.listen()
    return receiver


def waiting(receiver):
    """The pieces that have arrived."""
    pieces = []
    with contextlib.suppress(BlockingIOError):
        while piece := receiver.recv(1 << 20, socket.MSG_DONTWAIT):
            pieces.append(piece)
    return pieces


def records(data):
    """Fails on half a record."""
    *lines, rest = data.split(b"\n")
    assert not rest, rest
    return [json.loads(line) for line in lines]
