"""An allocation may fail anywhere, once or for good. See fault_points.py for a longer search."""

import gzip
import json
import re
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing, suppress

import fault_scenario as scenario
import mmdb
from every_log import converse, tls
from fault_points import (
    FAULTY_PROGRAM,
    LIBRARY_OR_BASE,
    ROUNDS,
    SWEEP_LIBRARY,
    choose,
    conclude,
    read_points,
)
from harness import ENVIRONMENT, ROOT, SECRET_RULE, TIMEOUT, ProgramTest, secret_capture
from traffic import HOME, dns_query, http_request, http_response

MATCHERS = "hyperscan", "simd", "ac", "ac-bnfa", "wu-manber", "boyer-moore"


class FaultTest(ProgramTest):
    def setUp(self):
        super().setUp()
        if not SWEEP_LIBRARY.exists():
            self.excuse("the programs of tests/faults are not built")
        for name, text in scenario.FILES.items():
            self.write(name, text)


class Library(FaultTest):
    def run_sweep(self, files, faults):
        done = subprocess.run(
            [SWEEP_LIBRARY, *files],
            input="".join(f"{point.id}{lasts}\n" for point, lasts in faults),
            cwd=self.folder,
            env=ENVIRONMENT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=TIMEOUT + 2 * len(faults),
            check=False,
        )
        said = re.sub(r"(?m)^[0-9a-f]+ [01] [0-9a-f ]+\n", "", done.stdout)
        self.assertEqual(done.returncode, 0, said)
        return dict.fromkeys(read_points(done.stdout)), said

    def sweep(self, rounds, capture, texts, settings, wanted=lambda point: True):
        self.write("settings", "".join(f"{key}={value}\n" for key, value in settings.items()))
        files = ["settings", self.write("input.pcap", capture.pcap()), *scenario.FILES]
        files += [self.write(name, text) for name, text in texts.items()]
        points, _ = self.run_sweep(files, [])
        faults = choose(SWEEP_LIBRARY, list(filter(wanted, points)), rounds, depth=4)
        reached, said = self.run_sweep(files, faults)
        made = sum(point in reached for point, _ in faults)
        self.assertTrue(made or not faults)
        by_id = {point.id: point for point in points}
        found = re.findall(r"(?ms)(.*?)^! (\w+)(\+?)\n", said)
        wrong = [(by_id[name], lasts, why[:3000]) for why, name, lasts in found]
        conclude(self, SWEEP_LIBRARY, made, wrong)
        return points

    def rules_for_keywords(self):
        """The first form of each that loads."""
        forms = [(n, form) for n, row in enumerate(scenario.rules_for_keywords()) for form in row]
        rules = scenario.numbered(1000, *(f"alert ip {scenario.ANY} ({form}" for _, form in forms))
        flags = [f"--set={key}={value}" for key, value in scenario.SETTINGS.items()]
        said = self.nidsd("-T", "-v", "-S", self.write("k.rules", rules), *flags, status=1).stderr
        refused = set(map(int, re.findall(r"k\.rules:(\d+):", said)))
        kept = {}
        for line, (rule, (keyword, _)) in enumerate(zip(rules.splitlines(), forms, strict=True), 1):
            if line not in refused:
                kept.setdefault(keyword, rule + "\n")
        self.assertGreater(len(kept), 250)
        return "".join(kept.values())

    def test_rules_traffic_scripts_and_a_reload(self):
        texts = {
            "a.rules": scenario.RULES,
            "b.rules": scenario.SNORT_2,
            "c.rules": scenario.SNORT_3,
        }
        texts |= {"own.lua": scenario.SCRIPT, "intel.lua": (ROOT / "rules/intel.lua").read_text()}
        texts["keywords.rules"] = self.rules_for_keywords()
        self.sweep(20, scenario.capture_of_everything(), texts, scenario.SETTINGS)

    def test_each_matcher(self):
        known = set()
        for matcher in MATCHERS:
            if not ROUNDS and matcher != "hyperscan":
                continue
            with self.subTest(matcher):
                texts = {"a.rules": scenario.FEW_RULES}
                settings = {"mpm-algo": matcher}
                known.update(
                    self.sweep(10, secret_capture(), texts, settings, lambda p: p not in known)
                )


