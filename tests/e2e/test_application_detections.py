"""The shipped scripts for guessing and DNS tunnels, on traffic that the trials have no tool for."""

import base64
from random import Random

from harness import ProgramTest
from traffic import Capture, dns_answer, dns_query, http_request, http_response

A, CNAME, PTR, MX, TXT, SRV = 1, 5, 12, 15, 16, 33


class Detections(ProgramTest):
    def setUp(self):
        super().setUp()
        self.random = Random(1)
        self.capture = Capture()

    def notices(self, script, *args):
        result = self.inspect(self.capture, "", "--script", script, *args)
        self.assertNotIn(".lua", result.stderr)
        return [record["notice"] for record in result.records("notice")]

    def hex(self, digits):
        return self.random.randbytes(digits // 2).hex()

    def ask(self, make_name, kind, count=60):
        for _ in range(count):
            query = dns_query(make_name(), kind)
            self.capture.udp(query, dns_answer(query, b"\3abc" if kind in (A, TXT) else bytes(7)))

    def test_tunnels_but_not_ordinary_long_names(self):
        tunnels = {
            "polls.example": (lambda: self.hex(18), TXT),
            "mail.example": (lambda: self.hex(18), MX),
            "upload.co.uk": (lambda: f"{self.hex(56)}.t", A),
            "packed.example": (lambda: ".".join(self.hex(60) for _ in range(3)), CNAME),
            "chopped.example": (lambda: ".".join(self.hex(8) for _ in range(20)), A),
        }
        ordinary = {
            "ip6.arpa": (lambda: ".".join(self.hex(32)), PTR),
            "frames.example": (lambda: f"{self.hex(32)}.safeframe", A),
            "cdn.example": (lambda: f"ipv4-c{self.hex(8)}-{self.hex(20)}-isp.1.oca.eu-west-1", A),
            "keys.example": (lambda: f"{self.hex(32)}._domainkey", TXT),
            "corp.example": (lambda: f"_ldap._tcp.{self.hex(20)}._sites", SRV),
            "blocklist.example": (lambda: ".".join(map(str, self.random.randbytes(4))), TXT),
            "same.example": (lambda: f"{'a' * 60}.{'b' * 60}", TXT),
            "sophosxl.net": (lambda: f"{self.hex(60)}.{self.hex(60)}", TXT),
        }
        for domain, (make, kind) in (tunnels | ordinary).items():
            self.ask(lambda make=make, domain=domain: f"{make()}.{domain}", kind)
        self.assertCountEqual([notice["sub"] for notice in self.notices("dns-tunnel")], tunnels)

    def test_a_tunnel_is_reported_again_only_after_a_pause(self):
        for pause in (0, 3000, 3000, 4000):
            self.capture.wait(pause)
            self.ask(lambda: f"{self.hex(60)}.{self.hex(60)}.t.example", TXT, count=8)
        self.assertEqual([notice["n"] for notice in self.notices("dns-tunnel")], [8, 8])

    def exchange(self, client, status, credentials="", challenge="", body=b"", server="10.0.9.1"):
        headers = {"Authorization": credentials} if credentials else {}
        if body:
            kind = "json" if body.startswith(b"{") else "x-www-form-urlencoded"
            headers["Content-Type"] = f"application/{kind}"
        request = http_request("/", headers, body)
        response = http_response(status=status, headers={"WWW-Authenticate": challenge or "Basic"})
        self.capture.http(request, response, client, server)

    def test_guessing_over_http_but_not_ordinary_refusals(self):
        refused = "401 Unauthorized"
        for i in range(30):
            digest = f'Digest username="ann", response="{self.hex(32)}"'
            basic = "Basic " + base64.b64encode(b"ann:summer").decode()
            self.exchange("10.0.1.1", refused, basic, server=f"10.0.9.{i + 1}")
            self.exchange("10.0.1.2", refused, basic)
            self.exchange("10.0.1.3", "200 OK", body=b'{"email": "a", "Password": "%d"}' % i)
            self.exchange("10.0.1.4", "403 Forbidden", body=b"u%%5Blogin%%5D=%d&u[pwd]=x" % i)
            self.exchange("10.0.2.1", refused)
            self.exchange("10.0.2.2", refused, f"Bearer {self.hex(32)}")
            self.exchange("10.0.2.3", refused, digest, "Digest stale=TRUE")
            self.exchange("10.0.2.4", refused if i % 2 else "200 OK", digest, "Digest")
            self.exchange("10.0.2.5", "200 OK", body=b"user=ann&passenger=%d&compass=%d" % (i, i))
        notices = sorted(self.notices("guessing"), key=lambda notice: notice["src"])
        self.assertEqual(
            [(notice["src"], notice["n"], notice["evidence"]["method"]) for notice in notices],
            [
                ("10.0.1.1", 15, "Basic"),
                ("10.0.1.2", 30, "Basic"),
                ("10.0.1.3", 15, "form"),
                ("10.0.1.4", 15, "form"),
            ],
        )
        stricter = ("--set", "scripts.settings.guessing.guesses=31")
        allowed = ("--set", "scripts.settings.guessing.ignore=10.0.1.4/30")
        notices = self.notices("guessing", *stricter, *allowed)
        self.assertEqual([notice["src"] for notice in notices], ["10.0.1.2"])

    def test_no_form_makes_the_script_run_into_a_limit(self):
        for filler in (b"&", b"a=&", b"a" * 62 + b"1a&", b'"', b'":"', b" ", b"%5b", b"\xff\0"):
            for start in (b"pass", b'{"pass"'):
                self.exchange("10.0.1.1", "200 OK", body=(start + filler * 4096)[:4096])
        self.assertEqual(self.notices("guessing"), [])
