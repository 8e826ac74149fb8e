"""--report: the figures on the page, hostile logs, and the page in a browser."""

import gzip
import json
import os
import resource
import subprocess
from html.parser import HTMLParser

import traffic
from harness import SECRET_RULE, TIMEOUT, ProgramTest, secret_capture
from traffic import HOME, OUTSIDE, Capture, http_request


class Page(HTMLParser):
    """The text of a page, the rows of each table by its label, and every element."""

    def __init__(self, html):
        super().__init__()
        self.text = ""
        self.tables = {}
        self.elements = []
        self.rows = self.cell = None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag == "tbody":
            label = next(found for name, found in self.elements[::-1] if name == "table")
            self.rows = self.tables.setdefault(label["aria-label"], [])
        elif tag == "tr" and self.rows is not None:
            self.rows.append([])
        elif tag in ("td", "th"):
            self.cell = len(self.text)

    def handle_endtag(self, tag):
        if tag == "tbody":
            self.rows = None
        elif tag in ("td", "th") and self.rows is not None:
            self.rows[-1].append(self.text[self.cell :])

    def handle_data(self, data):
        self.text += data


def alert(time="2023-11-14T22:13:20", sid=1, severity=3, zone="+0000", **members):
    rule = {"gid": 1, "signature_id": sid, "signature": f"rule {sid}", "severity": severity}
    record = {"timestamp": f"{time}.000000{zone}", "event_type": "alert", "src_ip": HOME}
    return json.dumps({**record, "dest_ip": OUTSIDE, "alert": rule, **members}) + "\n"


def stats(time="2023-11-14T22:13:20", **counters):
    record = {"timestamp": f"{time}.000000+0000", "event_type": "stats", "stats": counters}
    return json.dumps(record) + "\n"


def summary(**members):
    packets = {"seen": 1, "inspected": 1}
    return json.dumps({"format_version": 1, "packets": packets, "alerts": 1, **members})


class ReportTest(ProgramTest):
    def report(self, folder="logs"):
        return Page(self.nidsd("--report", str(folder), "--report-file", "-").stdout)

    def assert_says(self, page, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, page.text)


