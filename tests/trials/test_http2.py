"""HTTP/2, with nghttp2's server, its client and curl."""

from trial import WITH_ROWS, Trial, file_content
from zeek_files import json_rows

RULE = 'alert http any any -> any any (http.uri; content:"/report.bin"; sid:1;)\n'


class Http2(Trial):
    programs = ("curl", "nghttp", "nghttpd")
    types = ("http", "http2")

    def start_server(self, *options):
        self.serve("nghttpd", "--no-tls", "-a", "127.0.0.1", *options, "8080", port=8080)

    def files_by_url(self, result):
        return {
            (record["http"]["url"], record["src_port"] == 8080): record["fileinfo"]
            for record in result.records("fileinfo")
        }

    def test_a_download_has_its_record_its_hash_and_its_alert(self):
        content, sha256 = file_content(300_000)
        self.write("report.bin", content)
        self.start_server()
        url = "http://127.0.0.1:8080/report.bin"
        self.client("curl", "--noproxy", "*", "--http2-prior-knowledge", "-so", "copy", url)
        result = self.observe(RULE, *WITH_ROWS)
        [http] = [record["http"] for record in result.records("http") if "url" in record["http"]]
        self.assert_has(http, version="2", hostname="127.0.0.1:8080", http_method="GET")
        self.assert_has(http, url="/report.bin", status=200, length=len(content))
        [file] = result.records("fileinfo")
        self.assert_has(file["fileinfo"], state="CLOSED", size=len(content), sha256=sha256)
        [row] = json_rows(result.logs / "http.log")
        self.assert_has(row, version="2.0", method="GET", host="127.0.0.1:8080", uri="/report.bin")
        self.assert_has(row, trans_depth=1, status_code=200, response_body_len=len(content))
        [file] = json_rows(result.logs / "files.log")
        self.assert_has(file, source="HTTP", total_bytes=len(content), sha256=sha256)
        self.assertEqual(row["resp_fuids"], [file["fuid"]])
        [alert] = result.records("alert")
        self.assert_has(alert, app_proto="http2")
        self.assertEqual(result.records("anomaly"), [])

    def test_padding_continuation_trailers_and_a_push_leave_the_files_whole(self):
        digests = {}
        for seed, name in enumerate(("page", "pushed", "upload")):
            content, digests[name] = file_content(50_000, seed)
            self.write(name, content)
        self.start_server("--padding=100", "--push=/page=/pushed", "--trailer=sum: 1")
        self.client(
            *("nghttp", "--null-out", "--padding=50", "--continuation", "--data=upload"),
            "http://127.0.0.1:8080/page",
        )
        result = self.observe()
        files = self.files_by_url(result)
        self.assert_has(files["/page", False], state="CLOSED", sha256=digests["upload"])
        self.assert_has(files["/page", True], state="CLOSED", sha256=digests["page"])
        self.assert_has(files["/pushed", True], state="CLOSED", sha256=digests["pushed"])
        self.assertEqual(result.records("anomaly"), [])
