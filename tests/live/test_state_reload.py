"""Scripts' shared state, and the scripts of rules, in a sensor that reloads."""

import signal

from live import LiveTest, datagram

POLICY = """
local kept = nidsd.counter{name = "kept", window = 3600}
local changed = nidsd.counter{name = "changed", window = %d}
nidsd.on("alert", function(a)
    print(a.orig_p, kept:add(1), changed:add(1), nidsd.notice{note = "Seen", key = 1})
end)
"""
CONDITION = """
function init() return {payload = true} end
function match(args) return args.payload:find("%s") and 1 or 0 end
"""
RULE = "alert udp any any -> any any (lua:word.lua; sid:1;)\n"


class StateReload(LiveTest):
    def test_state_is_kept_by_name_and_a_rule_gets_its_new_script(self):
        self.write("a.lua", POLICY % 3600)
        self.write("word.lua", CONDITION % "old")
        self.build()
        self.start(RULE, "--workers", "2", "--script", "a.lua")
        client = self.tap("m0")
        client.send(datagram(b"old", 1))
        self.sensor.wait_for("a: 1 1 1 true")

        self.write("a.lua", POLICY % 7200)
        self.write("word.lua", CONDITION % "new")
        self.sensor.signal(signal.SIGUSR2)
        self.sensor.wait_for("rules reloaded")
        client.send(datagram(b"old", 2), datagram(b"new", 3))
        self.sensor.wait_for("a: 3 2 1 false")
        self.assertEqual(self.finish().sids, [1, 1])
