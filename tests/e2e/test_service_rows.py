"""The ssh, ftp, smtp, dhcp, dce_rpc and kerberos rows, in cases that real clients seldom show."""

import socket
import struct
import uuid

from harness import ProgramTest
from traffic import ACK, HOME, OUTSIDE, PSH, START, Capture, udp
from zeek_files import tsv_rows

HOSTILE = b"a\tb\xff"
ESCAPED = r"a\x09b\xff"


class ServiceRows(ProgramTest):
    def log(self, name, capture, *args, **options):
        """The rows of a TSV log by time, as they are written."""
        self.result = self.inspect(capture, "", "--zeek-logs", *args, **options)
        return sorted(tsv_rows(self.result.logs / f"{name}.log"), key=lambda row: row["ts"])

    def assert_columns(self, rows, columns, *expected):
        self.assertEqual([[row[name] for name in columns.split()] for row in rows], list(expected))


def ssh_record(code, body=b""):
    return struct.pack(">IBB", len(body) + 6, 4, code) + body + bytes(4)


def ssh_start(capture, client=b"OpenSSH_9.9", compression=b"none", to_client=None):
    """Up to NEWKEYS. With this cipher, a success takes 28 bytes and the service's acceptance 44."""
    cipher = b"chacha20-poly1305@openssh.com"
    lists = [b"kex", b"key", cipher, to_client or cipher, b"mac", b"mac", compression, compression]
    body = b"".join(struct.pack(">I", len(names)) + names for names in (*lists, b"", b""))
    proposal = ssh_record(20, bytes(16) + body + bytes(5))
    flow = capture.tcp(port=22).open()
    flow.send(b"SSH-2.0-" + client + b"\r\n" + proposal).reply(b"SSH-1.99-Server\r\n" + proposal)
    return flow.reply(ssh_record(21)).send(ssh_record(21))


def turns(flow, *sizes):
    """Pairs of what the client and the server send."""
    for request, answer in sizes:
        flow.send(bytes(request)).reply(bytes(answer))
    return flow


class Ssh(ServiceRows):
    def test_logins_are_read_from_sizes(self):
        capture = Capture()
        asked = ((44, 44), (60, 52))
        # OpenSSH 9.6 and later send EXT_INFO with the first refusal.
        turns(ssh_start(capture), (44, 44), (60, 312), (84, 52), (140, 100), (308, 28)).close()
        # A client that starts with a password, and asks for the service each time.
        turns(ssh_start(capture, b"paramiko"), (44, 44), (84, 44), (44, 44), (84, 44)).close()
        # One that sends its question with its request for the service.
        turns(ssh_start(capture, b"dropbear"), (104, 96), (84, 52), (84, 28)).close()
        # A refusal that is sent twice, and a connection that stays open.
        turns(ssh_start(capture), *asked, (84, 52)).segment(1, PSH | ACK, bytes(52), shift=-52)
        # A success that the capture lacks.
        turns(ssh_start(capture), *asked).send(bytes(84)).lose(1, 28).reply(bytes(600)).close()
        # A session goes on, though no success was seen.
        turns(ssh_start(capture), *asked, (84, 52), *[(36, 36)] * 12).close()
        # Much padding hides no guess.
        turns(ssh_start(capture), *asked, (40000, 52)).close()
        turns(ssh_start(capture, compression=b"zlib"), *asked, (84, 28)).close()
        self.assert_columns(
            self.log("ssh", capture),
            "auth_success auth_attempts",
            *(["T", "2"], ["F", "2"], ["T", "2"], ["F", "1"], ["T", "1"], ["-", "0"]),
            *(["F", "1"], ["-", "0"]),
        )

    def test_odd_handshakes(self):
        capture = Capture()
        ssh_start(capture, HOSTILE, to_client=b"aes128-ctr").close()
        capture.tcp(OUTSIDE, HOME, 22).open().reply(b"SSH-2.0-Server\r\n").close()
        capture.tcp(port=22).open().reply(b"SSH-1.99-Server\r\n").send(b"SSH-1.5-Old\r\n").close()
        ciphers = "To server: chacha20-poly1305@openssh.com, to client: aes128-ctr"
        self.assert_columns(
            self.log("ssh", capture),
            "version direction client cipher_alg",
            ["2", "OUTBOUND", "SSH-2.0-" + ESCAPED, ciphers],
            ["-", "INBOUND", "-", "-"],
            ["1", "OUTBOUND", "SSH-1.5-Old", "-"],
        )


