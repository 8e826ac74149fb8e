"""SMB 1, 2 and 3, with Samba's smbclient and smbd."""

import contextlib
import os
import signal
from pathlib import Path

from trial import Trial, file_content

SETTINGS = """[global]
server role = standalone server
server min protocol = NT1
client min protocol = NT1
smb ports = 445
interfaces = 127.0.0.1
bind interfaces only = yes
disable netbios = yes
load printers = no
disable spoolss = yes
map to guest = Bad User
guest account = root
rpc start on demand helpers = no
{folders}
[docs]
path = {share}
read only = no
guest ok = yes
"""
OLD_NAME = "Отчёт-🙂.txt"
MODIFIED = 1_600_000_000
HELPERS = Path("/usr/libexec/samba")
FOLDERS = (
    "lock directory",
    "state directory",
    "cache directory",
    "pid directory",
    "private dir",
    "ncalrpc dir",
)


def end_group(server):
    """smbd leads a process group, in which it forks helpers."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)


class Smb(Trial):
    programs = ("smbd", "smbclient")
    types = ("smb",)

    def setUp(self):
        super().setUp()
        self.share = self.folder / "share"
        self.share.mkdir()
        own = self.folder / "samba"
        own.mkdir()
        lines = [f"{key} = {own}" for key in FOLDERS] + [f"log file = {own}/log"]
        self.write("smb.conf", SETTINGS.format(folders="\n".join(lines), share=self.share))
        self.settings = self.folder / "smb.conf"
        server = self.serve(
            *("smbd", "--foreground", "--no-process-group", "-l", own, "-s", self.settings),
            port=445,
            start_new_session=True,
        )
        self.addCleanup(end_group, server)

    def transfer(self, protocol):
        """Puts one file and gets another, each too long for one message."""
        sent, sent_sha256 = file_content(300_000)
        fetched, fetched_sha256 = file_content(200_000, seed=2)
        self.write("draft.bin", sent)
        (self.share / "report.bin").write_bytes(fetched)
        os.utime(self.share / "report.bin", (MODIFIED, MODIFIED))
        (self.share / OLD_NAME).touch()
        self.client(
            *("smbclient", "//127.0.0.1/docs", "-s", self.settings, "-m", protocol),
            *("-U", "OFFICE/visitor%secret", "-c"),
            "iosize 65536; put draft.bin; get report.bin; rename draft.bin final.bin; "
            f"del {OLD_NAME}",
        )
        result = self.observe(
            'alert smb any any -> any any (smb.ntlmssp_user; content:"visitor"; sid:1;)\n'
            'alert smb any any -> any any (smb.share; content:"docs"; nocase; sid:2;)\n'
            "alert smb any any -> any any (flow:to_client; file.data; "
            f'content:"|{fetched[-16:].hex()}|"; sid:3;)\n'
        )
        self.assertEqual(sorted(result.sids), [1, 2, 3])
        self.assertEqual(result.records("anomaly"), [])
        files = {r["fileinfo"]["filename"].lstrip("\\"): r for r in result.records("fileinfo")}
        self.assertEqual(sorted(files), ["draft.bin", "report.bin"])
        put, got = files["draft.bin"], files["report.bin"]
        self.assert_has(put["fileinfo"], state="CLOSED", size=len(sent), sha256=sent_sha256)
        self.assert_has(got["fileinfo"], state="CLOSED", size=len(fetched), sha256=fetched_sha256)
        self.assertEqual((put["dest_port"], got["src_port"]), (445, 445))

        self.check_rows(result.rows("smb_files"), len(fetched))

        records = [record["smb"] for record in result.records("smb")]
        [login] = [record["ntlmssp"] for record in records if "ntlmssp" in record]
        self.assert_has(login, domain="OFFICE", user="visitor")
        [rename] = [record["rename"] for record in records if "rename" in record]
        self.assertEqual(
            [name.lstrip("\\") for name in rename.values()], ["draft.bin", "final.bin"]
        )
        return next(record for record in records if "docs" in record.get("share", "").lower())

    def check_rows(self, rows, size):
        self.assertEqual({row["path"].lower() for row in rows}, {r"\\127.0.0.1\docs"})
        actions = {(row["action"], row["name"].lstrip("\\")): row for row in rows}
        self.assertIn(("SMB::FILE_OPEN", "draft.bin"), actions)
        self.assertEqual([name for action, name in actions if "DELETE" in action], [OLD_NAME])
        self.assertRegex(actions["SMB::FILE_RENAME", "final.bin"]["prev_name"], "draft.bin$")
        self.assert_has(
            actions["SMB::FILE_OPEN", "report.bin"], size=size, **{"times.modified": MODIFIED}
        )

    def test_calls_in_a_pipe_and_over_tcp_are_named(self):
        self.need("rpcclient", HELPERS / "samba-dcerpcd")
        server = self.serve(
            *(HELPERS / "samba-dcerpcd", "--foreground", "--no-process-group", "-s", self.settings),
            *("-l", self.folder / "samba", HELPERS / "rpcd_lsad", HELPERS / "rpcd_epmapper"),
            port=135,
            start_new_session=True,
        )
        self.addCleanup(end_group, server)
        client = ("rpcclient", "-s", self.settings, "-U", "%", "-c")
        self.client(*client, "lsaquery", "127.0.0.1")
        self.client(*client, "epmlookup", "ncacn_ip_tcp:127.0.0.1[135]")
        rows = self.observe().rows("dce_rpc")
        columns = ("id.resp_p", "named_pipe", "endpoint", "operation")
        self.assertEqual(
            {tuple(map(row.get, columns)) for row in rows},
            {
                (445, r"\pipe\lsass", "lsarpc", "LsarOpenPolicy"),
                (445, r"\pipe\lsass", "lsarpc", "LsarQueryInformationPolicy"),
                (445, r"\pipe\lsass", "lsarpc", "LsarClose"),
                (135, "135", "epmapper", "ept_lookup"),
            },
        )
        self.assertGreater(min(row["rtt"] for row in rows), 0)

    def test_smb1(self):
        self.assert_has(
            self.transfer("NT1"),
            dialect="NT LANMAN 1.0",
            command="SMB1_COMMAND_TREE_CONNECT_ANDX",
            status="STATUS_SUCCESS",
        )

    def test_smb2(self):
        self.assert_has(self.transfer("SMB2_10"), dialect="2.10", share="\\\\127.0.0.1\\docs")

    def test_smb3(self):
        self.assert_has(self.transfer("SMB3_11"), dialect="3.11", share_type="FILE")
