"""iprep and geoip."""

import mmdb
import traffic
from harness import ProgramTest
from traffic import Capture

GERMAN, FRENCH, NOWHERE = "198.51.100.7", "203.0.113.9", "192.168.1.1"
REPUTATION = """
reputation-categories-file: categories.txt
default-reputation-path: lists
reputation-files: [hosts, networks]
"""


def rules(keyword, values):
    header = "alert ip any any -> any any"
    return "".join(f"{header} ({keyword}:{text}; sid:{n};)\n" for n, text in enumerate(values, 1))


def datagrams(*pairs):
    return Capture().add(*(traffic.udp((source, 5), (target, 6), b"x") for source, target in pairs))


class AddressTest(ProgramTest):
    def assert_matches(self, keyword, capture, expected, settings):
        """For each value of the keyword, the numbers of the packets on which it alerts."""
        result = self.inspect(capture, rules(keyword, expected), settings=settings)
        self.assertEqual(result.summary["rules"]["loaded"], len(expected), result.stderr)
        found = {value: [] for value in expected}
        for alert in result.alerts:
            found[list(expected)[alert["alert"]["signature_id"] - 1]].append(alert["pcap_cnt"])
        self.assertEqual(found, expected)

    def explanation(self, keyword, value, settings):
        self.write("input.pcap", datagrams((NOWHERE, GERMAN)).pcap())
        args = "-S", self.write("a.rules", rules(keyword, [value])), "-r", "input.pcap"
        return self.nidsd(*args, "-c", self.write("a.yaml", settings), "--explain", "1").stdout


class Reputation(AddressTest):
    def setUp(self):
        super().setUp()
        self.write("categories.txt", "1,Bad,Known to be bad\n2,Other,\n")
        self.write("lists/hosts", f"{GERMAN},1,100\n{FRENCH},2,1\n")
        self.write("lists/networks", "198.51.100.0/24,1,10\n203.0.113.0/24,1,0\n2001:db8::/32,1,5")

    def test_each_direction_of_a_flow_is_tested_once(self):
        capture = datagrams(
            (NOWHERE, GERMAN), (GERMAN, FRENCH), ("::1", "2001:db8::1"), (NOWHERE, GERMAN)
        )
        expected = {
            "dst,Bad,>,99": [1],
            "src, Bad, =, 100": [2],
            "dst,Bad,<=,5": [2, 3],
            "both,Bad,isset": [2],
            "any,Bad,>=,100": [1, 2],
            "src,Bad,isnotset": [1, 3],
            "both,Other,isnotset": [1, 3],
        }
        self.assert_matches("iprep", capture, expected, REPUTATION)

    def test_mistakes(self):
        text = rules("iprep", ["src,Nice,isset", "up,Bad,isset", "src,Bad,>", "src,Bad,>,1,2"])
        result = self.inspect(Capture(), text, settings=REPUTATION)
        self.assertEqual(result.summary["rules"]["malformed"], 4)
        self.assertIn("'Nice' is no category", result.stderr)
        self.write("lists/hosts", '"1.2.3.4";1;1\n')
        self.assertNotIn("lists/hosts", self.inspect(Capture(), text, settings=REPUTATION).stderr)
        self.write("lists/hosts", "1.2.3.4 1 1\n")
        result = self.inspect(Capture(), text, settings=REPUTATION, status=1)
        self.assert_one_line(result.stderr, "lists/hosts:1: expected an address")

    def test_explain_gives_the_scores(self):
        text = self.explanation("iprep", "any,Bad,>,100", REPUTATION)
        self.assertIn("The source has no score in that category.", text)
        self.assertIn("The destination has the score 100.", text)


class Countries(AddressTest):
    settings = "geoip-database: countries.mmdb"

    def setUp(self):
        super().setUp()
        countries = {"198.51.100.0/24": "DE", "203.0.113.0/24": "FR", "2001:db8::/32": "JP"}
        records = {network: {"country": {"iso_code": code}} for network, code in countries.items()}
        self.write("countries.mmdb", mmdb.database({**records, "192.168.0.0/16": {}}))
        if "no libmaxminddb" in self.inspect(Capture(), "", settings=self.settings).stderr:
            self.skipTest("this build has no libmaxminddb")

    def test_every_packet_is_tested(self):
        capture = datagrams(
            (NOWHERE, GERMAN), (GERMAN, FRENCH), ("::1", "2001:db8::1"), (NOWHERE, GERMAN)
        )
        expected = {
            "DE": [1, 2, 4],
            "src,DE": [2],
            "dst,FR,JP": [2, 3],
            "both, de, fr": [2],
            "dst,!DE,FR": [3],
            "src,!US": [2],
        }
        self.assert_matches("geoip", capture, expected, self.settings)

    def test_mistakes(self):
        result = self.inspect(Capture(), rules("geoip", ["DEU", "src", "DE,!FR", "DE"]))
        self.assert_has(result.summary["rules"], malformed=3, unsupported=1)
        self.write("countries.mmdb", "not a database")
        result = self.inspect(Capture(), rules("geoip", ["DE"]), settings=self.settings)
        self.assertIn("geoip-database: countries.mmdb:", result.stderr)
        self.assert_has(result.summary["rules"], unsupported=1)

    def test_explain_gives_the_country(self):
        text = self.explanation("geoip", "dst,FR", self.settings)
        self.assertIn("The destination is in DE.", text)
        self.assertNotIn("The source", text)
