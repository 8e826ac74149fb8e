"""What the Markdown files point at exists, and the examples for contributors compile."""

import re
import subprocess
from functools import cache

from harness import ROOT, ProgramTest

TREES = ("capture", "docs", "include", "matchers", "packaging", "rules", "src", "tests", "tools")
PAGES = sorted([*ROOT.glob("*.md"), *(p for tree in TREES for p in (ROOT / tree).rglob("*.md"))])
CONTRIBUTING = ROOT / "CONTRIBUTING.md"

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)
LINK = re.compile(r"\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]+))?\)")
LINKS_AND_BUILD_TARGETS = re.compile(r"\]\([^)]*\)|ninja -C .*")
# One with a name in capitals, such as tests/FOLDER, stands for many.
TREE_PATH = re.compile(rf"(?<![\w./$-])(?:{'|'.join(TREES)}|\.ci)/[a-z0-9_./*-]*+(?![A-Z])")
SOURCE_NAME = re.compile(r"`([a-z][a-z0-9_/]*\.[ch])`")


def prose_of(page):
    return FENCED.sub("", page.read_text())


@cache
def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for name, anchor in LINK.findall(re.sub(r"`[^`\n]*`", "", prose_of(page))):
        target = (page.parent / name).resolve() if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"{name}#{anchor}".rstrip("#")


def missing_paths(page):
    """Blocks of code in other languages than the shell's name the reader's files."""
    commands = [code for language, code in FENCED.findall(page.read_text()) if language == "sh"]
    text = LINKS_AND_BUILD_TARGETS.sub("", "\n".join([prose_of(page), *commands]))
    for path in {found.rstrip("./") for found in TREE_PATH.findall(text)}:
        if not any(ROOT.glob(path)):
            yield path


@cache
def source_files():
    return "".join(f"{path}\n" for tree in TREES for path in (ROOT / tree).rglob("*.[ch]"))


def missing_sources(page):
    """A source file may be named without its folder."""
    names = SOURCE_NAME.findall(prose_of(page))
    return [name for name in names if f"/{name}\n" not in source_files()]


class Docs(ProgramTest):
    def faults(self, finder):
        self.assertIn(CONTRIBUTING, PAGES)
        return [f"{page.relative_to(ROOT)}: {fault}" for page in PAGES for fault in finder(page)]

    def test_links_and_anchors_lead_somewhere(self):
        self.assertEqual(self.faults(broken_links), [])

    def test_the_paths_that_they_name_exist(self):
        self.assertEqual(self.faults(missing_paths) + self.faults(missing_sources), [])

    def test_the_examples_for_contributors_compile(self):
        blocks = FENCED.findall(CONTRIBUTING.read_text())
        examples = [code for language, code in blocks if language == "c"]
        self.assertTrue(examples)
        # In place of the tables, which declare what they list.
        listed = re.findall(r"^const struct \w+ \w+(?= = )", "".join(examples), re.M)
        tables = self.write("tables.h", "".join(f"extern {name};\n" for name in listed))
        files = [self.write(f"example{n}.c", code) for n, code in enumerate(examples)]
        flags = ["-fsyntax-only", "-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wshadow", "-Werror"]
        flags += ["-Wno-unused-function", "-include", tables]
        flags += [f"-I{ROOT / folder}" for folder in ("include", "src", ".")]
        self.need("cc")
        done = subprocess.run(
            ["cc", *flags, *files], cwd=self.folder, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stderr)
