"""Files in HTTP: their records, the keywords that test them, and the store."""

import gzip
import hashlib
import json
import random

from harness import ProgramTest
from traffic import Capture, http_request, http_response

PDF = b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n%%EOF\n"
STORE_ALL = "alert http any any -> any any (filestore; sid:1;)\n"


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def download(content, target="/a.bin", headers=None, capture=None):
    return (capture or Capture()).http(http_request(target), http_response(content, headers))


def form(*files):
    parts = [
        b'--cut\r\nContent-Disposition: form-data; name="f"; filename="%s"\r\n\r\n%s\r\n' % file
        for file in files
    ]
    headers = {"Content-Type": "multipart/form-data; boundary=cut"}
    return http_request("/upload", headers, b"".join(parts) + b"--cut--\r\n")


def in_pieces(request, size):
    capture = Capture()
    talk = capture.tcp().open()
    for start in range(0, len(request), size):
        talk.send(request[start : start + size])
    talk.close()
    return capture


def rules(*options):
    lines = (f"alert http any any -> any any ({o} sid:{n};)\n" for n, o in enumerate(options, 1))
    return "".join(lines)


def outputs(store="", files=""):
    return (
        f"outputs:\n  - eve-log: {{types: [alert, files: {{enabled: yes, {files}}}]}}\n"
        f"  - file-store: {{enabled: yes, {store}}}\n"
    )


def files_of(result):
    return [record["fileinfo"] for record in result.records("fileinfo")]


class Records(ProgramTest):
    def test_a_download_is_logged_decompressed_with_its_digests_and_type(self):
        capture = download(gzip.compress(PDF), "/x/../a%20b.pdf?q", {"Content-Encoding": "gzip"})
        settings = outputs(files="force-hash: [md5, sha1, sha256], force-magic: yes")
        [record] = self.inspect(capture, "", settings=settings).records("fileinfo")
        self.assert_has(record, src_port=80, app_proto="http")
        self.assert_has(record["http"], status=200, http_method="GET")
        self.assertTrue(record["fileinfo"].pop("magic").startswith("PDF document"))
        self.assertEqual(
            record["fileinfo"],
            {
                **{"filename": "/a b.pdf", "gaps": False, "state": "CLOSED", "stored": False},
                **{name: hashlib.new(name, PDF).hexdigest() for name in ("md5", "sha1", "sha256")},
                **{"size": len(PDF), "tx_id": 0},
            },
        )

    def test_each_file_of_a_form_is_logged_from_the_client(self):
        result = self.inspect(Capture().http(form((b"a.txt", b"one"), (b"b.txt", b""))), "")
        seen = [
            (r["dest_port"] == 80, r["fileinfo"]["filename"]) for r in result.records("fileinfo")
        ]
        self.assertEqual(seen, [(True, "a.txt"), (True, "b.txt"), (False, "/upload")])

    def test_a_file_that_is_not_seen_whole_is_truncated_and_has_no_md5(self):
        response = http_response(noise(5000))
        cut, gapped = Capture(), Capture()
        cut.tcp().open().send(http_request()).reply(response[:3000]).close()
        talk = gapped.tcp().open().send(http_request()).reply(response[:1000])
        talk.lose(1, 1000).reply(response[2000:]).close()
        for capture, gaps in ((cut, False), (gapped, True), (download(noise(102401)), False)):
            [file] = files_of(self.inspect(capture, "", settings=outputs(files="force-hash: md5")))
            self.assert_has(file, state="TRUNCATED", gaps=gaps, md5=None)

    def test_a_file_of_just_the_limit_is_whole(self):
        [file] = files_of(self.inspect(download(noise(102400)), ""))
        self.assert_has(file, state="CLOSED", size=102400)

    def test_an_unknown_digest_is_refused(self):
        result = self.inspect(Capture(), "", settings=outputs(files="force-hash: [crc]"), status=1)
        self.assertIn("'crc' is not known", result.stderr)


