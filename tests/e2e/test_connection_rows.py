"""conn.log and weird.log, and the uid that joins a connection's rows and events."""

import json
import struct
from collections import Counter

from harness import SECRET_RULE, ProgramTest
from traffic import (
    ACK,
    FIN,
    HOME,
    OUTSIDE,
    PSH,
    RST,
    START,
    SYN,
    UDP,
    URG,
    Capture,
    dns_answer,
    dns_query,
    ethernet,
    gre,
    http_request,
    http_response,
    icmp,
    ip,
    tcp,
    tls_client_hello,
    tls_data,
    tls_server_hello,
    udp,
)

CLIENT, SERVER = 0, 1
OSPF = 89


def damaged(packet):
    """The same IPv4 TCP segment with a wrong checksum."""
    return packet[:36] + bytes([packet[36] ^ 0x55]) + packet[37:]


class RowsTest(ProgramTest):
    def run_on(self, capture, *args, rules="", **options):
        return self.inspect(capture, rules, "--zeek-logs=json", *args, **options)

    def rows(self, result, log="conn"):
        path = result.logs / f"{log}.log"
        return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []

    def by_port(self, capture, *args):
        """The one conn row of each responder's port."""
        rows = self.rows(self.run_on(capture, *args))
        ports = {row["id.resp_p"]: row for row in rows}
        self.assertEqual(len(ports), len(rows), rows)
        return ports

    def counter(self, result, name):
        return result.records("stats")[-1]["stats"]["rows"][name]


