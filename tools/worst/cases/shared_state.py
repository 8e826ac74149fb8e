"""Loads that fill the tables of state that spans flows."""

from __future__ import annotations

from collections.abc import Iterator

from worst.case import APP, FLOW, HOST, REASSEMBLY, STREAM, THRESHOLDS, Case, scaled
from worst.wire import TARGET, Connection, source, udp

_LOST = ("detect.state_memcap",)
_KNOCKS = 1_000_000
_KNOCK = 'alert udp any any -> any 7000 (content:"knock"; {} sid:9100000;)\n'
_MORE_THAN_TAGS = 9000  # their table has one size at any scale


def _knocks(scale: float) -> Iterator[bytes]:
    for number in range(scaled(_KNOCKS, scale)):
        yield udp(source(number), TARGET, 40000, 7000, b"knock")


def _taggable(scale: float) -> Iterator[bytes]:
    return _knocks(max(scale / 2, _MORE_THAN_TAGS / _KNOCKS))


def _announcements(scale: float) -> Iterator[bytes]:
    for number in range(scaled(3000, scale)):
        ftp = Connection(source(number), 21)
        yield from ftp.open() + ftp.reply(b"220 ready\r\n")
        yield from ftp.send(b"USER guest\r\n") + ftp.reply(b"230 welcome\r\n")
        for port in range(100):
            yield ftp.segment(0, data=b"EPSV\r\n")
            yield ftp.segment(1, data=b"229 passive (|||%d|)\r\n" % (20000 + port))
        yield from ftp.close()


CASES = [
    Case(
        "threshold-flood",
        "A threshold's count for each of many sources",
        _knocks,
        (FLOW, THRESHOLDS),
        _LOST,
        rules=_KNOCK.format("threshold:type threshold,track by_src,count 5,seconds 60;"),
    ),
    Case(
        "xbit-flood",
        "An xbit for each of many sources",
        _knocks,
        (FLOW, HOST),
        _LOST,
        rules=_KNOCK.format("xbits:set,wc.knocked,track ip_src,expire 60; noalert;"),
    ),
    Case(
        "tag-flood",
        "A tag on each of many sessions",
        _taggable,
        (FLOW,),
        ("detect.tags_evicted",),
        rules=_KNOCK.format("tag:session,60,seconds;"),
    ),
    Case(
        "expectation-flood",
        "FTP data connections that are announced and never opened",
        _announcements,
        (FLOW, STREAM, REASSEMBLY, APP),
        ("app_layer.expectations_evicted",),
    ),
]
