#!/usr/bin/env python3
"""Times `joules report` on an hour of eight H100s, without and with the phases of a 132 ms step."""

from __future__ import annotations

import argparse
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
START_S, LENGTH_S, ROWS_PER_S, GPUS = 1_700_000_000, 3600, 20, 8
PHASES_S = {"data": 0.012, "forward": 0.035, "backward": 0.07, "update": 0.015}


def write_log(path: Path, noise: random.Random) -> None:
    with open(path, "w") as file:
        file.write("timestamp, index, name, power.draw.instant [W]\n")
        for row in range(LENGTH_S * ROWS_PER_S):
            second, part = divmod(row, ROWS_PER_S)
            stamp = time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(START_S + second))
            if row % 2 == 0:
                watts = [noise.uniform(100, 600) for _ in range(GPUS)]
            for gpu in range(GPUS):
                file.write(f"{stamp}.{part * 50:03}, {gpu}, NVIDIA H100, {watts[gpu]:.2f}\n")


def write_windows(path: Path, noise: random.Random) -> None:
    with open(path, "w") as file:
        file.write("name,start,end\n")
        now_s = START_S + 1.0
        while now_s < START_S + LENGTH_S - 1:
            step_s = now_s
            for name, length_s in PHASES_S.items():
                begin_s, now_s = now_s, now_s + length_s * noise.gauss(1, 0.08)
                file.write(f"{name},{begin_s:.6f},{now_s:.6f}\n")
            file.write(f"step,{step_s:.6f},{now_s:.6f}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--joules", type=Path, default=ROOT / "build/joules", help="the command")
    joules = parser.parse_args().joules
    with tempfile.TemporaryDirectory() as folder:
        log, windows = Path(folder, "log.csv"), Path(folder, "windows.csv")
        write_log(log, random.Random(1))
        write_windows(windows, random.Random(2))
        for title, options in (("No windows", []), ("Phases", ["--windows", str(windows)])):
            command = [str(joules), "report", "--quiet", str(log), *options]
            process = subprocess.Popen(command, env={**os.environ, "TZ": "UTC"})
            _, status, usage = os.wait4(process.pid, 0)
            if status != 0:
                raise SystemExit(f"{' '.join(command)} failed")
            print(f"{title}: {usage.ru_utime + usage.ru_stime:.1f} s of CPU time")


if __name__ == "__main__":
    main()
