"""dataset, datarep and the lists of digests: matching, finding their files, and saving."""

import base64
import contextlib
import gzip
import hashlib
import io
import os
import resource
import signal
import subprocess
import tarfile

from harness import ENVIRONMENT, PROGRAM, ProgramTest
from traffic import HOME, OUTSIDE, Capture, dns_query, http_request, http_response


def encoded(*names):
    return "".join(base64.b64encode(name.encode()).decode() + "\n" for name in names)


def queries(*names):
    capture = Capture()
    for name in names:
        capture.udp(dns_query(name))
    return capture


def rules(*options, protocol="dns"):
    """Their sids count from 1."""
    header = f"alert {protocol} any any -> any any"
    return "".join(f"{header} ({text} sid:{sid};)\n" for sid, text in enumerate(options, 1))


def alerted(result):
    """The sid and the number of the packet, for each alert."""
    return [(alert["alert"]["signature_id"], alert["pcap_cnt"]) for alert in result.alerts]


LISTED = rules("dns.query; dataset:isset,names,type string,load names.lst;")
REMEMBER = rules("dns.query; dataset:set,seen,type string,state seen.lst;")


class Matching(ProgramTest):
    def test_the_four_commands(self):
        self.write("names.lst", encoded("a.test"))
        text = rules(
            "dns.query; dataset:isset,names,type string,load names.lst;",
            "dns.query; dataset:isnotset,names;",
            "dns.query; dataset:unset,names;",
            "dns.query; to_md5; dataset:set,seen,type md5,memcap 1mb,hashsize 2048;",
        )
        result = self.inspect(queries("a.test", "a.test", "b.test"), text)
        self.assertEqual(alerted(result), [(1, 1), (3, 1), (4, 1), (2, 2), (2, 3), (4, 3)])

    def test_a_value_is_added_only_once_the_whole_rule_matches(self):
        text = rules(
            'http.host; dataset:set,seen,type string; http.request_body; pcre:"/x$/";',
            protocol="http",
        )
        capture = Capture()
        for body in b"y", b"y" * 60000 + b"x", b"x":
            capture.http(http_request(body=body))
        self.assertEqual([a["src_port"] for a in self.inspect(capture, text).alerts], [40001])

    def test_workers_share_a_set(self):
        capture = Capture()
        for host in range(1, 101):
            capture.udp(dns_query(f"{host}.test"), client=f"192.168.2.{host}")
        self.inspect(capture, REMEMBER, "--workers", "3", "--data-dir", ".")
        self.assertEqual(len((self.folder / "seen.lst").read_text().split()), 100)

    def test_a_full_set_counts_what_it_misses_and_loads_again(self):
        text = REMEMBER.replace("seen.lst", "seen.lst,memcap 60")
        for sids in [1, 1], []:
            result = self.inspect(queries("a.test", "b.test", "c.test"), text, "--data-dir", ".")
            self.assertEqual(result.sids, sids)
            self.assertEqual(result.summary["counters"]["detect.dataset_memcap"], 1)
            self.assertEqual(result.summary["packets"]["inspected"], 2)

    def test_datarep(self):
        self.write("names.rep", encoded("a.test").strip() + ",200\n")
        tests = ">,199,type string,load names.rep", ">,200", " == , 200", "<,201", "<,200"
        text = rules(*(f"dns.query; datarep:names,{test};" for test in tests))
        result = self.inspect(queries("a.test", "b.test"), text)
        self.assertEqual(alerted(result), [(1, 1), (3, 1), (4, 1)])

    def test_an_alert_has_the_context_of_its_own_values(self):
        self.write("names.json", '{"all": [{"name": "a.test", "since": 2005}]}')
        self.write("hosts.json", f'{{"ip": "{HOME}", "owner": "Zoë"}}\n')
        text = rules(
            "dns.query; dataset:isset,names,type string,load names.json,format json,array_key all,"
            "value_key name,context_key threat; ip.src; dataset:isset,hosts,type ip,"
            "load hosts.json,format ndjson,value_key ip,remove_key,context_key host;",
            "ip.src; dataset:isset,hosts;",
        )
        result = self.inspect(queries("b.test", "a.test"), text)
        self.assertEqual(
            [alert["alert"].get("context") for alert in result.alerts],
            [None, {"threat": {"name": "a.test", "since": 2005}, "host": {"owner": "Zoë"}}, None],
        )

    def test_sets_in_the_settings(self):
        self.write("lists/hosts", f"{OUTSIDE}\n")
        state = self.folder / "elsewhere/seen"
        text = rules("ip.dst; dataset:isset,bad_hosts;", "dns.query; dataset:set,seen.v1;")
        for dash in "", "- ":
            settings = (
                f"datasets:\n  {dash}bad_hosts: {{type: ipv4, load: lists/hosts, hashsize: 64}}\n"
                f"  {dash}seen.v1: {{type: string, save: {state}, memcap: 1mb}}\n"
            )
            result = self.inspect(queries("a.test"), text, settings=settings)
            self.assertEqual(result.sids, [1, 2])
            self.assertEqual(state.read_text(), encoded("a.test"))
            self.assertNotIn("warning", result.stderr)
        missing = "datasets: {a: {type: ip, load: nowhere}}"
        result = self.inspect(queries(), text, settings=missing, status=1)
        self.assert_one_line(result.stderr, "datasets.a: nowhere: No such file")

    def test_digests_of_files(self):
        options = []
        for name in "md5", "sha1", "sha256":
            self.write(name, f"{hashlib.new(name, b'bad').hexdigest().upper()}  bad.exe\n")
            options += [f"file{name}:{name};", f"file{name}:!{name};"]
        capture = Capture()
        for response in http_response(b"bad"), http_response(b"good"), http_response(b"bad!")[:-1]:
            capture.http(http_request(), response)
        result = self.inspect(capture, rules(*options, protocol="http"))
        self.assertEqual(
            sorted((alert["dest_port"], alert["alert"]["signature_id"]) for alert in result.alerts),
            [(40000, 1), (40000, 3), (40000, 5), (40001, 2), (40001, 4), (40001, 6)],
        )

    def test_explain_names_the_condition_and_saves_nothing(self):
        state = self.folder / self.write("seen.lst", encoded("a.test").strip() + ",5\n")
        text = REMEMBER + rules("", "dns.query; datarep:seen,>,9;").splitlines()[1]
        args = "-S", self.write("test.rules", text), "--data-dir", ".", "-r", "input.pcap"
        for sid, names, words in (
            ("1", ["a.test"], "The value is in the set."),
            ("2", ["b.test"], "The value is in the set, with the score 0."),
            ("2", ["a.test"], "The value is in the set, with the score 5."),
        ):
            self.write("input.pcap", queries(*names).pcap())
            self.assertIn(words, self.nidsd(*args, "--explain", sid).stdout)
        self.assertEqual(len(state.read_text().split()), 1)


