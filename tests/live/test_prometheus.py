"""The Prometheus endpoint of a live sensor."""

import re
import signal
import socket
import subprocess
from pathlib import Path

from harness import PROGRAM
from limits_page import limit
from live import DROP_RULE, NEEDLE_RULE, LiveTest, capture_of, datagram
from rig import TIMEOUT

ROOT = Path(__file__).resolve().parents[2]
SCRAPE = b"GET /metrics HTTP/1.1\r\nHost: sensor\r\n\r\n"
NOT_IP = bytes.fromhex("020000000002 020000000001 88b5") + bytes(50)


class Page:
    def __init__(self, text):
        self.text = text
        lines = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
        self.samples = {series: float(value) for series, _, value in lines}

    def __getitem__(self, series):
        return self.samples[series]

    def sum(self, name):
        values = [value for series, value in self.samples.items() if series.split("{")[0] == name]
        assert values, name
        return sum(values)


class Scraper:
    address = ("127.0.0.1", 19917)

    def start(self, *args, **options):
        self.rig.sensor.ip("link set lo up")
        super().start(*args, **options)

    def connect(self, address=None):
        address = address or self.address
        family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        client = self.enterContext(self.rig.sensor.socket(family, socket.SOCK_STREAM))
        client.settimeout(TIMEOUT)
        client.connect(address)
        return client

    def ask(self, request):
        """The head and the body of the reply."""
        with self.connect() as client, client.makefile("rb") as reply:
            client.sendall(request)
            head, _, body = reply.read().decode().partition("\r\n\r\n")
        return head, body

    def scrape(self):
        """Every page's ledgers must add up."""
        head, body = self.ask(SCRAPE)
        self.assertIn(f"Content-Length: {len(body.encode())}\r\n", head)
        page = Page(body)
        for scope, rest in (
            ("", "inspected"),
            ("worker_", "inspected"),
            ("interface_", "to_workers"),
        ):
            seen, *parts = (
                page.sum(f"nidsd_{scope}packets_{word}_total")
                for word in ("seen", rest, "lost", "skipped")
            )
            self.assertEqual(seen, sum(parts), scope)
        return page

    def scrape_when(self, series, value):
        self.sensor.wait_until(lambda: self.scrape()[series] == value, f"{series} {value}")
        return self.scrape()

    def listening(self):
        lines = self.rig.sensor.run("ss", "-Hltn").stdout.splitlines()
        return [line.split()[3] for line in lines]


