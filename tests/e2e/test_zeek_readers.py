"""All of Zeek's logs at once: zat reads them, the formats agree, and workers change nothing."""

import json
import shutil
import subprocess
from pathlib import Path

from every_log import capture_of_all
from harness import SECRET_RULE, TIMEOUT, ProgramTest
from zeek_files import json_rows, tsv_rows

LOGS = (
    "conn dns http ssl x509 ssh ftp smtp dhcp smb_files dce_rpc kerberos files notice weird".split()
)
NOTICE = """
nidsd.on("dns", function(dns)
    nidsd.notice{note = "Test::Odd", msg = dns.query, evidence = {query = dns.query}}
end)
"""
READ_WITH_ZAT = """
import contextlib, json, sys
from zat.zeek_log_reader import ZeekLogReader
with contextlib.redirect_stdout(None):
    logs = [list(ZeekLogReader(path, strict=True).readrows()) for path in sys.argv[1:]]
json.dump(logs, sys.stdout, default=str)
"""
# What RITA takes from conn.log, beside the uid and the ends.
FOR_RITA = """proto service duration orig_bytes resp_bytes conn_state local_orig local_resp
missed_bytes history orig_pkts orig_ip_bytes resp_pkts resp_ip_bytes tunnel_parents""".split()


class EveryLog(ProgramTest):
    def paths(self, *args, clients=2):
        capture = capture_of_all([f"10.0.{number}.1" for number in range(clients)])
        script = self.write("test.lua", NOTICE)
        logs = self.inspect(capture, SECRET_RULE, "--script", script, *args).logs
        return [logs / f"{log}.log" for log in LOGS]

    def test_zat_reads_each(self):
        # zat has no command, so its Python is found by that of another tool.
        self.need("community-id")
        python = Path(shutil.which("community-id")).resolve().with_name("python3")
        paths = self.paths("--zeek-logs")
        read = subprocess.check_output(
            [python, "-X", "utf8", "-c", READ_WITH_ZAT, *paths], timeout=TIMEOUT
        )
        for path, by_zat in zip(paths, json.loads(read), strict=True):
            rows = tsv_rows(path)
            self.assertEqual([list(row) for row in by_zat], [list(row) for row in rows], path)
            self.assertEqual([row.get("uid") for row in by_zat], [row.get("uid") for row in rows])
            if path.stem not in ("conn", "dce_rpc", "weird"):
                self.assertIn("odd\\", path.read_text(), path)
        self.assertLessEqual(set(FOR_RITA), set(tsv_rows(paths[0])[0]))

    def test_json_has_the_same_rows(self):
        both = self.paths("--zeek-logs"), self.paths("--zeek-logs=json")
        for in_tsv, in_json in zip(*both, strict=True):
            for row, record in zip(tsv_rows(in_tsv), json_rows(in_json), strict=True):
                self.assertEqual(list(record), [name for name in row if row[name] != "-"])
                self.assert_has(record, ts=float(row["ts"]), uid=row.get("uid"))

    def test_two_workers_write_the_same_rows_and_conn_has_every_uid(self):
        alone = self.paths("--zeek-logs", clients=6)
        together = self.paths("--zeek-logs", "--workers", "2", clients=6)
        uids = {row["uid"] for row in tsv_rows(alone[0])}
        for one, two in zip(alone, together, strict=True):
            rows = tsv_rows(two)
            self.assertLessEqual({row["uid"] for row in rows if "uid" in row}, uids, two)
            if one.stem == "x509":  # whichever worker meets a certificate first logs it
                self.assertEqual(
                    [{**row, "ts": ""} for row in rows], [{**tsv_rows(one)[0], "ts": ""}]
                )
            else:
                self.assertCountEqual(rows, tsv_rows(one), two)
