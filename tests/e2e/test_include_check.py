"""tools/check_includes.py finds each kind of wrong include."""

from check_includes import find_faults
from harness import ProgramTest

TABLE = "| `src/detect` | Above |\n| `matchers` | Between |\n| `src/base` | Below |\n"


class IncludeCheck(ProgramTest):
    def faults(self, files):
        tree = {"src/detect/plan.h": [], "matchers/matcher.h": [], "src/base/slice.h": [], **files}
        texts = {name: "".join(f'#include "{h}"\n' for h in tree[name]) for name in tree}
        for name, text in {**texts, "docs/architecture.md": TABLE}.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        return "\n".join(find_faults(self.folder))

    def test_includes_may_point_down_or_sideways(self):
        includes = ["detect/plan.h", "matchers/matcher.h", "base/slice.h"]
        self.assertEqual(self.faults({"src/detect/explain/steps.c": includes}), "")

    def test_each_fault_is_named(self):
        faults = self.faults(
            {
                "matchers/simd.c": ["detect/plan.h"],
                "src/base/pool.c": ["../detect/plan.h"],
                "src/base/one.h": ["base/other.h"],
                "src/base/other.h": ["base/one.h"],
                "src/new/thing.c": [],
            }
        )
        self.assertIn("matchers/simd.c: includes src/detect/plan.h, which is above it", faults)
        self.assertIn("src/base/pool.c: src/../detect/plan.h is not a file", faults)
        self.assertIn("src/new/thing.c: docs/architecture.md does not list", faults)
        self.assertRegex(faults, r"a cycle: .*one\.h includes")
