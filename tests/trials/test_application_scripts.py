"""The shipped scripts for guessing, tunnels and certificates, with real clients and servers."""

import contextlib
import hashlib
import os
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

from trial import Trial

PYTHON = "/usr/bin/python3"  # the one that has Debian's packages
CURL = ("curl", "--noproxy", "*", "-s")
GUESSER, OWNER = "127.0.0.2", "127.0.0.3"  # the clients' addresses
GUESSES = 15


class Detection(Trial):
    script = ""

    def notices(self):
        """Those for all the traffic so far, which must be the same with one worker and two."""
        runs = []
        for workers in ("1", "2"):
            result = self.observe("", "--script", self.script, "--workers", workers)
            notices = [record["notice"] for record in result.records("notice")]
            runs.append(sorted(notices, key=lambda notice: (notice["note"], notice["msg"])))
        self.assertEqual(runs[0], runs[1])
        return runs[0]


WEB_SERVER = """
import base64, http.server

class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, status, **headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": "0"}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(b"ann:right").decode():
            return self.answer(200)
        self.answer(401, **{"WWW-Authenticate": self.path.split("/")[1] + ' realm="r", nonce="n"'})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200)

http.server.HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
"""


class Guessing(Detection):
    programs = ("curl",)
    script = "guessing"

    def curl(self, source, requests):
        """One process makes them all. Each is a tuple of arguments."""
        parts = [(*CURL[1:], "--interface", source, *request, "--next") for request in requests]
        self.client("curl", *[word for part in parts for word in part][:-1], check=False)

    def test_ssh(self):
        self.need("ssh", "dropbear", "dropbearkey", "openssl")
        # The account exists only in the namespace's own view of the files.
        digest = self.client("openssl", "passwd", "-6", "right").stdout.strip()
        self.write("passwd", f"root:x:0:0::/:/bin/sh\nann:{digest}:0:0::/:/bin/sh\n")
        self.client("mount", "--no-mtab", "--bind", "passwd", "/etc/passwd")
        self.write("askpass", '#!/bin/sh\necho "$PASSWORD"\n')
        (self.folder / "askpass").chmod(0o700)
        self.client("dropbearkey", "-t", "ed25519", "-f", self.folder / "key")
        self.serve(
            *("dropbear", "-F", "-E", "-r", self.folder / "key", "-c", "true"),
            *("-P", self.folder / "pid", "-p", "127.0.0.1:2222"),
            port=2222,
        )

        def log_in(source, password):
            asking = {"SSH_ASKPASS": str(self.folder / "askpass"), "SSH_ASKPASS_REQUIRE": "force"}
            options = (
                *("IdentityAgent=none", "PubkeyAuthentication=no", "StrictHostKeyChecking=no"),
                *("UserKnownHostsFile=/dev/null", "GlobalKnownHostsFile=/dev/null"),
                "KexAlgorithms=curve25519-sha256",
            )
            return self.client(
                *("ssh", "-n", "-F", "/dev/null", *(f"-o{option}" for option in options)),
                *("-b", source, "-p", "2222", "ann@127.0.0.1", "true"),
                env={**os.environ, **asking, "PASSWORD": password},
                check=False,
            )

        # Each connection has three tries, and the server takes five at once from one address.
        with ThreadPoolExecutor(GUESSES // 3) as pool:
            wrong = [pool.submit(log_in, GUESSER, f"wrong{i}") for i in range(GUESSES // 3)]
            for _ in range(3):
                self.assertEqual(log_in(OWNER, "right").returncode, 0)
        for attempt in wrong:
            self.assertEqual(attempt.result().stderr.count("Permission denied"), 3)
        [notice] = self.notices()
        self.assert_has(notice, note="SSH::Password_Guessing", src=GUESSER, n=GUESSES)

    def test_ftp(self):
        if subprocess.run([PYTHON, "-c", "import pyftpdlib"], capture_output=True).returncode:
            self.excuse("pyftpdlib is not installed")
        server = (
            "from pyftpdlib import __main__, handlers;"
            "handlers.FTPHandler.auth_failed_timeout = 0.001; __main__.main()"
        )
        options = ("-i", "127.0.0.1", "-p", "2121", "-u", "ann", "-P", "right")
        self.serve(PYTHON, "-c", server, *options, port=2121)
        url = "ftp://127.0.0.1:2121/"
        self.curl(GUESSER, [("-u", f"ann:wrong{i}", url) for i in range(GUESSES + 5)])
        self.curl(OWNER, [("-u", "ann:outdated", url)] * GUESSES + [("-u", "ann:right", url)])
        [notice] = self.notices()
        self.assert_has(notice, note="FTP::Bruteforcing", src=GUESSER, n=GUESSES)
        self.assertEqual(notice["evidence"]["users"], ["ann"])

    def test_http(self):
        self.serve(sys.executable, "-c", WEB_SERVER, port=8080)
        url = "http://127.0.0.1:8080"
        ways = {
            "127.0.1.1": lambda i: ("-u", f"ann:wrong{i}", f"{url}/Basic"),
            "127.0.1.2": lambda i: ("--digest", "-u", f"ann:wrong{i}", f"{url}/Digest"),
            "127.0.1.3": lambda i: ("-d", f"user=ann&password=wrong{i}", f"{url}/login"),
        }
        for source, way in ways.items():
            self.curl(source, [way(i) for i in range(GUESSES + 5)])
        for_the_owner = (
            lambda i: ("--anyauth", "-u", "ann:right", f"{url}/Basic/{i}"),
            lambda i: ("-u", "ann:outdated", f"{url}/Basic/{i}"),
            lambda i: ("--ntlm", "-u", f"user{i}:right", f"{url}/NTLM/{i}"),
            lambda i: ("-d", f"user=user{i}&password=right{i}", f"{url}/login"),
        )
        self.curl(OWNER, [way(i) for way in for_the_owner for i in range(GUESSES)])
        notices = self.notices()
        self.assertEqual([notice["src"] for notice in notices], list(ways))
        self.assertEqual([n["evidence"]["method"] for n in notices], ["Basic", "Digest", "form"])
        self.assertNotIn("wrong", str(notices))


class Tunnels(Detection):
    programs = ("iodine", "iodined")
    script = "dns-tunnel"
    kinds = ("A", "CNAME", "MX", "NULL", "PRIVATE", "SRV", "TXT")

    def start_until(self, words, *command):
        process = self.namespace.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        self.addCleanup(process.stderr.close)
        said = b""
        while words not in said:
            line = process.stderr.readline()
            self.assertTrue(line, said)
            said += line

    def use_tunnel(self, number, kind):
        """Sends datagrams through it. The fragments' size is given, as probing takes seconds."""
        server, domain, device = f"127.0.1.{number}", f"t.{kind.lower()}.example", f"up{number}"
        self.start_until(
            b"Listening to dns",
            *("iodined", "-f", "-P", "trial", "-d", f"down{number}", "-l", server),
            *(f"10.9.{number}.1/24", domain),
        )
        self.start_until(
            b"setup complete",
            *("iodine", "-f", "-r", "-P", "trial", "-d", device, "-T", kind, "-m", "200"),
            *(server, domain),
        )
        with self.namespace.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device.encode())
            sender.setblocking(False)
            random = Random(number)

            def send_another():
                """iodine drops datagrams while it is repeating one."""
                with contextlib.suppress(BlockingIOError):
                    sender.sendto(random.randbytes(1000), (f"10.9.{number}.99", 9))
                return self.namespace.counters(f"down{number}").rx_packets >= 3

            self.wait_for(send_another, "three datagrams to come out of the tunnel")

    def test_iodine_with_each_type_of_record(self):
        if self.client("ip", "tuntap", "add", "probe", "mode", "tun", check=False).returncode:
            self.skipTest("this machine has no tun devices")
        self.namespace.sysctl("ipv6.conf.default.disable_ipv6", 1)
        with ThreadPoolExecutor(len(self.kinds)) as pool:
            list(pool.map(self.use_tunnel, range(1, len(self.kinds) + 1), self.kinds))
        self.assertEqual(
            [(notice["note"], notice["evidence"]["domain"]) for notice in self.notices()],
            [("DNS::Tunnel", f"{kind.lower()}.example") for kind in self.kinds],
        )


AUTHORITY = """
[ca]
default_ca = own
[own]
database = index
serial = serial
new_certs_dir = .
default_md = sha256
policy = any
[any]
commonName = supplied
"""


class Certificates(Detection):
    programs = ("curl", "openssl")
    script = "certificates"

    def test_expired_early_and_self_signed_ones_but_not_a_good_one(self):
        self.write("authority.cnf", AUTHORITY)
        self.write("index", "")
        self.write("serial", "01\n")
        curve = ("-algorithm", "ec", "-pkeyopt", "ec_paramgen_curve:P-256")
        for key in ("root.key", "key"):
            self.client("openssl", "genpkey", *curve, "-out", key)
        request = ("openssl", "req", "-new", "-subj")
        self.client(*request, "/CN=root", "-x509", "-key", "root.key", "-out", "root")
        self.client(*request, "/CN=own", "-x509", "-key", "key", "-out", "own")
        years = {"expired": (2001, 2002), "early": (2098, 2099), "good": (2001, 2099)}
        for name, (first, last) in years.items():
            self.client(*request, f"/CN={name}", "-key", "key", "-out", "request")
            self.client(
                *("openssl", "ca", "-batch", "-config", "authority.cnf", "-cert", "root"),
                *("-keyfile", "root.key", "-in", "request", "-notext", "-out", name),
                *("-startdate", f"{first}0101000000Z", "-enddate", f"{last}0101000000Z"),
            )
        for port, name in enumerate((*years, "own"), 4431):
            chain = () if name == "own" else ("-cert_chain", "root")
            self.serve(
                *("openssl", "s_server", "-www", "-tls1_2", "-accept", f"127.0.0.1:{port}"),
                *("-key", "key", "-cert", name, *chain),
                port=port,
            )
            # A client that checks gives up in mid-handshake. The second must raise nothing new.
            url = f"https://{name}:{port}/"
            route = ("--resolve", f"{name}:{port}:127.0.0.1")
            checked = self.client(*CURL, *route, "--cacert", "root", url, check=False)
            self.assertEqual(checked.returncode, 0 if name == "good" else 60)
            if name != "early":
                self.client(*CURL, *route, "-k", url)
        self.assertEqual(
            [(notice["note"], notice["evidence"]["subject"]) for notice in self.notices()],
            [
                ("SSL::Certificate_Expired", "CN=expired"),
                ("SSL::Certificate_Not_Valid_Yet", "CN=early"),
                ("SSL::Certificate_Self_Signed", "CN=own"),
            ],
        )

        good = ssl.PEM_cert_to_DER_cert((self.folder / "good").read_text())
        digests = {hashlib.new(name, good).hexdigest() for name in ("sha1", "sha256")}
        lines = ["indicator\tindicator_type", *(f"{digest}\tCERT_HASH" for digest in digests)]
        result = self.observe("", "--intel", self.write("feed", "\n".join(lines)))
        self.assertEqual({record["notice"]["sub"] for record in result.records("notice")}, digests)
