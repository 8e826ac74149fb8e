"""What the sensor does for itself, whichever back end it has."""

import json
import signal

import traffic
from live import DROP_RULE, NEEDLE_RULE, LiveTest, datagram
from traffic import HOME, OUTSIDE, Capture


class Daemon(LiveTest):
    def test_sighup_opens_the_logs_again(self):
        self.build()
        self.start(NEEDLE_RULE)
        client = self.tap("m0")
        client.send(datagram(b"needle", 1))
        self.sensor.wait_until(lambda: self.logged("alert"), "the first alert")
        (self.logs / "eve.json").rename(self.logs / "eve.1.json")
        self.sensor.signal(signal.SIGHUP)
        self.sensor.wait_until((self.logs / "eve.json").exists, "the new log")
        client.send(datagram(b"needle", 2))
        result = self.finish()
        self.assertEqual([alert["src_port"] for alert in result.alerts], [2])
        self.assert_has(result.records("alert", "eve.1.json")[0], src_port=1, in_iface="m0")

    def test_sighup_starts_a_new_packet_log(self):
        self.build()
        self.start(NEEDLE_RULE, "--set", "packet-log.alerts=yes")
        client = self.tap("m0")
        log = self.logs / "logged.pcap"
        frames = [datagram(b"needle", port) for port in (1, 2)]
        client.send(frames[0])
        self.sensor.wait_until(log.exists, "the first packet")
        old = log.rename(self.logs / "logged.1.pcap")
        (self.logs / "eve.json").unlink()
        self.sensor.signal(signal.SIGHUP)
        self.sensor.wait_until((self.logs / "eve.json").exists, "the new log")
        client.send(frames[1])
        self.finish()
        for path, frame in zip((old, log), frames, strict=True):
            data = path.read_bytes()
            self.assertEqual((data[:24], data[40:]), (Capture().pcap(), frame))

    def test_the_rule_profile_covers_every_worker(self):
        self.build()
        self.start(NEEDLE_RULE, "--profile-rules", "--workers", "2")
        client = self.tap("m0")
        for host in range(1, 21):
            client.send(datagram(b"needle", client=f"192.168.2.{host}"))
        self.sensor.wait_until(lambda: len(self.logged("alert")) == 20, "the alerts")
        self.assertIn("per check", self.finish().stdout)
        profile = json.loads((self.logs / "rule-profile.json").read_bytes())
        self.assert_has(profile["total"], checks=20, matches=20)

    def test_a_simulation_sends_no_reject(self):
        self.build()
        self.start(NEEDLE_RULE.replace("alert", "reject"), "--simulate-ips")
        self.tap("m0").send(datagram(b"needle"))
        result = self.finish()
        self.assert_has(result.summary["inline"], blocked=1)
        self.assertEqual(self.rig.sensor.counters("m0").tx_packets, 0)

    def test_flows_time_out_while_only_filtered_frames_come(self):
        self.build()
        self.start(NEEDLE_RULE, "--set", "flow-timeouts.udp.new=1", "udp port 1", inline=True)
        client = self.tap("m0")
        client.send(datagram(b"hay", 1))

        def ended():
            client.send(datagram(b"hay", 2))
            return self.logged("flow")

        self.sensor.wait_until(ended, "the flow's end")
        self.finish()

    def test_a_match_in_a_tunnel_with_fragments_is_blocked_by_several_workers(self):
        self.build()
        self.start(DROP_RULE.replace("udp", "tcp"), "--workers", "2", inline=True)
        capture = Capture()
        for host in range(1, 21):
            ends = (f"192.168.2.{host}", 5), (OUTSIDE, 9)
            first, second = (
                traffic.gre(HOME, OUTSIDE, traffic.tcp(*ends, traffic.ACK, data, seq=seq, ack=1))
                for seq, data in ((1, b"nee"), (4, b"dle" + bytes(100)))
            )
            second = second[:4] + host.to_bytes(2) + second[6:]  # the datagram's id
            capture.add(first, *traffic.fragments(second, 96))
        self.replay(capture)
        self.assert_has(self.finish().summary["inline"], blocked=20)