def talk(flow, *exchanges):
    for command, reply in exchanges:
        flow.send(command + b"\r\n").reply(reply + b"\r\n")
    return flow


class Ftp(ServiceRows):
    def test_paths_sizes_and_logins(self):
        capture = Capture()
        flow = talk(
            capture.tcp(port=21).open().reply(b"220 Hello\r\n"),
            (b"DELE ../../up", b"530 Log in"),
            (b"USER ann", b"331 Password"),
            (b"PASS guess", b"530 No"),
            (b"USER ann", b"331 Password"),
            (b"PASS secret", b"230 Yes"),
            (b"CWD /pub/old", b"250 OK"),
            (b"CWD missing", b"550 No"),
            (b"CDUP", b"250 OK"),
            (b"DELE ./new/../" + HOSTILE, b"250 Gone"),
            (b"PASV", b"227 Passive (192,0,2,9,8,1)"),
            (b"RETR a.pdf", b"150-Accepted\r\n150 Sending (300 bytes)"),
        )
        capture.tcp(port=2049).open().reply(b"%PDF-1.4".ljust(300)).close()
        flow.reply(b"226-Sent\r\n").reply(b"226 Done\r\n").send(b"STOR /b\r\n").close()
        script = """
            local log = nidsd.log("logins", {{"password", "string"}, {"code", "count"}})
            nidsd.on("ftp", {command = "PASS"}, function(r)
                log:write{password = r.password, code = r.reply_code}
            end)"""
        rows = self.log("ftp", capture, "--script", self.write("logins.lua", script))
        url = f"ftp://{OUTSIDE}"
        self.assert_columns(
            rows,
            "user password arg file_size mime_type reply_code",
            ["<unknown>", "-", url + "/./../../up", "-", "-", "530"],
            ["ann", "<hidden>", f"{url}/pub/{ESCAPED}", "-", "-", "250"],
            ["ann", "<hidden>", "-", "-", "-", "227"],
            ["ann", "<hidden>", url + "/pub/a.pdf", "300", "application/pdf", "226"],
            ["ann", "<hidden>", url + "/b", "-", "-", "-"],
        )
        self.assert_columns(
            rows[2:3],
            "data_channel.passive data_channel.orig_h data_channel.resp_h data_channel.resp_p",
            ["T", HOME, "192.0.2.9", "2049"],
        )
        logins = tsv_rows(self.result.logs / "logins.log")
        self.assert_columns(logins, "password code", ["<hidden>", "530"], ["<hidden>", "230"])