class Endpoint(Scraper, LiveTest):
    def test_a_scrape_has_the_summarys_figures_and_passes_promtool(self):
        self.need("promtool")
        self.build()
        rules = NEEDLE_RULE + "alert nonsense\n"
        self.start(rules, "--prometheus", "--workers", "2", "--runmode", "autofp")
        self.assertEqual(self.listening(), ["127.0.0.1:19917"])
        flood = [datagram(b"needle" if port < 8 else b"hay", port) for port in range(1, 51)]
        sent = self.replay(capture_of([*flood, NOT_IP]))
        self.scrape_when("nidsd_packets_seen_total", sent)
        page = self.scrape_when('nidsd_interface_packets_seen_total{interface="m0"}', sent)
        self.assert_has(
            page.samples,
            **{
                "nidsd_alerts_total": 7,
                "nidsd_events_lost_total": 0,
                "nidsd_engine_decoder_udp_total": 50,
                'nidsd_packets_skipped_total{stage="decode",reason="not_ip"}': 1,
                'nidsd_packets_lost_total{stage="capture",reason="ring_full"}': 0,
                'nidsd_rules{state="loaded"}': 1,
                'nidsd_rules{state="malformed"}': 1,
                'nidsd_worker_memory_limit_bytes{worker="1",setting="defrag.memcap"}': 16 << 20,
            },
        )
        self.assertEqual(page.sum("nidsd_worker_flows"), 50)
        for name in ("nidsd_reader_busy_seconds_total", "process_resident_memory_bytes"):
            self.assertGreater(page[name], 0, name)
        check = subprocess.run(
            ["promtool", "check", "metrics"], input=page.text, capture_output=True, text=True
        )
        self.assertEqual(check.returncode, 0, check.stdout + check.stderr)

        names = set(re.findall(r"^# TYPE (\S+)", page.text, re.MULTILINE))
        alerting = (ROOT / "packaging/prometheus/nidsd.rules.yml").read_text()
        self.assertLessEqual(set(re.findall(r"nidsd_\w+", alerting)), names)
        manual = (ROOT / "docs/monitoring.md").read_text()
        by_rule = re.compile(r"nidsd_(engine|interface_(capture|transmit|handoff))_")
        unlisted = [name for name in names if not by_rule.match(name) and f"`{name}`" not in manual]
        self.assertEqual(unlisted, [])
        summary = self.finish().summary
        self.assertEqual(page["nidsd_packets_inspected_total"], summary["packets"]["inspected"])

    def test_verdicts_and_reloads_are_counted(self):
        self.build()
        self.start(DROP_RULE, "--prometheus", "0", inline=True)
        self.address = ("127.0.0.1", int(re.search(r":(\d+)/metrics", self.sensor.output)[1]))
        self.replay(capture_of([datagram(b"needle", 1), datagram(b"hay", 2), datagram(b"hay", 3)]))
        page = self.scrape_when('nidsd_inline_packets_total{verdict="forwarded"}', 2)
        self.assertEqual(page['nidsd_inline_packets_total{verdict="blocked"}'], 1)
        self.assertEqual(page['nidsd_engine_ips_drops_total{reason="rules"}'], 1)
        self.assertEqual(page["nidsd_last_reload_successful"], 1)

        (self.folder / "test.rules").unlink()
        self.sensor.signal(signal.SIGUSR2)
        failed = self.scrape_when('nidsd_reloads_total{result="failed"}', 1)
        self.assertEqual(failed["nidsd_last_reload_successful"], 0)
        self.write("test.rules", DROP_RULE + NEEDLE_RULE.replace("sid:1", "sid:2"))
        self.sensor.signal(signal.SIGUSR2)
        done = self.scrape_when('nidsd_reloads_total{result="done"}', 1)
        self.assertEqual(done["nidsd_last_reload_successful"], 1)
        self.assertEqual(done['nidsd_rules{state="loaded"}'], 2)
        loaded_at = "nidsd_rules_load_time_seconds"
        self.assertEqual(failed[loaded_at], page[loaded_at])
        self.assertGreater(done[loaded_at], page[loaded_at])
        self.finish()

    def test_bad_and_slow_clients_keep_nobody_out(self):
        self.build()
        self.address = ("::1", 9100)
        self.rig.sensor.sysctl("ipv6.conf.lo.disable_ipv6", 0)
        self.start(NEEDLE_RULE, settings="prometheus: {enabled: yes, listen: '[::1]:9100'}")
        for count in range(50):
            self.connect().sendall(SCRAPE if count % 2 else SCRAPE[:20])
        longest = limit("A request for metrics")
        for request, status in (
            (b"GET / HTTP/1.0\r\n\r\n", 404),
            (b"POST /metrics HTTP/1.1\r\n\r\n", 405),
            (b"\x16\x03\x01\0\n\n", 400),
            (b"GET /metrics HTTP/1.1\r\nX: ".ljust(longest - 4, b"x") + b"\r\n\r\n", 200),
            (b"GET /metrics HTTP/1.1\r\nX: ".ljust(longest, b"x"), 431),
        ):
            self.assertTrue(self.ask(request)[0].startswith(f"HTTP/1.1 {status} "), request[:30])
        head, body = self.ask(SCRAPE.replace(b"GET", b"HEAD"))
        self.assertEqual((head.split()[1], body), ("200", ""))
        self.tap("m0").send(datagram(b"needle"))
        self.scrape_when("nidsd_alerts_total", 1)

        second = self.rig.sensor.run(
            PROGRAM,
            "-i",
            "m1",
            "-l",
            self.folder / "second",
            "--prometheus=[::1]:9100",
            check=False,
        )
        self.assertEqual(second.returncode, 1)
        self.assertIn("cannot listen on [::1]:9100: Address already in use", second.stderr)
        self.finish()


class Polling(Scraper, LiveTest):
    back_end = "dpdk"

    def test_empty_polls_take_cpu_time_and_are_no_load(self):
        self.build()
        self.start(NEEDLE_RULE, "--prometheus")

        def polled_in_vain():
            page = self.scrape()
            busy = page.sum("nidsd_worker_busy_seconds_total")
            return page["process_cpu_seconds_total"] > 10 * busy > 0

        self.sensor.wait_until(polled_in_vain, "a worker that runs and is idle")
        self.finish()
