"""Input at each limit of docs/limits.md is taken, and input just past it is refused.

The cases that need much time or memory run only with NIDSD_ALL_LIMITS=1.
"""

import os
import shutil

from harness import SECRET_RULE, ProgramTest, secret_capture
from limit_cases import CASES, ONE_RULE, RULE, Hole, numbered, rule
from limits_page import limit, rows

EVERYTHING = os.environ.get("NIDSD_ALL_LIMITS") == "1"
PROBLEMS = "Problems that summary.json and the socket list"
IN_LIVE_TESTS = {"A request on the control socket", "A request for metrics"}


def worded(message, value):
    return message.format(n=value, kib=value >> 10, mib=value >> 20)


def status_past(name):
    """By the words in the row's last cell. A capture's row ends in its figure."""
    outcome = rows()[name][1]
    if outcome.startswith("Status 2"):
        return 2
    return int(outcome.startswith(("Stops", "Malformed", "Fails")) or outcome[0].isdigit())


class LimitsTest(ProgramTest):
    def run_case(self, case, size, status):
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        args, files = case.make(size)
        for name, content in files.items():
            if isinstance(content, Hole):
                with (self.folder / name).open("wb") as file:
                    file.write(content.start)
                    file.truncate(content.size)
                    file.seek(content.size - len(content.end))
                    file.write(content.end)
            else:
                self.write(name, content)
        return self.nidsd(*args, status=status).stderr

    def test_every_row_has_a_case(self):
        self.assertEqual({*rows()}, {*CASES, *ONE_RULE, *IN_LIVE_TESTS, PROBLEMS})

    def test_files_at_each_limit_load(self):
        for name, case in CASES.items():
            if EVERYTHING or "at" not in case.costly:
                with self.subTest(name):
                    errors = self.run_case(case, int(limit(name) * (1 - case.slack)), 0)
                    self.assertNotRegex(errors, "left out|without effect|not used")

    def test_files_past_each_limit_are_refused(self):
        for name, case in CASES.items():
            if EVERYTHING or "past" not in case.costly:
                with self.subTest(name):
                    size = int(limit(name) * (1 + case.slack)) + 1
                    errors = self.run_case(case, size, status_past(name))
                    self.assertIn(worded(case.message, limit(name)), errors)

    def test_a_rule_loads_at_each_limit_and_is_left_out_past_it(self):
        lines = [
            make(limit(name) + more) for name, (make, _) in ONE_RULE.items() for more in (0, 1)
        ]
        text = "\n".join(
            line.replace("sid:1000", f"sid:{1000 + i}") for i, line in enumerate(lines)
        )
        errors = self.nidsd("-T", "-S", self.write("rules", text), status=1).stderr
        self.assertEqual(errors.count("left out"), len(ONE_RULE), errors)
        for place, (name, (_, message)) in enumerate(ONE_RULE.items(), 1):
            with self.subTest(name):
                (said,) = (line for line in errors.splitlines() if f"rules:{2 * place}: " in line)
                self.assertIn(worded(message, limit(name)), said)
                self.assertIn(rows()[name][1].split(",")[0].lower(), said)

    if EVERYTHING:

        def test_problems_past_the_limit_are_only_counted(self):
            args, files = CASES["A zstd window"].make(1 << 20)
            self.write("capture", files["capture"])
            self.write("rules", "x\n" * (limit(PROBLEMS) + 1))
            rules = self.nidsd(*args).summary["rules"]
            self.assertEqual(len(rules["problems"]), limit(PROBLEMS))
            self.assertEqual(rules["malformed"], limit(PROBLEMS) + 1)


