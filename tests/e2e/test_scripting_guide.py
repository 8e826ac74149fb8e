"""The examples of docs/scripting.md, and what the page says that they produce.

An example is a block of Lua whose first line is "-- NAME.lua". The next block of text has all
that it produces: its lines on stderr, the rows of its logs as "NAME.log: cells", and its notices.
"""

import json
import re
import struct
from base64 import b64encode

from harness import ROOT, SECRET_RULE, ProgramTest
from traffic import HOME, Capture, dns_answer, dns_query, http_request, http_response

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def guide_capture():
    capture = Capture()
    query = dns_query("www.example.com")
    capture.udp(query, dns_answer(query))
    capture.http(http_request("/secret"), http_response(body=b"a" * 2000))
    write_register = struct.pack(">HHHBBHH", 1, 0, 6, 7, 6, 499, 1)
    capture.tcp(port=502).open().send(write_register).reply(write_register).close()
    capture.wait(300)
    capture.tcp("198.51.100.7", HOME, 23).open()
    return capture


def guide_blocks():
    return BLOCK.findall((ROOT / "docs/scripting.md").read_text())


class Guide(ProgramTest):
    def examples(self):
        """Each one's name, its text, and the lines that it should produce."""
        blocks = guide_blocks()
        for position, (language, text) in enumerate(blocks):
            if language != "lua":
                continue
            name = re.match(r"-- ([\w-]+)\.lua\n", text)
            self.assertTrue(name, f"an example without a name:\n{text}")
            kind, output = next(b for b in blocks[position + 1 :] if b[0] in ("lua", "text"))
            self.assertEqual(kind, "text", f"{name[1]}.lua is not followed by its output")
            yield name[1], text, output.splitlines()

    def produced(self, result, name, text):
        starts = f"nidsd: {name}: ", f"nidsd: warning: {name}.lua:"
        lines = [line for line in result.stderr.splitlines() if line.startswith(starts)]
        for log in re.findall(r'nidsd\.log\("([\w-]+)"', text):
            rows = (result.logs / f"{log}.log").read_text().splitlines()
            lines += [f"{log}.log: " + row.replace("\t", "  ") for row in rows if row[0] != "#"]
        for notice in (record["notice"] for record in result.records("notice")):
            if notice["note"] in text:
                evidence = json.dumps(notice["evidence"])
                lines.append(f"notice: {notice['note']}: {notice['msg']} {evidence}")
        return lines

    def test_every_example_produces_what_the_page_says(self):
        examples = list(self.examples())
        self.assertGreater(len(examples), 5)
        flags = ["--simulate-ips", "--workers", "2"]
        listed = self.write("listed.txt", b64encode(b"www.example.com"))
        flags += ["--set", "datasets.listed.type=string", "--set", f"datasets.listed.load={listed}"]
        for name, text, _ in examples:
            flags += ["--script", self.write(f"{name}.lua", text)]
        result = self.inspect(guide_capture(), SECRET_RULE, *flags)
        for name, text, expected in examples:
            with self.subTest(name):
                self.assertEqual(self.produced(result, name, text), expected)

        settings = next(text for language, text in guide_blocks() if language == "yaml")
        self.nidsd("-T", "--strict", "-c", self.write("guide.yaml", settings))
