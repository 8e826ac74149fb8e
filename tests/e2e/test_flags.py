"""The command line and the exit statuses."""

import re
import subprocess

from harness import PROGRAM, ROOT, SECRET_RULE, ProgramTest, secret_capture
from traffic import Capture


class Flags(ProgramTest):
    def test_the_manual_has_every_flag_of_the_help(self):
        flags = re.findall(r"^  (-[-\w]+)", self.nidsd("-h").stdout, re.MULTILINE)
        manual = (ROOT / "docs/usage.md").read_text()
        self.assertIn("--workers", flags)
        self.assertEqual([flag for flag in flags if f"`{flag}" not in manual], [])

    def test_version(self):
        self.assertRegex(self.nidsd("-V").stdout, r"^nidsd \d+\.\d+\.\d+\n$")

    def test_under_the_name_suricata_the_first_number_is_suricatas(self):
        link = self.folder / "suricata"
        link.symlink_to(PROGRAM)
        version = subprocess.check_output([link, "-V"], text=True)
        self.assertRegex(version, r"^\D*8\.0\.\d+ .*nidsd")

    def test_build_info_has_what_suricata_update_reads(self):
        lines = [line.split() for line in self.nidsd("--build-info").stdout.splitlines()]
        info = {words[0]: words[1:] for words in lines}
        self.assertIn("HAVE_NSS", info["Features:"])
        for folder in ("--prefix", "--sysconfdir", "--localstatedir", "--datarootdir"):
            self.assertRegex(info[folder][0], "^/")

    def test_wrong_usage_gets_one_line_and_status_2(self):
        for args, words in (
            ([], "-r"),
            (["--wrokers", "2"], "did you mean --workers?"),
            (["--machter=hs"], "did you mean --matcher?"),
            (["-workers", "2"], "did you mean --workers?"),
            (["-Z"], "unknown flag -Z"),
            (["-r"], "-r needs a value"),
            (["-r", ""], "-r needs a value"),
            (["x.pcap"], "put -r before"),
            (["-r", "a.pcap", "b.pcap"], "put -r before"),
            (["-r", "a.pcap", "-i", "none0"], "cannot be combined"),
            (["--inline", "none1"], "-i IFACE"),
            (["-i", "none0", "--inline", "none1", "--inline", "none2"], "of its own"),
            (["-i", "none0", "--capture", "pf-ring"], "af-packet, af-xdp, dpdk or pcap"),
            (["--pcap=none0", "--af-xdp"], "both pcap and af-xdp"),
            (["-i", "none0", "tcp port"], "BPF filter"),
            (["-q", "3:1"], "'3:1'"),
            (["-q", "0", "-i", "none0"], "firewall"),
            (["-T", "--priority", "high"], "nice level"),
            (["-T", "--workers", "0"], "from 1 to"),
            (["-T", "--workers", "two"], "'two'"),
            (["-T", "--cpus", "3-1"], "'3-1'"),
            (["-T", "--cpus", "99999"], "'99999'"),
            (["-T", "-k", "some"], "all or none"),
            (["-T", "--runmode", "fast"], "single|workers|autofp"),
            (["-T", "--runmode", "single", "--workers", "2"], "only one worker"),
            (["-T", "--set", "stream.midstream"], "KEY=VALUE"),
            (["-T", "--set", "flow.memcap=lots"], "flow.memcap"),
            (["-T", "-c", "a.yaml", "-c", "b.yaml"], "twice"),
        ):
            with self.subTest(args):
                self.assert_one_line(self.nidsd(*args, status=2).stderr, words)

    def test_engine_started_is_all_that_a_clean_run_says(self):
        result = self.inspect(secret_capture(), SECRET_RULE, "--strict")
        self.assert_one_line(result.stderr, "engine started", "1 rule ")

    def test_logs_go_to_the_current_folder_or_a_new_one(self):
        args = ["-r", self.write("a.pcap", secret_capture().pcap())]
        args += ["-S", self.write("a.rules", SECRET_RULE)]
        self.assertEqual(self.nidsd(*args).sids, [1])
        self.assertEqual(self.nidsd(*args, "-l", "new/deep/", logs="new/deep").sids, [1])

    def test_a_sensor_that_cannot_be_laid_out_gets_one_line(self):
        unpaired = "af-packet: [{interface: none0, copy-mode: ips}]"
        uneven = """af-packet:
          - {interface: none0, copy-mode: tap, copy-iface: none1}
          - {interface: none1, copy-mode: ips, copy-iface: none0}"""
        for args, words in (
            (["--af-packet"], "name no interface"),
            (["-i", "none0", "--inline", "none0"], "named twice"),
            (["-i", "none0", "--divert", "none1"], "needs an inline sensor"),
            (["-i", "none0", "--inline", "none1", "--divert", "none1"], "of its own"),
            (["--af-packet", "-c", self.write("a.yaml", unpaired)], "needs a copy-iface"),
            (["--af-packet", "-c", self.write("b.yaml", uneven)], "the same copy-mode"),
            (["-i", "none0", "--set", "af-packet.0.ring-size=big"], "af-packet.0.ring-size"),
        ):
            with self.subTest(args):
                self.assert_one_line(self.nidsd(*args, status=1).stderr, words)

    def test_a_fault_in_a_back_ends_section_does_not_stop_a_file(self):
        result = self.inspect(secret_capture(), SECRET_RULE, "--set", "af-packet.0.ring-size=big")
        self.assertEqual(result.sids, [1])

    def test_a_filter_leaves_packets_out_and_counts_them(self):
        packets = len(secret_capture().frames)
        file = self.write("filter.bpf", "# only\nudp # and\nor icmp\n")
        for args in (["udp", "or", "icmp"], ["-F", file], ["--set", "bpf-filter=udp"]):
            with self.subTest(args):
                result = self.inspect(secret_capture(), SECRET_RULE, *args)
                self.assertEqual(result.sids, [])
                self.assertEqual(
                    result.summary["packets"]["skipped"], {"capture.filtered": packets}
                )
        self.assertEqual(self.inspect(secret_capture(), SECRET_RULE, "tcp port 80").sids, [1])

    def test_a_long_filter_is_taken_whole(self):
        text = " or ".join(f"udp port {port}" for port in range(1000, 1030)) + " or tcp port 80"
        for args in ([text], ["-F", self.write("filter.bpf", text)]):
            with self.subTest(args):
                self.assertEqual(self.inspect(secret_capture(), SECRET_RULE, *args).sids, [1])

    def test_a_filter_too_long_to_optimise_still_filters(self):
        text = "ip6 or " * 1500
        for last, sids in (("tcp port 80", [1]), ("udp", [])):
            with self.subTest(last):
                self.assertEqual(
                    self.inspect(secret_capture(), SECRET_RULE, text + last).sids, sids
                )

    def test_an_unknown_matcher_fails(self):
        self.assertIn("nonesuch", self.nidsd("-T", "--matcher", "nonesuch", status=1).stderr)

    def test_checksum_flag(self):
        capture = Capture()
        for _, frame in secret_capture().frames:
            capture.add_frame(frame.replace(b"Mozilla", b"Godzill"))
        self.assertEqual(self.inspect(capture, SECRET_RULE, "-k", "none").sids, [1])
        checked = self.inspect(capture, SECRET_RULE, "-k", "all")
        self.assertEqual(checked.sids, [])
        self.assertEqual(checked.summary["packets"]["skipped"]["stream.bad_checksum"], 1)
