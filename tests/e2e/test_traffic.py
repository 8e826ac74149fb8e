"""Traffic as people capture it: each kind gives the clean capture's alerts, and is named."""

import struct

from harness import ProgramTest
from pcap_file import pcapng_packet, pcapng_section
from traffic import (
    HOME,
    OUTSIDE,
    SYN,
    Capture,
    dns_answer,
    dns_query,
    ethernet,
    http_request,
    http_response,
    icmp,
    tcp,
    tls_client_hello,
    tls_data,
    tls_server_hello,
    udp,
)

OUT = "$HOME_NET any -> $EXTERNAL_NET any"
IN = "$EXTERNAL_NET any -> $HOME_NET any"
RULES = f"""\
alert tcp {OUT} (flow:established,to_server; content:"needle"; sid:1;)
alert http {OUT} (flow:established,to_server; http.uri; content:"/secret"; sid:2;)
alert dns {OUT} (dns.query; content:"evil.example"; sid:3;)
alert tls {OUT} (tls.sni; content:"evil.example"; sid:4;)
alert tcp {OUT} (flow:established,to_server; dsize:>6; content:"needle"; sid:5;)
alert tcp {IN} (flow:established,to_client; content:"thread"; sid:11;)
alert http {IN} (flow:established,to_client; file.data; content:"payload"; sid:12;)
alert dns {IN} (dns.answers.rrname; content:"evil.example"; sid:13;)
alert tls {IN} (flow:to_client; tls.random; content:"|00 01 02 03|"; sid:14;)
"""
TO_SERVER = [1, 2, 3, 4, 5]
TO_CLIENT = [11, 12, 13, 14]
ALL = TO_SERVER + TO_CLIENT
ETHERNET, RAW, COOKED, WIRELESS = 1, 101, 113, 105
HOME6, OUTSIDE6 = "2001:db8:1::10", "2001:db8:2::80"


def conversations(client=HOME, server=OUTSIDE, *, idle=0, padding=0):
    """One flow for each protocol. "idle" seconds follow the handshakes."""
    capture = Capture()
    raw, web, tls = (capture.tcp(client, server, port).open() for port in (999, 80, 443))
    capture.wait(idle)
    filler = b"." * padding
    raw.send(b"\1a needle" + filler, 9000).reply(b"\1a thread" + filler, 9000).close()
    web.send(http_request("/secret", body=filler), 9000)
    web.reply(http_response(b"payload" + filler), 9000).close()
    tls.send(tls_client_hello("evil.example")).reply(tls_server_hello())
    tls.send(tls_data(bytes(40))).close()
    query = dns_query("evil.example")
    return capture.udp(query, dns_answer(query), client, server)


def rewritten(capture, change):
    """Each frame is replaced by those that change() returns."""
    return Capture([(time, new) for time, frame in capture.frames for new in change(frame)])


def from_client(frame):
    return frame[5] == 2


def is_tcp(frame):
    return frame[23] == 6


def patched(frame, at, data):
    return frame[:at] + data + frame[at + len(data) :]


def tagged(frame, vlan):
    return frame[:12] + struct.pack("!HH", 0x8100, vlan) + frame[12:]


def offloaded():
    def spoil(frame):
        at = 50 if is_tcp(frame) else 40
        return [patched(frame, at, b"\x12\x34") if from_client(frame) else frame]

    return rewritten(conversations(), spoil)


def without_handshakes():
    capture = conversations()
    return Capture(capture.frames[9:])


def one_direction(client):
    return rewritten(conversations(), lambda frame: [frame] * (from_client(frame) == client))


def snapped(capture, length):
    data = Capture().pcap()
    for time, frame in capture.frames:
        kept = frame[:length]
        data += struct.pack("<IIII", *divmod(time, 1_000_000), len(kept), len(frame)) + kept
    return data


def pcapng(capture, link_types):
    """The frames take turns on interfaces of these types."""
    data = pcapng_section(link_types)
    for number, (time, frame) in enumerate(capture.frames):
        interface = number % len(link_types)
        forms = {RAW: frame[14:], COOKED: struct.pack("!HHH8x", 0, 1, 6) + frame[12:]}
        packet = forms.get(link_types[interface], frame)
        data += pcapng_packet(time, packet, interface)
    return data


