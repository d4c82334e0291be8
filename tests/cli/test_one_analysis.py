"""Whatever the input and whoever asks, a summary comes from the same analysis."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RANKS = ROOT / "tests/compat/0.1"


@pytest.fixture
def log(tmp_path):
    """For 20 s, two GPUs swing between two powers. The second has half the clock."""
    rows = [
        f"{1_700_000_000 + tenth / 10}, {gpu}, {100 + 200 * (tenth // 7 % 2)} W, {clock_mhz}\n"
        for tenth in range(201)
        for gpu, clock_mhz in enumerate((1800, 900))
    ]
    path = tmp_path / "smi.csv"
    path.write_text("timestamp, index, power.draw [W], clocks.sm [MHz]\n" + "".join(rows))
    return path


def test_a_log_gets_the_notes_on_outliers(joules, log):
    notes = {note["code"]: note["text"] for note in joules.json("report", log)["notes"]}
    assert "nvidia:1 (900 MHz against 1800 MHz)" in notes["slow_devices"]


def test_asking_for_charts_changes_no_figure(joules, log):
    for path in (log, RANKS):
        assert joules.json("report", "--html", "page.html", path) == joules.json("report", path)


def test_the_c_example_prints_a_recording_and_a_log(build_dir, tmp_path, log):
    program = tmp_path / "report"
    flags = ["-std=c99", f"-I{ROOT}/include", f"-Wl,-rpath,{build_dir}", "-o", program]
    sources = [ROOT / "examples/report.c", build_dir / "libjoules.so.0"]
    subprocess.run(["cc", *flags, *sources], check=True)
    lines = subprocess.check_output([program, RANKS], text=True).splitlines()
    assert lines[1:3] == ["nvidia:0: 300 W", "nvidia:1: 100 W"]
    assert lines[3].startswith("a step: 2 windows")
    assert lines[4] == "  1000 tokens"
    assert "\nslow_devices: Slower clocks" in subprocess.check_output([program, log], text=True)
    failed = subprocess.run([program, "absent"], capture_output=True, text=True)
    assert (failed.returncode, "No such file" in failed.stderr) == (1, True)