class Conn(RowsTest):
    def test_every_column_of_a_plain_connection(self):
        request, response = http_request(), http_response()
        (row,) = self.rows(self.run_on(Capture().http(request, response)))
        self.assertRegex(row.pop("uid"), "^C[0-9A-Za-z]{17}$")
        expected = {
            "ts": START,
            "id.orig_h": HOME,
            "id.orig_p": 40000,
            "id.resp_h": OUTSIDE,
            "id.resp_p": 80,
            "proto": "tcp",
            "service": "http",
            "duration": 0.008,
            "orig_bytes": len(request),
            "resp_bytes": len(response),
            "conn_state": "SF",
            "local_orig": True,
            "local_resp": False,
            "missed_bytes": 0,
            "history": "ShADadFf",
            "orig_pkts": 6,
            "orig_ip_bytes": 6 * 40 + len(request),
            "resp_pkts": 4,
            "resp_ip_bytes": 4 * 40 + len(response),
            "ip_proto": 6,
        }
        self.assertEqual(list(row.items()), list(expected.items()))

    def test_state_and_history_of_probes_and_endings(self):
        handshake = [(CLIENT, SYN), (SERVER, SYN | ACK), (CLIENT, ACK)]
        refusal = (SERVER, RST | ACK)
        fins = [(CLIENT, FIN | ACK), (SERVER, FIN | ACK)]
        cases = [
            ("S0", "S", [(CLIENT, SYN)]),
            ("REJ", "Sr", [(CLIENT, SYN), refusal]),
            ("RSTO", "ShR", [*handshake[:2], (CLIENT, RST)]),
            ("RSTO", "ShAR", [*handshake, (CLIENT, RST | ACK)]),
            ("RSTOS0", "SR", [(CLIENT, SYN), (CLIENT, RST)]),
            ("SH", "F", [(CLIENT, FIN)]),
            ("RSTR", "Fr", [(CLIENT, FIN), refusal]),
            ("SH", "F", [(CLIENT, FIN | PSH | URG)]),
            ("OTH", None, [(CLIENT, 0)]),
            ("RSTRH", "r", [(CLIENT, 0), refusal]),
            ("OTH", "A", [(CLIENT, ACK)]),
            ("RSTRH", "Ar", [(CLIENT, ACK), (SERVER, RST)]),
            ("OTH", "R", [(CLIENT, RST)]),
            ("SH", "Q", [(CLIENT, SYN | FIN)]),
            ("OTH", "I", [(CLIENT, FIN | RST)]),
            ("S1", "Sh", handshake[:2]),
            ("S1", "ShA", handshake),
            ("S1", "^hA", handshake[1:]),
            ("S1", "SsHh", [(CLIENT, SYN), (SERVER, SYN), (CLIENT, SYN | ACK), handshake[1]]),
            ("S2", "ShAF", [*handshake, fins[0]]),
            ("S3", "ShAf", [*handshake, fins[1]]),
            ("SHR", "^hf", [handshake[1], fins[1]]),
            ("SF", "ShAFfR", [*handshake, *fins, (CLIENT, RST)]),
            ("RSTR", "ShAr", [*handshake, refusal]),
        ]
        capture = Capture()
        for port, (_, _, segments) in enumerate(cases, 2000):
            connection = capture.tcp(port=port)
            for side, flags in segments:
                connection.segment(side, flags)
        for settings in [], ["--set", "stream.midstream=false"]:
            rows = self.by_port(capture, *settings)
            found = [(row["conn_state"], row.get("history")) for _, row in sorted(rows.items())]
            self.assertEqual(found, [case[:2] for case in cases])

    def test_loss_repeats_and_damage(self):
        capture = Capture()
        lossy = capture.tcp(port=1).open().send(b"a" * 10).lose(CLIENT, 100).send(b"b" * 10)
        lossy.lose(SERVER, 30).segment(CLIENT).close()

        late = capture.tcp(port=2).open()
        late.segment(CLIENT, ACK, b"later", shift=5).segment(SERVER).send(b"firstlater").close()

        repeated = capture.tcp(port=3).open().send(b"x")
        for _ in range(100):
            repeated.segment(CLIENT, ACK, b"x", shift=-1)

        full = capture.tcp(port=4).open()
        for _ in range(9):
            capture.add(tcp(*reversed(full.ends), ACK, seq=5001, ack=1001, window=0))

        broken = capture.tcp(port=5).open()
        capture.add(damaged(tcp(*broken.ends, RST, seq=1001)))

        wrapping = capture.tcp(port=6)
        wrapping.next_seq = [2**32 - 10, 2**32 - 1]
        wrapping.open().send(b"y" * 100, size=7).reply(b"z" * 50).close()

        endless = capture.tcp(port=7).open()
        for shift in range(100):
            endless.segment(SERVER, RST, shift=shift)

        capture.add(udp((HOME, 50000), (OUTSIDE, 8), b"good").replace(b"good", b"evil"))

        rows = self.by_port(capture, "-k", "all")
        self.assert_has(
            rows[1], history="ShADaGgFf", missed_bytes=130, orig_bytes=120, resp_bytes=30
        )
        self.assert_has(rows[2], history="ShADaTFf", missed_bytes=0, orig_bytes=10)
        self.assert_has(rows[3], history="ShADaTTT", orig_bytes=1, orig_pkts=103)
        self.assert_has(rows[4], history="ShAaw")
        self.assert_has(rows[5], history="ShAC", conn_state="S1", orig_pkts=2)
        self.assert_has(rows[6], conn_state="SF", orig_bytes=100, resp_bytes=50)
        self.assert_has(rows[7], history="ShA" + "r" * 35, resp_bytes=0)
        self.assert_has(rows[8], history="C", conn_state="OTH", orig_pkts=0)

    def test_sizes_are_those_on_the_wire(self):
        frame = ethernet(udp((HOME, 40000), (OUTSIDE, 9), bytes(1000)))
        records = [struct.pack("<IIII", START, n, 60, len(frame)) + frame[:60] for n in range(2)]
        (row,) = self.rows(self.run_on(Capture().pcap() + b"".join(records)))
        self.assert_has(row, orig_bytes=2000, orig_ip_bytes=2056)

    def test_datagrams_icmp_and_other_protocols(self):
        query = dns_query("example.com")
        probe = udp((HOME, 50000), (OUTSIDE, 9), b"probe")
        capture = Capture().udp(query, dns_answer(query))
        capture.add(probe, icmp(OUTSIDE, HOME, 3, 3, probe[:28]))
        capture.add(icmp(OUTSIDE, HOME, 11, 1, probe[:28]))
        capture.add(icmp(HOME, OUTSIDE, 8, data=b"ping"), icmp(OUTSIDE, HOME, 0, data=b"ping"))
        capture.add(icmp("2001:db8::1", "2001:db8::2", 1, 4))
        capture.add(udp((OUTSIDE, 123), (HOME, 50001), b"answer"))
        capture.add(udp((HOME, 67), ("255.255.255.255", 68), b"offer"))
        capture.add(ip(HOME, OUTSIDE, OSPF, bytes(24)), ip(OUTSIDE, HOME, OSPF, bytes(24)))
        capture.wait(100).add(icmp(OUTSIDE, HOME, 11, 1, probe[:28]))
        keys = "proto ip_proto id.orig_p id.resp_p conn_state history orig_pkts resp_pkts".split()
        rows = self.rows(self.run_on(capture))
        self.assertCountEqual(
            [tuple(map(row.get, keys)) for row in rows],
            [
                ("udp", 17, 40000, 53, "SF", "Dd", 1, 1),
                ("udp", 17, 50000, 9, "S0", "D", 1, 0),
                ("udp", 17, 50001, 123, "SHR", "^d", 0, 1),
                ("udp", 17, 67, 68, "S0", "D", 1, 0),
                ("icmp", 1, 3, 3, "OTH", None, 1, 0),
                ("icmp", 1, 11, 1, "OTH", None, 1, 0),
                ("icmp", 1, 11, 1, "OTH", None, 1, 0),
                ("icmp", 1, 8, 0, "OTH", None, 1, 1),
                ("icmp", 58, 1, 4, "OTH", None, 1, 0),
                ("unknown_transport", OSPF, 0, 0, "OTH", None, 1, 1),
            ],
        )
        self.assertEqual(len({row["uid"] for row in rows}), len(rows))

    def test_services_and_tunnels(self):
        capture = Capture()
        mail = capture.tcp(port=25).open().reply(b"220 mail ESMTP\r\n")
        mail.send(b"EHLO me\r\n").reply(b"250 STARTTLS\r\n").send(b"STARTTLS\r\n")
        mail.reply(b"220 go\r\n").send(tls_client_hello("mail")).reply(tls_server_hello()).close()
        ends = "198.51.100.1", "198.51.100.2"
        for port in 7, 9:
            capture.add(gre(*ends, udp((HOME, 50000), (OUTSIDE, port), b"in")))
            capture.add(gre(*reversed(ends), udp((OUTSIDE, port), (HOME, 50000), b"out")))
        vxlan = bytes([8, 0, 0, 0, 0, 0, 1, 0]) + ethernet(udp((HOME, 50000), (OUTSIDE, 13), b"x"))
        capture.add(udp((ends[0], 50000), (ends[1], 4789), vxlan))
        capture.udp(dns_query("printer"), port=5355)
        rows = self.by_port(capture)
        self.assertEqual(set(rows), {25, 7, 9, 13, 4789, 5355})
        self.assertEqual(rows[5355]["service"], "dns")
        self.assertEqual(rows[25]["service"], "smtp,ssl")
        self.assertEqual(len(rows[7]["tunnel_parents"]), 1)
        self.assertEqual(rows[7]["tunnel_parents"], rows[9]["tunnel_parents"])
        self.assertEqual(rows[13]["tunnel_parents"], [rows[4789]["uid"]])

    def test_tls_in_mid_stream_goes_to_its_well_known_port(self):
        capture = Capture()
        data = tls_data(bytes(40))
        capture.tcp(port=443).send(data).reply(data)
        capture.tcp(port=993).reply(data).send(data)
        capture.tcp(port=853).reply(data).send(data)
        rows = self.by_port(capture)
        histories = {port: row["history"] for port, row in rows.items()}
        self.assertEqual(histories, {443: "DadA", 993: "^dADa", 853: "^dADa"})
        self.assertEqual({row["service"] for row in rows.values()}, {"ssl"})

    def test_a_flow_that_outlasts_its_connection_has_two_rows(self):
        capture = Capture()
        retried = capture.tcp()
        capture.add(tcp(*retried.ends, SYN, seq=1000)).wait(7)
        retried.open().send(http_request("/secret")).reply(http_response()).close()
        capture.wait(7)
        retried.segment(CLIENT, RST)
        result = self.run_on(capture, rules=SECRET_RULE)
        rows = self.rows(result)
        self.assertEqual([row["history"] for row in rows], ["S", "ShADadFf", "R"])
        self.assertEqual(len({row["uid"] for row in rows}), 3)
        self.assertEqual(result.alerts[0]["uid"], rows[1]["uid"])

    def test_without_memory_every_connection_still_has_its_row_and_uid(self):
        capture = Capture()
        for _ in range(20):
            capture.http(http_request())
        plenty = self.rows(self.run_on(capture))
        result = self.run_on(capture, "--set", "rows.memcap=1kb")
        rows = self.rows(result)
        self.assertCountEqual([row["uid"] for row in rows], [row["uid"] for row in plenty])
        self.assertEqual({(row["service"], row["orig_pkts"]) for row in rows}, {("http", 6)})
        self.assertEqual({row.get("history") for row in rows}, {"ShADadFf", None})
        self.assertGreater(self.counter(result, "memcap"), 0)