OUTPUTS = """\
%YAML 1.1
---
include: more.yaml
geoip-database: countries.mmdb
classification-file: classification.config
reference-config-file: reference.config
threshold-file: threshold.config
outputs:
  - fast: {}
  - eve-log: &eve
      community-id: yes
      types: [{alert: {payload: yes, packet: yes}}, anomaly, http, dns, tls, files, flow, notice]
  - eve-log: {<<: *eve, filename: "cut-%Y.json", rotate-size: 4kb, max-files: 99, types: [alert]}
  - alert-fast: {}
  - alert-full: {}
  - alert-csv: {}
  - unified2-alert: {nostamp: yes}
  - pcap-log: {enabled: yes, conditional: alerts}
  - tls-store: {enabled: yes}
  - file-store: {version: 2, enabled: yes, write-fileinfo: yes}
  - zeek-logs: {types: [conn, dns, http]}
  - sqlite: {filename: alerts.db, keep-days: 9}
no-such-key: 1
"""
SPEAKS_OF_MEMORY = "memory|cannot start .*: Resource temporarily unavailable"
CHANGING = (
    r'"event_type":"stats".*|^#(open|close).*|"timestamp":"[^"]*","flow_id":\d+,"event_type":"flow"'
)


def read_logs(folder):
    """Each file's lines in order, as workers may write them in any."""
    logs = {}
    for path in folder.rglob("*"):
        name = re.sub(r"\.\d{10}.*", "", str(path.relative_to(folder)))
        if name == "alerts.db":
            with closing(sqlite3.connect(path)) as database, suppress(sqlite3.Error):
                logs[name] = sorted(database.execute("SELECT record FROM alerts"))
        elif "pcap" in name or "unified2" in name:
            logs[name] = logs.get(name, 0) + path.stat().st_size
        elif path.is_file() and not re.search(r"summary|profile|alerts\.db|stats", name):
            lines = path.read_text(errors="replace").splitlines()
            kept = [line for line in lines if not re.search(CHANGING, line)]
            logs[name] = sorted(logs.get(name, []) + kept)
    return logs