class Keywords(ProgramTest):
    def test_name_extension_and_type_ignore_case(self):
        tests = rules(
            *(
                'filename:"PORT.";',
                'fileext:"PDF";',
                'filemagic:"pdf document";',
                'fileext:!"exe";',
            ),
            'file.magic; content:"PDF"; startswith;',
            *('fileext:"df";', 'filename:!"report";', 'filemagic:"ZIP";', 'fileext:"report";'),
        )
        result = self.inspect(download(PDF, "/report.pdf"), tests)
        self.assertEqual(result.sids, [1, 2, 3, 4, 5])
        self.assert_has(result.alerts[0]["files"][0], filename="/report.pdf", size=len(PDF))

    def test_only_a_least_size_holds_for_a_file_without_its_end(self):
        tests = rules("filesize:>1kb;", "filesize:<1MB;", "filesize:5000;", "filesize:>5000;")
        self.assertEqual(self.inspect(download(noise(5000)), tests).sids, [1, 2, 3])
        cut = Capture()
        cut.tcp().open().send(http_request()).reply(http_response(noise(5000))[:3000]).close()
        self.assertEqual(self.inspect(cut, tests).sids, [1])

    def test_inline_a_large_file_is_stopped_before_its_end(self):
        rule = "drop http any any -> any any (filesize:>3000; sid:1;)\n"
        [alert] = self.inspect(download(noise(50000)), rule, "--simulate-ips").alerts
        self.assertLess(alert["files"][0]["size"], 5000)

    def test_the_tests_of_a_rule_hold_for_one_file(self):
        capture = Capture().http(form((b"a", bytes(10)), (b"b", bytes(1000))))
        tests = rules("filesize:>500; filesize:<100;", "filesize:>500; filesize:<2000;")
        self.assertEqual(self.inspect(capture, tests).sids, [2])

    def test_a_rule_fires_again_for_a_later_file_but_not_for_the_same(self):
        request = form((b"a.exe", noise(3000)), (b"b.txt", noise(3000)), (b"c.exe", noise(3000)))
        result = self.inspect(Capture().http(request), rules('fileext:"exe";'), "--simulate-ips")
        self.assertEqual(result.sids, [1, 1])

    def test_a_long_path_does_not_hide_the_extension(self):
        result = self.inspect(download(PDF, "/" + "a" * 5000 + ".exe"), rules('fileext:"exe";'))
        self.assertEqual(result.sids, [1])
        self.assertEqual(len(files_of(result)[0]["filename"]), 4096)

    def test_content_past_the_most_files_is_still_inspected(self):
        request = form(*[(b"a", b"x")] * 300, (b"z", b"needle"))
        result = self.inspect(Capture().http(request), rules('file.data; content:"needle";'))
        self.assertEqual(result.sids, [1])
        self.assertEqual(result.summary["counters"]["file.limit"], 45)


class Ranges(ProgramTest):
    content = noise(3000) + b"needle" + noise(3000, 2)

    def fetch(self, capture, first, last, **ends):
        headers = {"Content-Range": f"bytes {first}-{last}/{len(self.content)}"}
        response = http_response(self.content[first : last + 1], headers, "206 Partial Content")
        return capture.http(http_request("/big"), response, **ends)

    def run_on(self, capture):
        settings = outputs(files="force-hash: sha256")
        return self.inspect(capture, rules('file.data; content:"needle";'), settings=settings)

    def test_parts_in_any_order_are_joined_and_inspected_whole(self):
        capture = Capture()
        for part in ((5000, 6005), (3003, 5500), (0, 999), (0, 999), (1000, 3002)):
            self.fetch(capture, *part)
        result = self.run_on(capture)
        *parts, whole = files_of(result)
        self.assert_has(parts[0], start=5000, end=6005, size=1006)
        self.assert_has(whole, filename="/big", sha256=sha256(self.content), start=None)
        self.assertEqual(result.sids, [1])

    def test_parts_of_another_client_or_time_are_not_joined(self):
        other = self.fetch(self.fetch(Capture(), 0, 3002), 3003, 6005, client="192.168.1.99")
        late = self.fetch(self.fetch(Capture(), 0, 3002).wait(100), 3003, 6005)
        for capture in (other, late):
            self.assertEqual(len(files_of(self.run_on(capture))), 2)