class Uid(RowsTest):
    def traffic(self):
        capture = Capture()
        for host in range(1, 21):
            capture.http(http_request("/secret"), client=f"192.168.1.{host}")
        # The answer comes first, so the flow is turned round after its first alert.
        backwards = capture.tcp(port=50000)
        backwards.segment(SERVER, ACK).reply(http_response()).send(http_request("/secret")).close()
        for host in range(1, 9):
            probe = udp((HOME, 50000), (f"203.0.113.{host}", 9), b"")
            capture.frames.append((capture.now, ethernet(icmp("192.168.1.1", HOME, 3, 1, probe))))
        for vlan in 1, 2:
            frame = ethernet(udp((HOME, 50000), (OUTSIDE, 9), b"same"), [vlan])
            capture.frames.append((capture.now, frame))
        return capture

    def test_it_joins_rows_and_events_with_any_number_of_workers(self):
        rules = SECRET_RULE + 'alert tcp any 50000 -> any any (msg:"early"; dsize:0; sid:2;)\n'
        result = self.run_on(self.traffic(), rules=rules)
        rows = self.rows(result)
        events = [event for event in result.records() if "flow_id" in event]
        pairs = {(event["flow_id"], event["uid"]) for event in events}
        self.assertEqual(set(result.sids), {1, 2})
        self.assertEqual(len({row["uid"] for row in rows}), 31)
        flows = [row for row in rows if row["proto"] != "icmp"]
        self.assertCountEqual([uid for _, uid in pairs], [row["uid"] for row in flows])
        (turned,) = (row for row in flows if row["history"].startswith("^"))
        self.assert_has(turned, **{"id.resp_p": 50000, "history": "^adADFf"})
        several = self.run_on(self.traffic(), "--workers", "2", rules=rules)
        self.assertCountEqual(self.rows(several), rows)

    def test_rows_change_nothing_else_in_eve(self):
        settings = "outputs:\n  - eve-log: {enabled: yes, types: [alert, flow, %s]}\n"
        rules = 'alert http any any -> any any (msg:"ok"; http.stat_code; content:"200"; sid:1;)\n'
        for more in "dns", "files":
            plain = self.inspect(self.traffic(), rules, settings=settings % more).records()
            result = self.run_on(self.traffic(), rules=rules, settings=settings % more)
            events = result.records()
            for event in events:
                event.pop("uid", None)
            self.assertIn("alert", [event["event_type"] for event in events])
            self.assertEqual(events, plain)


