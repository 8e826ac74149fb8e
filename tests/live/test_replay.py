"""Replayed traffic raises the alerts that its capture file does."""

from collections import Counter

import traffic
from harness import SECRET_RULE
from live import NEEDLE_RULE, PASSIVE, capture_of, datagram, for_back_ends
from rig import BACK_ENDS
from traffic import HOME, OUTSIDE, Capture, http_request

PAIRS = 24
RULES = (
    SECRET_RULE
    + """\
alert http any any -> any any (msg:"body"; http.response_body; content:"treasure"; sid:2;)
alert dns any any -> any any (msg:"dns"; dns.query; content:"bad.example"; sid:3;)
alert tls any any -> any any (msg:"tls"; tls.sni; content:"bad.example"; sid:4;)
alert udp any any -> any any (msg:"udp"; content:"needle"; sid:5;)
alert udp any any -> any 9 (msg:"ask"; content:"ask"; flowbits:set,asked; noalert; sid:6;)
alert udp any 9 -> any any (msg:"answer"; content:"answer"; flowbits:isset,asked; sid:7;)
"""
)


def add_exchange(connection):
    """Each of its two alerts needs several segments."""
    response = traffic.http_response(bytes(1501) + b"treasure" + bytes(500))
    connection.open().send(http_request("/secret"), size=40)
    connection.reply(response, size=response.index(b"sure") // 2).close()


def add_fragments(capture, client):
    """The answer raises its alert only where the fragments reach the same worker."""
    ends = (client, capture.new_port()), (OUTSIDE, 9)
    capture.add(*reversed(traffic.fragments(traffic.udp(*ends, bytes(22) + b"ask needle"), 16)))
    capture.add(traffic.udp(*reversed(ends), b"answer"))


def add_tunnel(capture, client):
    ends = (client, capture.new_port()), (OUTSIDE, 9)
    capture.add(traffic.gre(client, HOME, traffic.udp(*ends, b"ask needle")))
    capture.add(traffic.gre(HOME, client, traffic.udp(*reversed(ends), b"answer")))


def mixed_capture():
    capture = Capture()
    query = traffic.dns_query("bad.example")
    for number in range(1, PAIRS + 1):
        client = f"10.1.{number}.{number * 7}"
        add_exchange(capture.tcp(client, vlans=[(), (10,), (20, 30)][number % 3]))
        add_exchange(capture.tcp(f"2001:db8::{number:x}", "2001:db8:1::80"))
        capture.udp(query, traffic.dns_answer(query), client)
        tls = capture.tcp(client, port=443).open().send(traffic.tls_client_hello("bad.example"))
        tls.reply(traffic.tls_server_hello()).close()
        add_fragments(capture, client)
        add_tunnel(capture, client)
    return capture


def alerts_of(result, vlans=True):
    members = ["src_ip", "src_port", "dest_ip", "dest_port", "proto"] + ["vlan"] * vlans
    return Counter(
        (alert["alert"]["signature_id"], *(str(alert.get(name)) for name in members))
        for alert in result.alerts
    )


class Comparing:
    def assert_same_alerts(self, result, capture):
        routed = self.rig.routed
        expected = self.inspect(capture, RULES, *["--simulate-ips"] * routed)
        self.assertEqual(set(expected.sids), {1, 2, 3, 4, 5, 7})
        self.assertEqual(alerts_of(result, not routed), alerts_of(expected, not routed))


@for_back_ends(*BACK_ENDS)
class Replay(Comparing):
    def check(self, *args, queues, workers):
        capture = mixed_capture()
        self.build(queues=queues)
        self.start(RULES, "--workers", str(workers), *args)
        sent = self.replay(capture)
        result = self.finish()
        self.assertEqual(sent, len(capture.frames))
        joined = 2 * PAIRS if self.back_end == "dpdk" else 0  # net_af_packet joins fragments
        self.assert_all_seen(result, sent - joined)
        self.assert_same_alerts(result, capture)
        shares = [worker["counters"].get("decoder.pkts") for worker in result.summary["by_worker"]]
        self.assertEqual([bool(share) for share in shares], [True] * workers)
        return result

    def test_one_worker(self):
        self.check(queues=1, workers=1)

    def test_one_worker_on_two_queues(self):
        self.check(queues=2, workers=1)

    def test_two_workers_on_two_queues(self):
        result = self.check(queues=2, workers=2)
        [interface] = result.summary["interfaces"]
        self.assertEqual(interface["queues"], 2)
        if self.back_end in ("af-packet", "pcap"):
            self.assertEqual(interface["counters"].get("handoff.frames", 0), 0)

    def test_a_reader_hands_frames_to_three_workers(self):
        result = self.check("--runmode", "autofp", queues=2, workers=3)
        self.assertGreater(result.summary["interfaces"][0]["counters"]["handoff.frames"], 0)


@for_back_ends(*PASSIVE)
class TwoInterfaces(Comparing):
    def start_on_both(self, *args):
        self.build(second_link=True)
        self.start(RULES, *args, watch=("m0", "m2"))

    def test_each_has_its_own_ledger(self):
        self.start_on_both("--workers", "2")
        self.replay(capture_of([datagram(b"needle", 1)] * 3), port="m0")
        self.replay(capture_of([datagram(b"needle", 2)] * 5), port="m2")
        result = self.finish()
        seen = {item["name"]: item["packets"]["seen"] for item in result.summary["interfaces"]}
        self.assertEqual(list(seen.values()), [3, 5])
        self.assertEqual(Counter(alert["in_iface"] for alert in result.alerts), seen)

    def test_a_flows_directions_may_come_on_either(self):
        capture = Capture()
        for number in range(PAIRS):
            add_exchange(capture.tcp(f"10.1.0.{number}"))
        self.start_on_both("--workers", "2")
        taps = {1: self.tap("m0"), 2: self.tap("m2")}
        for _, frame in capture.frames:
            last_byte_of_source_mac = frame[11]
            taps[last_byte_of_source_mac].send(frame)
        result = self.finish()
        self.assert_all_seen(result, len(capture.frames))
        self.assertEqual(alerts_of(result), alerts_of(self.inspect(capture, RULES)))
        self.assertEqual(len(result.records("flow")), PAIRS)


@for_back_ends(*PASSIVE)
class Filter:
    def check(self, *args):
        self.build()
        self.start(NEEDLE_RULE, *args)
        self.replay(capture_of(datagram(b"needle", port) for port in (1, 2, 3, 2)))
        result = self.finish()
        self.assertEqual([alert["src_port"] for alert in result.alerts], [2, 2])
        self.assertEqual(result.summary["packets"]["inspected"], 2)

    def test_on_the_command_line(self):
        self.check("udp", "and", "src port 2")

    def test_in_a_file(self):
        self.check("-F", self.write("filter.bpf", "not (port 1 or port 3)\n"))
