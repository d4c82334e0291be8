"""The peak memory of `joules bench -o` on simulated GPUs, for one length and for ten times it.

It needs a build with the tests. The clock runs --speed times as fast, and the command ends 2,000
windows in each of its seconds.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/fakes"))

from fake_clock import LIBRARY as FAST_CLOCK  # noqa: E402
from fake_nvml import BUILD, FakeNvml, Gpu  # noqa: E402

WINDOWS_PER_S = 2000
TARGET_GROWTH_MB = 5
# Time that the job loses is not made up, since a burst of windows does take more memory.
JOB = f"""
import sys, time, joules
with joules.Monitor() as monitor:
    for tenth in range(int(sys.argv[1]) * 10):
        due_s = time.monotonic() + 0.1
        for step in range({WINDOWS_PER_S // 10}):
            with monitor.window("step") as window:
                window.add(steps=1)
        time.sleep(max(0, due_s - time.monotonic()))
"""


def peak_mb(process: subprocess.Popen) -> float:
    """Waits for it. wait4() would give the larger of its memory and its command's."""
    peak_kib = 0
    while process.poll() is None:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak_kib = int(found[1]) if found else peak_kib
        time.sleep(0.01)
    return peak_kib * 1024 / 1e6


def measure(joules: str, seconds: int, speed: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        env = {
            **os.environ,
            **FakeNvml(folder / "nvml", Gpu("H100", 300)).env,
            "JOULES_SYSFS_ROOT": scratch,
            "JOULES_LIBRARY": str(BUILD.resolve() / "libjoules.so.0"),
            "PYTHONPATH": str(ROOT / "python"),
            "LD_PRELOAD": str(FAST_CLOCK),
            "FAST_CLOCK": f"{speed} {time.monotonic_ns()} {time.time_ns()}",
        }
        options = ["--quiet", "--runs", "1", "-o", "sweep", "--json", "result.json"]
        command = [joules, "bench", *options, sys.executable, "-c", JOB, str(seconds)]
        memory_mb = peak_mb(subprocess.Popen(command, env=env, cwd=folder))
        (point,) = json.loads((folder / "result.json").read_text())["points"]
        assert point["work"] == {"steps": seconds * WINDOWS_PER_S}, point
        disk_mb = (folder / "sweep/run-001.joules").stat().st_size / 1e6
    print(f"{seconds:6} s: {memory_mb:.1f} MB of memory at most, {disk_mb:.1f} MB recorded")
    return memory_mb


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--speed", type=int, default=10)
    parser.add_argument("--joules", default=str(BUILD.resolve() / "joules"))
    options = parser.parse_args()
    short_mb, long_mb = (
        measure(options.joules, times * options.seconds, options.speed) for times in (1, 10)
    )
    return 0 if long_mb - short_mb < TARGET_GROWTH_MB else 1


if __name__ == "__main__":
    sys.exit(main())