class Smtp(ServiceRows):
    def test_a_relayed_message_and_a_refused_one(self):
        first = "from pc ([IPv6:2001:db8::7]) by 192.0.2.1; Mon, 1 Jan 2024 10:00:00 +0000"
        second = "from [10.9.9.9] (relay [192.0.2.1]) by mx"
        message = (
            f"Received: {second}\r\nReceived: {first}\r\nX-Originating-IP: [192.0.2.55]\r\n"
            'To: "Doe, Bob" <bob@b>, eve@b, eve@b\r\nX-Mailer: Post\r\nSubject: '
        )
        capture = Capture()
        talk(
            capture.tcp(port=25).open().reply(b"220 Hello\r\n"),
            (b"EHLO relay", b"250-mx\r\n250 PIPELINING"),
            (b"MAIL FROM:<ann@a>\r\nRCPT TO:<bob@b>\r\nDATA", b"250 OK\r\n250 OK\r\n354 Go"),
            (message.encode() + HOSTILE + b"\r\n\r\nText\r\n.", b"250 Queued"),
            (b"MAIL FROM:<>\r\nRCPT TO:<nobody@b>", b"250 OK\r\n550 Unknown"),
        ).close()
        rows = self.log("smtp", capture)
        self.assert_columns(
            rows,
            "trans_depth helo mailfrom rcptto last_reply fuids",
            ["1", "relay", "ann@a", "bob@b", "250 Queued", "(empty)"],
            ["2", "relay", "(empty)", "nobody@b", "550 Unknown", "(empty)"],
        )
        self.assert_has(
            rows[0],
            to=r'"Doe\x2c Bob" <bob@b>,eve@b',
            subject=ESCAPED,
            user_agent="Post",
            x_originating_ip="192.0.2.55",
            first_received=first,
            second_received=second,
            path=f"{OUTSIDE},{HOME},192.0.2.1,2001:db8::7",
        )


DISCOVER, OFFER, REQUEST, DHCP_ACK, NAK = 1, 2, 3, 5, 6
BROADCAST = (("0.0.0.0", 68), ("255.255.255.255", 67))


def dhcp(kind, number, ends=BROADCAST, options=(), address="0.0.0.0"):
    fixed = struct.pack(">4BI8x", 1 + (ends[0][1] == 67), 1, 6, 0, number)
    fixed += socket.inet_aton(address) + bytes(8) + b"\2\0\0\0\0\7"
    tail = b"".join(bytes([code, len(value)]) + value for code, value in options)
    cookie = b"\x63\x82\x53\x63"
    return udp(*ends, fixed.ljust(236, b"\0") + cookie + bytes([53, 1, kind]) + tail + b"\xff")


class Dhcp(ServiceRows):
    def test_exchanges_are_the_same_for_any_number_of_workers(self):
        capture = Capture()
        for number in range(1, 41):
            address = f"10.1.0.{number}"
            back = (("10.1.0.254", 67), (address, 68))
            capture.add(dhcp(DISCOVER, number), dhcp(OFFER, number, back, address=address))
            capture.wait(2).add(
                dhcp(REQUEST, number), dhcp(DHCP_ACK, number, back, address=address)
            )
        rows = self.log("dhcp", capture)
        self.assertEqual(len(rows), 40)
        for row in rows:
            self.assert_has(row, msg_types="DISCOVER,OFFER,REQUEST,ACK", duration="2.003000")
            self.assert_has(row, server_addr="10.1.0.254", client_addr=row["assigned_addr"])
        self.assertEqual(self.log("dhcp", capture, "--workers", "3"), rows)

    def test_texts_a_late_message_and_a_flood(self):
        back = (("10.1.0.254", 67), ("255.255.255.255", 68))
        names = ((12, HOSTILE + b"\0"), (81, b"\4\0\0\2pc\3lan\0"))
        capture = Capture().add(dhcp(REQUEST, 1, options=names))
        capture.add(dhcp(NAK, 1, back, [(56, b"wrong network")])).wait(31).add(dhcp(99, 1))
        capture.add(*(dhcp(DISCOVER, 2, options=[(12, b"%d" % count)]) for count in range(130)))
        self.assert_columns(
            self.log("dhcp", capture),
            "host_name client_fqdn server_message msg_types",
            [ESCAPED, "pc.lan", "wrong network", "REQUEST,NAK"],
            ["-", "-", "-", "unknown-message-type-99"],
            ["127", "-", "-", ",".join(["DISCOVER"] * 128)],
            ["129", "-", "-", "DISCOVER,DISCOVER"],
        )


WINREG = "338cd001-2244-31f1-aaaa-900038001003"
PRIVATE = "01234567-89ab-cdef-0123-456789abcdef"


def pdu(kind, call, body):
    return struct.pack("<4BIHHI", 5, 0, kind, 3, 0x10, 16 + len(body), 0, call) + body


