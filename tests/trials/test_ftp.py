"""FTP, with curl and pyftpdlib."""

import subprocess

from trial import WITH_ROWS, Trial, file_content
from zeek_files import json_rows

PYTHON = "/usr/bin/python3"  # the one that has Debian's packages
URL = "ftp://127.0.0.1:2121/"


class Ftp(Trial):
    programs = ("curl", PYTHON)
    types = ("ftp",)

    def setUp(self):
        super().setUp()
        if subprocess.run([PYTHON, "-c", "import pyftpdlib"], capture_output=True).returncode:
            self.excuse("pyftpdlib is not installed")
        options = ("-i", "127.0.0.1", "-p", "2121", "-d", "served", "--write")
        content, self.sha256 = file_content(200_000)
        self.write("served/report.bin", content)
        self.serve(PYTHON, "-m", "pyftpdlib", *options, port=2121)

    def curl(self, *args):
        self.client("curl", "--noproxy", "*", "-sS", *args)

    def test_transfers_in_each_mode_have_their_records_and_hashes(self):
        modes = {
            "EPSV": (),
            "PASV": ("--disable-epsv",),
            "EPRT": ("-P", "127.0.0.1"),
            "PORT": ("-P", "127.0.0.1", "--disable-eprt"),
        }
        for name, options in modes.items():
            self.curl(*options, "-o", "copy", URL + "report.bin")
            self.curl(*options, "-T", "copy", URL + name)
        self.curl("-o", "listing", URL)
        files = [("RETR", "report.bin")] * len(modes) + [("STOR", name) for name in modes]
        for args in (("--workers", "1"), ("--workers", "2"), ("--simulate-ips",)):
            with self.subTest(args):
                result = self.observe("", *args, *WITH_ROWS)
                self.check_files(result, files)
                self.check_commands(result, modes)
                self.check_rows(result, files)

    def check_rows(self, result, files):
        rows = result.rows("ftp")
        transfers = [row for row in rows if row["command"] in ("RETR", "STOR")]
        self.assertCountEqual(
            [(row["command"], row["arg"]) for row in transfers],
            [(command, f"ftp://127.0.0.1/{name}") for command, name in files],
        )
        self.assertCountEqual(
            [row.get("fuid") for row in transfers], [row["fuid"] for row in result.rows("files")]
        )
        for row in transfers:
            size = 200_000 if row["command"] == "RETR" else None
            self.assert_has(row, user="anonymous", password="ftp@example.com", file_size=size)
            self.assert_has(row, reply_code=226, reply_msg="Transfer complete.")
        channels = [row for row in rows if row not in transfers]
        self.assertCountEqual(
            [row["data_channel.resp_p"] for row in channels],
            [flow["dest_port"] for flow in result.records("flow") if "parent_id" in flow],
        )
        for row in channels:
            self.assertEqual(row["data_channel.passive"], row["command"].endswith("SV"))

    def check_files(self, result, files):
        commands = {
            (record["flow_id"], record["ftp"].get("command"), record["ftp"].get("command_data"))
            for record in result.records("ftp")
        }
        seen = []
        for record in result.records("fileinfo"):
            command, name = record["ftp_data"]["command"], record["ftp_data"]["filename"]
            seen.append((command, name))
            self.assertIn((record["parent_id"], command, name), commands)
            self.assert_has(record["fileinfo"], filename=name, state="CLOSED", sha256=self.sha256)
        self.assertCountEqual(seen, files)
        rows = json_rows(result.logs / "files.log")
        self.assertCountEqual([row["filename"] for row in rows], [name for _, name in files])
        self.assertEqual({(r["source"], r["sha256"]) for r in rows}, {("FTP_DATA", self.sha256)})
        transfers = [record["ftp_data"]["command"] for record in result.records("ftp_data")]
        self.assertCountEqual(transfers, [command for command, _ in files] + ["LIST"])

    def check_commands(self, result, modes):
        records = [record["ftp"] for record in result.records("ftp")]
        ports = {flow["dest_port"] for flow in result.records("flow") if "parent_id" in flow}
        channels = [record for record in records if record.get("command") in modes]
        self.assertEqual({record["dynamic_port"] for record in channels}, ports)
        for record in channels:
            passive = record["command"].endswith("SV")
            self.assertEqual(record["mode"], "passive" if passive else "active")
        for record in records:
            if record.get("command") in ("RETR", "STOR"):
                self.assertEqual(record["completion_code"][-1], "226")
