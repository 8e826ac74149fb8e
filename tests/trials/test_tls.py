"""tls.store, and Zeek's ssl and x509 rows, with OpenSSL's server and curl."""

import hashlib
import ssl

from trial import WITH_ROWS, Trial
from zeek_files import json_rows

RULE = 'alert tls any any -> any any (tls.cert_subject; content:"%s"; tls.store; sid:1;)\n'
ALT_NAMES = "DNS:*.stored.example,IP:2001:db8::1,email:ann@example.org,URI:urn:a,DNS:b.example"


class Certificates(Trial):
    programs = ("curl", "openssl")

    def test_the_chain_is_stored_if_a_rule_asks(self):
        self.client(
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-nodes", "-subj", "/CN=stored.example", "-keyout", "key", "-out", "certificate"),
            *("-set_serial", "0x80AB", "-days", "2", "-addext", f"subjectAltName={ALT_NAMES}"),
            *("-addext", "basicConstraints=critical,CA:TRUE,pathlen:3", "-config", "/dev/null"),
        )
        self.serve(
            *("openssl", "s_server", "-www", "-tls1_2", "-accept", "127.0.0.1:4433"),
            *("-key", "key", "-cert", "certificate", "-verify", "1"),
            port=4433,
        )
        self.client("curl", "--noproxy", "*", "-sk", "https://127.0.0.1:4433/")
        store = ("--set", "outputs.1.tls-store.enabled=yes")
        self.assertEqual(list(self.observe(RULE % "other", *store).logs.glob("certs/*.pem")), [])
        [pem] = self.observe(RULE % "stored", *store).logs.glob("certs/*.pem")
        self.assertEqual(
            ssl.PEM_cert_to_DER_cert(pem.read_text()),
            ssl.PEM_cert_to_DER_cert((self.folder / "certificate").read_text()),
        )
        self.assertIn(
            "TLS SUBJECT:       CN=stored.example\n", pem.with_suffix(".meta").read_text()
        )
        self.check_rows(ssl.PEM_cert_to_DER_cert(pem.read_text()))

    def check_rows(self, certificate):
        """Two more handshakes show it again, and in the last the client has it too."""
        curl = ("curl", "--noproxy", "*", "-sk", "--connect-to", "::127.0.0.1:4433")
        self.client(*curl, "https://www.stored.example/")
        self.client(*curl, "--cert", "certificate", "--key", "key", "https://stored.example/")
        logs = self.observe("", "--workers", "2", *WITH_ROWS).logs
        fingerprint = hashlib.sha256(certificate).hexdigest()
        handshakes = {row.get("server_name"): row for row in json_rows(logs / "ssl.log")}
        self.assertEqual(len(handshakes), 3)
        for row in handshakes.values():
            self.assert_has(row, version="TLSv12", established=True, cert_chain_fps=[fingerprint])
        covered, other = handshakes["www.stored.example"], handshakes["stored.example"]
        self.assert_has(covered, sni_matches_cert=True, client_cert_chain_fps=[])
        self.assert_has(other, sni_matches_cert=False, client_cert_chain_fps=[fingerprint])
        self.assertRegex(other["ssl_history"], "^CsxkrnXGYIt?i$")

        rows = json_rows(logs / "x509.log")
        self.assertEqual(sorted(row["client_cert"] for row in rows), [False, True])
        row = {name.removeprefix("certificate."): value for name, value in rows[0].items()}
        self.assertEqual(row.pop("not_valid_after") - row.pop("not_valid_before"), 2 * 86400)
        self.assert_has(row, fingerprint=fingerprint, version=3, serial="80AB", host_cert=True)
        self.assert_has(row, subject="CN=stored.example", issuer="CN=stored.example")
        self.assert_has(row, key_alg="id-ecPublicKey", sig_alg="ecdsa-with-SHA256")
        self.assert_has(row, key_type="ecdsa", key_length=256, curve="prime256v1", exponent=None)
        extensions = {
            "san.dns": ["*.stored.example", "b.example"],
            "san.uri": ["urn:a"],
            "san.email": ["ann@example.org"],
            "san.ip": ["2001:db8::1"],
            "basic_constraints.ca": True,
            "basic_constraints.path_len": 3,
        }
        self.assert_has(row, **extensions)