class Weird(RowsTest):
    def test_names_and_sources(self):
        capture = Capture()
        connection = capture.tcp().open()
        for _ in range(3):
            connection.segment(CLIENT, SYN, shift=5000)
        capture.add(damaged(tcp(*connection.ends, ACK, seq=1001, ack=5001)))
        connection.send(b"GET / HTTP/1.1\r\n\r\n").reply(http_response()).close()
        capture.add(ip(HOME, OUTSIDE, UDP, b"abc"))
        capture.add_frame(b"short")
        capture.add(tcp((HOME, 1), (OUTSIDE, 2), RST))
        result = self.run_on(capture, "-k", "all", settings="outputs: []\n")
        (uid,) = (row["uid"] for row in self.rows(result) if row["id.resp_p"] == 80)
        keys = "name", "addl", "source", "uid", "id.orig_h"
        self.assertCountEqual(
            [tuple(map(row.get, keys)) for row in self.rows(result, "weird")],
            [
                ("SYN_inside_connection", "est_syn_resend_diff_seq", "TCP", uid, HOME),
                ("bad_TCP_checksum", None, "TCP", uid, HOME),
                ("missing_host_header", None, "HTTP", uid, HOME),
                ("truncated_header", "udp.hlen_too_small", "UDP", None, HOME),
                ("truncated_ethernet_frame", "ethernet.pkt_too_small", "ETHERNET", None, None),
            ],
        )

    def test_a_flood_is_sampled(self):
        capture = Capture()
        same = ip(HOME, OUTSIDE, UDP, b"abc")
        capture.add(*[same] * 2030).wait(601).add(same)
        for host in range(1600):
            capture.add(ip(f"10.0.{host // 256}.{host % 256}", OUTSIDE, 6, b"abc"))
        result = self.run_on(capture)
        rows = self.rows(result, "weird")
        self.assertEqual(Counter(row["source"] for row in rows), {"UDP": 28, "TCP": 501})
        self.assertEqual(self.counter(result, "weird_suppressed"), 3631 - len(rows))