class DceRpc(ServiceRows):
    def test_unknown_routine_refused_and_unanswered_calls(self):
        offers = b"".join(
            struct.pack("<HH", context, 1) + uuid.UUID(interface).bytes_le + bytes(24)
            for context, interface in enumerate((WINREG, PRIVATE))
        )
        capture = Capture()
        flow = capture.tcp(port=49152).open().send(pdu(11, 1, bytes(8) + b"\2\0\0\0" + offers))
        flow.reply(pdu(12, 1, bytes(8) + b"\6\0" + b"49152\0" + b"\2\0\0\0" + bytes(48)))
        calls = ((0, 22, 2), (0, 5, 2), (0, 14, 3), (1, 7, 2), (9, 1, None))
        for call, (context, opnum, answer) in enumerate(calls, 2):
            flow.send(pdu(0, call, struct.pack("<IHH", 0, context, opnum)))
            if answer:
                flow.reply(pdu(answer, call, bytes(16)))
        self.assert_columns(
            self.log("dce_rpc", capture),
            "rtt named_pipe endpoint operation",
            ["0.002000", "49152", "winreg", "BaseRegSetValue"],
            ["0.002000", "49152", "winreg", "unknown-14"],
            ["0.002000", "49152", "unknown-" + PRIVATE, "unknown-7"],
            ["-", "49152", "-", "unknown-1"],
        )


def der(tag, *parts):
    content = b"".join(parts)
    return struct.pack(">BBH", tag, 0x82, len(content)) + content


def members(**by_number):
    """A SEQUENCE of explicit tags, given as n0=..., n1=..."""
    return der(0x30, *(der(0xA0 + int(name[1:]), value) for name, value in by_number.items()))


def integer(value):
    return der(2, bytes([value]))


def principal(*parts):
    return members(n0=integer(1), n1=der(0x30, *(der(0x1B, part) for part in parts)))


def signed_by(name):
    """PKINIT's PA-DATA, with a certificate for that name."""
    subject = der(0x30, der(0x31, der(0x30, der(6, b"\x55\4\3"), der(0x0C, name))))
    algorithm = der(0x30, der(6, b"\x2b\x65\x70"))
    validity = der(0x30, *[der(0x17, b"240101000000Z")] * 2)
    key = der(0x30, algorithm, der(3, bytes(33)))
    body = der(0x30, integer(1), algorithm, subject, validity, subject, key)
    certificate = der(0x30, body, algorithm, der(3, bytes(65)))
    signed = der(0x30, integer(3), der(0x31), der(0x30), der(0xA0, certificate))
    value = der(0x30, der(0x80, der(0x30, der(6, b"\x2a"), der(0xA0, signed))))
    return der(0x30, members(n1=integer(16), n2=der(4, value)))


class Kerberos(ServiceRows):
    def test_a_certificate_an_error_without_text_and_no_answer(self):
        body = members(
            n0=der(3, b"\0\0\x80\0\0"),
            n1=principal(HOSTILE),
            n2=der(0x1B, b"LAN"),
            n3=principal(b"krbtgt", b"LAN"),
            n4=der(0x18, b"19700101000140Z"),
            n5=der(0x18, b"20370913024805Z"),
        )
        request = der(0x6A, members(n1=integer(5), n2=integer(10), n3=signed_by(b"Ann"), n4=body))
        error = der(0x7E, members(n0=integer(5), n1=integer(30), n6=integer(25)))
        rows = self.log("kerberos", Capture().udp(request, error, port=88).udp(request, port=88))
        self.assert_columns(
            rows, "success error_msg", ["F", "KDC_ERR_PREAUTH_REQUIRED"], ["-", "-"]
        )
        self.assert_has(
            rows[0],
            ts=f"{START}.000000",
            request_type="AS",
            client=ESCAPED + "/LAN",
            service="krbtgt/LAN",
            till="2136422885.000000",
            forwardable="F",
            renewable="T",
            client_cert_subject="CN=Ann",
            **{"from": "100.000000"},
        )
