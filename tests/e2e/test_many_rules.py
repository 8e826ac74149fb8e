"""The rules that tools/rulescale makes load, and leave the alerts of the first copy alone."""

import re

import multiply_rules
from harness import ProgramTest
from traffic import Capture, http_request, http_response

RULES = [
    "# not a rule",
    'alert http $HOME_NET any -> any 80 (http.uri; content:"/login|3f|user"; pcre:"/us[a-z]r\\d/";'
    " flowbits:set,seen; noalert; sid:1;)",
    'drop tcp ![192.0.2.1, 192.0.2.9] any -> any any (content:"Welcome\\; in"; flowbits:isset,seen;'
    " sid:2;)",
    'alert tcp any any -> any any (content:"login"; pcre:"/^./R"; sid:3;)',
]


class ManyRulesTest(ProgramTest):
    def run_with(self, shape, times):
        capture = Capture()
        capture.http(http_request("/login?user1"), http_response(b"Welcome; in"))
        rules = list(multiply_rules.multiply(RULES, times, shape))
        result = self.inspect(capture.pcap(), "".join(rules), "--set=packet-alert-max=1000")
        self.assertEqual(result.summary["rules"]["loaded"], 3 * times)
        return rules, re.findall(r'"signature_id":(\d+)', (result.logs / "eve.json").read_text())

    def test_realistic_copies_differ_and_change_no_alert(self):
        rules, sids = self.run_with("realistic", 50)
        self.assertEqual(len({rule.partition("sid:")[0] for rule in rules}), len(rules))
        self.assertEqual([sid for sid in sids if int(sid) < multiply_rules.FIRST_SID], ["3", "2"])
        self.assertGreater(len(sids), 2)  # some copies keep their literals

    def test_each_copy_shares_the_expressions_that_the_rules_share(self):
        twins = [f'alert tcp any any -> any any (pcre:"/password/"; sid:{sid};)' for sid in (1, 2)]
        rules = "".join(multiply_rules.multiply(twins, 10, "realistic"))
        self.assertEqual(len(set(re.findall(r'pcre:"[^"]*"', rules))), 10)

    def test_the_unkind_shapes_load(self):
        for shape in ("own-header", "own-flowbit", "one-literal"):
            with self.subTest(shape):
                self.run_with(shape, 20)
