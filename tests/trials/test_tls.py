"""tls.store, with OpenSSL's server and curl."""

import ssl

from trial import Trial

RULE = 'alert tls any any -> any any (tls.cert_subject; content:"%s"; tls.store; sid:1;)\n'


class Certificates(Trial):
    programs = ("curl", "openssl")

    def test_the_chain_is_stored_if_a_rule_asks(self):
        self.client(
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-nodes", "-subj", "/CN=stored.example", "-keyout", "key", "-out", "certificate"),
        )
        self.serve(
            *("openssl", "s_server", "-www", "-tls1_2", "-accept", "127.0.0.1:4433"),
            *("-key", "key", "-cert", "certificate"),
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