class Loading(ProgramTest):
    def refusal(self, text, *args):
        return self.nidsd("-T", "-S", self.write("test.rules", text), *args, status=1).stderr

    def test_a_list_is_found_beside_its_rules_first(self):
        self.write("names.lst", encoded("b.test"))
        self.write("feed/names.lst", gzip.compress(encoded("a.test").encode()))
        self.write("feed/a.rules", LISTED)
        for path in "feed", "feed/a.rules":
            result = self.inspect(queries("a.test", "b.test"), None, "-S", path)
            self.assertEqual(alerted(result), [(1, 1)])

    def test_a_list_is_found_in_an_archive_or_beside_it(self):
        members = {
            "./rules/a.rules": rules(
                "dns.query; dataset:isset,a,type string,load a.lst;",
                "dns.query; dataset:isset,b,type string,load ../lists/b.lst;",
                "dns.query; dataset:isset,c,type string,load c.lst;",
            ),
            "a.lst": encoded("c.test"),
            "./rules/a.lst": encoded(*map(str, range(9000)), "a.test"),
            "lists/b.lst": encoded("b.test"),
        }
        self.write("feed/c.lst", encoded("c.test"))
        with tarfile.open(self.folder / "feed/set.tar.gz", "w:gz") as archive:
            for name, text in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        result = self.inspect(queries("a.test", "b.test", "c.test"), None, "-S", "feed/set.tar.gz")
        self.assertEqual(alerted(result), [(1, 1), (2, 2), (3, 3)])

    def test_a_bad_line_is_named_but_not_quoted(self):
        self.write("names.lst", encoded("a.test") + "a secret\n")
        result = self.inspect(queries("a.test"), LISTED)
        self.assertEqual(result.sids, [1])
        self.assertIn("test.rules:1: names.lst:2: expected a string", result.stderr)
        self.assertNotIn("secret", result.stderr)

    def test_files_that_are_refused(self):
        os.mkfifo(self.folder / "pipe")
        self.write("cut.gz", gzip.compress(encoded("a.test").encode())[:-5])
        self.write("bomb.gz", gzip.compress(bytes(2 << 20)))
        self.write("names.lst", encoded("a.test", "b.test"))
        for name, cause in {
            "missing": "missing: No such file",
            "pipe": "pipe: not a regular file",
            "/dev/zero": "/dev/zero: not a regular file",
            "cut.gz": "cut.gz: the gzip data is damaged",
            "bomb.gz": "bomb.gz: the file is larger than 1048576 bytes",
            "names.lst,memcap 30": "names.lst:2: the set outgrows its memcap of 30 bytes",
        }.items():
            text = LISTED.replace("names.lst", name)
            said = self.refusal(text, "--set", "datasets.limits.file-size=1mb")
            self.assertIn(f"test.rules:1: dataset: {cause}", said)

    def test_rules_that_are_refused(self):
        self.write("j", "[]")
        in_json = "type ip,load j,format json,value_key a"
        for options, cause in {
            "isset,b": "the set b is not defined",
            "isset,a,type md5": "the set a has the type string",
            "isset,a,load other": "defined with other files",
            "toggle,a": "is not valid",
            "set,b,type ip,colour red": "'colour red' is not valid",
            "set,b,type ip,state x,load y": "state cannot be mixed",
            "set,b,type ip,save ./a.lst": "the set a is saved to ./a.lst already",
            "set,b,type ip,save x/../../y": "outside the data folder",
            f"set,b,type ip,state {self.folder}/x": "outside the data folder",
            f"isset,b,{in_json}": "needs value_key and context_key",
            f"set,b,{in_json},context_key c": "takes only isset and isnotset",
        }.items():
            first = "dns.query; dataset:set,a,type string,save a.lst;"
            self.assertIn(cause, self.refusal(rules(first, f"dns.query; dataset:{options};")))
        self.assertIn("must follow a buffer", self.refusal(rules("dataset:set,a,type string;")))
        self.assertIn("forbids", self.refusal(REMEMBER, "--set", "datasets.rules.allow-write=no"))


