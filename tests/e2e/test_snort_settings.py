"""-c with a snort.conf or a snort.lua."""

from harness import ENVIRONMENT, ProgramTest, secret_capture
from traffic import HOME, Capture, http_request


def rule(sid, header="alert tcp $HOME_NET any -> $EXTERNAL_NET $HTTP_PORTS", more=""):
    return f'{header} (msg:"costs $5"; flow:to_server; content:"/secret"; {more}sid:{sid};)\n'


CONF = f"""\
# The network
ipvar HOME_NET [{HOME}/32, 10.99.0.0/16]  # ours
ipvar EXTERNAL_NET !$HOME_NET
portvar HTTP_PORTS [80,8080]
var RULE_PATH ../rules
var WEB $HTTP_PORTS
config checksum_mode: all
config pcre_match_limit: 99
config classification: ours,Our class,2
dynamicengine /usr/local/lib/snort_dynamicengine/libsf_engine.so
preprocessor stream5_global: track_tcp yes, \\
   # track_icmp no, \\
   track_udp yes
output alert_unixsock
ruletype redalert
{{
    type alert
    output alert_syslog: LOG_AUTH
}}
include $RULE_PATH\\local.rules
{rule(2, "redalert tcp $(NOBODY:-any) any -> any $(WEB)")}
event_filter gen_id 1, sig_id 1, type limit, track by_src, count 1, seconds 60
suppress gen_id 1, sig_id 3, track by_src, ip $HOME_NET
"""

DEFAULTS = """\
RULE_PATH = '../rules'
HTTP_PORTS =
[[
    80 8080
]]
MAIL_PORTS = ' 110 143'
default_variables = {
    nets = { HOME_NET = HOME_NET, EXTERNAL_NET = EXTERNAL_NET },
    paths = { RULE_PATH = RULE_PATH },
    ports = { HTTP_PORTS = HTTP_PORTS, FILE_DATA_PORTS = HTTP_PORTS .. MAIL_PORTS },
}
default_smtp = { }
default_classifications = { { name = 'ours', priority = 2, text = 'Our class' } }
snort_whitelist_append(' ours   theirs ')
"""

LUA = f"""\
---------------------------------------------------------------------------
HOME_NET = [[ {HOME}/32 10.99.0.0/16 ]]
EXTERNAL_NET = '!$HOME_NET'
include 'snort_defaults.lua'
stream = {{ }}
smtp = default_smtp
snort_whitelist_add_prefix('my_')
theirs, my_list = {{ SNORT_MAJOR_VERSION + 1 }}, {{ }}
classifications = default_classifications
references = {{ {{ name = 'wiki', url = 'https://wiki.example/' }} }}
detection = {{ pcre_match_limit = 99 }}
ips = {{
    enable_builtin_rules = true,
    include = RULE_PATH .. '/local.rules',
    rules = [[
        include $RULE_PATH/more.rules
    ]],
    variables = default_variables,
}}
event_filter = {{
    {{ gid = 1, sid = 1, type = 'limit', track = 'by_src', count = 1, seconds = 60 }},
}}
suppress = {{ {{ gid = 1, sid = 3, track = 'by_src', ip = HOME_NET }} }}
if tweaks ~= nil then include(tweaks .. '.lua') end
"""


