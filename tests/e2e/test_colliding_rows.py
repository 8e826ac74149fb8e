"""Traffic whose keys would collide under a hash without a secret still gets its own rows."""

import struct
from ipaddress import ip_address

from harness import ProgramTest
from traffic import Capture, icmp, udp
from zeek_files import tsv_rows


def hash_word(state, word):
    """As in src/base/hash.h."""
    return (product := (state ^ word) * 0x9E3779B97F4A7C15) % 2**64 ^ product >> 64


def hash_start(seed, data, length):
    """The state after "data", the first part of so many bytes."""
    state = hash_word(seed, length + 1)
    for at in range(0, len(data), 8):
        state = hash_word(state, int.from_bytes(data[at : at + 8], "little"))
    return state


def cancelling(state):
    """The eight bytes that leave a state of 0, whatever came before."""
    return state.to_bytes(8, "little")


def smb_create(number, is_reply, body):
    header = struct.pack("<HHIHHIIQIIQ16x", 64, 1, 0, 5, 1, is_reply, 0, number, 0, 1, 1)
    message = b"\xfeSMB" + header + body
    return struct.pack(">I", len(message)) + message


class CollidingRows(ProgramTest):
    def rows(self, capture, log):
        return tsv_rows(self.inspect(capture, "", "--zeek-logs").logs / f"{log}.log")

    def test_an_smb_file_does_not_pass_for_a_repeat_of_another(self):
        capture = Capture()
        flow = capture.tcp(port=445).open()
        for number, name in enumerate(("notes.txt", "secrets.txt", "secrets.txt")):
            state = hash_start(hash_start(0, b"", 0), name.encode(), len(name))
            times = cancelling(hash_start(state, b"", 32))
            wide = name.encode("utf-16-le")
            request = struct.pack("<H34xIIHH8x", 57, 1, 0x40, 120, len(wide)) + wide
            reply = struct.pack("<HHI56s16s8x", 89, 0, 1, times, bytes([number + 1]) * 16)
            flow.send(smb_create(number, 0, request)).reply(smb_create(number, 1, reply))
        names = [row["name"] for row in self.rows(capture, "smb_files")]
        self.assertEqual(names, ["notes.txt", "secrets.txt"])

    def test_icmp_errors_about_other_hosts_are_other_conversations(self):
        capture = Capture()
        hashes = set()
        for ends in (("10.251.133.88", "10.89.129.199"), ("10.216.242.4", "10.195.158.67")):
            pair = b"".join(ip_address(f"::ffff:{end}").packed for end in ends)
            hashes.add(hash_start(0, pair, len(pair)) % 2**32)
            probe = udp((ends[0], 50000), (ends[1], 9), b"probe")
            capture.add(icmp("198.51.100.1", "192.0.2.1", 3, 1, probe))
        self.assertEqual(len(hashes), 1)
        self.assertEqual([row["orig_pkts"] for row in self.rows(capture, "conn")], ["1", "1"])