class MultiplyingTest(ProgramTest):
    """Input whose parts could multiply one another's cost."""

    def test_a_rule_over_many_empty_lines(self):
        text = " " * 300000 + "alert tcp any any -> any any (" + "\n" * 200000 + "sid:1;)\n"
        self.nidsd("-T", "--strict", "-S", self.write("rules", text))

    def test_a_faulty_variable_is_read_once_and_named(self):
        self.write("rules", numbered(rule("", "tcp $HOME_NET any -> any any", "1#") + "\n", 1000))
        self.write("a.yaml", f'vars.address-groups.HOME_NET: "[x{" " * 600000}]"')
        errors = self.nidsd("-T", "-S", "rules", "-c", "a.yaml", status=1).stderr
        self.assertEqual(errors.count("in $HOME_NET: 'x' is not an address"), 1000)

    def test_rules_share_the_index_of_a_list(self):
        capture = secret_capture()
        (alert,) = self.inspect(capture, SECRET_RULE).alerts
        lists = [f"[{alert['src_ip']},203.0.113.1]", "203.0.113.2"]
        text = "".join(
            rule("", f"tcp {lists[sid % 2]} any -> any any", sid) + "\n" for sid in range(1, 8)
        )
        self.assertEqual(self.inspect(capture, text).sids, [2, 4, 6])

    def test_tag_directives_are_refused(self):
        self.write("a.yaml", "%YAML 1.1\n%TAG !a! b\n---\na: 1\n")
        self.assertIn("a.yaml:2: the directive", self.nidsd("-T", "-c", "a.yaml", status=1).stderr)

    def test_long_names_of_variables_stay_apart(self):
        name = "A" * 100
        self.write("rules", rule("", f"tcp ${name}B any -> any any"))
        self.nidsd("-T", "-S", "rules", "--set", f"vars.address-groups.{name}B=10.0.0.1")
        self.nidsd("-T", "-S", "rules", "--set", f"vars.address-groups.{name[:80]}=any", status=1)


class OddFilesTest(ProgramTest):
    def test_what_could_wait_or_never_end_is_refused(self):
        (self.folder / "set").mkdir()
        (self.folder / "beside").mkdir()
        for name in ("pipe", "set/a.rules", "beside/classification.config"):
            os.mkfifo(self.folder / name)
        (self.folder / "loop").symlink_to("loop")
        self.write("beside/a.rules", RULE)
        self.write("magic.rules", rule('filemagic:"PDF";'))
        piped = "pipe is a pipe, not a file"
        for args, text, message in (
            ("-S /dev/zero", "", "/dev/zero: a device, not a file"),
            ("-S loop", "", "loop: Too many levels"),
            ("-S set", "", "set/a.rules is a pipe"),
            ("-S beside", "", "classification.config is a pipe"),
            ("-S magic.rules --set magic-file=pipe", "", "pipe: not a regular file"),
            ("-c a.yaml", "{default-rule-path: set, rule-files: ['*']}", "a.rules is a pipe"),
            ("-c a.yaml", "include: pipe", f"a.yaml:1: {piped}"),
            ("-c a.yaml", "a: !include /dev/zero", "a.yaml:1: /dev/zero is a device"),
            ("-c a.yaml", "include: set", "a.yaml:1: set: Is a directory"),
            ("-c a.yaml", "include: a.yaml", "inside itself"),
            ("-c a.conf", "include pipe", f"a.conf:1: {piped}"),
            ("-c a.conf", "config bpf_file: pipe", f"a.conf:1: {piped}"),
            ("-c a.lua", "dofile 'pipe'", f"a.lua:1: {piped}"),
        ):
            with self.subTest(f"{args} {text}"):
                if text:
                    self.write(args.split()[1], text)
                self.assertIn(message, self.nidsd("-T", *args.split(), status=1).stderr)

    def test_an_oversized_list_is_refused_unread(self):
        """To read it would fail sooner, at the memcap."""
        self.write("list", "YQ==\nYg==\n")
        os.truncate(self.folder / "list", limit("A list, unpacked") + 1)
        self.write("rules", rule("http.uri; dataset:isset,a,type string,load list,memcap 1;"))
        self.assertIn("list: the file is larger", self.nidsd("-T", "-S", "rules", status=1).stderr)

    def test_a_rule_that_ends_in_a_zero_byte_is_not_lost_in_silence(self):
        self.write("rules", RULE.strip() + "\0\n")
        self.assertIn(
            "rules:1: the line has a zero", self.nidsd("-T", "-S", "rules", status=1).stderr
        )

    def test_a_named_pipe_and_the_null_device_are_read(self):
        self.write("a.yaml", "include: /dev/null\nthreshold-file: /dev/null")
        result = self.nidsd("-T", "-S", "/dev/stdin", "-c", "a.yaml", stdin=RULE.encode())
        self.assertIn("1 rule", result.stderr)
