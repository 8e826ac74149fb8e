"""A live sensor whose Kafka broker is not there: its namespace has no listener."""

from live import NEEDLE_RULE, LiveTest, capture_of, datagram

SETTINGS = """
outputs:
  - eve-log:
      filetype: kafka
      kafka: {brokers: "127.0.0.1:9092", properties: {queue.buffering.max.messages: 10}}
      queue-limit: 16 KiB
      timeout: 1
      types: [alert]
"""


class KafkaAbsent(LiveTest):
    def test_no_packet_is_lost_and_every_event_is_counted(self):
        self.need_feature("KAFKA")
        self.build()
        self.start(NEEDLE_RULE, settings=SETTINGS)
        self.tap("m0").send(datagram(b"needle", 999))
        self.sensor.wait_for("cannot send to Kafka topic nidsd")
        sent = 1 + self.replay(capture_of(datagram(b"needle", port) for port in range(1, 201)))
        result = self.finish()
        self.assert_all_seen(result, sent)
        self.assert_has(result.summary, alerts=sent, events_lost=sent)
        self.assertEqual(result.stderr.count("Kafka"), 1, result.stderr)
