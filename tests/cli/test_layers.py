"""scripts/check-layers, on small trees that break its rules."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check-layers"
SOUND = {
    "CMakeLists.txt": "add_layer(low)\nadd_layer(side USES low)\nadd_layer(high USES low)\n",
    "low/a.h": "void a(void);",
    "low/a.c": '#include "low/a.h"\nvoid a(void) {}',
    "side/s.h": "",
    "high/b.h": "void b(void);",
    "high/b.c": '#include "high/b.h"\n#include "low/a.h"\nvoid b(void) { a(); }',
}


def check(folder, changes):
    for name, text in {**SOUND, **changes}.items():
        path = folder / "src" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    for path in folder.glob("src/*/*.c"):
        target = folder / f"build/src/CMakeFiles/x.dir/{path.parent.name}/{path.name}.o"
        target.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cc", "-c", "-Isrc", path, "-o", target], cwd=folder, check=True)
    result = subprocess.run([sys.executable, SCRIPT], cwd=folder, capture_output=True, text=True)
    return result.returncode, result.stdout.splitlines()


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, {}) == (0, ["The layers point one way."])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"low/c.h": '#include "high/b.h"'}, "low/c.h includes high/b.h"),
        ({"high/c.h": '#include "side/s.h"'}, "high/c.h includes side/s.h"),
        ({"low/c.h": '#include "low/../high/b.h"'}, "low/c.h includes high/b.h"),
        ({"new/c.h": ""}, "new/c.h is in no layer"),
        (
            {"CMakeLists.txt": SOUND["CMakeLists.txt"].replace("(low)", "(low USES high)")},
            "the layer low uses high",
        ),
        (
            {"low/c.h": '#include "low/a.h"', "low/a.c": '#include "low/c.h"\nvoid a(void) {}'},
            "low/a includes low/c",
        ),
        (
            {
                "low/a.c": "void c(void); void a(void) { c(); }",
                "low/c.c": "void a(void); void c(void) { a(); }",
            },
            "low/a calls low/c",
        ),
    ],
)
def test_each_fault_is_named(tmp_path, changes, words):
    status, (line,) = check(tmp_path, changes)
    assert status == 1
    assert words in line
