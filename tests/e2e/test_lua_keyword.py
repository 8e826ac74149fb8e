"""The keyword lua. What the libraries are expected to give is what Suricata 8 gives."""

import re

from harness import ROOT, ProgramTest
from traffic import (
    HOME,
    OUTSIDE,
    START,
    Capture,
    dns_answer,
    dns_query,
    http_request,
    http_response,
    icmp,
    tls_client_hello,
    tls_server_hello,
)

LIBRARIES = "base64 bytevar dataset dns flow flowint flowvar hashlib http ja3 packet rule ssh tls"
PREAMBLE = " ".join(f'local {name} = require("suricata.{name}")' for name in LIBRARIES.split())
PREAMBLE += ' local function all(...) return table.concat({...}, " ") end\n'

# A rule's protocol and options, an expression, and its value.
READINGS = [
    ("icmp", "", "all(packet.get():tuple())", f"4 {HOME} {OUTSIDE} 1 8 0"),
    ("icmp", "", "all(packet.get():payload(), #packet.get():packet())", "ping 46"),
    ("icmp", "", "all(packet.get():pcap_cnt(), packet.get():timestamp())", f"1 {START} 0"),
    ("icmp", "", "flow.get():timestring_iso8601()", "2023-11-14T22:13:20.000000+0000"),
    ("icmp", "", "packet.get():timestring_legacy()", "11/14/2023-22:13:20.000000"),
    ("icmp", "", "all(flow.get():stats())", "1 46 0 0"),
    ("icmp", 'msg:"m"; rev:3;', "all(rule.get_rule():msg(), rule.get_rule():rev())", "m 3"),
    ("icmp", "", "tostring((http.get_tx()))", "nil"),
    ("icmp", "", "hashlib.md5_hexdigest('a')", "0cc175b9c0f1b6a831c399e269772661"),
    ("icmp", "", "base64.encode(hashlib.sha1_digest('a'))", "hvfkN/qlp/zhXR3cuerq6jd2Z7g="),
    ("icmp", "", "all(base64.decode_padopt('YQ'), base64.decode_rfc2045('Y Q!=='))", "a a"),
    ("icmp", "", "tostring((pcall(base64.decode, 'YQ')))", "false"),
    ("http1:request_line", "", "http.get_tx():request_uri_normalized()", "/bA"),
    ("http1:request_complete", "", "http.get_tx():request_header('x-a')", "1, 2"),
    ("http1:request_complete", "", "http.get_tx():request_body()[1]", "posted"),
    ("http1:response_complete", "", "all(select(2, http.get_tx():response_body()))", "0 5"),
    ("http1:response_headers", "", "http.get_tx():response_headers()['Content-Length']", "5"),
    ("http", 'http.uri; content:"/b";', "http.get_tx():request_host()", "www.example.com"),
    ("http", 'http.uri; content:"/b";', "event:field('http.method')", "POST"),
    ("http", 'http.uri; content:"/b";', "(flow.get():app_layer_proto())", "http"),
    ("dns:request_complete", "", "all(dns.get_tx():rrname(), dns.get_tx():txid())", "A.test 4660"),
    ("dns:response_complete", "", "dns.get_tx():answers()[0].addr", "203.0.113.80"),
    ("dns:response_complete", "", "dns.get_tx():rcode_string()", "NOERROR"),
    ("tls:client_hello_done", "", "tls.get_tx():get_client_sni()", "a.test"),
    ("tls:server_hello", "", "tls.get_tx():get_server_version()", "TLS 1.3"),
    ("tls:server_hello", "", "ja3.get_tx():ja3s_get_string()", "771,4865,43"),
    ("ssh:response_banner_done", "", "ssh.get_tx():server_software()", "OpenSSH_9"),
]

COUNTING = """
function init() flowint.register("n") flowvar.register("last") return {payload = true} end
function thread_init()
    n, last, seen = flowint.get("n"), flowvar.get("last"), dataset.new()
    seen:get("seen")
end
function match(args)
    local repeated = last:value() == args.payload
    last:set(args.payload, #args.payload)
    n:incr()
    return seen:add(args.payload, #args.payload) == 0 and repeated and 1 or 0
end
"""