class Saving(ProgramTest):
    def test_a_state_carries_over_to_the_next_run(self):
        first = self.inspect(queries("a.test"), REMEMBER)
        state = first.logs / "datasets/seen.lst"
        state.chmod(0o600)
        second = self.inspect(queries("a.test", "b.test"), REMEMBER, "--data-dir", state.parent)
        self.assertEqual(alerted(first) + alerted(second), [(1, 1), (1, 2)])
        self.assertCountEqual(state.read_text().split(), encoded("a.test", "b.test").split())
        self.assertEqual(state.stat().st_mode & 0o777, 0o600)

    def test_every_saved_line_has_a_score_if_one_has(self):
        old, new = encoded("a.test", "b.test").split()
        state = self.folder / self.write("seen.lst", f"{old},5\n")
        self.inspect(queries("b.test"), REMEMBER, "--data-dir", ".")
        self.assertCountEqual(state.read_text().split(), [f"{old},5", f"{new},0"])

    def test_a_setting_lets_rules_save_anywhere(self):
        text = REMEMBER.replace("seen.lst", f"{self.folder}/far/seen.lst")
        self.inspect(queries("a.test"), text, "--set", "datasets.rules.allow-absolute-filenames=1")
        self.assertEqual((self.folder / "far/seen.lst").read_text(), encoded("a.test"))

    def test_a_check_saves_nothing(self):
        text = REMEMBER.replace("state", "save")
        self.nidsd("-T", "-S", self.write("test.rules", text), "--data-dir", ".")
        self.assertEqual(os.listdir(self.folder), ["test.rules"])

    def test_a_file_that_did_not_load_in_full_is_left_alone(self):
        damaged = encoded("b.test") + "?\n"
        reads = "dns.query; dataset:isset,a,type string,load seen.lst;"
        writes = "dns.query; dataset:set,b,type string,save seen.lst;"
        for content, text, sids in (
            (damaged, REMEMBER, [1]),
            ("?\n", REMEMBER + REMEMBER.replace("sid:1", "sid:2"), []),
            ("?\n", rules(writes, reads), [1]),
        ):
            state = self.folder / self.write("seen.lst", content)
            result = self.inspect(queries("a.test"), text, "--data-dir", ".")
            self.assertEqual((result.sids, state.read_text()), (sids, content))
            self.assertEqual("will not be saved" in result.stderr, bool(sids))

    def test_a_failed_save_is_an_error_and_keeps_the_old_file(self):
        content = encoded(*map(str, range(30000)))
        state = self.folder / self.write("data/seen.lst", content)
        result = self.inspect(
            queries("a.test"),
            REMEMBER,
            "--data-dir=data",
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)),
        )
        self.assertIn("cannot save data/seen.lst: File too large", result.stderr)
        self.assertEqual((os.listdir(state.parent), state.read_text()), (["seen.lst"], content))

    def test_only_a_regular_file_is_replaced(self):
        os.mkfifo(self.folder / "seen.lst")
        text = REMEMBER.replace("state", "save")
        result = self.inspect(queries("a.test"), text, "--data-dir", ".", status=1)
        self.assertIn("cannot save seen.lst: not a regular file", result.stderr)
        self.assertTrue((self.folder / "seen.lst").is_fifo())

    def kill_while_saving(self, draft):
        """False if the save was over before the signal came."""
        args = "-r", "input.pcap", "-S", "test.rules", "--data-dir", "data"
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([PROGRAM, *args], cwd=self.folder, env=ENVIRONMENT, **quiet) as run:
            size = 0
            while run.poll() is None and not size:
                with contextlib.suppress(FileNotFoundError):
                    size = draft.stat().st_size
            run.kill()
        return run.returncode == -signal.SIGKILL and draft.exists()

    def test_a_state_survives_a_kill_in_the_middle_of_a_save(self):
        content = encoded(*(f"{number}.{'x' * 200}" for number in range(40000)))
        self.write("input.pcap", queries("a.test").pcap())
        self.write("test.rules", REMEMBER)
        for _ in range(20):
            state = self.folder / self.write("data/seen.lst", content)
            if self.kill_while_saving(state.with_name(".seen.lst.saving")):
                break
        else:
            self.fail("no kill came during a save")
        self.assertTrue(state.read_text() == content)
        result = self.inspect(queries("a.test"), REMEMBER, "--data-dir", "data")
        self.assertEqual((result.sids, os.listdir(state.parent)), ([1], ["seen.lst"]))
        self.assertTrue(
            set(state.read_text().split()) == set((content + encoded("a.test")).split())
        )