class TrafficTest(ProgramTest):
    def check(self, capture, sids, noticed, *args, rules=RULES):
        """Returns all that is said about the traffic."""
        for workers in ("2", "1"):
            result = self.inspect(capture, rules, "--workers", workers, *args)
            notices = result.summary["noticed"]
            self.assertEqual(result.summary["workers"], int(workers))
            self.assertEqual((result.sids, [each["kind"] for each in notices]), (sids, noticed))
        said = [each.get(part, "") for each in notices for part in ("what", "cost", "help")]
        for words in said:
            self.assertIn(words, result.stdout)
        self.assertEqual("Noticed" in result.stdout, bool(noticed))
        return " ".join(said)


class Kinds(TrafficTest):
    def test_nothing_is_said_of_a_clean_capture(self):
        capture = conversations().udp(b"hello", client="fe80::1", server="ff02::fb", port=5353)
        for _ in range(3):
            capture.add(tcp((HOME, 5), (OUTSIDE, 6), SYN)).wait(1)
        self.check(capture, ALL, [])

    def test_checksum_offload(self):
        self.check(offloaded(), ALL, ["checksum_offload"])

    def test_an_offloaded_checksum_may_be_right_by_chance(self):
        right, spoiled = conversations().frames, offloaded().frames
        acknowledgements = {2, 5, 8}  # that end the three handshakes
        frames = [(right if at in acknowledgements else spoiled)[at] for at in range(len(right))]
        self.check(Capture(frames), ALL, ["checksum_offload"])

    def test_segments_joined_by_the_card_keep_a_stale_checksum(self):
        capture = rewritten(
            conversations(padding=5000),
            lambda frame: [patched(frame, 50, b"\x12\x34") if len(frame) > 1514 else frame],
        )
        said = self.check(capture, ALL, ["checksum_offload", "segmentation_offload"])
        self.assertIn("4 TCP segments showed segmentation offload", said)

    def test_an_ip_length_of_zero(self):
        home = ["--set", f"vars.address-groups.HOME_NET=[{HOME},{HOME6}]"]
        for ends, at in (((HOME, OUTSIDE), 16), ((HOME6, OUTSIDE6), 18)):
            capture = rewritten(
                conversations(*ends, padding=5000),
                lambda frame, at=at: [patched(frame, at, bytes(2)) if len(frame) > 1514 else frame],
            )
            self.check(capture, ALL, ["segmentation_offload"], *home)

    def test_no_handshake(self):
        said = self.check(without_handshakes(), ALL, ["no_handshake"])
        self.assertIn("3 TCP connections", said)

    def test_only_the_client_is_seen(self):
        self.check(one_direction(client=True), TO_SERVER, ["one_direction"])

    def test_only_the_server_is_seen(self):
        self.check(one_direction(client=False), TO_CLIENT, ["one_direction"])

    def test_one_direction_without_a_handshake(self):
        for client, sids in ((True, TO_SERVER), (False, TO_CLIENT)):
            capture = rewritten(
                without_handshakes(), lambda frame, c=client: [frame] * (from_client(frame) == c)
            )
            self.check(capture, sids, ["one_direction", "no_handshake"])

    def test_a_vlan_tag_on_one_side(self):
        for side in (True, False):
            capture = rewritten(
                conversations(),
                lambda frame, s=side: [tagged(frame, 7) if from_client(frame) == s else frame],
            )
            self.check(capture, ALL, ["vlan_on_one_side"])

    def test_another_vlan_on_each_side(self):
        capture = rewritten(conversations(), lambda frame: [tagged(frame, 7 + from_client(frame))])
        self.assertIn("vlan.use-for-tracking=no", self.check(capture, ALL, ["one_direction"]))
        self.check(capture, ALL, [], "--set", "vlan.use-for-tracking=no")

    def test_a_long_silence(self):
        self.check(conversations(idle=3600), ALL, ["long_idle"])
        self.check(conversations(idle=3600), ALL, [], "--set", "flow-timeouts.tcp.established=4000")

    def test_the_server_stays_the_server_when_it_breaks_the_silence(self):
        capture = Capture()
        connection = capture.tcp(port=4444).open().send(b"\1hello")
        capture.wait(3600)
        connection.reply(b"\1a thread").send(b"\1a needle").close()
        self.check(capture, [1, 5, 11], ["long_idle"])

    def test_mixed_link_types(self):
        said = self.check(
            pcapng(conversations(), [ETHERNET, RAW, COOKED]), ALL, ["mixed_link_types"]
        )
        self.assertIn("Ethernet, Linux cooked, raw IP", said)

    def test_an_unknown_link_type(self):
        capture = rewritten(conversations(), lambda frame: [frame, frame])
        self.check(pcapng(capture, [ETHERNET, WIRELESS]), ALL, ["unknown_link_type"])

    def test_a_short_snap_length_leaves_the_start_of_each_message(self):
        self.check(snapped(conversations(padding=1000), 256), ALL, ["snap_length"])

    def test_a_snap_length_that_cuts_the_headers_of_every_request(self):
        capture = Capture()
        connection = capture.tcp().open()
        for _ in range(3):
            connection.send(http_request("/secret")).reply(http_response())
        connection.close()
        self.check(snapped(capture, 96), [2, 2, 2], ["snap_length"])