EXTRACTING = """
function init(sig) bytevar.map(sig, "size") return {} end
function thread_init() size = bytevar.get("size") end
function match() return size:value() == 120 and 1 or 0 end
"""

# A script, what its rule's problem says, and whether the rule is valid all the same.
REFUSALS = [
    ("function match() require 'suricata.smtp' end", ":1: suricata.smtp is not supported", True),
    ("-- utf8.len\nfunction f(s) return s:unpack() end", ":2: :unpack is not supported", True),
    ("function match() SCLogInfo('a') end", ":1: SCLogInfo is not supported", True),
    ("x = 1 << 2", "operators and attributes of Lua 5.4", True),
    ("function match() end function init() return {tls = 1} end", "give the rule a hook", True),
    ("function init() return {} end", "the script has no function match", False),
    ("\nfunction (", ".lua:2: ", False),
    ("function match() end function init() while true do end end", "runs for too long", False),
]


def script(body, needs=""):
    return f"function init() return {{{needs}}} end\nfunction match(args, event) {body} end\n"


def rule(protocol, options, sid):
    return f"alert {protocol} any any -> any any ({options} sid:{sid};)\n"


def datagrams(*payloads):
    capture = Capture()
    for payload in payloads:
        capture.udp(payload, port=9999)
    return capture


