"""HTTP/1, with curl and Python's server."""

import sys

from trial import WITH_ROWS, Trial, file_content
from zeek_files import json_rows


class Http(Trial):
    programs = ("curl",)
    types = ("http: {extended: yes}",)

    def test_a_download_has_its_record_and_its_hash(self):
        content, sha256 = file_content(70_000)
        self.write("report.bin", content)
        self.serve(sys.executable, "-m", "http.server", "-b", "127.0.0.1", "8080", port=8080)
        self.client("curl", "--noproxy", "*", "-so", "copy", "http://127.0.0.1:8080/report.bin")
        result = self.observe("", *WITH_ROWS)
        [http] = result.records("http")
        self.assert_has(http["http"], url="/report.bin", status=200, length=len(content))
        [file] = result.records("fileinfo")
        self.assert_has(file["fileinfo"], filename="/report.bin", state="CLOSED", sha256=sha256)
        [row] = json_rows(result.logs / "http.log")
        self.assert_has(row, uri="/report.bin", version="1.0", response_body_len=len(content))
        [file] = json_rows(result.logs / "files.log")
        self.assert_has(file, uid=row["uid"], total_bytes=len(content), sha256=sha256)
        self.assertEqual(row["resp_fuids"], [file["fuid"]])