class Encryption(TrafficTest):
    def test_bytes_that_are_no_record_are_not_taken_for_encrypted(self):
        for after, sids in ((b"3\3\3\0\1.", [1, 4, 14]), (tls_data(b"."), [4, 14])):
            capture = Capture()
            tls = capture.tcp(port=443).open().send(tls_client_hello("evil.example"))
            tls.reply(tls_server_hello()).send(tls_data(b"needle") + after).close()
            self.check(capture, sids, [], rules=RULES.replace("dsize:>6", "dsize:1"))


class Duplicates(TrafficTest):
    def test_every_packet_twice(self):
        self.check(rewritten(conversations(), lambda frame: [frame, frame]), ALL, ["duplicates"])

    def test_without_a_handshake(self):
        capture = rewritten(without_handshakes(), lambda frame: [frame, frame])
        self.check(capture, ALL, ["no_handshake", "duplicates"])

    def test_copies_that_were_routed_and_come_later(self):
        frames = conversations().frames
        copies = [(time + 500, patched(frame, 22, b"\x3f")) for time, frame in frames]
        self.check(Capture(sorted(frames + copies)), ALL, ["duplicates"])

    def test_other_flows_have_no_bearing(self):
        queries = [
            ethernet(udp((HOME, 1024 + port), (OUTSIDE, 53), dns_query("evil.example")))
            for port in range(2000)
        ]
        capture = Capture([(10**15 + at, frame) for at, frame in enumerate(queries * 2)])
        self.check(capture, [3] * 2000, ["duplicates"])

    def test_a_burst_and_then_its_copies(self):
        capture = Capture()
        connection = capture.tcp(port=999).open()
        opening = [frame for _, frame in capture.frames for _ in range(2)]
        for number in range(20):
            connection.send(b"\1needle %d" % number)
        burst = [frame for _, frame in capture.frames[3:] if from_client(frame)]
        capture = Capture([(10**15 + at, frame) for at, frame in enumerate(opening + burst * 2)])
        rule = 'alert tcp any any -> any any (dsize:>6; content:"needle"; sid:1;)'
        self.assertEqual(self.inspect(capture, rule).sids, [1] * 20)

    def test_strict_tracking_skips_none_unless_asked(self):
        capture = Capture().add(*[udp((HOME, 5), (OUTSIDE, 53), dns_query("evil.example"))] * 2)
        strict = ["--set", "stream.midstream=no"]
        self.check(capture, [3, 3], ["duplicates_inspected"], *strict)
        self.check(capture, [3], ["duplicates"], *strict, "--set", "flow.skip-duplicates=yes")

    def test_copies_on_another_vlan(self):
        capture = rewritten(conversations(), lambda frame: [tagged(frame, 7), tagged(frame, 8)])
        self.check(capture, sorted(ALL * 2), ["duplicates_across_vlans"])
        self.check(capture, ALL, ["duplicates"], "--set", "vlan.use-for-tracking=no")

    def test_other_datagrams_are_skipped_on_request(self):
        rule = 'alert udp any any -> any any (content:"needle"; sid:1;)'
        capture = Capture().add(*[udp((HOME, 5), (OUTSIDE, 6), b"needle")] * 2)
        self.check(capture, [1, 1], ["duplicates_inspected"], rules=rule)
        self.check(capture, [1], ["duplicates"], "--set", "flow.skip-duplicates=yes", rules=rule)

    def test_a_retry_a_flood_and_another_question_are_no_copies(self):
        def query(name):
            return udp((HOME, 5), (OUTSIDE, 53), dns_query(name))

        evil = query("evil.example")
        self.check(Capture().add(evil).wait(1).add(evil), [3, 3], [])
        self.check(Capture().add(*[evil] * 30), [3] * 29, ["duplicates"])
        twin = patched(query("evil.exampla"), 26, evil[26:28])  # with the same checksum
        self.check(Capture().add(twin, evil), [3], [])

    def test_a_flood_of_datagrams_is_inspected_whole(self):
        rule = 'alert udp any any -> any any (content:"needle"; sid:1;)'
        floods = [udp((HOME, 5), (OUTSIDE, 6), b"needle %d" % number) for number in range(3)]
        capture = Capture().add(*[datagram for datagram in floods for _ in range(10)])
        self.check(capture, [1] * 30, ["duplicates_inspected"], rules=rule)

    def test_a_flood_of_icmp_errors_does_not_end_the_skipping(self):
        queries = [
            udp((HOME, 5), (OUTSIDE, 53), dns_query(f"{number}.evil.example"))
            for number in range(8)
        ]
        error = icmp(OUTSIDE, HOME, 3, 3, queries[0][:28])
        twice = [query for query in queries for _ in range(2)]
        capture = Capture().add(*twice[:8], *[error] * 5, *twice[8:])
        self.assertEqual(self.inspect(capture, RULES).sids, [3] * 8)

    def test_inline_each_copy_gets_its_verdict(self):
        query = ethernet(udp((HOME, 5), (OUTSIDE, 53), b"needle"))
        rule = 'drop udp any any -> any any (content:"needle"; sid:1;)'
        capture = Capture().add_frame(query).add_frame(query)
        result = self.inspect(capture, rule, "--simulate-ips")
        self.assertEqual(result.summary["inline"]["blocked"], 2)


