"""joules declares what it uses of libcurl and libmicrohttpd. Their own headers must agree."""

import re
import subprocess
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[2] / "src/tools"


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("tokens/curl/libcurl.h", "curl/curl.h"), ("serve/microhttpd.h", "microhttpd.h")],
)
def test_constants(ours, theirs):
    constants = re.findall(r"^ +(\w+) = (\w+),", (TOOLS / ours).read_text(), re.MULTILINE)
    assert constants
    checks = [f'_Static_assert({name} == {value}, "{name}");' for name, value in constants]
    source = "\n".join([f"#include <{theirs}>", *checks])
    subprocess.run(["cc", "-fsyntax-only", "-xc", "-"], input=source, text=True, check=True)
