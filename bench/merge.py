"""Times `joules report` on the generated recordings of a large job, and checks its total."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/fakes"))

from fake_job import Device, write_host  # noqa: E402

DEVICES = [Device(power_w, noise_w=40) for power_w in (280, 300, 320, 340)]
TARGET_S = 30
TARGET_MB = 200


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--joules", default=str(ROOT / "build/joules"))
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch, "job"), Path(scratch, "summary.json")
        for node in range(options.nodes):
            write_host(folder, node, DEVICES, host_count=options.nodes, seconds=options.seconds)
        sizes = [path.stat().st_size for path in folder.iterdir()]

        began_s = time.monotonic()
        command = [options.joules, "report", "--quiet", "--json", output, folder]
        with subprocess.Popen(command) as process:
            _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.monotonic() - began_s
        if status != 0:
            return 1
        energy_j = json.loads(output.read_text())["energy_j"]

    error = energy_j / (sum(each.power_w for each in DEVICES) * options.nodes * options.seconds) - 1
    peak_mb = usage.ru_maxrss * 1024 / 1e6
    print(
        f"{options.nodes} nodes, {options.seconds} s: {len(sizes)} files, {sum(sizes) / 1e6:.0f} MB"
    )
    print(f"time    {wall_s:.1f} s, of which CPU {usage.ru_utime + usage.ru_stime:.1f} s")
    print(f"memory  {peak_mb:.0f} MB at most")
    print(f"energy  {error:+.4%} from the truth")
    return 0 if wall_s < TARGET_S and peak_mb < TARGET_MB and abs(error) < 0.001 else 1


if __name__ == "__main__":
    sys.exit(main())