class Store(ProgramTest):
    def stored(self, result, folder="filestore"):
        paths = (path for path in (result.logs / folder).rglob("*") if path.is_file())
        return {str(path.relative_to(result.logs / folder)): path.read_bytes() for path in paths}

    def assert_holds(self, result, *contents):
        names = {f"{sha256(content)[:2]}/{sha256(content)}": content for content in contents}
        self.assertEqual(self.stored(result), names)

    def test_a_file_is_stored_once_under_its_hash_whatever_its_name(self):
        content = noise(300_000)
        headers = {"Content-Disposition": 'attachment; filename="../../evil"'}
        capture = download(content, capture=download(content, headers=headers))
        result = self.inspect(capture, STORE_ALL, settings=outputs())
        self.assert_holds(result, content)
        for number, file in enumerate(files_of(result), 1):
            self.assert_has(file, stored=True, file_id=number, sid=[1], state="CLOSED")
        self.assertEqual(list(self.folder.rglob("evil")), [])
        mode = next((result.logs / "filestore").glob("??/*")).stat().st_mode
        self.assertEqual(mode & 0o117, 0)

    def test_only_chosen_files_are_stored_also_when_their_end_decides(self):
        capture = download(noise(90_000), capture=download(noise(90_001)))
        result = self.inspect(capture, rules("filesize:90000; filestore;"), settings=outputs())
        self.assert_holds(result, noise(90_000))

    def test_a_file_that_is_chosen_past_the_hold_is_counted(self):
        rule = rules("filesize:90000; filestore;")
        result = self.inspect(download(noise(90_000)), rule, settings=outputs("hold: 10kb"))
        self.assert_holds(result)
        self.assert_has(files_of(result)[0], stored=False, storing=None)
        self.assertEqual(result.summary["counters"]["file.not_stored"], 1)

    def test_the_wider_scopes_take_later_files(self):
        capture = Capture()
        talk = capture.tcp().open().send(http_request("/a", body=b"sent"))
        talk.reply(http_response(b"first")).send(http_request("/b")).reply(http_response(b"second"))
        talk.close()
        for scope, contents in (
            ("", [b"sent"]),
            (":response,tx", [b"first"]),
            (":both,tx", [b"sent", b"first"]),
            (":both,flow", [b"sent", b"first", b"second"]),
        ):
            rule = rules(f'http.method; content:"POST"; filestore{scope};')
            self.assert_holds(self.inspect(capture, rule, settings=outputs()), *contents)

    def test_a_file_that_was_open_when_the_rule_fired_has_its_own_turn(self):
        contents = [noise(5000, 1), noise(5000, 2)]
        capture = in_pieces(form((b"a", contents[0]), (b"b", contents[1])), 1400)
        result = self.inspect(capture, rules("filesize:5000; filestore;"), settings=outputs())
        self.assertEqual(result.sids, [1, 1])
        self.assert_holds(result, *contents)

    def test_a_rule_that_chooses_a_file_twice_is_named_once(self):
        capture = in_pieces(form((b"a.exe", b"one"), (b"b.exe", noise(5000))), 1400)
        result = self.inspect(capture, rules('fileext:"exe"; filestore;'), settings=outputs())
        self.assertEqual([file["sid"] for file in files_of(result)], [[1], [1]])

    def test_a_forced_file_may_pass_the_body_limit_in_its_first_packet(self):
        content = bytes(300_000)
        capture = download(gzip.compress(content), headers={"Content-Encoding": "gzip"})
        result = self.inspect(capture, "", settings=outputs("force-filestore: yes"))
        self.assert_holds(result, content)

    def test_a_forced_form_is_followed_between_its_files(self):
        contents = [noise(110_000), noise(5000, 2)]
        request = form((b"a", contents[0]), (b"b", contents[1]))
        cut = request.index(b'filename="b"')
        capture = Capture()
        capture.tcp().open().send(request[:cut]).send(request[cut:]).close()
        result = self.inspect(capture, "", settings=outputs("force-filestore: yes"))
        self.assert_holds(result, *contents)

    def test_without_the_output_a_rule_does_not_lift_the_body_limit(self):
        tests = rules("filestore;", "filesize:>150000;")
        settings = "outputs:\n  - eve-log: {types: [alert]}\n"
        self.assertEqual(self.inspect(download(noise(200_000)), tests, settings=settings).sids, [1])

    def test_its_own_depth_carries_a_file_past_the_streams(self):
        content = noise(1_500_000)
        result = self.inspect(download(content), STORE_ALL, settings=outputs("stream-depth: 0"))
        self.assert_holds(result, content)
        [file] = files_of(self.inspect(download(content), STORE_ALL, settings=outputs()))
        self.assert_has(
            file, stored=True, state="TRUNCATED", sha256=sha256(content[: file["size"]])
        )

    def test_the_limit_holds_over_runs_and_records_say_what_was_stored(self):
        contents = [noise(40_000, seed) for seed in range(4)]
        capture = Capture()
        for content in contents:
            download(content, capture=capture)
        settings = outputs(f"force-filestore: yes, limit: 100kb, dir: {self.folder}/kept")
        result = self.inspect(capture, "", settings=settings)
        self.assertEqual([file["stored"] for file in files_of(result)], [True, True, False, False])
        self.assertEqual(result.stderr.count("is at its limit"), 1)
        result = self.inspect(download(contents[3]), "", settings=settings)
        self.assertCountEqual(self.stored(result, self.folder / "kept").values(), contents[:2])

    def test_a_record_can_stand_beside_the_file(self):
        result = self.inspect(download(PDF), STORE_ALL, settings=outputs("write-fileinfo: yes"))
        [record] = result.records("fileinfo")
        [beside] = (text for name, text in self.stored(result).items() if name.endswith(".1.json"))
        self.assertEqual(json.loads(beside), record)

    def test_what_a_killed_run_left_is_cleared(self):
        self.write("kept/tmp/nidsd.2000000000.1", "half")
        self.write("kept/tmp/notes", "not ours")
        result = self.inspect(Capture(), "", settings=outputs(f"dir: {self.folder}/kept"))
        self.assertEqual(list(self.stored(result, self.folder / "kept")), ["tmp/notes"])

    def test_a_file_that_the_disk_refuses_is_reported_and_counted(self):
        self.write(f"kept/{sha256(PDF)[:2]}", "in the folder's way")
        settings = outputs(f"dir: {self.folder}/kept")
        result = self.inspect(download(PDF), STORE_ALL, settings=settings, status=1)
        self.assertIn("files are being lost", result.stderr)
        self.assertEqual(result.summary["events_lost"], 1)

    def test_without_the_output_a_rule_alerts_and_stores_nothing(self):
        result = self.inspect(download(PDF), STORE_ALL)
        self.assertEqual(result.sids, [1])
        self.assert_has(files_of(result)[0], stored=False)
        self.assertFalse((result.logs / "filestore").exists())
