"""Reloading the rules of a running sensor."""

import json
import os
import shutil
import signal

from live import NEEDLE_RULE, LiveTest, datagram
from traffic import Capture, http_request

URI_RULES = """
alert http any any -> any any (http.uri; content:"/login"; flowbits:set,in; noalert; sid:2;)
alert http any any -> any any (msg:"uri"; http.uri; content:"/attack"; flowbits:isset,in; sid:3;)
"""
LIST_RULES = """
alert udp $HOME_NET any -> any any (ip.src; dataset:isset,bad,type ipv4,load bad.lst; sid:1;)
alert udp any any -> any any (ip.src; dataset:set,seen,type ipv4,state seen.lst; sid:2;)
"""


class Reload(LiveTest):
    def reload(self, outcome="rules reloaded"):
        before = self.sensor.output.count(outcome)
        self.sensor.signal(signal.SIGUSR2)
        self.sensor.wait_for(outcome, before + 1)

    def await_alerts(self, count):
        self.sensor.wait_until(lambda: len(self.logged("alert")) >= count, f"alert {count}")

    def test_flows_and_counts_go_on_through_failed_and_good_reloads(self):
        capture = Capture()
        connection = capture.tcp().open().send(http_request("/login"))
        request = http_request("/attack")
        connection.send(request[:8])
        cut = len(capture.frames)
        connection.send(request[8:]).close()
        frames = [frame for _, frame in capture.frames]

        self.build()
        self.start(NEEDLE_RULE + URI_RULES, "--workers", "2", "--profile-rules")
        client = self.tap("m0")
        client.send(*frames[:cut], datagram(b"needle", 1))
        self.write("test.rules", "alert nonsense\n")
        self.reload("the old rules stay: it would leave no rules")
        (self.folder / "test.rules").unlink()
        self.reload("test.rules: No such file")
        (self.folder / "test.rules").mkdir()
        os.mkfifo(self.folder / "test.rules" / "pipe.rules")
        self.reload("pipe.rules is a pipe")
        shutil.rmtree(self.folder / "test.rules")
        client.send(datagram(b"needle", 2))
        self.await_alerts(2)
        added = 'alert udp any any -> any any (msg:"hay"; content:"hay"; priority:1; sid:4;)\n'
        self.write("test.rules", added + URI_RULES + NEEDLE_RULE.replace('"needle"', '"pin"', 1))
        self.reload()
        client.send(*frames[cut:], datagram(b"needle", 3), datagram(b"hay", 4))

        result = self.finish()
        self.assert_all_seen(result, len(frames) + 4)
        messages = sorted(record["alert"]["signature"] for record in result.alerts)
        self.assertEqual(messages, ["hay", "needle", "needle", "pin", "uri"])
        self.assert_has(result.summary["rules"], loaded=4, reloads=1, reloads_failed=3)
        self.assert_has(result.summary["alerts_by_rule"][0], signature="pin", count=3)
        self.assert_has(result.records("stats")[-1]["stats"]["detect"], reloads=1, reloads_failed=3)
        profile = json.loads((self.logs / "rule-profile.json").read_bytes())
        self.assertIn(
            (1, 3), [(rule["signature_id"], rule["matches"]) for rule in profile["rules"]]
        )

    def test_variables_and_lists_are_read_again_and_written_sets_are_kept(self):
        settings = "vars:\n  address-groups:\n    HOME_NET: {}\n"
        self.write("bad.lst", "192.0.2.1\n")
        self.build()
        self.start(LIST_RULES, settings=settings.format("10.0.0.0/8"))
        client = self.tap("m0")
        client.send(datagram(b"a", client="192.0.2.2"))
        self.await_alerts(1)
        self.write("bad.lst", "192.0.2.2\n")
        self.write("settings.yaml", settings.format("192.0.2.0/24"))
        self.reload()
        client.send(datagram(b"a", client="192.0.2.2"), datagram(b"a", client="192.0.2.1"))
        self.sensor.signal(signal.SIGUSR2)  # the end may come at any stage of this one

        alerts = [
            (alert["alert"]["signature_id"], alert["src_ip"]) for alert in self.finish().alerts
        ]
        self.assertEqual(alerts, [(2, "192.0.2.2"), (1, "192.0.2.2"), (2, "192.0.2.1")])
        saved = (self.logs / "datasets/seen.lst").read_text().split()
        self.assertEqual(sorted(saved), ["192.0.2.1", "192.0.2.2"])
