"""The Kafka output, against librdkafka's mock cluster."""

import json
import socket

from harness import SECRET_RULE, ProgramTest, secret_capture
from mock_kafka import OUT_OF_ORDER_SEQUENCE, MockKafka
from streaming import NEEDLE_RULE, Streaming, needles

OUTPUT = "outputs.2.eve-log."


def flags(brokers, *options):
    options = ("filetype=kafka", f"kafka.brokers={brokers}", "types.0=alert", *options)
    return [word for option in options for word in ("--set", OUTPUT + option)]


def in_order(records):
    return sorted(records, key=lambda record: (record["event_type"], record.get("src_port")))


class Kafka(ProgramTest):
    def setUp(self):
        super().setUp()
        self.need_feature("KAFKA")
        self.need("kcat")
        self.cluster = self.enterContext(MockKafka())

    def ports(self):
        messages = self.cluster.consume("nidsd")
        return sorted(json.loads(message["payload"])["src_port"] for message in messages)

    def test_records_are_keyed_by_flow_and_named_by_sensor(self):
        options = ("kafka.topic=events", "types.1=flow", "types.2=stats", "community-id-seed=7")
        args = [*flags(self.cluster.address, *options), "--strict"]
        args += ["--set", "outputs.1.eve-log.community-id=yes"]
        args += ["--set", "outputs.1.eve-log.community-id-seed=7"]
        capture = needles(1, 2, capture=secret_capture())
        result = self.inspect(capture, SECRET_RULE + NEEDLE_RULE.replace("sid:1", "sid:2"), *args)
        host = socket.gethostname()
        received = []
        for message in self.cluster.consume("events"):
            record = json.loads(message["payload"])
            self.assertEqual((message["headers"], record.pop("host")), (["sensor", host], host))
            self.assertNotIn("community_id", record)
            if record["event_type"] == "stats":
                self.assertEqual(message["key"], host)
            else:
                received.append({**record, "community_id": message["key"]})
        self.assertEqual(in_order(received), in_order(result.alerts + result.records("flow")))
        self.assertEqual((len(received), result.summary["events_lost"]), (6, 0))

    def test_records_outlast_a_broker_that_is_away(self):
        self.cluster.go_down()
        options = ("timeout=100", "kafka.properties.queue.buffering.max.messages=20")
        options += ("kafka.properties.reconnect.backoff.max.ms=100",)
        with Streaming(self.folder, *flags(self.cluster.address, *options)) as sensor:
            sensor.feed(*range(1, 101))
            sensor.wait_for("cannot send to Kafka topic nidsd")
            self.cluster.come_up()
            self.assertEqual(sensor.finish()["events_lost"], 0)
        self.assertEqual(self.ports(), list(range(1, 101)))
        self.assertEqual(sensor.said().count("Connection refused"), 1, sensor.said())

    def test_a_refusal_loses_its_records_and_no_later_ones(self):
        self.cluster.refuse_next(OUT_OF_ORDER_SEQUENCE)
        with Streaming(self.folder, *flags(self.cluster.address)) as sensor:
            sensor.feed(1)
            sensor.wait_for("error: cannot send to Kafka topic nidsd")
            sensor.feed(2)
            self.assertEqual(sensor.finish(status=1)["events_lost"], 1)
        self.assertEqual(self.ports(), [2])

    def test_what_no_broker_took_is_counted_as_lost(self):
        self.cluster.go_down()
        options = ("kafka.properties.message.max.bytes=1000", "types.0.alert.packet=yes")
        capture = needles(1, 2, 3).udp(b"needle" + bytes(1200), port=9)
        args = flags(self.cluster.address, "timeout=1", *options)
        result = self.inspect(capture, NEEDLE_RULE, *args, status=1)
        self.assertEqual((len(result.alerts), result.summary["events_lost"]), (4, 4))
        self.assertIn("too large for Kafka", result.stderr)

    def test_secrets_are_never_printed(self):
        def with_properties(*properties):
            return flags(self.cluster.address, *(f"kafka.properties.{one}" for one in properties))

        dump = self.nidsd("--dump-config", *with_properties("sasl.password=hunter2")).stdout
        self.assertIn("kafka.properties.sasl.password = (hidden)", dump)
        self.assertIn(f"kafka.brokers = {self.cluster.address}", dump)
        oauth = ["security.protocol=sasl_plaintext", "sasl.mechanism=OAUTHBEARER"]
        oauth += ["enable.sasl.oauthbearer.unsecure.jwt=true", "sasl.oauthbearer.config=hunter2"]
        for properties, words in (
            (["sasl.pasword=hunter2"], "no property sasl.pasword"),
            (["acks=hunter2"], "this value for acks"),
            (oauth, "sasl.oauthbearer.config"),
        ):
            args = [*with_properties(*properties), "--set", OUTPUT + "timeout=1"]
            result = self.inspect(needles(1), NEEDLE_RULE, *args, status=1)
            self.assertIn(words, result.stderr)
            self.assertNotIn("hunter2", result.stderr + result.stdout)

    def test_settings_that_cannot_work_are_refused(self):
        for option, words in (("kafka.brokers=", "give brokers"), ("kafka.topic=a b", "a topic")):
            args = flags(self.cluster.address, option)
            result = self.nidsd("-T", "-S", self.write("r", NEEDLE_RULE), *args, status=1)
            self.assert_one_line(result.stderr, OUTPUT + "kafka", words)
