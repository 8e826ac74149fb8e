"""--sniff, on captures."""

import struct
import subprocess

import traffic
from harness import ENVIRONMENT, PROGRAM, SECRET_RULE, TIMEOUT, ProgramTest, secret_capture
from traffic import Capture

NEAR, FAR = "10.0.0.1", "10.0.0.2"
MACS = bytes.fromhex("020000000002 020000000001")
DATAGRAM = traffic.udp((NEAR, 5), (FAR, 9), b"hello")


def frame_of(ethertype, rest):
    return MACS + struct.pack("!H", ethertype) + rest


def numbered(count):
    return Capture().add(
        *(traffic.udp((f"10.0.0.{n % 200}", n), (FAR, 9), b"") for n in range(count))
    )


class Sniffer(ProgramTest):
    def sniff(self, capture, *args):
        return self.nidsd("-r", "-", *(args or ["--sniff"]), stdin=capture.pcap())

    def packets(self, result):
        """The lines of each, with single spaces."""
        blocks = result.stdout.split("\n\n")
        self.assertEqual(blocks.pop(), "")
        return [[" ".join(line.split()) for line in block.splitlines()] for block in blocks]

    def test_every_kind_of_header(self):
        options = bytes.fromhex("020405b4 0402 080a0000000700000000 01 030307 1e09")
        syn = struct.pack("!HHIIBBHI", 5, 80, 100, 0, 11 << 4, 0xC2, 512, 0) + options + bytes(2)
        arp = bytes.fromhex("0001 0800 06 04 0001 020000000001 0a000001 000000000000 0a000002")
        vxlan = bytes.fromhex("08000000 00002a00") + frame_of(0x0800, DATAGRAM)
        pieces = traffic.fragments(traffic.udp((NEAR, 5), (FAR, 9), bytes(24)), 16)
        cases = [
            (
                frame_of(0x8100, b"\0\x07\x08\0" + traffic.ip(NEAR, FAR, 6, syn)),
                "11/14-22:13:20.000000 TCP 10.0.0.1:5 -> 10.0.0.2:80, 82 bytes, packet 1",
                "Ethernet 02:00:00:00:00:01 -> 02:00:00:00:00:02 type 0x8100",
                "VLAN 7",
                "TCP 5 -> 80 SYN,ECE,CWR seq 100 ack 0 win 512 len 0 bad-checksum",
                "Options mss 1460, sack-ok, timestamp 7 0, nop, wscale 7, "
                "kind 30 with a bad length",
            ),
            (frame_of(0x0806, arp), "ARP who has 10.0.0.2 tell 10.0.0.1 at 02:00:00:00:00:01"),
            (frame_of(0x0806, arp[:20]), "ARP cut short"),
            (frame_of(0x8847, b"\0\x06\x41\x09" + DATAGRAM), "MPLS label 100 class 0 ttl 9"),
            (frame_of(0x88CC, bytes(9)), "Other type 0x88cc len 9"),
            (frame_of(0x0800, DATAGRAM[:10]), "Broken ipv4.pkt_too_small"),
            (
                frame_of(0x0800, traffic.udp(("192.0.2.1", 1), ("192.0.2.2", 4789), vxlan)),
                "11/14-22:13:20.006000 UDP 10.0.0.1:5 -> 10.0.0.2:9, 97 bytes, packet 7",
                "Tunnel VXLAN vni 42",
                "UDP 5 -> 9 len 5",
            ),
            (frame_of(0x0800, traffic.gre(FAR, NEAR, DATAGRAM)), "Tunnel GRE type 0x0800"),
            (frame_of(0x0800, pieces[1]), "Fragment id 1 offset 16 len 16 last"),
            (
                frame_of(0x86DD, traffic.icmp("2001:db8::1", "2001:db8::2", 128, seq=4)),
                "IPv6 2001:db8::1 -> 2001:db8::2 proto 58 hops 64 class 0x00 label 0x00000 len 8",
                "ICMPv6 type 128 code 0 (echo request) id 1 seq 4 len 0",
            ),
        ]
        capture = Capture()
        for frame, *_ in cases:
            capture.add_frame(frame)
        for lines, (_, *expected) in zip(self.packets(self.sniff(capture)), cases, strict=True):
            for line in expected:
                self.assertIn(line, lines)

    def test_the_dump_has_every_byte_and_none_that_a_terminal_obeys(self):
        capture = Capture().add(traffic.udp((NEAR, 5), (FAR, 9), bytes(range(256)) + b"\x1b[2J"))
        text = self.sniff(capture, "--sniff=hex").stdout
        self.assertRegex(text, r"\A[ -~\n]*\Z")
        rows = [line for line in text.splitlines() if line.startswith("  0")]
        self.assertEqual(bytes.fromhex("".join(row[8:57] for row in rows)), capture.frames[0][1])
        self.assertIn("FGHIJKLMNOPQRSTU", text)

    def test_a_filter_and_a_count_keep_the_order_and_leave_no_file(self):
        result = self.sniff(numbered(3000), "--sniff", "--count", "2500", "not", "port", "1")
        numbers = [int(lines[0].split()[-1]) for lines in self.packets(result)]
        self.assertEqual(numbers, [1, *range(3, 2502)])
        self.assertIn("engine started: 0 rules", result.stderr)
        self.assertIn("sniffed 2,500 packets of 2,501 seen", result.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_rules_and_logs_work_beside_it(self):
        capture = secret_capture()
        result = self.inspect(capture, SECRET_RULE, "--sniff")
        self.assertEqual((result.sids, len(self.packets(result))), ([1], len(capture.frames)))
        self.assertIn("1 alert from 1 rule", result.stderr)

    def test_a_reader_that_leaves_ends_it_quietly(self):
        command = [PROGRAM, "--sniff", "-r", numbered(5000).write(self.folder / "in.pcap")]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self.folder, env=ENVIRONMENT, **pipes) as sniffer:
            self.assertIn(b"packet 1\n", sniffer.stdout.readline())
            sniffer.stdout.close()
            self.assertEqual(sniffer.wait(TIMEOUT), 0)
            self.assert_one_line(sniffer.stderr.read().decode(), "engine started")

    def test_wrong_flags(self):
        for *args, words in (
            ("--sniff=text", "takes =hex"),
            ("--count=3", "needs --sniff"),
            ("--sniff", "--count=0", "from 1"),
            ("--sniff", "--workers=2", "one worker"),
            ("--log-packets=some", "all, alerts or tag"),
        ):
            self.assert_one_line(self.nidsd("-r", "-", *args, status=2).stderr, words)
