"""Policy scripts: loading, events, timers, blocking, and what a bad one cannot do."""

from harness import SECRET_RULE, ProgramTest, secret_capture
from traffic import HOME, OUTSIDE, START, Capture, http_request, icmp, udp

TIMELINE = """
local log = nidsd.log("timeline", {{"now", "count"}, {"what", "string"}, {"who", "addr"}})
local function note(what, who) log:write{now = math.floor(nidsd.now()), what = what, who = who} end
nidsd.on("connection_start", function(c) note("start", c.orig_h) end)
nidsd.on("connection_grown", function(c) note("grown " .. c.orig_pkts, c.orig_h) end)
nidsd.on("conn", function(c) note("end", c.orig_h) end)
nidsd.every(10, function(now, last) note(last and "last" or "ten") end)
nidsd.every(4, function(now, last) if not last then note("four") end end)
"""

# Each is the body of a handler, with the fault that it ends in.
MISDEEDS = {
    "loop": ("while true do pcall(function() while true do end end) end", "runs for too long"),
    "tail": ("return pcall(function() while true do end end)", "runs for too long"),
    "pattern": ("local _ = ('a'):rep(999):find('.-.-.-.-b')", "runs for too long"),
    "hoard": ("local s = ('x'):rep(2^30)", "needs more than 16 MiB"),
    "nest": ("local function f() ('x'):gsub('.', f) end f()", "nested too deeply"),
    "echo": ("print(setmetatable({}, {__tostring = print}))", "nested too deeply"),
    "recursion": ("local function f() return 1 + f() end f()", "stack overflow"),
    "library": ("table.sort({1, 'a'})", "attempt to compare"),
    "object": ("error({})", "failed without a message"),
    "escapes": ("error('a\\27[2Jb', 0)", r"a\x1b[2Jb"),
    "environment": ("print(os.getenv('PATH'))", "os.getenv is not available"),
    "file": ("dofile('test.rules')", "may not read files"),
    "bytecode": ("assert(load('\\27LJ\\2'))", "wrong mode"),
    "kept": ("kept = kept or e; local _ = kept.uid", "only during its own call"),
    "change": ("e.uid = 1", "cannot be changed"),
    "typo": ("print(e.orig_hh)", "did you mean orig_h?"),
    "late": ("nidsd.on('conn', print)", "belongs at the top level"),
    "column": ("log:write{m = 1}", "has no column 'm'"),
    "cell": ("log:write{n = -1}", "the number '-1' is no count"),
    "keyword": ("e:field('no.such')", "no keyword of a protocol"),
}

REFUSALS = {
    'nidsd.on("htp", print)': "did you mean http?",
    'nidsd.on("modbus", print)': "did you mean transaction:modbus?",
    'nidsd.on("transaction:x", print)': "no protocol that nidsd parses",
    'nidsd.on("conn", {resp_p = "ssh"}, print)': "the string 'ssh' is no port",
    'nidsd.on("conn", {resp_h = "10.0.0.300"}, print)': "10.0.0.300",
    'nidsd.on("conn", {})': "function expected",
    "nidsd.every(0.5, print)": "whole number of seconds",
    "nidsd.now()": "belongs in a handler",
    'nidsd.setting("word", 1)': "'many' is no number",
    'nidsd.hash_files("crc")': "invalid option",
    'nidsd.log("../x", {{"a", "int"}})': "a log's name has",
    'nidsd.log("conn", {{"a", "int"}})': "nidsd's own logs",
    'nidsd.log("fast", {{"a", "int"}})': "nidsd's own logs",
    'nidsd.log("mine", {{"a", "int"}})': "nidsd's own logs",
    'nidsd.log("x", {{"a\\tb", "int"}})': "a column's name has",
    'nidsd.log("x", {{"a", "set[set[int]]"}})': "a type is",
    'nidsd.log("x", {{"a", "int"}}) nidsd.log("x", {{"b", "int"}})': "with other columns",
}


def datagram(client, port=9):
    return udp((client, 40000), (OUTSIDE, port), b"x")


def rows(result, name):
    lines = (result.logs / f"{name}.log").read_text().splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def printed(result, name):
    start = f"nidsd: {name}: "
    return [line[len(start) :] for line in result.stderr.splitlines() if line.startswith(start)]