class LuaKeyword(ProgramTest):
    def test_the_libraries_read_the_traffic(self):
        capture = Capture().add(icmp(HOME, OUTSIDE, 8, 0, b"ping"))
        request = http_request("/a/../b%41", {"X-A": "1", "x-a": "2"}, b"posted")
        capture.http(request, http_response())
        capture.udp(dns_query("A.test"), dns_answer(dns_query("A.test")))
        capture.tcp(port=443).open().send(tls_client_hello("a.test")).reply(tls_server_hello())
        capture.tcp(port=22).open().reply(b"SSH-2.0-OpenSSH_9 x\r\n").send(b"SSH-2.0-x\r\n")
        rules = ""
        for sid, (protocol, options, expression, value) in enumerate(READINGS, 1):
            body = f"local v = {expression} assert(v == '{value}', v) return 1"
            name = self.write(f"{sid}.lua", PREAMBLE + script(body))
            rules += rule(protocol, f"{options} lua:{name};", sid)
        result = self.inspect(capture, rules)
        self.assertEqual(result.sids, list(range(1, len(READINGS) + 1)), result.stderr)

    def test_the_example_of_the_docs(self):
        page = (ROOT / "docs/lua-keyword.md").read_text()
        rules, text = re.findall(r"^```\w*\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
        self.write("many-parameters.lua", text)
        capture = Capture().http(http_request("/a?" + "b=1&" * 20)).http(http_request("/a?b=1"))
        self.assertEqual(self.inspect(capture, rules).sids, [1000001])

    def test_only_1_matches_and_a_fault_is_neither_answer(self):
        rules = ""
        for sid, body in enumerate(["return 1", "return true", "while true do end"], 1):
            name = self.write(f"scripts/{sid}.lua", script(body))
            rules += rule("udp", f"lua:{name};", sid) + rule("udp", f"luajit:!{name};", 10 + sid)
        result = self.inspect(datagrams(b"a"), rules)
        self.assertEqual(result.sids, [1, 12])
        self.assertIn("scripts/3.lua:2: the script runs for too long", result.stderr)
        self.assertEqual(result.records("stats")[-1]["stats"]["script"]["faults"], 2)
        self.assertEqual(result.summary["packets"]["skipped"]["detect.limit"], 1)

    def test_a_fault_has_its_file_and_line_wherever_it_arises(self):
        self.write("a.lua", "function match() end\nfunction init() error('no', 0) end")
        self.write("b.lua", script("return ('x'):rep(2^30)"))
        rules = rule("udp", "lua:a.lua;", 1) + rule("udp", "lua:b.lua;", 2)
        result = self.inspect(datagrams(b"a"), rules)
        self.assertIn("a.lua:2: no (malformed", result.stderr)
        self.assertIn("b.lua:2: the script needs more than", result.stderr)

    def test_only_rules_that_name_one_file_share_its_state(self):
        text = 'local n = nidsd.counter{name = "n", window = 9}\n'
        text += script("return n:add(1) == 1 and 1 or 0")
        names = [self.write(name, text) for name in ("a/x.lua", "a/x.lua", "b/x.lua")]
        rules = "".join(rule("udp", f"lua:{name};", sid) for sid, name in enumerate(names, 1))
        self.assertEqual(self.inspect(datagrams(b"a"), rules).sids, [1, 3])

    def test_a_script_runs_last_and_shares_variables_with_rules(self):
        self.write("count.lua", PREAMBLE + COUNTING)
        self.write("size.lua", PREAMBLE + EXTRACTING)
        capture = Capture()
        connection = capture.tcp(port=9999).open()
        for payload in b"ax", b"other", b"ay", b"ay":
            connection.send(payload)
        rules = (
            rule("tcp", "flowint:n,==,3; dsize:>0;", 1)
            + rule("tcp", 'lua:count.lua; content:"a";', 2)
            + rule("tcp", "dsize:2; byte_extract:1,1,size; lua:size.lua;", 3)
        )
        result = self.inspect(capture, rules, "--set", "datasets.seen.type=string")
        alerts = [(a["alert"]["signature_id"], a["pcap_cnt"]) for a in result.alerts]
        self.assertEqual(sorted(alerts), [(1, 10), (2, 10), (3, 4)], result.stderr)

    def test_a_script_can_test_each_value_of_a_sticky_buffer(self):
        body = "return args.buffer:sub(args.offset) == ': 2' and 1 or 0"
        self.write("a.lua", script(body, "buffer = true"))
        capture = Capture()
        for last in "23":
            capture.http(http_request("/", {"X-A": "1", "Y-A": last}))
        options = 'http.request_header; content:"-A"; lua:a.lua;'
        self.assertEqual(self.inspect(capture, rule("http", options, 1)).sids, [1])

    def test_a_rule_whose_script_cannot_run_is_left_out_whole(self):
        rules = rule("udp", f"lua:{self.write('good.lua', script('return 1'))}; bad;", 100)
        rules += rule("udp", f"lua:{self.write('passwords', 'root secret')};", 101)
        rules += rule("udp", "lua:missing.lua;", 102)
        for sid, (text, _, _) in enumerate(REFUSALS, 1):
            rules += rule("udp", f"lua:{self.write(f'{sid}.lua', text)};", sid)
        result = self.inspect(datagrams(b"a"), rules)
        self.assertEqual(result.summary["rules"]["loaded"], 0)
        self.assertFalse(result.summary.get("scripts"))
        problems = [str(problem) for problem in result.summary["rules"]["problems"]]
        self.assertNotIn("secret", problems[1])
        for problem, (_, cause, valid) in zip(problems[3:], REFUSALS, strict=True):
            self.assertIn(cause, problem)
            self.assertIn("'unsupported'" if valid else "'malformed'", problem)

    def test_a_setting_forbids_the_keyword(self):
        rules = rule("udp", f"lua:{self.write('a.lua', script('return 1'))};", 1)
        result = self.inspect(datagrams(b"a"), rules, "--set", "security.lua.allow-rules=no")
        self.assert_has(result.summary["rules"], loaded=0, unsupported=1)

    def test_explain_names_the_script_and_does_not_run_it_again(self):
        self.write("a.lua", script("print('called') return 0"))
        self.write("a.rules", rule("udp", 'content:"a"; lua:a.lua;', 7))
        capture = self.write("a.pcap", datagrams(b"b", b"a").pcap())
        result = self.nidsd("-r", capture, "-S", "a.rules", "--explain", "7")
        self.assertRegex(result.stdout, r"lua:a.lua;\s+The script ran, and gave the other answer")
        self.assertEqual(result.stderr.count("called"), 1)
