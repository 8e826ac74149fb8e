"""Zeek's dns, http, ssl and files rows, on built traffic."""

import base64
import gzip
import hashlib
import random
import struct

from harness import ProgramTest
from traffic import (
    HOME,
    OUTSIDE,
    Capture,
    dns_answer,
    dns_query,
    http_request,
    http_response,
    sized,
    tls_data,
    udp,
)
from zeek_files import json_rows

HASHES = ("--set", "outputs.2.zeek-logs.force-hash=[md5, sha256]")
CHANGE_CIPHER = b"\x14\3\3\0\1\1"
FINISHED = b"\x16\3\3\0\x20" + b"\x99" * 32
TLS_1_3 = (43, b"\3\4")
RETRY = hashlib.sha256(b"HelloRetryRequest").digest()


def message(kind, body=b""):
    return b"\x16\3\3" + sized(2, bytes([kind]) + sized(3, body))


def hello(kind, choices, session, extensions, nonce=bytes(32)):
    listed = b"".join(struct.pack("!H", number) + sized(2, data) for number, data in extensions)
    return message(kind, b"\3\3" + nonce + sized(1, session) + choices + sized(2, listed))


def client_hello(name, *extensions, session=b""):
    server_name = (0, sized(2, b"\0" + sized(2, name.encode())))
    return hello(1, sized(2, b"\xc0\x2f") + b"\1\0", session, [server_name, *extensions])


def server_hello(cipher, *extensions, session=b"", nonce=bytes(32)):
    return hello(2, struct.pack("!HB", cipher, 0), session, extensions, nonce)


class WebRows(ProgramTest):
    def rows(self, capture, log, *args):
        self.result = self.inspect(capture, "", "--zeek-logs=json", *args)
        return json_rows(self.result.logs / f"{log}.log")

    def rows_by(self, column, *args):
        rows = self.rows(*args)
        found = {row.get(column): row for row in rows}
        self.assertEqual(len(found), len(rows))
        return found


class Dns(WebRows):
    def test_queries_are_joined_with_their_answers(self):
        capture = Capture()
        client, server = (HOME, 5000), (OUTSIDE, 53)
        first = dns_query("First.Example", 16, 1)
        second = dns_query("second.example", 28, 2)
        refused = dns_query("refused.example", 65280, 3)
        capture.add(*(udp(client, server, query) for query in (first, second, refused)))
        capture.add(udp(client, server, dns_query("lost.example", 255, 4)))
        for answer in (
            dns_answer(second, b"\x20\x01\x0d\xb8" + bytes(11) + b"\1"),
            dns_answer(first, b"\2hi\0\3a,b"),
            refused[:2] + b"\x81\x85" + refused[4:],
            dns_answer(dns_query("unasked.example", 1, 5)),
        ):
            capture.add(udp(server, client, answer))
        for kind, data in ((15, b"\0\1\4Mail\xc0\x0c"), (43, b"\0\1\x08\2x"), (999, b"x")):
            query = dns_query(f"{kind}.example", kind)
            capture.udp(query, dns_answer(query, data))
        rows = self.rows_by("query", capture, "dns")
        self.assertEqual(len(rows), 8)
        self.assert_has(rows["first.example"], trans_id=1, rtt=0.005, qtype_name="TXT", RD=True)
        self.assert_has(rows["first.example"], answers=["TXT 2 hi TXT 0  TXT 3 a,b"], TTLs=[60])
        self.assert_has(rows["second.example"], answers=["2001:db8::1"], RA=True, rejected=False)
        self.assert_has(rows["refused.example"], qtype_name="query-65280", rcode_name="REFUSED")
        self.assert_has(rows["refused.example"], rejected=True, rtt=None, answers=None)
        self.assert_has(rows["lost.example"], qtype_name="*", qclass_name="C_INTERNET", rcode=None)
        self.assert_has(rows["unasked.example"], qtype=None, answers=["203.0.113.80"], RD=False)
        self.assert_has(rows["15.example"], answers=["mail.15.example"])
        self.assert_has(rows["43.example"], answers=["DS 8 2"])
        self.assert_has(rows["999.example"], answers=["<unknown type=999>"])

    def test_only_fifty_queries_wait_and_none_is_lost(self):
        queries = [dns_query(f"{number}.example", 1, number) for number in range(60)]
        capture = Capture()
        answers = dns_answer(queries[9]), dns_answer(queries[10])
        connection = capture.tcp(port=53).open().send(b"".join(sized(2, q) for q in queries))
        connection.reply(b"".join(sized(2, answer) for answer in answers)).close()
        rows = self.rows(capture, "dns")
        self.assertEqual(sorted(row["trans_id"] for row in rows if "qtype" in row), [*range(60)])
        answered = {row["trans_id"]: row.get("qtype") for row in rows if "answers" in row}
        self.assertEqual(answered, {9: None, 10: 1})
        self.assertEqual({row["proto"] for row in rows}, {"tcp"})

    def test_its_relatives_have_rows_but_stay_out_of_eve(self):
        letters = "".join(chr(65 + half) for b in b"Printer".ljust(16) for half in divmod(b, 16))
        multicast, local = dns_query("tv.local", 1, 0), dns_query("wpad")
        capture = Capture().udp(local, dns_answer(local), port=5355)
        for payload in (multicast, dns_answer(multicast), b"no message at all"):
            capture.add(udp((HOME, 5353), ("224.0.0.251", 5353), payload))
        capture.udp(dns_query(letters, 32), port=137)
        seen = [
            (r["query"], r.get("qtype_name"), r.get("rcode")) for r in self.rows(capture, "dns")
        ]
        self.assertCountEqual(
            seen,
            [
                ("wpad", "A", 0),
                ("tv.local", "A", None),
                ("tv.local", None, 0),
                ("PRINTER", "NB", None),
            ],
        )
        self.assertEqual(self.result.records("dns"), [])
        services = [row.get("service") for row in json_rows(self.result.logs / "conn.log")]
        self.assertEqual(services, ["dns"] * 3)

    def test_a_wrong_checksum_counts_only_when_all_are_checked(self):
        damaged = udp((HOME, 5000), (OUTSIDE, 53), dns_query("a.example")).replace(b"\1a", b"\1b")
        capture = Capture().add(damaged).udp(dns_query("c.example"))
        self.assertCountEqual(self.rows_by("query", capture, "dns"), ["b.example", "c.example"])
        self.assertCountEqual(self.rows_by("query", capture, "dns", "-k", "all"), ["c.example"])