class Scripts(ProgramTest):
    def run_scripts(self, capture, scripts, *args, rules=SECRET_RULE, **options):
        for name, text in scripts.items():
            args += "--script", self.write(f"{name}.lua", text)
        return self.inspect(capture, rules, *args, **options)

    def test_a_script_that_does_not_load_stops_the_start(self):
        self.write("bad.lua", "\ntable.insert(nil, 1)\n")
        self.assertIn("bad.lua:2: ", self.nidsd("-T", "--script", "bad.lua", status=1).stderr)
        twins = "--script", self.write("a.lua", ""), "--script", self.write("b/a.lua", "x = 1")
        self.assertIn("another script has the name a", self.nidsd("-T", *twins, status=1).stderr)

    def test_declarations_are_checked(self):
        text = "".join(f"print(pcall(function() {line} end))\n" for line in REFUSALS)
        settings = "scripts.settings.a.word: many\noutputs: [fast: {filename: mine.log}]\n"
        result = self.run_scripts(secret_capture(), {"a": text}, settings=settings)
        refusals = zip(printed(result, "a"), REFUSALS.values(), strict=True)
        for number, (line, cause) in enumerate(refusals, 1):
            self.assertIn(f"false a.lua:{number}: ", line)
            self.assertIn(cause, line)
        self.assert_has(result.summary["scripts"][0], name="a", file="a.lua", calls=0)

    def test_settings_take_the_type_of_their_default(self):
        self.write(
            "policy/a.lua",
            """local s = nidsd.setting
            print(s("size", 0) + 1, s("on", false), s("text", "") .. "!", s("unset", 7))
            print(s("ports", {1})[2] + 1, #s("none", {1}), s("names", {})[2], s("kept", {5})[1])""",
        )
        settings = """
default-rule-path: policy
scripts:
  files: [a.lua]
  settings:
    a: {size: 1kb, on: yes, text: 12, ports: [80, 443], none: [], names: [a, b, c], tpyo: 1}
"""
        override = "--set", "scripts.settings.a.names=x, y"
        result = self.inspect(secret_capture(), SECRET_RULE, *override, settings=settings)
        self.assertEqual(printed(result, "a"), ["1025 true 12! 7", "444 0 y 5"])
        warnings = [line for line in result.stderr.splitlines() if "warning" in line]
        self.assert_one_line("\n".join(warnings), "scripts.settings.a.tpyo")

    def test_a_start_shows_its_first_packet_and_precedes_the_flows_other_events(self):
        script = """
local log = nidsd.log("heard", {{"who", "addr"}, {"what", "string"}})
nidsd.on("connection_start", function(c)
    log:write{who = c.orig_h, what = c.orig_pkts .. " " .. c.resp_pkts}
end)
nidsd.on("alert", function(a) log:write{who = a.orig_h, what = "alert"} end)
"""
        capture = Capture()
        clients = [f"10.0.0.{host}" for host in range(200)]
        for client in clients:
            capture.add(datagram(client)).add(datagram(client))
        rule = "alert udp 10.0.0.150 any -> any any (dsize:1; sid:1;)"
        heard = rows(
            self.run_scripts(capture, {"a": script}, "--workers", "1", rules=rule), "heard"
        )
        expected = [[client, "1 0"] for client in clients]
        expected[151:151] = [["10.0.0.150", "alert"]] * 2
        self.assertEqual(heard, expected)

    def test_a_start_sees_a_dataset_as_it_was_then(self):
        script = """
local seen = nidsd.dataset("seen")
nidsd.on("connection_start", function(c) print(seen:contains(c.orig_h)) end)
"""
        capture = Capture().add(datagram(HOME)).add(datagram(HOME, 10))
        rule = "alert udp any any -> any any (ip.src; dataset:set,seen,type ipv4; sid:1;)"
        result = self.run_scripts(capture, {"a": script}, "--workers", "1", rules=rule)
        self.assertEqual(printed(result, "a"), ["false", "true"])

    def test_timers_and_events_are_the_same_with_one_worker_and_two(self):
        capture = Capture()
        for number in range(6000):  # so dense that the workers run in parallel
            capture.add(datagram(f"10.0.0.{number % 10}")).wait(-0.0009)
        for host in range(10, 20):
            capture.wait(3).add(datagram(f"10.0.0.{host}"))
        capture.wait(10**8).add(datagram("10.0.1.1"))
        capture.wait(-2 * 10**8).add(datagram("10.0.1.2")).wait(4).add(datagram("10.0.1.3"))
        one, two = (
            rows(self.run_scripts(capture, {"a": TIMELINE}, "--workers", workers), "timeline")
            for workers in "12"
        )
        self.assertEqual(sorted(one), sorted(two))
        timers = [(int(now) - START, what) for now, what, who in one if who == "-"]
        self.assertEqual([when for when, what in timers if what == "ten"], [10, 20, 30, 40])
        after_the_gaps = [(32, "four"), (40, "ten"), (32 - 10**8, "four"), (34 - 10**8, "last")]
        self.assertEqual(timers[-4:], after_the_gaps)
        of_one_flow = [what for _, what, who in one if who == "10.0.0.3"]
        self.assertEqual(of_one_flow, ["start", "grown 256", "grown 512", "end"])

    def test_a_slow_instruction_meets_the_limit_on_time(self):
        script = """local s = ("9"):rep(2^20)
        nidsd.on("http", function() while true do s:reverse() end end)"""
        limit = "--set", "scripts.limits.instructions=1000000000"
        result = self.run_scripts(secret_capture(), {"a": script}, *limit)
        self.assertIn("a.lua:2: the script runs for too long; its handler skips", result.stderr)

    def test_a_rest_ends_after_a_minute(self):
        script = """local calls = 0
        nidsd.every(60, function(_, last)
            calls = calls + 1
            while calls <= 6 do end
            print(calls, last)
        end)"""
        capture = Capture()
        for _ in range(8):
            capture.add(datagram(HOME)).wait(60)
        options = "--workers", "1", "--set", "scripts.limits.instructions=1000"
        result = self.run_scripts(capture, {"a": script}, *options)
        self.assertEqual(printed(result, "a"), ["7 false", "8 true"])
        self.assert_has(result.summary["scripts"][0], faults=6, skipped=0)

    def test_a_notice_reaches_other_scripts_once(self):
        script = """
        nidsd.on("%s", function(e) nidsd.notice{note = "T::%s", suppress_for = 0} end)
        nidsd.on("notice", function(n) print(n.note, n.resp_p) end)
        """
        scripts = {"a": script % ("http", "First"), "b": script % ("notice", "Second")}
        result = self.run_scripts(secret_capture(), scripts)
        self.assertEqual((printed(result, "a"), printed(result, "b")), ([], ["T::First 80"]))
        self.assertEqual([script["notices"] for script in result.summary["scripts"]], [1, 1])
        self.assertEqual(len(result.records("notice")), 2)

    def test_block(self):
        script = """
        nidsd.on("connection_start", {resp_p = {23, 24}}, function() print(nidsd.block()) end)
        nidsd.on("alert", function(a) print(a.sid, nidsd.block()) end)
        nidsd.on("transaction:http", function() print("http", nidsd.block()) end)
        nidsd.on("conn", {resp_p = 9}, function() print("conn", nidsd.block()) end)
        """
        rules = 'alert udp any any -> any any (content:"bad"; sid:2;)\n'
        rules += "pass http any any -> 10.0.0.1 any (sid:3;)\n"
        capture = Capture().add(datagram(HOME), datagram(HOME, 23), datagram(HOME, 23))
        capture.udp(b"bad", b"answer", port=7).add(icmp(HOME, OUTSIDE, 8))
        capture.http(http_request("/"), server="10.0.0.1")
        result = self.run_scripts(capture, {"a": script}, "--simulate-ips", rules=rules)
        self.assertEqual(printed(result, "a"), ["true", "2 true", "http false", "conn false"])
        self.assertEqual(result.summary["inline"]["blocked"], 4)
        self.assertEqual(result.summary["counters"]["ips.drop_reason.script"], 2)
        drops = [(drop["pcap_cnt"], drop["drop"]["reason"]) for drop in result.records("drop")]
        self.assertEqual(drops, [(2, "script"), (4, "script"), (5, "flow drop")])

        passive = self.run_scripts(capture, {"a": script}, rules=rules)
        self.assertEqual(printed(passive, "a")[:2], ["false", "2 false"])
        self.assertEqual(passive.summary["packets"]["skipped"].get("flow.dropped"), None)

    def test_a_fault_is_reported_and_counted_and_harms_nothing_else(self):
        frame = 'local log = nidsd.log("x", {{"n", "count"}})\nnidsd.on("connection_start", %s)'
        scripts = {name: frame % f"function(e) {MISDEEDS[name][0]} end" for name in MISDEEDS}
        scripts["vandal"] = "string.upper = nil; getmetatable('').__index = {}; nidsd = nil; x = 1"
        scripts["good"] = frame % "function(e) print(e.proto:upper(), x) end"
        capture = secret_capture().add(datagram(HOME))
        result = self.run_scripts(capture, scripts, "--set", "scripts.limits.instructions=100000")
        self.assertEqual(result.sids, [1])
        self.assertEqual(printed(result, "good"), ["TCP nil", "UDP nil"])
        tallies = {script["name"]: script for script in result.summary["scripts"]}
        for name, (_, cause) in MISDEEDS.items():
            with self.subTest(name):
                self.assertRegex(tallies[name]["last_fault"], f"^{name}.lua:2: ")
                self.assertIn(cause, tallies[name]["last_fault"])
                self.assertIn(f"warning: {tallies[name]['last_fault']}\n", result.stderr)
        faults = sum(script["faults"] for script in tallies.values())
        self.assertEqual(faults, 2 * len(MISDEEDS) - 1)
        self.assertEqual(result.summary["counters"]["script.faults"], faults)

    def test_a_script_that_keeps_failing_stalls_nothing_and_floods_no_log(self):
        scripts = {
            "loops": """nidsd.on("connection_start", function() while true do end end)
                        nidsd.on("conn", function() end)""",
            "fails": 'nidsd.on("connection_start", function() print("x\\ny") error("no") end)',
        }
        capture = Capture().add(*(datagram(HOME, port) for port in range(1000, 2000)))
        result = self.run_scripts(capture, scripts, "--set", "scripts.limits.instructions=10000")
        loops, fails = result.summary["scripts"]
        self.assert_has(loops, calls=1007, faults=7, skipped=993)
        self.assert_has(fails, calls=1000, faults=1000, skipped=0)
        self.assertLess(result.stderr.count("fails.lua:1: no"), 20)
        self.assertEqual(printed(result, "fails")[0], r"x\x0ay")
        self.assertLess(len(printed(result, "fails")), 300)
        self.assertRegex(result.stdout, r"fails: 1,000 calls, 1,000 faults")
