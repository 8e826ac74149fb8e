"""The shipped scripts for scans and floods, with nmap and hping3.

Every target is an address of the namespace's own loopback, and the namespace has no other link.
"""

import subprocess

from trial import Trial

LOOPBACK_6 = "0000:0000:0000:0000:0000:0000:0000:0001"  # as EVE writes it
NMAP = ("nmap", "-n", "--max-retries", "0", "--host-timeout", "30s", "--min-rate", "2000")


class Probing(Trial):
    types = ("notice",)

    def together(self, *commands):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for process in [self.namespace.start(*command, **quiet) for command in commands]:
            process.wait(timeout=60)

    def notices(self, *args):
        """They must be the same with one worker and two."""
        runs = []
        for workers in ("1", "2"):
            result = self.observe("", "--script", "all", "--workers", workers, *args)
            notices = [record["notice"] for record in result.records("notice")]
            runs.append(sorted(notices, key=lambda notice: notice["msg"]))
        self.assertEqual(runs[0], runs[1])
        return runs[0]


def outline(notices):
    return [tuple(map(notice.get, ("note", "src", "dst", "p", "sub"))) for notice in notices]


class Nmap(Probing):
    programs = ("nmap",)

    def test_each_kind_of_scan_is_reported_once(self):
        self.namespace.ip("route add local fd00::/112 dev lo")
        ports = (*NMAP, "-Pn", "-p", "20-79")
        self.together(
            *((*ports, f"-s{kind}", f"127.0.1.{n}") for n, kind in enumerate("STFNXAU", 1)),
            (*ports, "-6", "-sT", "::1"),
            (*NMAP, "-Pn", "-sS", "-p", "445", "127.0.2.0/26"),
            (*NMAP, "-Pn", "-6", "-sT", "-p", "22", "fd00::/122"),
        )
        techniques = ("SYN", "SYN", "FIN", "NULL", "Xmas", "ACK", "UDP")
        notices = self.notices()
        self.assertCountEqual(
            outline(notices),
            [
                *(
                    ("Scan::Port_Scan", "127.0.0.1", f"127.0.1.{n}", None, technique)
                    for n, technique in enumerate(techniques, 1)
                ),
                ("Scan::Port_Scan", LOOPBACK_6, LOOPBACK_6, None, "SYN"),
                ("Scan::Address_Scan", "127.0.0.1", None, 445, "SYN"),
                ("Scan::Address_Scan", LOOPBACK_6, None, 22, "SYN"),
            ],
        )


class Hping(Probing):
    programs = ("hping3", "nmap")

    def test_each_kind_of_flood_is_reported_once_and_hides_no_scan(self):
        hping = ("hping3", "-n", "-q", "-I", "lo", "-c", "400", "-i", "u200", "-p", "8000")
        self.together(
            (*hping, "-S", "127.0.1.1"),
            (*hping, "-S", "--rand-source", "127.0.1.2"),
            (*hping, "-S", "--keep", "127.0.1.3"),
            (*hping, "--udp", "127.0.1.4"),
            (*hping, "--udp", "--rand-source", "127.0.1.5"),
            (*hping, "--udp", "--keep", "-d", "100", "127.0.1.6"),
            (*hping, "--icmp", "--rand-dest", "127.0.3.x"),  # nmap never pings a loopback
            (*NMAP, "-Pn", "-sS", "-p", "20-79", "127.0.1.2"),
        )
        # So low that a busy machine, on which hping3 sends slowly, still reaches them.
        limits = [f"--set=scripts.settings.floods.{key}" for key in ("attempts=100", "udp-rate=50")]
        self.assertCountEqual(
            outline(self.notices(*limits)),
            [
                ("Flood::SYN_Flood", "127.0.0.1", "127.0.1.1", 8000, "one source"),
                ("Flood::SYN_Flood", None, "127.0.1.2", 8000, "many sources"),
                ("Flood::SYN_Flood", "127.0.0.1", "127.0.1.3", 8000, "one source"),
                ("Flood::UDP_Flood", "127.0.0.1", "127.0.1.4", 8000, "one source"),
                ("Flood::UDP_Flood", None, "127.0.1.5", 8000, "many sources"),
                ("Flood::UDP_Flood", "127.0.0.1", "127.0.1.6", 8000, "one source"),
                ("Scan::Ping_Sweep", "127.0.0.1", None, None, None),
                ("Scan::Port_Scan", "127.0.0.1", "127.0.1.2", None, "SYN"),
            ],
        )
