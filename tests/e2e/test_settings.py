"""Settings files, overrides, and the report on what has no effect."""

from harness import ROOT, SECRET_RULE, ProgramTest, secret_capture


class Settings(ProgramTest):
    def dump(self, *args):
        lines = self.nidsd("--dump-config", *args).stdout.splitlines()
        return dict(line.split(" = ", 1) for line in lines)

    def warning(self, settings, *args):
        args = ["-c", self.write("a.yaml", settings), "-S", self.write("r", SECRET_RULE), *args]
        warning, _ = self.nidsd("-T", *args).stderr.splitlines()
        return warning

    def test_the_reference_page_is_current(self):
        self.maxDiff = 0
        self.assertEqual(
            (ROOT / "docs/settings.md").read_text(),
            self.nidsd("--list-settings").stdout,
            "run: build/nidsd --list-settings > docs/settings.md",
        )

    def test_the_keyword_page_is_current(self):
        self.maxDiff = 0
        self.assertEqual(
            (ROOT / "docs/keywords.md").read_text(),
            self.nidsd("--list-keywords").stdout,
            "run: build/nidsd --list-keywords > docs/keywords.md",
        )

    def test_set_overrides_the_file_which_overrides_the_default(self):
        file = self.write("a.yaml", "flow: {memcap: 1gb}\ndefrag: {timeout: 5}\n")
        dump = self.dump("--set", "defrag.timeout = 7", "-c", file)
        self.assertEqual(dump["flow.memcap"], "1gb")
        self.assertEqual(dump["defrag.timeout"], "7")
        self.assertEqual(dump["stream.midstream"], "yes")
        self.assertEqual(dump["vars.port-groups.HTTP_PORTS"], "80")

    def test_includes_are_found_beside_the_file_and_replace_whole_sections(self):
        self.write("etc/more.yaml", "rule-files: [c]\n")
        self.write("etc/stream.yaml", "midstream: no\n")
        main = "rule-files: [a, b]\ninclude: [more.yaml]\nstream: !include stream.yaml\n"
        dump = self.dump("-c", self.write("etc/main.yaml", main))
        self.assertEqual((dump["rule-files.0"], dump.get("rule-files.1")), ("c", None))
        self.assertEqual(dump["stream.midstream"], "no")

    def test_a_bad_file_gets_one_line_with_the_place(self):
        for text, words in (
            ("a: 1\nflow:\n  memcap: lots\n", "a.yaml:3: flow.memcap"),
            ("flow:\n\tmemcap: 1\n", "a.yaml:2: YAML is indented with spaces"),
            ("a: 1\ninclude: gone.yaml\n", "a.yaml:2: gone.yaml"),
            ("include: a.yaml\n", "inside itself"),
            (SECRET_RULE, "a.yaml:1"),
        ):
            with self.subTest(text):
                result = self.nidsd("-T", "-c", self.write("a.yaml", text), status=1)
                self.assert_one_line(result.stderr, words)
        self.assert_one_line(self.nidsd("-T", "-c", "gone.yaml", status=1).stderr, "gone.yaml")

    def test_checking_reads_the_outputs_settings_too(self):
        args = ["--set", "outputs.1.eve-log.community-id=yes"]
        args += ["--set", "outputs.1.eve-log.community-id-seed=70000"]
        self.assertIn("community-id-seed", self.nidsd("-T", *args, status=1).stderr)

    def test_a_mistyped_key_gets_the_nearest_right_one(self):
        for key, meant in (
            ("stream.midstrem", "stream.midstream"),
            ("vars.adress-groups.HOME_NET", "vars.address-groups.HOME_NET"),
            ("outputs.1.eve-log.community_id", "outputs.1.eve-log.community-id"),
        ):
            self.assertIn(f"{key} (did you mean {meant}?)", self.warning("{}", "--set", f"{key}=1"))

    def test_unused_sections_and_logs_share_one_short_warning(self):
        settings = "".join(f"section{number}: {{a: 1, b: 2}}\n" for number in range(20))
        settings += """
outputs:
  - alert-debug: {enabled: yes, append: yes}
  - syslog: {enabled: no, facility: local5}
  - eve-log: {types: [alert, netflow, {arp: {enabled: no}}]}
  - eve-log: {filetype: redis, types: [alert]}
"""
        self.assertEqual(
            self.warning(settings),
            "nidsd: warning: settings without effect: section0, section1, section2, section3, "
            "section4, section5 and 14 more (-v lists them); logs that are not written: "
            "the alert-debug output, netflow, eve-log to redis",
        )
        self.assertIn("section19;", self.warning(settings, "-v"))

    def test_strict_refuses_an_unused_key(self):
        self.inspect(secret_capture(), SECRET_RULE, "--set", "no.such=1", "--strict", status=1)

    def test_variables_work_without_quotes(self):
        rule = SECRET_RULE.replace("any any -> any", "$HOME_NET any -> $EXTERNAL_NET")
        settings = "vars:\n  address-groups:\n    HOME_NET: [{}]\n    EXTERNAL_NET: !$HOME_NET\n"
        for home, sids in (("10.0.0.0/8, 192.168.1.0/24", [1]), ("10.0.0.0/8", [])):
            result = self.inspect(secret_capture(), rule, settings=settings.format(home))
            self.assertEqual(result.sids, sids)