class Http(WebRows):
    def test_the_columns_of_usual_and_odd_exchanges(self):
        headers = {
            "Referer": "http://a.example/",
            "Origin": "http://b.example",
            "Authorization": "Basic " + base64.b64encode(b"ann:secret").decode(),
            "x-forwarded-for": "10.1.1.1",
            "Via": "1.1 cache",
        }
        chunked = b"HTTP/1.1 200\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n"
        capture = Capture()
        connection = capture.tcp().open().send(http_request("/a%20b%zz%4", headers, b"name=1"))
        connection.reply(b"HTTP/1.1 100 Go on\r\n\r\n" + http_response(status="404 Not Found"))
        connection.send(http_request("/chunks")).reply(chunked).send(http_request("/lost")).close()
        capture.http(b"GET /simple\r\n", b"<html>old</html>")
        capture.http(b"GET/ HTTP/1.1\r\nHost: a\r\n\r\n", http_response(status="400 Bad"))
        rows = self.rows_by("uri", capture, "http")
        self.assertEqual(len(rows), 5)
        first = rows["/a b%zz%4"]
        self.assert_has(first, trans_depth=1, method="POST", host="www.example.com", version="1.1")
        self.assert_has(first, referrer="http://a.example/", origin="http://b.example", tags=[])
        self.assert_has(first, username="ann", password=None, authorization=None)
        self.assert_has(first, proxied=["X-FORWARDED-FOR -> 10.1.1.1", "VIA -> 1.1 cache"])
        self.assert_has(first, status_code=404, status_msg="Not Found", request_body_len=6)
        self.assert_has(first, info_code=100, info_msg="Go on", response_body_len=5)
        self.assert_has(rows["/chunks"], trans_depth=2, response_body_len=3, status_msg="<empty>")
        self.assert_has(rows["/lost"], trans_depth=3, status_code=None, version=None)
        self.assert_has(rows["/simple"], version="0.9", status_code=0, response_body_len=16)
        self.assert_has(rows[None], method=None, host=None, status_code=400)

    def test_a_body_is_measured_past_the_limit_and_hashed_if_asked(self):
        content = b"%PDF-" + random.Random(1).randbytes(70_000).hex().encode()
        capture = Capture()
        for target, response in (
            ("/plain", http_response(content)),
            ("/packed", http_response(gzip.compress(content), {"Content-Encoding": "gzip"})),
        ):
            capture.tcp().open().send(http_request(target)).reply(response, 9000).close()
        for args, md5 in (((), None), (HASHES, hashlib.md5(content).hexdigest())):
            exchanges = self.rows_by("uri", capture, "http", *args)
            files = {row["fuid"]: row for row in json_rows(self.result.logs / "files.log")}
            for target, total in (("/plain", len(content)), ("/packed", None)):
                row = exchanges[target]
                self.assert_has(row, response_body_len=len(content), resp_filenames=None)
                [file] = [files[fuid] for fuid in row["resp_fuids"]]
                self.assert_has(file, uid=row["uid"], mime_type="application/pdf", timedout=False)
                self.assert_has(file, seen_bytes=len(content), total_bytes=total, md5=md5)
                self.assert_has(file, analyzers=["MD5", "SHA256"] if md5 else [], sha1=None)
            if not md5:
                sizes = [record["fileinfo"]["size"] for record in self.result.records("fileinfo")]
                self.assertEqual(sizes, [102400, 102400])

    def test_a_connection_is_followed_past_the_depth(self):
        content = random.Random(1).randbytes(50_000)
        capture = Capture()
        connection = capture.tcp().open()
        connection.send(http_request("/down")).reply(http_response(content), 9000)
        connection.send(http_request("/up", body=content), 9000).reply(http_response())
        connection.send(http_request("/last")).reply(http_response(status="404 No")).close()
        shallow = ("--set", "stream.reassembly.depth=20000", *HASHES)
        for mode in (), ("--simulate-ips",):
            rows = self.rows_by("uri", capture, "http", *shallow, *mode)
            self.assert_has(rows["/down"], response_body_len=len(content))
            self.assert_has(rows["/up"], request_body_len=len(content), status_code=200)
            self.assert_has(rows["/last"], trans_depth=3, status_code=404)
            digests = [row["md5"] for row in json_rows(self.result.logs / "files.log")]
            self.assertEqual(digests.count(hashlib.md5(content).hexdigest()), 2)
        for limit in "app-layer.protocols.http.stream-depth=20000", "stream.bypass=yes":
            self.assertNotIn(
                "/last", self.rows_by("uri", capture, "http", *shallow, "--set", limit)
            )
            [row] = json_rows(self.result.logs / "conn.log")
            self.assert_has(row, missed_bytes=0, conn_state="SF")
            self.assertGreater(min(row["orig_bytes"], row["resp_bytes"]), len(content))

    def test_interim_responses_share_the_row_of_the_final_one(self):
        hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"
        capture = Capture()
        connection = capture.tcp().open().send(http_request("/hinted", body=b"asked"))
        connection.reply(hints).reply(hints + http_response(b"answer"))
        connection.send(http_request("/next")).reply(http_response(status="404 No"))
        connection.send(http_request("/left")).reply(b"HTTP/1.1 102 Processing\r\n\r\n").close()
        rows = self.rows_by("uri", capture, "http")
        self.assertEqual([row["trans_depth"] for row in rows.values()], [1, 2, 3])
        self.assert_has(rows["/hinted"], status_code=200, info_code=103, info_msg="Early Hints")
        self.assert_has(rows["/hinted"], request_body_len=5, response_body_len=6)
        fuids = [row["fuid"] for row in json_rows(self.result.logs / "files.log")]
        self.assertEqual(rows["/hinted"]["orig_fuids"] + rows["/hinted"]["resp_fuids"], fuids[:2])
        self.assert_has(rows["/next"], status_code=404, info_code=None)
        self.assert_has(rows["/left"], status_code=102, info_code=102)

    def test_a_chunked_upload_is_not_kept(self):
        head = http_request(headers={"Transfer-Encoding": "chunked"}, method="POST")
        request = head + (b"2000\r\n" + bytes(0x2000) + b"\r\n") * 40 + b"0\r\n\r\n"
        capture = Capture()
        capture.tcp().open().send(request, 9000).reply(http_response()).close()
        unlimited = "app-layer.protocols.http.libhtp.default-config.request-body-limit=0"
        [row] = self.rows(capture, "http", "--set", unlimited, "--set", "app-layer.memcap=128kb")
        self.assert_has(row, request_body_len=40 * 0x2000, status_code=200)
        self.assertNotIn("error", self.result.records("stats")[-1]["stats"]["app_layer"])

    def test_a_form_is_followed_past_the_limit(self):
        form = b"".join(
            b'--b\r\nContent-Disposition: form-data; filename="%s"\r\n\r\n%s\r\n' % part
            for part in ((b"long", bytes(150_000)), (b"next", b"text"))
        )
        headers = {"Content-Type": "multipart/form-data; boundary=b"}
        capture = Capture()
        capture.tcp().open().send(http_request("/", headers, form + b"--b--\r\n"), 9000).close()
        files = self.rows_by("filename", capture, "files")
        self.assert_has(files["long"], seen_bytes=150_000, timedout=False)
        self.assert_has(files["next"], seen_bytes=4)

    def test_a_bomb_is_not_followed(self):
        bomb = http_response(gzip.compress(bytes(8 << 20)), {"Content-Encoding": "gzip"})
        [row] = self.rows(Capture().http(http_request(), bomb), "http", *HASHES)
        self.assertLess(row["response_body_len"], 2 << 20)
        [file] = json_rows(self.result.logs / "files.log")
        self.assert_has(file, md5=None)

    def test_files_have_names_types_and_losses(self):
        form = b"".join(
            b'--b\r\nContent-Disposition: form-data; filename="%s"\r\n\r\n%s\r\n' % part
            for part in ((b"a.exe", b"MZ\x90\0"), (b"a.sh", b"#!/bin/sh\n"), (b"empty", b""))
        )
        upload = http_request(
            "/", {"Content-Type": "multipart/form-data; boundary=b"}, form + b"--b--\r\n"
        )

        def download(name, content):
            return http_response(content, {"Content-Disposition": f"attachment; filename={name}"})

        capture = Capture()
        connection = capture.tcp().open().send(upload)
        connection.reply(download("page", b"\n <!DOCTYPE HTML>"), 3).close()
        holed = download("holed", b"\x89PNG" + bytes(996))
        connection = capture.tcp().open().send(http_request())
        connection.reply(holed[:-500]).lose(1, 300).reply(holed[-200:]).close()
        capture.http(http_request(), download("cut", b'{"a": 1}' * 10)[:-30])
        files = self.rows_by("filename", capture, "files", *HASHES)
        self.assertEqual(len(files), 5)
        self.assert_has(files["a.exe"], source="HTTP", is_orig=True, local_orig=True, seen_bytes=4)
        self.assert_has(files["page"], mime_type="text/html", is_orig=False, local_orig=False)
        self.assert_has(files["holed"], seen_bytes=700, missing_bytes=300, total_bytes=1000)
        self.assert_has(files["holed"], mime_type="image/png", md5=None, timedout=False)
        self.assert_has(files["cut"], mime_type="text/json", seen_bytes=50, timedout=True, md5=None)
        [row] = [row for row in json_rows(self.result.logs / "http.log") if "orig_fuids" in row]
        self.assert_has(
            row,
            orig_fuids=[files["a.exe"]["fuid"], files["a.sh"]["fuid"]],
            orig_filenames=["a.exe", "a.sh"],
            orig_mime_types=["application/x-dosexec", "text/x-shellscript"],
            resp_filenames=["page"],
        )


