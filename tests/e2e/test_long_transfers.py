"""Rows go on past the limits of inspection, and nothing else can tell."""

import base64
import gzip
import hashlib
import random
import struct

from every_log import converse, dce_rpc, smb
from harness import ProgramTest
from traffic import ACK, Capture, dns_answer, dns_query, http_request, http_response, sized
from zeek_files import json_rows

DEPTH = 12000
BODY_LIMIT = 3000
LIMITS = f"""%YAML 1.1
---
stream.reassembly.depth: {DEPTH}
app-layer.protocols.http.libhtp.default-config:
  request-body-limit: {BODY_LIMIT}
  response-body-limit: {BODY_LIMIT}
outputs:
  - eve-log:
      types: [alert, anomaly, drop, flow, files, http, http2, smtp, ftp, smb, dns, dcerpc]
  - file-store: {{version: 2, enabled: yes, stream-depth: {DEPTH}}}
"""
ZEEK = ("--zeek-logs=json", "--set", "outputs.2.zeek-logs.force-hash=[md5]")

# Every 500 bytes have their own mark, so some lie before each limit and some after it.
MARKS = 60
NOISE = random.Random(1)
CONTENT = b"".join(b"<%03d>" % i + NOISE.randbytes(248).hex()[:495].encode() for i in range(MARKS))


def rules(action):
    tests = ["filesize:>100;", f"filesize:>{BODY_LIMIT};", f"filesize:>{DEPTH};"]
    tests += ['file.name; content:"next";', 'file.name; content:"long"; filestore;']
    tests += ['http.uri; content:"/last";', 'http.stat_code; content:"404";']
    tests += ["app-layer-event:http.unable_to_match_response_to_request;"]
    tests += ["stream-event:reassembly_depth_reached;", 'dns.query; content:"last";']
    lines = [f"alert tcp any any -> any any ({test}" for test in tests]
    for mark in range(0, MARKS, 3):
        # The second form spans 1,500 bytes, and so the limits and the ends of segments.
        for text in f'content:"<{mark:03}>";', f'content:"<{mark:03}>"; content:"<{mark + 3:03}>";':
            for place in "", "flow:only_stream;", "file.data;", "http.request_body;":
                lines.append(f"alert tcp any any -> any any ({place} {text}")
            lines.append(f"alert http1 any any -> any any (frame:response; {text}")
    # These would drop every transfer, if they saw its end. SMB has no depth.
    late = f'content:"<{MARKS - 2:03}>";'
    lines.append(f"{action} tcp any !445 -> any !445 (flow:only_stream; {late}")
    lines.append(f"{action} tcp any !445 -> any !445 (file.data; {late}")
    return "".join(f"{line} sid:{sid};)\n" for sid, line in enumerate(lines, 1))


def add_http(capture):
    form = b"".join(
        b'--b\r\nContent-Disposition: form-data; filename="%s"\r\n\r\n%s\r\n' % (name, CONTENT)
        for name in (b"first", b"next")
    )
    as_form = {"Content-Type": "multipart/form-data; boundary=b"}
    named = {"Content-Disposition": "attachment; filename=long"}
    empty = http_response(b"")
    last = http_request("/last"), http_response(b"", status="404 No")
    for exchange in (
        (http_request("/plain"), http_response(CONTENT)),
        (http_request("/stored"), http_response(CONTENT, named)),
        (
            http_request("/gzip"),
            http_response(gzip.compress(CONTENT), {"Content-Encoding": "gzip"}),
        ),
        (http_request("/post", body=CONTENT), empty),
        (http_request("/form", as_form, form + b"--b--\r\n"), empty),
    ):
        converse(capture, "10.0.0.1", 80, *exchange, *last)

    # The depth falls within a head, and then among segments that are out of order.
    padded = http_response(b"", {"Padding": "x" * (DEPTH - 80)})
    converse(capture, "10.0.0.1", 80, http_request("/padded"), padded, *last)
    connection = capture.tcp().open().send(http_request("/shuffled"))
    response = http_response(CONTENT)
    connection.reply(response[:9000])
    for start in 10000, 11500, 13000:
        connection.segment(1, ACK, response[start : start + 1500], shift=start - 9000)
    connection.segment(1, ACK, response[9000:10000]).lose(1, 4500).segment(0)
    connection.reply(response[14500:]).send(last[0]).reply(last[1]).close()


def add_http2(capture):
    def frame(kind, flags, stream, payload=b""):
        return len(payload).to_bytes(3, "big") + struct.pack("!BBI", kind, flags, stream) + payload

    def request(stream, path, host):
        return frame(1, 5, stream, b"\x82\x86\4" + sized(1, path) + host)

    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0)
    body = frame(0, 0, 1, CONTENT[:15000]) + frame(0, 1, 1, CONTENT[15000:])
    first = preface + request(1, b"/two", b"\x41" + sized(1, b"indexed.example"))
    answer = frame(4, 0, 0) + frame(1, 4, 1, b"\x88") + body
    last = request(3, b"/last", b"\xbe"), frame(1, 5, 3, b"\x8d")
    converse(capture, "10.0.0.2", 80, first, answer, *last)


