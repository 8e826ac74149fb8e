"""The libraries beside the program export the header's functions, and keep what was released."""

import json
import re
import subprocess
from pathlib import Path

from harness import PROGRAM, ROOT, ProgramTest

BUILD = Path(PROGRAM).parent
HEADER = ROOT / "include/nidsd/nidsd.h"
RELEASED = ROOT / "tests/library/released.c"


def code_of(path):
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)


def declared():
    return set(re.findall(r"^NIDSD_API [^(]*?(\w+)\(", code_of(HEADER), re.M))


def released():
    """Each function as NAME@@VERSION."""
    parts = re.split(r"/\* (NIDSD_[\d.]+) \*/", RELEASED.read_text())[1:]
    return {
        f"{name}@@{version}"
        for version, text in zip(parts[::2], parts[1::2], strict=True)
        for name in re.findall(r"(nidsd_\w+)\(", text)
    }


class Library(ProgramTest):
    def run_tool(self, *command):
        self.need(command[0])
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def symbols(self, library, *flags):
        lines = self.run_tool("nm", "--defined-only", *flags, BUILD / library).splitlines()
        rows = [line.split() for line in lines]
        # "A" marks the name of a version.
        return {row[2] for row in rows if len(row) == 3 and row[1] != "A"}

    def compile(self, compiler, *args):
        warnings = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
        self.run_tool(compiler, "-fsyntax-only", *warnings, "-I", ROOT / "include", *args)

    def test_the_shared_library_exports_the_header_and_all_that_was_released(self):
        exported = self.symbols("libnidsd.so.0", "--dynamic")
        self.assertEqual({symbol.split("@")[0] for symbol in exported}, declared())
        self.assertEqual(exported, released())
        dynamic_section = self.run_tool("readelf", "--dynamic", BUILD / "libnidsd.so")
        self.assertRegex(dynamic_section, r"SONAME.*\[libnidsd\.so\.0\]")

    def test_the_archive_leaks_no_internal_name(self):
        names = self.symbols("libnidsd.a", "--extern-only")
        # Sanitizers add names that are reserved for the compiler.
        self.assertEqual({name for name in names if not name.startswith("__")}, declared())

    def test_the_library_leaves_exits_clocks_threads_and_files_to_its_caller(self):
        listing = self.run_tool("nm", "--dynamic", "--undefined-only", BUILD / "libnidsd.so.0")
        called = set(re.findall(r" U (?:__)?(\w+?)(?:64|_chk)?(?:@|$)", listing, re.M))
        self.assertIn("snprintf", called)
        ending = {"exit", "_exit", "abort", "assert_fail"}
        clocks = {"time", "clock_gettime", "gettimeofday"}
        outside = {"open", "fopen", "socket", "printf", "fprintf", "puts", "fputs", "getenv"}
        self.assertEqual(called & (ending | clocks | outside | {"pthread_create", "fork"}), set())

    def test_the_program_and_the_library_are_hardened(self):
        options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_bytes())
        options = {option["name"]: option["value"] for option in options}
        if not options["hardening"]:
            self.skipTest("built with -Dhardening=false")
        is_fortified = options["optimization"] != "0" and options["b_sanitize"] == "none"
        for file in (PROGRAM, BUILD / "libnidsd.so.0"):
            facts = self.run_tool("readelf", "--wide", "--headers", "--dynamic", "--dyn-syms", file)
            self.assertRegex(facts, r"Type: +DYN")
            self.assertRegex(facts, r"GNU_STACK .* RW  ")
            self.assertIn("GNU_RELRO", facts)
            self.assertIn("BIND_NOW", facts)
            self.assertIn("__stack_chk_fail", facts)
            if is_fortified:
                self.assertIn("__vsnprintf_chk", facts)

    def test_released_values_layouts_and_signatures_stay(self):
        self.compile("cc", "-std=c11", RELEASED)
        enums = "".join(re.findall(r"enum \w* ?\{.*?\}", code_of(HEADER), re.S))
        recorded = re.findall(r"VALUE\((NIDSD_\w+)", code_of(RELEASED))
        self.assertEqual(set(re.findall(r"NIDSD_\w+", enums)), set(recorded))

    def test_the_header_is_c_and_c_plus_plus(self):
        for standard in ("c99", "c11"):
            self.compile("cc", f"-std={standard}", "-x", "c", HEADER)
        for standard in ("c++11", "c++20"):
            self.compile("c++", f"-std={standard}", "-x", "c++", HEADER)

    def test_the_code_in_the_guide_compiles(self):
        blocks = re.findall(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
        self.assertTrue(blocks)
        guide = self.folder / self.write("guide.c", "\n".join(blocks))
        self.compile("cc", "-std=c99", "-Wno-unused-parameter", guide)
