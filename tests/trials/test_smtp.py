"""SMTP, with curl and aiosmtpd."""

from email import policy
from email.message import EmailMessage

from trial import WITH_ROWS, Trial, file_content
from zeek_files import json_rows

SERVER = ("aiosmtpd", "--nosetuid", "--listen", "127.0.0.1:2525", "--class")
SINK = "aiosmtpd.handlers.Sink"
FILE_NAME = "Übersicht " + "x" * 80 + ".bin"  # sent in RFC 2231's sections


class Smtp(Trial):
    programs = ("curl", "aiosmtpd", "openssl")
    types = ("smtp: {extended: yes}", "tls: {extended: yes}")

    def send(self, content, *options):
        message = EmailMessage(policy.SMTP)
        message["From"] = "Ann <ann@example.org>"
        message["To"] = "bob@example.net, eve@example.net"
        message["Subject"] = "The report"
        message.set_content(".see http://example.org/report\n")
        message.add_attachment(content, "application", "octet-stream", filename=FILE_NAME)
        self.write("message", message.as_bytes())
        self.client(
            *("curl", "--noproxy", "*", "-sS", "smtp://127.0.0.1:2525/pc.example.org", *options),
            *("--mail-from", "ann@example.org", "--upload-file", "message"),
            *("--mail-rcpt", "bob@example.net", "--mail-rcpt", "eve@example.net"),
        )

    def test_a_message_has_its_record_and_its_attachment_its_hash(self):
        content, sha256 = file_content(70_000)
        self.serve(*SERVER, SINK, port=2525)
        self.send(content)
        result = self.observe("", *WITH_ROWS)
        [row] = json_rows(result.logs / "files.log")
        self.assert_has(row, source="SMTP", filename=FILE_NAME, is_orig=True, sha256=sha256)
        [mail] = result.records("smtp")
        self.assert_has(
            mail["smtp"],
            helo="pc.example.org",
            mail_from="<ann@example.org>",
            rcpt_to=["<bob@example.net>", "<eve@example.net>"],
        )
        self.assert_has(
            mail["email"],
            to=["bob@example.net", "eve@example.net"],
            subject="The report",
            attachment=[FILE_NAME],
            url=["example.org/report"],
        )
        [file] = result.records("fileinfo")
        self.assert_has(file["fileinfo"], filename=FILE_NAME, state="CLOSED", sha256=sha256)
        [row] = result.rows("smtp")
        self.assert_has(
            row,
            uid=mail["uid"],
            trans_depth=1,
            helo="pc.example.org",
            mailfrom="ann@example.org",
            rcptto=["bob@example.net", "eve@example.net"],
            to=["bob@example.net", "eve@example.net"],
            subject="The report",
            last_reply="250 OK",
            path=["127.0.0.1", "127.0.0.1"],
            tls=False,
            fuids=[file["fuid"] for file in result.rows("files")],
            **{"from": "Ann <ann@example.org>"},
        )

    def test_a_session_goes_on_as_tls(self):
        self.client(
            *("openssl", "req", "-x509", "-nodes", "-subj", "/CN=mail.example.net"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-keyout", "key.pem", "-out", "cert.pem"),
        )
        self.serve(*SERVER, SINK, "--tlscert", "cert.pem", "--tlskey", "key.pem", port=2525)
        self.send(b"secret", "--ssl-reqd", "--insecure", "--tls-max", "1.2")
        result = self.observe("", *WITH_ROWS)
        [row] = json_rows(result.logs / "ssl.log")
        self.assert_has(row, version="TLSv12", established=True, **{"id.resp_p": 2525})
        [mail] = result.records("smtp")
        self.assertEqual(mail["smtp"], {"helo": "pc.example.org"})
        [row] = result.rows("smtp")
        self.assert_has(row, helo="pc.example.org", tls=True, last_reply="220 Ready to start TLS")
        [tls] = result.records("tls")
        self.assert_has(tls["tls"], subject="CN=mail.example.net", version="TLS 1.2")
        [flow] = [flow for flow in result.records("flow") if flow["proto"] == "TCP"]
        self.assert_has(flow, app_proto="tls", app_proto_orig="smtp")
        self.assertEqual(result.records("anomaly"), [])
