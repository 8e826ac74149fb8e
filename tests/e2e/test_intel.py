"""Indicator files, from the flag to intel.log and the notices."""

import hashlib

from harness import ProgramTest
from traffic import (
    HOME,
    Capture,
    dns_answer,
    dns_query,
    http_request,
    http_response,
    tls_client_hello,
    tls_server_hello,
)

HEADER = "#fields\tindicator\tindicator_type\tmeta.source\tmeta.do_notice\tmeta.whitelist\n"
CONTENT = b"MZ and so on" * 100


def feed(*lines):
    """Each line has spaces between its fields."""
    return HEADER + "".join(line.replace(" ", "\t") + "\n" for line in lines)


def hits(result):
    lines = (result.logs / "intel.log").read_text().splitlines()
    [names] = [line.split("\t")[1:] for line in lines if line.startswith("#fields")]
    return [dict(zip(names, line.split("\t"), strict=True)) for line in lines if line[0] != "#"]


def look_up(capture, name):
    return capture.udp(dns_query(name), dns_answer(dns_query(name), bytes([192, 0, 2, 7])))


class Intel(ProgramTest):
    def test_each_type_is_found_where_it_can_be(self):
        capture = look_up(Capture(), "Asked.example")
        capture.tcp(server="198.51.100.9", port=443).open().send(
            tls_client_hello("named.example")
        ).reply(tls_server_hello()).close()
        headers = {
            "Host": "host.example:8080",
            "User-Agent": "Implant/1",
            "Authorization": "Basic bWFsbG9yeTp4",
        }
        attached = {"Content-Disposition": 'attachment; filename="setup.exe"'}
        capture.http(
            http_request("/get?id=1", headers=headers), http_response(CONTENT, headers=attached)
        )
        digests = [hashlib.new(name, CONTENT).hexdigest() for name in ("md5", "sha1", "sha256")]
        expected = [
            ("asked.example", "DOMAIN", "DNS::IN_REQUEST"),
            ("192.0.2.7", "ADDR", "DNS::IN_RESPONSE"),
            ("198.51.100.9", "ADDR", "Conn::IN_RESP"),
            ("named.example", "DOMAIN", "SSL::IN_SERVER_NAME"),
            ("host.example", "DOMAIN", "HTTP::IN_HOST_HEADER"),
            ("host.example:8080/get", "URL", "HTTP::IN_URL"),
            ("Implant/1", "SOFTWARE", "HTTP::IN_USER_AGENT_HEADER"),
            ("mallory", "USER_NAME", "HTTP::IN_AUTHORIZATION_HEADER"),
            ("setup.exe", "FILE_NAME", "Files::IN_NAME"),
            *((digest, "FILE_HASH", "Files::IN_HASH") for digest in digests),
        ]
        lines = [f"{value} Intel::{kind} one" for value, kind, _ in expected]
        first = self.write("first", feed(*lines, "other.example Intel::DOMAIN one"))
        second = self.write("second", feed("198.51.100.8/30 Intel::SUBNET two"))
        for workers in ("1", "2"):
            args = ("--intel", first, "--intel", second, "--workers", workers)
            result = self.inspect(capture, "", *args)
            rows = hits(result)
            self.assertCountEqual(
                [
                    (r["seen.indicator"], r["seen.indicator_type"][7:], r["seen.where"])
                    for r in rows
                ],
                expected,
            )
            [both] = [row for row in rows if row["seen.where"] == "Conn::IN_RESP"]
            self.assert_has(both, matched="Intel::ADDR,Intel::SUBNET", sources="one,two")
            self.assertEqual((both["id.orig_h"], both["id.resp_p"]), (HOME, "443"))
            self.assertCountEqual(
                [record["notice"]["sub"] for record in result.records("notice")],
                [value for value, _, _ in expected],
            )

    def test_mail_logins_and_banners(self):
        capture = Capture()
        mail = capture.tcp(port=25).open().reply(b"220 mail\r\n")
        for line in (b"HELO a", b"MAIL FROM:<Eve@bad.example>", b"RCPT TO:<ann@example.com>"):
            mail.send(line + b"\r\n").reply(b"250 ok\r\n")
        mail.send(b"DATA\r\n").reply(b"354 go on\r\n")
        mail.send(b"From: Eve <eve@bad.example>\r\nCc: a@example.com, <eve@bad.example>\r\n")
        mail.send(b"\r\nhello\r\n.\r\n").reply(b"250 ok\r\n").close()
        ftp = capture.tcp(port=21).open().reply(b"220 ftp\r\n")
        ftp.send(b"USER mallory\r\n").reply(b"331 and?\r\n")
        ftp.send(b"PASS x\r\n").reply(b"230 ok\r\n")
        ftp.send(b"DELE x\r\n").reply(b"250 ok\r\n").close()
        capture.tcp(port=22).open().reply(b"SSH-2.0-a\r\n").send(b"SSH-2.0-Go\r\n").close()
        self.write(
            "feed", feed("eve@bad.example EMAIL", "mallory USER_NAME", "SSH-2.0-Go SOFTWARE")
        )
        result = self.inspect(capture, "", "--intel", "feed")
        self.assertEqual(result.summary["scripts"][0]["faults"], 0, result.stderr)
        self.assertCountEqual(
            [row["seen.where"] for row in hits(result)],
            [
                *("SMTP::IN_MAIL_FROM", "SMTP::IN_FROM", "SMTP::IN_CC"),
                *("FTP::IN_USER", "SSH::IN_CLIENT_BANNER"),
            ],
        )

    def test_every_hit_is_logged_but_not_every_one_is_a_notice(self):
        capture = Capture()
        for name in ("loud", "loud", "quiet", "www.loud", "good.loud"):
            look_up(capture, f"{name}.example")
        self.write(
            "feed",
            feed(
                "loud.example Intel::DOMAIN one T",
                "quiet.example Intel::DOMAIN one F",
                "1.2.3 Intel::ADDR one",
                "good.loud.example Intel::DOMAIN own - T",
            ),
        )
        settings = "intel-files: [feed]\nscripts: {settings: {intel: {subdomains: yes}}}\n"
        result = self.inspect(capture, "", settings=settings)
        self.assertIn("feed:4: expected an IP address", result.stderr)
        self.assertEqual(
            [row["seen.indicator"] for row in hits(result)],
            ["loud.example", "loud.example", "quiet.example", "www.loud.example"],
        )
        notices = [record["notice"] for record in result.records("notice")]
        self.assertEqual([n["sub"] for n in notices], ["loud.example", "www.loud.example"])
        self.assert_has(notices[0]["evidence"], where="DNS::IN_REQUEST", sources=["one"])

    def test_a_missing_file_is_an_error(self):
        result = self.inspect(Capture(), "", "--intel", "absent", status=1)
        self.assertIn("absent: No such file", result.stderr)