class Figures(ReportTest):
    def test_a_run(self):
        rules = SECRET_RULE.replace("alert", "drop").replace("sid:", "priority:1; sid:")
        rules += 'alert dns any any -> any any (msg:"name"; dns.query; content:"bad"; sid:2;)\n'
        rules += 'alert tls any any -> any any (msg:"sni"; tls.sni; content:"bad"; sid:3;)\n'
        rules += "alert tcp any any -> any any (nonsense; sid:4;)\n"
        capture = secret_capture().wait(600)
        for _ in range(3):
            capture.udp(
                traffic.dns_query("bad.example"), client="2001:db8::1", server="2001:db8::2"
            )
        capture.tcp(port=443).open().send(traffic.tls_client_hello("bad.test")).close()
        capture.add_frame(bytes(12) + b"\x08\x06" + bytes(28))
        run = self.inspect(capture, rules, "--simulate-ips")
        self.assertIn("report.html", self.nidsd("--report", run.logs).stderr)
        file = run.logs / "report.html"
        self.assertEqual(file.stat().st_mode & 0o007, 0)
        page = Page(file.read_text())

        self.assertEqual(
            page.tables["Alerts over time"],
            [
                ["2023-11-14 22:13:20", "1", "0", "0", "0"],
                ["2023-11-14 22:23:20", "0", "0", "4", "0"],
            ],
        )
        self.assertEqual(
            [(row[0], row[1], row[4]) for row in page.tables["Alerts by rule"]],
            [
                ("name sid 2", "Low", "3"),
                ("secret sid 1 · 1 blocked", "High", "1"),
                ("sni sid 3", "Low", "1"),
            ],
        )
        self.assertEqual(page.tables["Sources"], [["2001:db8::1", "Low", "3"], [HOME, "High", "2"]])
        self.assertEqual(page.tables["Destinations"][1], [OUTSIDE, "High", "2"])
        ledger = {row[0].split()[0]: int(row[1]) for row in page.tables["The ledger"]}
        packets = run.summary["packets"]
        self.assert_has(ledger, Seen=packets["seen"], Inspected=packets["inspected"], Lost=0)
        self.assert_has(ledger, Skipped=sum(packets["skipped"].values()), **packets["skipped"])
        verdicts = "would have forwarded {forwarded} packets and blocked {blocked}."
        verdicts = verdicts.format(**run.summary["inline"])
        self.assert_says(page, verdicts, "not IP, such as ARP")
        self.assert_says(page, "Hostwww.example.com", "URL/secret", "SNIbad.test")
        self.assert_says(page, "DNS namebad.example", "[2001:db8::2]:53")
        self.assert_says(page, "1 rule did not load", "test.rules:4")
        self.assertNotRegex(page.text, "The logs hold|different runs")

        (run.logs / "summary.json").unlink()
        killed = self.report(run.logs)
        self.assertCountEqual(killed.tables["The ledger"], page.tables["The ledger"])
        self.assert_says(killed, "left no usable summary", "1 rule did not load")
        self.assert_says(killed, verdicts)

    def test_rotated_logs_count_once(self):
        self.write("logs/eve.json", alert())
        self.write("logs/eve.json.1", alert() * 2)
        self.write("logs/eve.json.1.gz", gzip.compress(alert().encode() * 2))
        self.write("logs/eve.json.2.gz", gzip.compress(alert().encode() * 4))
        self.write("logs/eve-2023-11-14.json", alert() * 8)
        self.write("logs/eve.json.bak", alert() * 16)
        (self.folder / "logs/eve.json.3").symlink_to("eve.json")
        os.mkfifo(self.folder / "logs/eve.json.4")
        page = self.report()
        self.assertEqual(page.tables["Sources"], [[HOME, "Low", "15"]])
        self.assert_says(page, "There is no ledger")

    def test_years_zones_and_stray_times(self):
        lines = [alert(f"{year}-03-01T00:30:00", zone="+0100") for year in range(2019, 2024)] * 4
        lines += [alert("2020-02-29T23:30:00", severity=2), alert("1970-01-01T00:00:00")]
        lines += [alert("2106-02-07T06:28:15"), alert("never", severity=9)]
        self.write("logs/eve.json", "".join(lines))
        page = self.report()
        self.assertEqual(len(page.tables["Alerts over time"]), 5)
        self.assertEqual(page.tables["Alerts over time"][1], ["2020-03-01", "0", "1", "4", "0"])
        self.assert_says(page, "Each bar is 1 month", "UTC+01:00", "1 alert with no usable time")
        self.assert_says(page, "before the rest, dated 1970-01-01", "after the rest, dated 2106")

    def test_long_lists_are_cut_and_a_rare_grave_alert_is_sampled(self):
        lines = [alert(sid=n % 60, src_ip=f"10.0.0.{n}") for n in range(250)]
        lines += [alert(sid=99, severity=1, http={"url": "/rare" + "x" * 5000})]
        self.write("logs/eve.json", "".join(lines))
        page = self.report()
        self.assertEqual(len(page.tables["Sources"]), 200)
        self.assert_says(page, "leaves out 51 sources with 51 alerts", "50 of 251", "/rarex", "x…")

    def test_damage_is_counted(self):
        flow = '{"timestamp":"x","event_type":"flow","flow":{"age":1}}\n'
        sound = ["\0" * 9 + alert(), flow, "\n", alert(big=2**64 - 1, host="a\0\u202eb", src_ip=[])]
        damaged = ["text\n", flow[:-9] + alert(), alert()[:-2] + "\n", '{"event_type":"alert"}\n']
        damaged += ['{"event_type":"alert","a":' + "[" * 9999 + "}\n"]
        damaged += [alert(padding="," * 1_000_001)]
        overlong = alert(payload="x" * (4 << 20))
        self.write("logs/eve.json", "".join([*damaged, overlong, *sound, alert()[:30]]))
        self.write("logs/eve.json.1.gz", gzip.compress(alert().encode())[:-4])
        self.write("logs/eve.json.2.zst", b"\x28\xb5\x2f\xfd" + bytes(9))
        self.write("logs/summary.json", '{"packets"')
        page = self.report()
        self.assertEqual(page.tables["Destinations"], [[OUTSIDE, "Low", "3"]])
        self.assert_says(page, ": 7 damaged lines", ": 1 overlong line", ": 2 files, wholly")
        self.assert_says(page, "summary.json is not used: it is damaged", r"a\x00\u202eb")


