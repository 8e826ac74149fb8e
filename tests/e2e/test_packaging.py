"""The manual page, the completions and the default settings agree with the program."""

import re
import subprocess
import sys

from harness import ROOT, SECRET_RULE, ProgramTest, secret_capture

PACKAGING = ROOT / "packaging"
DEFAULTS = ("-c", PACKAGING / "nidsd.yaml", "--set", "default-rule-path=rules", "--strict")


class Manual(ProgramTest):
    def filled(self, language, template):
        fill = [sys.executable, "-B", PACKAGING / "manual/fill.py", language]
        inputs = [ROOT / "src/daemon/flags/flag_table.c", PACKAGING / "manual" / template]
        return subprocess.check_output(fill + inputs, text=True)

    def flags_in_help(self):
        rows = re.findall(r"^  (-\w)?(?:, )?(--[\w-]+)?", self.nidsd("-h").stdout, re.M)
        flags = {flag for row in rows for flag in row if flag}
        self.assertGreater(len(flags), 40)
        return flags

    def bash_completes(self, *words):
        if not (self.folder / "completion").exists():
            self.write("completion", self.filled("bash", "completion.bash.in"))
        script = (
            '. ./completion; COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _nidsd; echo ${COMPREPLY[@]}'
        )
        command = ["bash", "-c", script, "nidsd", *words]
        return subprocess.check_output(command, text=True, cwd=self.folder).split()

    def test_the_page_has_every_flag(self):
        options = self.filled("man", "nidsd.8.in").split(".SH OPTIONS")[1].split(".SH")[0]
        flags = re.findall(r"\\fB(.*?)\\fR", options.replace(r"\-", "-"))
        self.assertEqual(set(flags), self.flags_in_help())

    def test_zsh_knows_every_flag(self):
        flags = re.findall(r"'\*(--?\w[\w-]*)", self.filled("zsh", "completion.zsh.in"))
        self.assertEqual(set(flags), self.flags_in_help())

    def test_bash_completes_flags_and_their_arguments(self):
        self.write("some/file.pcap", "")
        self.assertEqual(set(self.bash_completes("-")), self.flags_in_help())
        self.assertEqual(self.bash_completes("-r", "some/f"), ["some/file.pcap"])
        self.assertEqual(self.bash_completes("-l", ""), ["some"])
        self.assertEqual(self.bash_completes("-k", ""), ["all", "none"])
        self.assertEqual(self.bash_completes("--runmode", "=", "s"), ["single"])
        self.assertEqual(self.bash_completes("--workers", ""), [])
        self.assertIn("lo", self.bash_completes("--af-packet", "="))
        self.assertNotIn("lo", self.bash_completes("--af-packet", ""))

    def test_the_choices_on_offer_are_the_programs(self):
        for flag in ("--capture", "--runmode", "-A"):
            refusal = self.nidsd("-i", "none", flag, "?", status=2).stderr
            for choice in self.bash_completes(flag, ""):
                self.assertIn(choice, refusal)


class DefaultSettings(ProgramTest):
    def test_the_starter_rules_stand_in_until_there_are_others(self):
        before = self.inspect(secret_capture(), None, *DEFAULTS)
        self.assertIn("starter rules", before.stderr)
        self.assertGreater(before.summary["rules"]["loaded"], 1)

        self.write("rules/suricata.rules", SECRET_RULE)
        after = self.inspect(secret_capture(), None, *DEFAULTS)
        self.assertEqual((after.sids, after.summary["rules"]["loaded"]), ([1], 1))

    def test_other_missing_rule_files_are_still_errors(self):
        result = self.nidsd("-T", *DEFAULTS, "--set", "starter-rules-fallback=no", status=1)
        self.assertIn("suricata.rules", result.stderr)
        self.write("rules/local.rules", SECRET_RULE)
        result = self.nidsd("-T", *DEFAULTS, "--set", "rule-files.1=l*.rules", status=1)
        self.assertIn("suricata.rules", result.stderr)

    def test_they_choose_no_interface(self):
        settings = self.nidsd("--dump-config", *DEFAULTS).stdout
        self.assertIn("default-log-dir = /var/log/nidsd", settings)
        self.assertNotRegex(settings, r"\.interface = ")