class Ssl(WebRows):
    def test_how_each_handshake_went(self):
        change, data = CHANGE_CIPHER + FINISHED, tls_data(b"\x99" * 20)
        offer, share = (43, b"\2\3\4"), (51, b"\0\x17")
        keys = message(12, b"\3\0\x18\1x") + message(14)
        talks = {
            "false-start": (
                client_hello("false-start"),
                server_hello(0xC02F, (16, b"\0\3\2h2")) + keys,
                message(16, b"x") + change + data,
                message(4, b"ticket") + change,
            ),
            "by-id": (
                client_hello("by-id", session=b"id"),
                server_hello(0x2F, session=b"id") + change,
                change,
            ),
            "by-ticket": (client_hello("by-ticket", (35, b"t")), server_hello(5) + change, change),
            "retried": (
                client_hello("retried", offer),
                server_hello(0x1302, TLS_1_3, share, nonce=RETRY) + CHANGE_CIPHER,
                CHANGE_CIPHER + client_hello("retried", offer),
                server_hello(0x1302, TLS_1_3, share, (41, b"\0\0")) + data,
                data,
            ),
            "half": (client_hello("half", offer), server_hello(0x1399, TLS_1_3) + data),
            "dhe": (client_hello("dhe"), server_hello(0x33) + keys),
            "refused": (client_hello("refused"), b"\x15\3\3\0\2\2\x28"),
        }
        capture = Capture()
        for talk in talks.values():
            connection = capture.tcp(port=443).open()
            for turn, records in enumerate(talk):
                (connection.reply if turn % 2 else connection.send)(records)
            connection.close()
        capture.tcp(port=443).open().send(data).reply(data).close()
        rows = self.rows_by("server_name", capture, "ssl")
        columns = ("ssl_history", "version", "curve", "resumed", "established")
        self.assertEqual(
            {name: tuple(map(row.get, columns)) for name, row in rows.items()},
            {
                "false-start": ("CsknGIti", "TLSv12", "secp384r1", False, True),
                "by-id": ("CsiI", "TLSv12", None, True, True),
                "by-ticket": ("CsiI", "TLSv12", None, True, True),
                "retried": ("CjiICs", "TLSv13", "secp256r1", True, True),
                "half": ("Cs", "TLSv13", None, False, False),
                "dhe": ("Cskn", "TLSv12", None, False, False),
                "refused": ("Cl", None, None, False, False),
            },
        )
        self.assert_has(rows["false-start"], next_protocol="h2", cert_chain_fps=None)
        self.assert_has(rows["by-ticket"], cipher="TLS_RSA_WITH_RC4_128_SHA")
        self.assert_has(rows["half"], cipher="unknown-5017")
        self.assert_has(rows["refused"], last_alert="handshake_failure")
