"""Scripts in a running sensor."""

import signal

from live import NEEDLE_RULE, LiveTest, datagram

SCRIPT = """
local word = nidsd.setting("word", "none")
nidsd.on("%s", function(e) print(word, e.orig_p) end)
nidsd.every(3600 * 24 * 365, function(now, last) print(word, "last", last) end)
"""
SETTINGS = "scripts: {files: [a.lua], settings: {a: {word: %s}}}\n"


class ScriptReload(LiveTest):
    def reload(self, outcome):
        self.sensor.signal(signal.SIGUSR2)
        self.sensor.wait_for(outcome)

    def test_scripts_and_their_settings_reload_with_the_rules(self):
        self.write("a.lua", SCRIPT % "connection_start")
        self.build()
        self.start(NEEDLE_RULE, "--workers", "2", "-c", self.write("a.yaml", SETTINGS % "old"))
        client = self.tap("m0")
        self.write("a.lua", "\nerror('half written')")
        self.reload("the old rules stay: a.lua:2: half written")
        client.send(datagram(b"needle", 1))
        self.sensor.wait_for("a: old 1")

        self.write("a.lua", SCRIPT % "alert")
        self.write("a.yaml", SETTINGS % "new")
        self.reload("rules reloaded")
        client.send(datagram(b"hay", 2), datagram(b"needle", 3))
        self.sensor.wait_for("a: new 3")

        result = self.finish()
        self.assertNotIn("a: new 2", self.sensor.output)
        self.assertEqual(self.sensor.output.count("a: new last true"), 1)
        self.assertGreaterEqual(result.summary["scripts"][0]["calls"], 3)

    def test_indicators_reload_with_the_rules(self):
        header = "#fields\tindicator\tindicator_type\n"
        self.build()
        self.start(NEEDLE_RULE, "--intel", self.write("feed", header))
        client = self.tap("m0")
        self.write("feed", header + "10.1.1.1\tIntel::ADDR\n")
        self.reload("rules reloaded")
        self.write("feed", "half written")
        self.reload("the old rules stay: feed:1: expected #fields")
        client.send(datagram(b"hay", client="10.1.1.2"), datagram(b"hay", client="10.1.1.1"))
        self.sensor.wait_until(lambda: self.logged("notice"), "a notice")
        result = self.finish()
        self.assertEqual([r["notice"]["sub"] for r in result.records("notice")], ["10.1.1.1"])
        self.assertIn("\tConn::IN_ORIG\t", (result.logs / "intel.log").read_text())
