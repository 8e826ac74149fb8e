"""What scripts share among workers: tables, counters, datasets and notices."""

from harness import ProgramTest
from traffic import HOME, OUTSIDE, SYN, Capture, tcp

# Each runs in a handler, and is followed by the fault that it ends in.
MISUSES = [
    ("c:add(nil)", "a key must be a string, a number or a boolean, not nil"),
    ("c:add('a', 1, 2)", "too many arguments for a key with parts = 1"),
    ("c:add('a', 'b')", "must be a finite number"),
    ("c.add('a')", "with a colon"),
    ("t:set('a', {{}})", "a field of a shared record must be"),
    ("t:set('a', 'b') t:add('a')", "add found a value that is no number"),
    ("t:update('a', function(n) t:add('b') t:set('a', t:get('b')) end)", "runs for too long"),
    ("nidsd.counter{name = 'late', window = 1}", "belongs at the top level"),
    ("nidsd.notice{msg = 'a'}", "a notice needs a note"),
    ("nidsd.notice{note = 'A', mgs = 'a'}", "has no option mgs"),
    ("nidsd.notice{note = 'A', src = 'here'}", "src must be an IP address"),
    ("nidsd.notice{note = 'A', p = 65536}", "p must be a number from 0 to 65535"),
    ("nidsd.notice{note = 'A', evidence = {a = {1, 'b'}}}", "values of different types"),
]

VALUES = """
local t = nidsd.table{name = "t", expire = 10, parts = 2, size = 96}
local d = nidsd.distinct{name = "d", window = 10}
local names, hosts = nidsd.dataset("names"), nidsd.dataset("hosts")
nidsd.on("connection_start", function(c)
    if t:get("a", 1) then return print("kept") end
    assert(t:set("a", 1, {7, "b\\0", nil, 9, yes = true, no = false}))
    assert(not t:set("a", 1, ("x"):rep(9999)) and not t:set(("x"):rep(70000), 1, 1))
    local v = t:get("a", 1)
    assert(v[1] == 7 and v[2] == "b\\0" and v[3] == nil and v[4] == 9 and v.yes and v.no == false)
    assert(t:get("a", "1") == nil and t:get("a1", "") == nil)
    assert(t:add(false, -0, 2.5) == 2.5 and t:add(false, 0) == 3.5 and t:remove(false, 0) == 3.5)
    for first, second, value in t:each() do print(first, second, value[1]) end
    assert(d:add(1, ("y"):rep(99)) == 1 and d:samples(1)[1] == ("y"):rep(60))
    assert(names:contains("abc") and not names:contains("ab") and not names:contains(nil))
    assert(hosts:contains(c.resp_h) and not hosts:contains(c.orig_h) and not hosts:contains("x"))
end)
"""

WORKERS = """
local sums = nidsd.table{name = "sums", expire = 600}
local tries = nidsd.counter{name = "tries", window = 10}
local sources = nidsd.distinct{name = "sources", window = 10, most = 500}
local function grown(old, more) return {n = (old and old.n or 0) + more} end
nidsd.on("connection_start", function(c)
    sums:update("all", grown, 1)
    sources:add(c.resp_p, c.orig_h)
    if tries:add(c.resp_p) >= 400 and sources:get(c.resp_p) >= 400 then
        nidsd.notice{note = "Many", p = c.resp_p, key = c.resp_p, conn = false, suppress_for = 60}
    end
end)
nidsd.every(100000, function() print(sums:get("all").n) end)
"""

NOTICES = """
nidsd.on("connection_start", function(c)
    if nidsd.ongoing("A::B", c.orig_h, c.resp_h) then return print("ongoing") end
    local evidence = {z = {1, 2.5}, a = "x", odd = 0 / 0, none = {}, ok = true, count = 3}
    local notice = {note = "A::B", msg = "m", n = 2, evidence = evidence, suppress_for = 100}
    print(nidsd.notice(notice), nidsd.notice(notice))
end)
"""

SPOOFED = """
local tries = nidsd.counter{name = "tries", window = 600, limit = 64}
nidsd.on("connection_start", function(c)
    if tries:add(c.orig_h) == 50 then print(c.orig_h) end
end)
"""


def syn(source, port, source_port=1024):
    return tcp((source, source_port), (OUTSIDE, port), SYN)


def spoofed(number):
    return f"10.0.{number >> 8}.{number & 255}"