class Program(FaultTest):
    def attempt(self, args, choice):
        """Returns the process, the logs, and whether the fault came about."""
        logs = self.folder / "logs"
        shutil.rmtree(logs, ignore_errors=True)
        self.write("fault", choice)
        variable = {"NIDSD_FAULT": "fault"} if choice else {"NIDSD_FAULT_POINTS": "points"}
        done = subprocess.run(
            [FAULTY_PROGRAM, *args],
            cwd=self.folder,
            env=ENVIRONMENT | variable,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT,
            check=False,
        )
        return done, read_logs(logs), not (self.folder / "fault").read_text()

    def flaw_in_summary(self):
        """Also returns whether it tells of a loss."""
        path = self.folder / "logs/summary.json"
        if not path.exists():
            return "", False
        summary = json.loads(path.read_bytes())
        packets = summary["packets"]
        missed = {**packets["lost"], **packets["skipped"]}
        if summary["rules"]["malformed"] or summary["rules"]["unsupported"]:
            return "a rule is left out", False
        if packets["seen"] != packets["inspected"] + sum(missed.values()):
            return "the ledger does not add up", False
        return "", summary["events_lost"] or any("mem" in k and n for k, n in missed.items())

    def flaw_of(self, done, logs, right, result_of):
        if done.returncode not in (0, 1):
            return f"status {done.returncode}"
        flaw, counts_loss = self.flaw_in_summary()
        says_so = re.search(SPEAKS_OF_MEMORY, done.stderr) or "out of memory" in done.stdout
        if flaw or says_so or counts_loss:
            return flaw
        if done.returncode:
            return "it fails without a word of memory"
        names = [name for name in {*logs, *right[1]} if logs.get(name) != right[1].get(name)]
        names += ["the output"] * (result_of(done) != result_of(right[0]))
        return f"nothing says that these differ: {names}" if names else ""

    def sweep(self, rounds, *args, result_of=lambda done: done.stdout, wanted=None):
        (self.folder / "points").unlink(missing_ok=True)
        right = self.attempt(args, "")
        self.assertEqual(right[0].returncode, 0, right[0].stderr)
        points = read_points((self.folder / "points").read_text())
        faults = choose(FAULTY_PROGRAM, points, rounds, 2, LIBRARY_OR_BASE, wanted)
        wrong, made = [], 0
        for point, lasts in faults:
            done, logs, came_about = self.attempt(args, point.id + lasts)
            made += came_about
            if flaw := self.flaw_of(done, logs, right, result_of):
                wrong.append((point, lasts, f"{flaw}\n{done.stderr[:3000]}"))
        conclude(self, FAULTY_PROGRAM, made, wrong)

    def inputs(self, rules=scenario.FEW_RULES):
        self.write("a.pcap", secret_capture().pcap())
        return (
            "-r",
            "a.pcap",
            "-S",
            self.write(
                "a.rules", rules.replace("classtype:own;", "").replace("reference:own,a;", "")
            ),
        )

    def test_settings_inputs_workers_and_outputs(self):
        self.need_feature("SQLITE")
        self.write("more.yaml", "vars: {address-groups: {HOME_NET: '[192.168.0.0/16]'}}\n")
        self.write(
            "countries.mmdb", mmdb.database({"203.0.113.0/24": {"country": {"iso_code": "FR"}}})
        )
        capture = secret_capture().http(http_request(), http_response(scenario.CONTENT))
        converse(capture.udp(dns_query("a.example")), HOME, 443, *tls())
        self.write("in/a.pcap.gz", gzip.compress(capture.pcap()))
        rules = scenario.FEW_RULES + f"alert ip {scenario.ANY} (geoip:dst,FR; sid:8;)\n"
        rules += (
            f"alert http {scenario.ANY} ({scenario.HOSTS},a,type string,load hosts.lst; sid:9;)"
        )
        self.write("rules/a.rules", rules)
        with tarfile.open(self.folder / "b.tar.gz", "w:gz") as archive:
            archive.add(self.folder / self.write("b.rules", scenario.SNORT_3))
        args = ["-r", "in", "-S", "rules", "-s", "b.tar.gz", "-c", self.write("a.yaml", OUTPUTS)]
        args += ["-l", "logs", "--script", self.write("own.lua", scenario.SCRIPT), "--workers", "2"]
        args += ["--intel", "feed.dat", "--profile-rules", "--set", "stream.midstream=yes", "ip"]
        self.sweep(4, *args, result_of=lambda done: None)

    def test_snorts_settings(self):
        conf = "ipvar NET [10.0.0.0/8]\nportvar WEB [80]\nvar HERE .\ninclude $HERE/a.rules\n"
        conf += (
            "config classification: a,A,2\noutput alert_fast: fast\nsuppress gen_id 1, sig_id 3\n"
        )
        lua = "include 'more.lua' ips = {include = 'a.rules', variables = {nets = {NET = NET}}}\n"
        lua += "alert_csv = {file = true} suppress = {{gid = 1, sid = 3}}"
        self.write("more.lua", "NET = [[ 10.0.0.0/8 ]]")
        self.inputs()
        for name, text in ("snort.conf", conf), ("snort.lua", lua):
            with self.subTest(name):
                args = "-c", self.write(name, text), "--dump-config", "-A", "fast", "--zeek-logs"
                self.sweep(1, *args, "--log-packets", "all", wanted="snort/|flags/")

    def test_explain(self):
        self.sweep(1, *self.inputs(), "--explain", "1", wanted="explain/")

    def test_sniff(self):
        self.sweep(1, *self.inputs()[:2], "--sniff=hex", wanted="sniff|output/")

    def test_report(self):
        logs = self.inspect(secret_capture(), SECRET_RULE).logs
        self.sweep(1, "--report", logs, "--report-file", "-")

    def test_bench(self):
        args = ["--bench", "--bench-seconds", "0.001", "--bench-repeats", "2", "--matcher", "simd"]
        args += ["--bench-bytes", "4kb", "--bench-patterns", "5,rules", "--bench-sizes", "200"]
        args += ["--json", "--csv", "a.csv", "--plot", "a.svg", *self.inputs()]
        self.sweep(
            1, *args, result_of=lambda done: re.findall(r'"\w+":', done.stdout), wanted="bench/"
        )
