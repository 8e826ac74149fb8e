"""HTTP/1, with curl and Python's server."""

import sys

from trial import Trial, file_content


class Http(Trial):
    programs = ("curl",)
    types = ("http: {extended: yes}",)

    def test_a_download_has_its_record_and_its_hash(self):
        content, sha256 = file_content(70_000)
        self.write("report.bin", content)
        self.serve(sys.executable, "-m", "http.server", "-b", "127.0.0.1", "8080", port=8080)
        self.client("curl", "--noproxy", "*", "-so", "copy", "http://127.0.0.1:8080/report.bin")
        result = self.observe()
        [http] = result.records("http")
        self.assert_has(http["http"], url="/report.bin", status=200, length=len(content))
        [file] = result.records("fileinfo")
        self.assert_has(file["fileinfo"], filename="/report.bin", state="CLOSED", sha256=sha256)