class SharedState(ProgramTest):
    def run_script(self, text, capture, *args, rules=""):
        result = self.inspect(capture, rules, "--script", self.write("a.lua", text), *args)
        self.assertEqual(result.summary["scripts"][0]["faults"], 0, result.stderr)
        prefix = "nidsd: a: "
        lines = [line for line in result.stderr.splitlines() if line.startswith(prefix)]
        return result, [line.removeprefix(prefix) for line in lines]

    def test_values_come_back_as_they_were_until_they_expire(self):
        self.write("names.txt", "YWJj\n")
        self.write("hosts.txt", OUTSIDE + "\n")
        rule = "alert dns any any -> any any (dns.query; dataset:isset,names,%s; sid:1;)"
        flags = "--set", "datasets.hosts.type=ip", "--set", "datasets.hosts.load=hosts.txt"
        capture = Capture().add(syn(HOME, 1)).wait(9).add(syn(HOME, 2)).wait(1).add(syn(HOME, 3))
        result, lines = self.run_script(
            VALUES, capture, *flags, rules=rule % "type string,load names.txt"
        )
        self.assertEqual(lines, ["a 1 7", "kept", "a 1 7"])
        self.assertEqual(result.records("stats")[-1]["stats"]["script"]["oversized"], 4)

    def test_two_workers_count_as_one_does(self):
        capture = Capture()
        for port, count in (1, 399), (2, 400), (3, 450):
            capture.add(*(syn(spoofed(number), port) for number in range(count))).wait(1)
        for workers in "12":
            result, lines = self.run_script(WORKERS, capture, "--workers", workers)
            self.assertEqual(lines, ["1249"])
            self.assertEqual([r["notice"]["p"] for r in result.records("notice")], [2, 3])

    def test_what_has_long_expired_stays_forgotten_when_time_goes_back(self):
        script = """
            local seen = nidsd.counter{name = "seen", window = 100}
            nidsd.on("connection_start", {resp_p = 80}, function(c)
                local is_new = nidsd.notice{note = "A::B", key = 1, suppress_for = 100}
                print(seen:add(c.resp_p), is_new)
            end)"""
        capture = Capture().add(syn(HOME, 80))
        for host, pause in (1, 90), (2, 1000):
            capture.wait(pause).add(*[syn(HOME, 81)] * 9)  # fewer would be strays
            capture.wait(-pause).add(syn(spoofed(host), 80), *[syn(HOME, 82)] * 8)
        for workers in "12":
            _, lines = self.run_script(script, capture, "--workers", workers)
            self.assertEqual(lines, ["1 true", "2 false", "1 true"])

    def test_a_notice_has_its_connection_and_is_not_repeated_while_it_lasts(self):
        capture = Capture()
        for port, pause in enumerate([90, 90, 101, 0]):
            capture.add(syn(HOME, 80 + port)).wait(pause)
        result, lines = self.run_script(NOTICES, capture)
        self.assertEqual(lines, ["true false", "ongoing", "ongoing", "true false"])
        first, second = result.records("notice")
        self.assert_has(first, src_ip=HOME, src_port=1024, dest_port=80)
        self.assert_has(second["notice"], note="A::B", msg="m", src=HOME, dst=OUTSIDE, p=83, n=2)
        self.assertEqual(
            list(first["notice"]["evidence"].items()),
            [("a", "x"), ("count", 3), ("none", []), ("odd", "nan"), ("ok", True), ("z", [1, 2.5])],
        )

    def test_spoofed_sources_give_way_and_are_counted(self):
        capture = Capture()
        for number in range(1000):
            capture.add(syn(spoofed(number), 80))
            if number % 20 == 0:
                capture.add(syn(HOME, 80, 1024 + number))
        result, lines = self.run_script(SPOOFED, capture)
        self.assertEqual(lines, [HOME])
        self.assertEqual(result.records("stats")[-1]["stats"]["script"]["evictions"], 1001 - 64)

    def test_misuse_is_a_fault_that_says_what_is_wrong(self):
        start = "local t, c = nidsd.table{name='t', expire=9}, nidsd.counter{name='c', window=9}\n"
        flags = []
        for number, (body, _) in enumerate(MISUSES):
            text = f"{start}nidsd.on('connection_start', function() {body} end)"
            flags += ["--script", self.write(f"{number}.lua", text)]
        result = self.inspect(Capture().add(syn(HOME, 80)), "", *flags)
        for script, (_, fault) in zip(result.summary["scripts"], MISUSES, strict=True):
            self.assertIn(fault, script["last_fault"])
        self.assertEqual(result.records("notice"), [])

    def test_state_beyond_the_limit_stops_the_load(self):
        self.write("a.lua", "\nnidsd.table{name = 'big', expire = 1, limit = 1e7}")
        result = self.nidsd("-T", "--script", "a.lua", status=1)
        self.assertRegex(result.stderr, "a.lua:2: big would take .*scripts.limits.shared-memory")