def add_smtp(capture):
    head = b"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n"
    head += b"Content-Disposition: attachment; filename=mailed\r\n"
    head += b"Content-Transfer-Encoding: base64\r\n\r\n"
    attached = head + base64.encodebytes(CONTENT).replace(b"\n", b"\r\n") + b"--b--"
    lines = [b"220 ready ESMTP", b"EHLO client", b"250 hello"]
    for message in b"Subject: long\r\n" + attached, b"Subject: last\r\n\r\nhello":
        lines += [b"MAIL FROM:<a@example.com>", b"250 ok", b"RCPT TO:<b@example.com>", b"250 ok"]
        lines += [b"DATA", b"354 go on", message + b"\r\n.", b"250 queued"]
    converse(capture, "10.0.0.3", 25, b"", *(line + b"\r\n" for line in lines))


def add_ftp(capture):
    control = capture.tcp("10.0.0.4", "10.0.0.5", port=21).open().reply(b"220 ready\r\n")
    control.send(b"USER a\r\n").reply(b"230 in\r\n").send(b"PASV\r\n")
    control.reply(b"227 Entering Passive Mode (10,0,0,5,200,0)\r\n")
    data = capture.tcp("10.0.0.4", "10.0.0.5", port=200 * 256).open()
    control.send(b"RETR fetched\r\n").reply(b"150 here\r\n")
    data.reply(CONTENT).close()
    control.reply(b"226 done\r\n").close()


def add_smb(capture):
    header = b"\xfeSMB" + struct.pack("<HHIHHIIQIIQ16x", 64, 1, 0, 9, 1, 0, 0, 9, 0, 1, 1)
    write = struct.pack("<HHIQ16s16x", 49, 112, len(CONTENT), 0, b"\1" * 16)
    turns = smb()
    converse(
        capture, "10.0.0.6", 445, *turns[:6], sized(4, header + write + CONTENT), b"", *turns[6:]
    )


def add_calls(capture):
    names = [f"{'x' * 60}.{'y' * 60}.{number}.example" for number in range(90)]
    queries = [dns_query(name) for name in (*names, "last.example")]
    messages = [sized(2, message) for query in queries for message in (query, dns_answer(query))]
    converse(capture, "10.0.0.7", 53, *messages)
    bind, accept, call, answer = dce_rpc()
    long_call = call[:8] + struct.pack("<H", len(call) + 4000) + call[10:] + CONTENT[:4000]
    converse(capture, "10.0.0.8", 135, bind, accept, *[long_call, answer] * 5)


class LongTransfers(ProgramTest):
    def setUp(self):
        super().setUp()
        capture = Capture()
        for add in add_http, add_http2, add_smtp, add_ftp, add_smb, add_calls:
            add(capture)
        self.capture = capture.pcap()

    def run_with(self, *args):
        action = "drop" if "--simulate-ips" in args else "alert"
        return self.inspect(self.capture, rules(action), *args, settings=LIMITS)

    def assert_same(self, result, plain):
        records = result.records()
        for record in records:
            record.pop("uid", None)
        self.assertEqual(records, plain.records())
        self.assertEqual(result.summary["packets"], plain.summary["packets"])
        stored, expected = (
            sorted(path.name for path in run.logs.glob("filestore/??/*")) for run in (result, plain)
        )
        self.assertEqual(stored, expected)

    def assert_rows_are_whole(self, logs):
        requests = json_rows(logs / "http.log")
        self.assertEqual(
            [row["status_code"] for row in requests if row["uri"] == "/last"], [404] * 8
        )
        hosts = [row["host"] for row in requests if row["version"] == "2.0"]
        self.assertEqual(hosts, ["indexed.example"] * 2)
        files = json_rows(logs / "files.log")
        whole = [
            row["source"] for row in files if row.get("md5") == hashlib.md5(CONTENT).hexdigest()
        ]
        self.assertEqual(sorted(whole), ["FTP_DATA", *["HTTP"] * 8, "SMB", "SMTP"])
        self.assertEqual(len(files), len(whole))
        self.assertEqual([row["subject"] for row in json_rows(logs / "smtp.log")], ["long", "last"])
        self.assertEqual([row["rcode"] for row in json_rows(logs / "dns.log")], [0] * 91)
        self.assertEqual(len(json_rows(logs / "dce_rpc.log")), 5)

    def check(self, *mode):
        plain = self.run_with(*mode)
        self.assertGreater(len(set(plain.sids)), 40)
        self.assertGreater(plain.summary["packets"]["skipped"]["stream.depth"], 100)
        self.assertTrue(list(plain.logs.glob("filestore/??/*")))
        logged = self.run_with(*mode, *ZEEK)
        self.assert_same(logged, plain)
        self.assert_rows_are_whole(logged.logs)
        self.assert_same(self.run_with(*mode, "--script", "all"), plain)

    def test_passive(self):
        self.check()

    def test_inline(self):
        self.check("--simulate-ips")

    def test_rows_that_run_out_of_memory_change_nothing_else(self):
        plain = self.run_with()
        for memcap in "8kb", "24kb":
            self.assert_same(self.run_with(*ZEEK, "--set", f"rows.memcap={memcap}"), plain)
