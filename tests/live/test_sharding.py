"""A shard on a link."""

from live import NEEDLE_RULE, LiveTest, capture_of, datagram


class Sharding(LiveTest):
    def test_it_takes_the_share_that_it_would_take_of_a_file(self):
        capture = capture_of(datagram(b"needle", client=f"10.0.0.{host}") for host in range(40))
        self.build()
        self.start(NEEDLE_RULE, "--shard", "2/3", "--workers", "2")
        sent = self.replay(capture)
        live = self.finish()
        self.assert_all_seen(live, sent)
        from_file = self.inspect(capture, NEEDLE_RULE, "--shard", "2/3")
        sources = [sorted(alert["src_ip"] for alert in run.alerts) for run in (live, from_file)]
        self.assertEqual(*sources)
        self.assertIn(len(live.alerts), range(1, sent))
        left = sent - len(live.alerts)
        self.assertEqual(live.summary["packets"]["skipped"]["dispatch.other_shard"], left)

    def test_an_inline_sensor_cannot_be_one(self):
        result = self.nidsd("-i", "absent0", "--inline", "absent1", "--shard", "1/2", status=1)
        self.assert_one_line(result.stderr, "an inline sensor cannot be a shard")