class Ledger(ReportTest):
    def test_several_runs_in_one_folder(self):
        self.write("logs/eve.json", alert() * 3 + stats(packets={"seen": 7}))
        self.write("logs/summary.json", summary(events_lost=5))
        page = self.report()
        self.assert_says(page, "hold 3 alerts, but the ledger's run raised 1", "lost 5 events")
        self.assert_says(page, "they are of different runs")
        self.assertEqual(page.tables["The ledger"][0][1], "1")

    def test_a_summary_from_before_a_killed_run(self):
        packets = {"seen": 9, "inspected": 6, "lost": {"capture": {"ring_full": 2, "new": 1}}}
        self.write("logs/eve.json", stats(packets=packets) + stats()[:-9] + "}\n")
        os.utime(self.folder / self.write("logs/summary.json", summary()), (1, 1))
        page = self.report()
        self.assert_says(page, "of an earlier run", "does not know", "1 damaged line")
        self.assertIn(
            ["capture.ring_full the capture ring was full", "2", "22.2%"], page.tables["The ledger"]
        )

    def test_a_newer_summary_is_refused(self):
        self.write("logs/eve.json", "")
        self.write("logs/summary.json", summary(format_version=2))
        self.assert_says(self.report(), "of a newer nidsd", "There is no ledger")

    def test_suricatas_counters(self):
        counters = stats(decoder={"pkts": 90}, capture={"kernel_drops": 10}, detect={"alert": 1})
        self.write("logs/eve.json", alert(dns={"query": [{"rrname": "old.example"}]}) + counters)
        page = self.report()
        self.assertEqual([row[1] for row in page.tables["Packets"]], ["90", "10"])
        self.assert_says(page, "DNS nameold.example")


class Mistakes(ReportTest):
    def test_wrong_folders_and_flags(self):
        self.write("logs/eve.json", alert())
        (self.folder / "link").symlink_to("logs/eve.json")
        for status, words, *args in [
            (1, "has no eve.json", "--report", "."),
            (1, "No such file", "--report", "absent"),
            (1, "is a file", "--report", "logs/eve.json"),
            (1, "cannot write", "--report", "logs", "--report-file", "absent/page.html"),
            (1, "name of a log", "--report", "logs", "--report-file", "logs/eve.json"),
            (1, "not a plain file", "--report", "logs", "--report-file", "link"),
            (2, "needs --report", "--report-file", "page.html"),
            (2, "finished run", "--report", "logs", "-r", "input.pcap"),
        ]:
            with self.subTest(args):
                self.assert_one_line(self.nidsd(*args, status=status).stderr, words)

    def test_a_failed_write_keeps_the_old_page(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.write("logs/eve.json", alert())
        self.write("logs/report.html", "old")
        self.nidsd("--report", "logs", status=1, preexec_fn=limit_files, restore_signals=False)
        self.assertEqual(sorted(os.listdir(self.folder / "logs")), ["eve.json", "report.html"])
        self.assertEqual((self.folder / "logs/report.html").read_text(), "old")


class Browser(ReportTest):
    def open_in_chromium(self, file):
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
        flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        flags += [f"--user-data-dir={self.folder / 'browser'}", "--enable-logging=stderr"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        command = ["chromium", *flags, "--dump-dom", file.as_uri()]
        return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, check=True)

    def test_markup_stays_text(self):
        self.need("chromium")
        message = "</bdi><script>document.write('ran')</script><!-- &lt"
        url = "/secret\"'><img/src=x/onerror=alert(1)>"
        host = "<marquee>host"
        interface = "</code><iframe>"
        rules = SECRET_RULE.replace('"secret"', f'"{message}"') + "alert <object> (sid:2;)\n"
        run = self.inspect(Capture().http(http_request(url, headers={"Host": host})), rules)
        # A capture has no interface, so the logs get what a live run would have added.
        lines = [json.dumps({**record, "in_iface": interface}) for record in run.records()]
        (run.logs / "eve.json").write_text("\n".join(lines))
        live = {**run.summary, "interfaces": [{"name": interface, "capture": "<embed>"}]}
        (run.logs / "summary.json").write_text(json.dumps(live))
        logs = run.logs.rename(self.folder / "<video>")
        self.nidsd("--report", logs)

        browser = self.open_in_chromium(logs / "report.html")
        page = Page(browser.stdout)
        self.assertEqual(page.tables["Alerts by rule"][0][0], f"{message} sid 1")
        self.assertEqual(page.tables["Interfaces"][0][0], f"{interface} <embed>")
        self.assert_says(page, f"URL{url}", f"Host{host}", f"Interface{interface}", "<video>")
        tags = {tag for tag, _ in page.elements}
        planted = {"script", "img", "marquee", "iframe", "object", "embed", "video"}
        self.assertEqual(tags & (planted | {"svg"}), {"svg"})
        for _, attributes in page.elements:
            self.assertRegex(attributes.get("href", "#"), "^#")
        [policy] = [found["content"] for _, found in page.elements if "http-equiv" in found]
        self.assertRegex(policy, r"^default-src 'none'; style-src 'sha256-[^']+'; base-uri 'none'")
        # The console would say so if the policy refused the page's own style.
        self.assertNotIn(":CONSOLE", browser.stderr)
