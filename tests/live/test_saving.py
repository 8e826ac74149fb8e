"""A sensor saves its sets while it runs."""

from live import LiveTest, datagram

RULE = "alert udp any any -> any any (ip.src; dataset:set,hosts,type ip,state hosts; sid:1;)\n"


class Saving(LiveTest):
    def test_a_set_is_saved_in_its_interval_and_at_the_end(self):
        self.build()
        self.start(RULE, "--data-dir", "data", "--set", "datasets.save-interval=1")
        state = self.folder / "data/hosts"
        client = self.tap("m0")
        client.send(datagram(b"x", client="192.168.2.1"))
        self.sensor.wait_until(state.exists, "the first save")
        self.assertEqual(state.read_text(), "192.168.2.1\n")
        client.send(datagram(b"x", client="192.168.2.2"))
        self.finish()
        self.assertCountEqual(state.read_text().split(), ["192.168.2.1", "192.168.2.2"])
