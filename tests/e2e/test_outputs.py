"""The records of eve.json and the lines of fast.log. Expected values are Suricata 8's."""

import base64
import resource

import traffic
from harness import ENVIRONMENT, SECRET_RULE, ProgramTest, secret_capture
from traffic import HOME, OUTSIDE, Capture, http_request

EVE = "outputs.1.eve-log."
ANY_UDP = 'alert udp any any -> any any (msg:"udp"; content:"needle"; sid:1;)\n'
NEEDLE = traffic.udp((HOME, 5), (OUTSIDE, 6), b"needle")


def setting(*pairs):
    return [word for pair in pairs for word in ("--set", EVE + pair)]


class Alerts(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("classification.config", "config classification: ours,Our class,1\n")

    def test_a_whole_record(self):
        rule = ANY_UDP.replace(
            "sid:",
            "classtype:ours; metadata:b 1, a x y, b 2; target:dest_ip; rev:2; sid:",
        )
        [record] = self.inspect(Capture().add(NEEDLE), rule, "--set", "sensor-name=s1").alerts
        self.assertLess(record.pop("flow_id"), 2**51)
        ends = {"src_ip": HOME, "src_port": 5, "dest_ip": OUTSIDE, "dest_port": 6}
        self.assertEqual(
            record,
            {
                "timestamp": "2023-11-14T22:13:20.000000+0000",
                "pcap_cnt": 1,
                "event_type": "alert",
                **ends,
                "proto": "UDP",
                "ip_v": 4,
                "pkt_src": "wire/pcap",
                "alert": {
                    "action": "allowed",
                    "gid": 1,
                    "signature_id": 1,
                    "rev": 2,
                    "signature": "udp",
                    "category": "Our class",
                    "severity": 1,
                    "source": {"ip": HOME, "port": 5},
                    "target": {"ip": OUTSIDE, "port": 6},
                    "metadata": {"a": ["x y"], "b": ["2", "1"]},
                },
                "app_proto": "failed",
                "direction": "to_server",
                "flow": {
                    "pkts_toserver": 1,
                    "pkts_toclient": 0,
                    "bytes_toserver": 48,
                    "bytes_toclient": 0,
                    "start": "2023-11-14T22:13:20.000000+0000",
                    **ends,
                },
                "host": "s1",
            },
        )

    def test_the_transaction_comes_with_it_unless_turned_off(self):
        [record] = self.inspect(secret_capture(), SECRET_RULE).alerts
        self.assert_has(record, tx_id=0, app_proto="http")
        self.assert_has(record["http"], url="/secret", hostname="www.example.com")
        args = setting("types.0.alert.metadata=no")
        [record] = self.inspect(secret_capture(), SECRET_RULE, *args).alerts
        self.assert_has(record, tx_id=0, app_proto="http", http=None, flow=None)

    def test_payload_packet_and_rule_on_request(self):
        options = ["payload", "payload-printable", "payload-length", "packet"]
        options += ["metadata.rule.raw", "metadata.rule.reference"]
        args = setting("ethernet=yes", *(f"types.0.alert.{name}=yes" for name in options))
        rule = ANY_UDP.replace("sid:", "reference:url,example.com/a; sid:")
        capture = Capture().add(traffic.udp((HOME, 5), (OUTSIDE, 6), b"needle\0\n"))
        [record] = self.inspect(capture, rule, *args).alerts
        self.assert_has(
            record,
            payload=base64.b64encode(b"needle\0\n").decode(),
            payload_printable="needle.\n",
            payload_length=8,
            stream=0,
            packet=base64.b64encode(capture.frames[0][1]).decode(),
            packet_info={"linktype": 1, "linktype_name": "EN10MB"},
            ether={
                "ether_type": 0x0800,
                "src_mac": "02:00:00:00:00:01",
                "dest_mac": "02:00:00:00:00:02",
            },
        )
        self.assert_has(record["alert"], rule=rule.strip(), references=["http://example.com/a"])

    def test_tunnels_fragments_and_vlans(self):
        capture = Capture().add(traffic.gre("10.0.0.1", "10.0.0.2", NEEDLE))
        capture.add(*traffic.fragments(traffic.udp((HOME, 7), (OUTSIDE, 8), b"needle"), 8))
        capture.add_frame(traffic.ethernet(traffic.udp((HOME, 9), (OUTSIDE, 9), b"needle"), [7, 8]))
        tunnelled, reassembled, tagged = self.inspect(capture, ANY_UDP).alerts
        self.assert_has(tunnelled, src_ip=HOME, pkt_src="gre tunnel", pcap_cnt=None)
        self.assert_has(tunnelled["tunnel"], src_ip="10.0.0.1", proto="GRE", depth=1, pcap_cnt=1)
        self.assert_has(reassembled, src_port=7, pkt_src="defrag", pcap_cnt=None)
        self.assert_has(reassembled["tunnel"], src_port=0, depth=0, pcap_cnt=3)
        self.assert_has(tagged, vlan=[7, 8], tunnel=None)

    def test_icmp_over_ipv6(self):
        capture = Capture().add(traffic.icmp("2001:db8::1", "2001:db8::2", 128, 0, b"needle"))
        [record] = self.inspect(capture, ANY_UDP.replace("udp", "ip")).alerts
        self.assert_has(record, proto="IPv6-ICMP", ip_v=6, icmp_type=128, src_port=None)
        self.assertEqual(record["src_ip"], "2001:0db8:0000:0000:0000:0000:0000:0001")

    def test_what_rules_noted(self):
        notes = 'flowbits:set,seen; flowbits:set,traffic/id/web; flowint:count,=,3; pcre:"/(n.)/,'
        rule = ANY_UDP.replace("sid:", notes + 'flow:word"; sid:')
        result = self.inspect(Capture().add(NEEDLE), rule)
        metadata = {"flowbits": ["seen"], "flowints": {"count": 3}, "flowvars": [{"word": "ne"}]}
        for event_type in ("alert", "flow"):
            [record] = result.records(event_type)
            self.assert_has(record, traffic={"id": ["web"]}, metadata=metadata)

    def test_a_frame(self):
        rule = 'alert dns any any -> any any (frame:pdu; content:"example"; sid:1;)'
        query = traffic.dns_query("a.example")
        [record] = self.inspect(Capture().udp(query), rule).alerts
        self.assert_has(record["frame"], type="pdu", length=len(query), complete=True)
        self.assertEqual(base64.b64decode(record["frame"]["payload"]), query)

    def test_forwarded_for(self):
        capture = Capture().http(http_request("/secret", {"x-forwarded-for": "1.1.1.1, 2.2.2.2"}))
        result = self.inspect(capture, SECRET_RULE, *setting("xff.enabled=yes"))
        self.assertEqual(result.alerts[0]["alert"]["xff"], "2.2.2.2")
        self.assert_has(result.records("http")[0], src_ip=HOME, xff="2.2.2.2")

        args = setting("xff.enabled=yes", "xff.mode=overwrite", "xff.deployment=forward")
        on_response = 'alert http any any -> any any (file.data; content:"hello"; sid:2;)'
        request, response = self.inspect(capture, SECRET_RULE + on_response, *args).alerts
        self.assert_has(request, src_ip="1.1.1.1", dest_ip=OUTSIDE)
        self.assert_has(response, src_ip=OUTSIDE, dest_ip="1.1.1.1")

    def test_forwarded_for_needs_no_http_log(self):
        capture = Capture().http(http_request("/secret", {"X-Real-IP": "1.1.1.1"}))
        settings = "outputs: [{eve-log: {types: [alert], xff: {enabled: yes, header: X-Real-IP}}}]"
        [record] = self.inspect(capture, SECRET_RULE, settings=settings).alerts
        self.assertEqual(record["alert"]["xff"], "1.1.1.1")

    def test_fast_log(self):
        rules = ANY_UDP + "drop icmp any any -> any any (itype:8; classtype:ours; sid:2;)"
        result = self.inspect(Capture().add(NEEDLE, traffic.icmp(HOME, OUTSIDE, 8)), rules)
        self.assertEqual(
            (result.logs / "fast.log").read_text(),
            "11/14/2023-22:13:20.000000  [**] [1:1:0] udp [**] [Classification: (null)] "
            f"[Priority: 3] {{UDP}} {HOME}:5 -> {OUTSIDE}:6\n"
            "11/14/2023-22:13:20.001000  [wDrop] [**] [1:2:0] (null) [**] "
            f"[Classification: Our class] [Priority: 1] {{ICMP}} {HOME}:8 -> {OUTSIDE}:0\n",
        )

    def test_times_are_local(self):
        zone = {**ENVIRONMENT, "TZ": "IST-5:30"}
        [record] = self.inspect(Capture().wait(0.25).add(NEEDLE), ANY_UDP, env=zone).alerts
        self.assertEqual(record["timestamp"], "2023-11-15T03:43:20.250000+0530")

    def test_a_rules_text_stays_text(self):
        result = self.inspect(Capture().add(NEEDLE), ANY_UDP.replace('"udp"', '"\x1b[2J \\"é\\""'))
        self.assertEqual(result.alerts[0]["alert"]["signature"], '\x1b[2J "é"')
        for shown in (result.stdout, (result.logs / "fast.log").read_text()):
            self.assertIn('\\x1b[2J "é"', shown)


class OtherRecords(ProgramTest):
    def test_transactions_name_their_sender(self):
        query = traffic.dns_query("a.example")
        capture = secret_capture().udp(query, traffic.dns_answer(query))
        secure = capture.tcp(port=443).open().send(traffic.tls_client_hello("a.example"))
        secure.reply(traffic.tls_server_hello())
        secure.send(traffic.tls_data(bytes(30))).reply(traffic.tls_data(bytes(30))).close()
        result = self.inspect(capture, SECRET_RULE)
        [http], [tls] = result.records("http"), result.records("tls")
        self.assert_has(http, src_ip=HOME, dest_port=80, tx_id=0)
        self.assert_has(http["http"], url="/secret", status=200)
        self.assert_has(tls, src_ip=HOME, dest_port=443)
        self.assertEqual(tls["tls"]["sni"], "a.example")
        senders = [(record["src_ip"], record["dns"]["type"]) for record in result.records("dns")]
        self.assertEqual(senders, [(HOME, "request"), (OUTSIDE, "response")])

    def test_flow(self):
        result = self.inspect(secret_capture(), SECRET_RULE, *setting("community-id=yes"))
        [record] = result.records("flow")
        identity = {key: result.alerts[0][key] for key in ("flow_id", "community_id")}
        self.assert_has(record, app_proto="http", src_port=40000, **identity)
        self.assertEqual(record["community_id"], "1:90xeABLO8yUoMOUtHH22s1Tu++g=")
        self.assert_has(record["flow"], pkts_toserver=6, pkts_toclient=4, age=0, alerted=True)
        self.assert_has(record["flow"], state="closed", reason="shutdown", tx_cnt=1)
        self.assert_has(record["tcp"], tcp_flags="1b", syn=True, rst=None, state="closed")

    def test_anomalies_by_kind(self):
        capture = Capture().add(traffic.ip(HOME, OUTSIDE, traffic.TCP, b"short"))
        capture.http(b"GET / HTTP/1.1\r\n\r\n")
        of_parser = {
            "app_proto": "http",
            "type": "applayer",
            "event": "MISSING_HOST_HEADER",
            "layer": "proto_parser",
        }
        of_decoder = {"type": "decode", "event": "decoder.tcp.pkt_too_small"}
        for args, expected in (
            ([], [of_parser]),
            (setting("types.1.anomaly.types.decode=yes"), [of_decoder, of_parser]),
        ):
            records = self.inspect(capture, SECRET_RULE, *args).records("anomaly")
            self.assertEqual([record["anomaly"] for record in records], expected)

    def test_stats_come_last_nested_and_without_zeros(self):
        stats = self.inspect(secret_capture(), SECRET_RULE).records()[-1]["stats"]
        self.assert_has(stats["decoder"], pkts=10, tcp=10, udp=None)
        self.assertEqual(stats["detect"]["alert"], 1)
        self.assertEqual(stats["detect"]["engines"][0]["rules_loaded"], 1)


class Files(ProgramTest):
    def test_several_outputs_each_with_its_types(self):
        settings = """
outputs:
  - eve-log: {types: [alert]}
  - eve-log: {filename: web.json, types: [http, {flow: {enabled: no}}]}
  - eve-log: {enabled: no, filename: off.json, types: [flow]}
"""
        result = self.inspect(secret_capture(), SECRET_RULE, settings=settings)
        names = {path.name for path in result.logs.iterdir()}
        self.assertEqual(names, {"eve.json", "web.json", "summary.json"})
        for file, event_type in (("eve.json", "alert"), ("web.json", "http")):
            self.assertEqual([r["event_type"] for r in result.records(file=file)], [event_type])

    def test_eve_json_is_made_even_for_no_event(self):
        result = self.inspect(Capture(), SECRET_RULE, "--set", "stats.enabled=no")
        self.assertEqual(result.records(), [])

    def test_a_second_run_appends_unless_told_not_to(self):
        args = ["-r", self.write("a.pcap", secret_capture().pcap())]
        args += ["-S", self.write("a.rules", SECRET_RULE)]
        self.nidsd(*args)
        self.assertEqual(self.nidsd(*args).sids, [1, 1])
        self.assertEqual(self.nidsd(*args, *setting("append=no")).sids, [1])

    def test_a_log_that_cannot_be_opened_fails_before_the_start(self):
        result = self.inspect(Capture(), SECRET_RULE, *setting("filename=gone/eve"), status=1)
        self.assert_one_line(result.stderr, "gone/eve")

    def test_a_full_disk_loses_whole_records_and_counts_them(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

        result = self.inspect(
            Capture().add(*[NEEDLE] * 3000),
            ANY_UDP,
            settings="outputs: [{eve-log: {types: [alert]}}]",
            preexec_fn=limit_file_size,
            status=1,
        )
        self.assertEqual(result.stderr.count("cannot write"), 1)
        self.assertGreater(len(result.alerts), 0)
        self.assert_has(result.summary, alerts=3000, events_lost=3000 - len(result.alerts))


class DefaultTypes(ProgramTest):
    def test_released_types_keep_their_positions(self):
        dump = self.nidsd("--dump-config").stdout
        for position, name in enumerate("alert anomaly http dns tls flow stats drop".split()):
            self.assertRegex(dump, rf"outputs\.1\.eve-log\.types\.{position}( = |\.){name}\b")
