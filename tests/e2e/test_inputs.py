"""Captures and rule files: the ways to give them, and what is said about bad ones."""

import gzip

from harness import SECRET_RULE, ProgramTest, secret_capture
from traffic import Capture

SECOND_RULE = SECRET_RULE.replace("sid:1", "sid:2")
MALFORMED_RULE = SECOND_RULE.replace("content", "contnet")
UNSUPPORTED_RULE = 'alert ip any any -> any any (msg:"mark"; nfq_set_mark:1/1; sid:3;)\n'


class Captures(ProgramTest):
    def run_on(self, *args, **options):
        return self.nidsd("-S", self.write("test.rules", SECRET_RULE), *args, **options)

    def test_standard_input(self):
        self.assertEqual(self.run_on("-r", "-", stdin=secret_capture().pcap()).sids, [1])

    def test_a_flow_goes_on_across_files_and_folders(self):
        frames = secret_capture().frames
        self.write("first.pcap.gz", gzip.compress(Capture(frames[:2]).pcap()))
        self.write("rest/1.pcap", Capture(frames[2:4]).pcap())
        self.write("rest/2.pcap", Capture(frames[4:]).pcap())
        result = self.run_on("-r", "first.pcap.gz", "-r", "rest")
        self.assertEqual(result.sids, [1])
        self.assertEqual(len(result.records("flow")), 1)
        self.assertEqual(result.summary["packets"]["seen"], len(frames))

    def test_a_missing_or_wrong_file_gets_one_line_and_no_logs(self):
        good = self.write("good.pcap", secret_capture().pcap())
        self.write("notes.txt", "No. Time Source\n" * 9)
        for args in (["-r", "gone.pcap"], ["-r", "notes.txt"], ["-r", good, "-r", "gone.pcap"]):
            with self.subTest(args):
                result = self.run_on(*args, status=1)
                self.assert_one_line(result.stdout + result.stderr, args[-1])
                self.assertFalse((self.folder / "eve.json").exists())

    def test_a_wrong_file_among_others_fails_the_run_after_the_rest_are_read(self):
        empty = self.write("empty.pcap", Capture().pcap())
        wrong = self.write("notes.txt", "No. Time Source\n" * 9)
        good = self.write("good.pcap", secret_capture().pcap())
        result = self.run_on("-r", empty, "-r", wrong, "-r", good, status=1)
        self.assertIn(wrong, result.stderr)
        self.assertEqual(result.sids, [1])

    def test_a_last_packet_cut_off_gives_a_warning_and_the_alerts(self):
        result = self.inspect(secret_capture().pcap()[:-20], SECRET_RULE)
        self.assertRegex(result.stderr, "warning: .*input.pcap")
        self.assertEqual(result.sids, [1])
        self.inspect(secret_capture().pcap()[:-20], SECRET_RULE, "--strict", status=1)


class Rules(ProgramTest):
    def test_gzip_and_folders(self):
        self.write("set/a.rules.gz", gzip.compress(SECRET_RULE.encode()))
        self.write("set/b.rules", SECOND_RULE)
        self.write("set/README", "not rules")
        self.assertEqual(self.inspect(secret_capture(), None, "-S", "set", "--strict").sids, [1, 2])

    def test_configured_files_are_replaced_by_big_s_and_joined_by_small_s(self):
        self.write("set/a.rules", SECRET_RULE)
        other = self.write("other.rules", SECOND_RULE)
        settings = "default-rule-path: set\nrule-files: ['*.rules']\n"
        for args, sids in (([], [1]), (["-S", other], [2]), (["-s", other], [1, 2])):
            result = self.inspect(secret_capture(), None, *args, settings=settings)
            self.assertEqual(result.sids, sids)

    def test_a_file_that_cannot_be_read_fails(self):
        self.write("cut.rules.gz", gzip.compress(SECRET_RULE.encode())[:-12])
        self.write("empty/README", "")
        for path in ("lokal.rules", "cut.rules.gz", "empty"):
            with self.subTest(path):
                self.assert_one_line(self.nidsd("-T", "-S", path, status=1).stderr, path)

    def test_an_empty_file_gets_a_warning(self):
        self.assertIn("test.rules holds no rules", self.inspect(secret_capture(), "").stderr)

    def test_a_bad_rule_is_named_and_the_rest_load(self):
        result = self.inspect(secret_capture(), SECRET_RULE + MALFORMED_RULE + UNSUPPORTED_RULE)
        self.assertRegex(result.stderr, r"test.rules:2: .*contnet.*malformed")
        self.assertRegex(result.stderr, r"test.rules:3: .*nfq_set_mark.*unsupported")
        self.assertEqual(result.sids, [1])
        self.assert_has(result.summary["rules"], loaded=1, unsupported=1, malformed=1)

    def test_many_bad_rules_are_cut_short_on_the_console_but_all_kept(self):
        result = self.inspect(Capture(), MALFORMED_RULE * 25)
        self.assertEqual(result.stderr.count("test.rules:"), 10)
        self.assertIn("15 more", result.stderr)
        self.assertEqual(len(result.summary["rules"]["problems"]), 25)
        verbose = self.inspect(Capture(), MALFORMED_RULE * 25, "-v")
        self.assertEqual(verbose.stderr.count("test.rules:"), 25)

    def test_checking_fails_on_malformed_rules_only_and_writes_nothing(self):
        unsupported = self.write("a.rules", SECRET_RULE + UNSUPPORTED_RULE)
        self.nidsd("-T", "-S", unsupported)
        self.nidsd("-T", "-S", unsupported, "--strict", status=1)
        self.nidsd("-T", "-S", self.write("b.rules", SECRET_RULE + MALFORMED_RULE), status=1)
        self.assertEqual({path.suffix for path in self.folder.iterdir()}, {".rules"})

    def test_classifications_and_thresholds_come_from_their_files(self):
        self.write("classes", "config classification: ours,Our own class,2\n")
        self.write("thresholds", "suppress gen_id 1, sig_id 2\n")
        settings = "classification-file: classes\nthreshold-file: thresholds\n"
        rules = SECRET_RULE.replace("sid:", "classtype:ours; sid:") + SECOND_RULE
        [record] = self.inspect(secret_capture(), rules, settings=settings).alerts
        self.assert_has(record["alert"], signature_id=1, category="Our own class", severity=2)

    def test_classifications_are_found_beside_the_rules(self):
        self.write("set/classification.config", "config classification: ours,Our own class,2\n")
        self.write("set/a.rules", SECRET_RULE.replace("sid:", "classtype:ours; sid:"))
        for args in (
            ["-S", "set"],
            ["-S", "set/a.rules"],
            ["--set", "default-rule-path=set", "--set", "rule-files.0=a.rules"],
        ):
            [record] = self.inspect(secret_capture(), None, *args).alerts
            self.assertEqual(record["alert"]["category"], "Our own class")

    def test_a_missing_classification_file_gets_a_warning(self):
        result = self.inspect(secret_capture(), SECRET_RULE, "--set", "classification-file=gone")
        self.assertRegex(result.stderr, "warning: gone")
        self.assertEqual(result.sids, [1])