class SnortSettings(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("rules/local.rules", rule(1, more="classtype:ours; ") + rule(3))
        self.write("rules/more.rules", rule(2, more="reference:wiki,x; "))
        self.write("etc/snort_defaults.lua", DEFAULTS)
        self.capture = secret_capture().http(http_request("/secret"))

    def run_with(self, name, text, *args, **options):
        return self.inspect(self.capture, None, "-c", self.write(name, text), *args, **options)

    def dump(self, name, text, **options):
        lines = self.nidsd("--dump-config", "-c", self.write(name, text), **options).stdout
        return dict(line.split(" = ", 1) for line in lines.splitlines())

    def assert_warning(self, result, text):
        warnings = [line for line in result.stderr.splitlines() if "warning" in line]
        self.assertEqual(warnings, ["nidsd: warning: " + text])

    def test_a_snort_conf(self):
        result = self.run_with("etc/snort.conf", CONF)
        self.assertEqual(result.sids, [1, 2, 2])
        self.assert_has(result.alerts[0]["alert"], category="Our class", signature="costs $5")
        self.assert_warning(
            result,
            "etc/snort.conf: settings without effect: config checksum_mode, dynamicengine, "
            "preprocessor stream5_global, output alert_unixsock, a ruletype's output",
        )

    def test_a_snort_lua(self):
        result = self.run_with("etc/snort.lua", LUA)
        self.assertEqual(result.sids, [1, 2, 2])
        self.assertEqual(result.alerts[0]["alert"]["category"], "Our class")
        self.assert_warning(
            result, "etc/snort.lua: settings without effect: ips.enable_builtin_rules, smtp, stream"
        )
        settings = self.dump("etc/snort.lua", LUA)
        self.assertEqual(settings["vars.port-groups.FILE_DATA_PORTS"], "[80,8080,110,143]")

    def test_the_content_shows_the_kind_of_file(self):
        for text in CONF, LUA, "# Ours\n---\npcre:\n  match-limit: 99\n":
            for name in "etc/sensor", "etc/sensor.conf":
                self.assertEqual(self.dump(name, text)["pcre.match-limit"], "99")

    def test_flags_override_the_file(self):
        self.write("other.rules", rule(3) + rule(4))
        for name, text in ("etc/snort.conf", CONF), ("etc/snort.lua", LUA):
            elsewhere = "vars.address-groups.HOME_NET=10.99.0.0/16"
            self.assertNotIn(1, self.run_with(name, text, "--set", elsewhere).sids)
            self.assertEqual(self.run_with(name, text, "-S", "other.rules").sids, [4, 4])

    def test_a_variable_has_the_value_of_its_time(self):
        settings = self.dump("a.conf", "portvar A 1\nvar B $A\nportvar A [$A,2]\nvar C $(D:-3)\n")
        values = [settings["vars.port-groups." + name] for name in "ABC"]
        self.assertEqual(values, ["[1,2]", "1", "3"])
        result = self.run_with("a.conf", "var A 1\n" + rule(1) + "var A 2\n")
        self.assertIn("a.conf:3: $A changes after rules were read", result.stderr)

    def test_ipv6_is_outside_an_ipv4_network(self):
        self.capture = Capture().http(http_request("/secret"), None, "2001:db8::1", "2001:db8::2")
        text = "ipvar EXTERNAL_NET !10.0.0.0/8\n" + rule(1, "alert tcp $EXTERNAL_NET any -> any 80")
        self.assertEqual(self.run_with("a.conf", text).sids, [1])

    def test_rate_filters(self):
        conf = rule(1) + (
            "rate_filter gen_id 1, sig_id 1, track by_src, count 1, seconds 60, "
            "new_action sdrop, timeout 0, apply_to $HOME_NET\n"
        )
        lua = (
            f"ips = {{ rules = [[{rule(1)}]] }}\n"
            "rate_filter = { { sid = 1, seconds = 60, new_action = 'block', timeout = 9 } }\n"
        )
        for name, text in ("a.conf", conf), ("a.lua", lua):
            alerts = self.run_with(name, text, "--simulate-ips").alerts
            self.assertEqual([each["alert"]["action"] for each in alerts], ["allowed", "blocked"])
        alerts = self.run_with("a.conf", conf.replace("to $", "to !$"), "--simulate-ips").alerts
        self.assertEqual([each["alert"]["action"] for each in alerts], ["allowed", "allowed"])

    def test_a_count_of_minus_one_exempts_a_rule(self):
        line = (
            "event_filter gen_id {0}, sig_id {0}, type limit, track by_src, count {1}, seconds 9\n"
        )
        text = rule(1) + rule(2) + line.format(0, 1) + line.format(1, -1)
        self.assertEqual(self.run_with("a.conf", text).sids, [1, 1, 2])

    def test_alert_outputs_are_written_unless_a_flag_replaces_them(self):
        conf = (
            rule(1) + "output alert_fast: short.log\noutput alert_full\noutput alert_csv: alert\n"
        )
        result = self.run_with("a.conf", conf)
        self.assertEqual(len((result.logs / "short.log").read_text().splitlines()), 2)
        self.assertIn("TTL:64", (result.logs / "alert").read_text())
        self.assertEqual(result.sids, [1, 1])
        self.assertIn("alert_csv (its file is another log's)", result.stderr)
        self.assertFalse((self.run_with("a.conf", conf, "-A", "none").logs / "alert").exists())

        lua = f"ips = {{ rules = [[{rule(1)}]] }} alert_fast = {{}} alert_full = {{ file = true }}"
        result = self.run_with("a.lua", lua)
        self.assertIn("[**] [1:1:0]", result.stdout)
        self.assertIn("TTL:64", (result.logs / "alert_full.txt").read_text())

    def test_what_changes_nothing_is_named(self):
        self.assertIn("a.conf is empty", self.run_with("a.conf", "\n").stderr)
        result = self.run_with("etc/snort.lua", LUA + "HOME_NET = 'any'")
        self.assertIn("HOME_NET (ips.variables has another value)", result.stderr)

    def test_rules_that_fit_both_versions_follow_the_kind_of_settings(self):
        options = 'content:"GET"; http_uri; content:"/secret"; sid:1;'
        self.write("a.rules", f"alert tcp any any -> any any ({options})")
        self.assertEqual(self.run_with("a.lua", "ips = { include = 'a.rules' }").sids, [1, 1])
        self.assertEqual(self.run_with("a.conf", "include a.rules").sids, [])

    def test_options_become_settings(self):
        self.write("web.bpf", "port 80 # web\n")
        text = "config bpf_file: web.bpf\nconfig logdir: /var/log/a\nconfig checksum_mode: none\n"
        settings = self.dump("a.conf", text + "config order: alert log pass\n")
        keys = "bpf-filter", "default-log-dir", "stream.checksum-validation", "action-order.1"
        self.assertEqual([settings[key] for key in keys], ["port 80", "/var/log/a", "no", "pass"])

    def test_the_old_form_of_snort_lua(self):
        self.write("lib/ports.lua", "return { web = 81 }")
        text = (
            "package.path = package.path .. ';?.lua'\nrequire('snort_config')\n"
            "dofile(os.getenv('SNORT_LUA_PATH') .. '/snort_defaults.lua')\n"
            "HTTP_PORTS = require('lib.ports').web\n"
        )
        settings = self.dump("a.lua", text, env={**ENVIRONMENT, "SNORT_LUA_PATH": "etc"})
        self.assertEqual(settings["vars.port-groups.HTTP_PORTS"], "81")

    def test_a_bad_file_gets_one_line_with_the_place_and_the_cause(self):
        self.write("inner.conf", "\nportvar A 99999\n")
        self.write("compiled.lua", b"\x1bLJ\2")
        doubling = "var A xxxx\n" + "var A $A$A\n" * 40
        for name, text, *words in (
            ("a.conf", "\nipvra HOME_NET any", "a.conf:2", "did you mean ipvar?"),
            ("a.conf", "var HOME_NET 10.0.0.256", "a.conf:1", "not an address"),
            ("a.conf", "include inner.conf", "error: inner.conf:2", "not a port"),
            ("a.conf", "include gone.rules", "a.conf:1: gone.rules: No such file"),
            ("a.conf", "var RULE_PATH .\ninclude $RULES_PATH/a", "did you mean $RULE_PATH?"),
            ("a.conf", "ipvar A $(B:?set B first)", "a.conf:1", "set B first"),
            ("a.conf", "include a.conf", "a.conf:1", "includes itself"),
            ("a.conf", doubling, "longer than 1 MiB"),
            ("a.lua", "\nips = {", "a.lua:2"),
            ("a.lua", "include 'a.lua'", "includes itself"),
            ("a.lua", "include 'gone.lua'", "a.lua:1: gone.lua: No such file"),
            ("a.lua", "dofile 'compiled.lua'", "wrong mode"),
            ("a.lua", "io.open('made', 'w')", "a.lua:1: io.open is not available"),
            ("a.lua", "while true do end", "a.lua:1: the script runs for too long"),
            ("a.lua", "function f() string.gsub('a', 'a', f) end f()", "nested too deeply"),
            ("a.lua", "('a'):rep(1e6):gsub('', ('%0'):rep(1e6))", "runs for too long"),
            ("a.lua", "table.insert({}, -2^31, 1)", "runs for too long"),
            ("a.lua", "HOME_NET = '10.0.0/8'", "a.lua: HOME_NET", "not an address"),
            ("a.lua", "ips = { include = {} }", "ips.include must be a string"),
            ("a.lua", "suppress = { { gid = 1, sdi = 2 } }", "suppress[1]", "did you mean sid?"),
            ("a.lua", "suppress = { gid = 1 }", "a list of tables"),
        ):
            with self.subTest(text):
                errors = self.nidsd("-T", "-c", self.write(name, text), status=1).stderr
                self.assert_one_line(errors, *words)

    def test_the_limit_on_tagged_packets_can_be_lifted(self):
        conf = self.write("a.conf", "config tagged_packet_limit: 0")
        self.assertIn("tagged-packet-limit = 0", self.nidsd("--dump-config", "-c", conf).stdout)

    def test_what_the_sandbox_replaces_still_works(self):
        script = """
            local list = { 'b' }
            require('table').insert(list, 'c')
            table.insert(list, 1, 'a')
            assert(table.concat(list) == 'abc')
            assert(not require('string').find(('a'):rep(2000), 'a-b-c-d-e', 1, true))
            assert(('a.b'):gsub('%.', '%0%0') == 'a..b')
        """
        self.nidsd("-T", "-c", self.write("a.lua", script))

    def test_a_bad_rule_or_limit_has_its_own_place(self):
        text = "var A \\\n 1\n" + rule(1, more="contnet:x; ") + "suppress gen_id x\n"
        errors = self.nidsd("-T", "-c", self.write("a.conf", text), status=1).stderr
        self.assertRegex(errors, r"a\.conf:3: .*contnet.*\n.*a\.conf:4: .*gen_id x")

    def test_a_mistyped_setting_gets_the_nearest_right_one(self):
        for name, text, meant in (
            ("a.conf", "config log_dir: x", "config logdir"),
            ("a.lua", "supress = { }", "suppress"),
            ("a.lua", "ips = { inlcude = 'x' }", "include"),
        ):
            errors = self.nidsd("-T", "-c", self.write(name, text)).stderr
            self.assertIn(f"(did you mean {meant}?)", errors)