class HomeNet(TrafficTest):
    def test_no_packet_is_inside(self):
        capture = conversations("198.51.100.7")
        for host in range(40):
            capture.udp(b"hello", client=f"198.51.100.{host}", server=f"100.{host}.0.1", port=9)
        said = self.check(capture, [], ["outside_home_net"])
        self.assertIn("No packet was inside HOME_NET, which is [192.168.0.0/16,", said)
        self.assertIn("outside it: 198.51.100.0/24", said)
        self.check(capture, ALL, [], "--set", "vars.address-groups.HOME_NET=198.51.100.0/24")

    def test_few_are(self):
        capture = conversations()
        for _ in range(40):
            capture.udp(b"hello", client="198.51.100.7", port=9)
        self.assertIn("Only 4 of 44 flows", self.check(capture, ALL, ["outside_home_net"]))

    def test_nothing_is_said_if_no_rule_depends_on_it(self):
        rules = RULES.replace("$HOME_NET", "any").replace("$EXTERNAL_NET", "any")
        self.check(conversations("198.51.100.7"), ALL, [], rules=rules)
        self.check(conversations(HOME6, OUTSIDE6), ALL, [], rules=rules)

    def test_ipv6_when_it_has_none(self):
        capture = conversations().http(http_request("/secret"), client=HOME6, server=OUTSIDE6)
        self.assertIn("2001:db8:1::/48", self.check(capture, ALL, ["ipv6_outside_home_net"]))
        home = f"vars.address-groups.HOME_NET=[{HOME},2001:db8:1::/48]"
        self.check(capture, sorted([*ALL, 2]), [], "--set", home)


class GivenSettings(TrafficTest):
    def test_checksums_are_enforced(self):
        said = self.check(offloaded(), [3, *TO_CLIENT], ["checksums_enforced"], "-k", "all")
        self.assertIn("-k none", said)

    def test_midstream_is_off(self):
        off = ["--set", "stream.midstream=no"]
        self.check(without_handshakes(), [3, 13], ["midstream_off"], *off)
        self.check(conversations(idle=3600), [3, 13], ["midstream_off", "long_idle"], *off)

    def test_async_oneside_is_off(self):
        off = ["--set", "stream.async-oneside=no"]
        said = self.check(one_direction(client=True), [3], ["one_direction"], *off)
        self.assertIn("stream.async-oneside=yes", said)

    def test_duplicates_are_inspected(self):
        capture = rewritten(conversations(), lambda frame: [frame, frame])
        result = self.inspect(capture, RULES, "--set", "flow.skip-duplicates=no")
        self.assertEqual(result.sids.count(3), 2)
        self.assertEqual(result.summary["noticed"][0]["kind"], "duplicates_inspected")
