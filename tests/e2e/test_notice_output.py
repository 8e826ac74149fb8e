"""What scripts hand to the outputs: notices, in notice.log and EVE, and logs of their own."""

from harness import SECRET_RULE, ProgramTest, secret_capture
from receivers import eve, outputs
from traffic import HOME, OUTSIDE
from zeek_files import json_rows, tsv_rows

NOTICES = r"""
nidsd.on("http", function(http)
    local evidence = {uri = http.uri, ports = {22, 23}, share = 0.5, ["a\tb"] = "x,\255"}
    nidsd.notice{note = "Test::Seen", msg = "one\ntwo", n = 3, evidence = evidence}
    nidsd.notice{note = "Test::Apart", src = "2001:db8::1", p = 53, conn = false}
end)
"""
OWN_LOG = """
local log = nidsd.log("visits", {{"tag", "string"}, {"host", "addr"}, {"sizes", "vector[count]"}})
nidsd.on("http", function(http) log:write{tag = "#1", host = http.resp_h, sizes = {1, 2}} end)
"""


class ScriptOutput(ProgramTest):
    def run_script(self, script, *args, **options):
        args = ["--script", self.write("test.lua", script), "--strict", *args]
        return self.inspect(secret_capture(), SECRET_RULE, *args, **options)

    def test_a_notice_in_both_renderings(self):
        result = self.run_script(NOTICES, "--zeek-logs")
        (http,) = tsv_rows(result.logs / "http.log")
        seen, apart = tsv_rows(result.logs / "notice.log")
        self.assert_has(seen, uid=http["uid"], proto="tcp", msg=r"one\x0atwo", src=HOME, p="80")
        self.assertCountEqual(
            seen["evidence"].split(","),
            ["uri=/secret", "ports=22 23", "share=0.5", r"a\x09b=x\x2c\xff"],
        )
        self.assert_has(apart, uid="-", note="Test::Apart", src="2001:db8::1", evidence="-")

        seen, apart = result.records("notice")
        flow_id = result.alerts[0]["flow_id"]
        self.assert_has(seen, flow_id=flow_id, uid=http["uid"], src_ip=HOME, dest_port=80)
        self.assertEqual(
            seen["notice"],
            {
                "note": "Test::Seen",
                "msg": "one\ntwo",
                "src": HOME,
                "dst": OUTSIDE,
                "p": 80,
                "n": 3,
                "suppress_for": 3600,
                "evidence": {"uri": "/secret", "ports": [22, 23], "share": 0.5, "a\tb": "x,\\xff"},
            },
        )
        in_full = "2001:0db8:0000:0000:0000:0000:0000:0001"
        self.assert_has(apart, flow_id=None, src_ip=in_full, dest_ip=None, dest_port=53)

    def notices_in(self, *type_lists):
        items = [eve(filename=f"{i}.json", types=types) for i, types in enumerate(type_lists)]
        result = self.run_script(NOTICES, settings=outputs(*items))
        self.assertFalse((result.logs / "notice.log").exists())
        return [len(result.records("notice", f"{i}.json")) for i in range(len(items))]

    def test_eve_has_notices_unless_it_is_told_otherwise(self):
        refusing = ["alert", {"notice": {"enabled": "no"}}]
        self.assertEqual(self.notices_in(["alert"], ["dns"], ["notice"], refusing), [2, 0, 2, 0])
        self.assertEqual(self.notices_in(["dns"]), [2])

    def test_a_scripts_log_needs_no_flag(self):
        result = self.run_script(OWN_LOG)
        self.assertEqual(
            tsv_rows(result.logs / "visits.log"),
            [{"tag": r"\x231", "host": OUTSIDE, "sizes": "1,2"}],
        )
        self.assertFalse((result.logs / "http.log").exists())

    def test_it_follows_an_item_that_is_not_enabled(self):
        settings = outputs({"zeek-logs": {"enabled": "no", "format": "json"}})
        logs = self.run_script(OWN_LOG, settings=settings).logs
        self.assertEqual(
            json_rows(logs / "visits.log"), [{"tag": "#1", "host": OUTSIDE, "sizes": [1, 2]}]
        )
        self.assertFalse((logs / "http.log").exists())
