"""The size of a day's recording of eight simulated H100s, and where its bytes go.

    python bench/recording_size.py [SECONDS]

It needs a build with the tests. A window is open, so instant power is read. Each call to the driver
takes a millisecond, which lengthens the steps between readings.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/fakes"))

from fake_nvml import BUILD, FakeNvml, Gpu, Schedule, slow  # noqa: E402

GPU_COUNT = 8
CALL_S = 0.001
RUN_S = 42
DAY_S = 86_400
# In watts. Under one long kernel, a real A100 and RTX 3090 stayed within some 5 W of their mean.
LOADS = {"steady": (595, 605), "swinging": (100, 700)}
PARTS = {"p": "power", "i": "instant power", "e": "counters"}


def varying(low: float, high: float, step_s: float, decimals: int) -> Schedule:
    steps = tuple((i * step_s, round(random.uniform(low, high), decimals)) for i in range(200))
    return Schedule(steps, len(steps) * step_s)


def record(folder: Path, loads_w: list[Schedule], run_s: float) -> str:
    gpus = [
        Gpu(
            load_w=load_w,
            clock_mhz=varying(1400, 1980, 0.5, 0),
            temperature_c=varying(60, 70, 0.5, 0),
            utilisation_percent=varying(70, 100, 0.5, 0),
        )
        for load_w in loads_w
    ]
    nvml = FakeNvml(folder / "nvml", *gpus, rules=[slow("*", CALL_S)])
    env = {**os.environ, **nvml.env, "JOULES_SYSFS_ROOT": str(folder)}
    env.pop("CUDA_VISIBLE_DEVICES", None)
    job = ["sh", "-c", '"$0" mark begin job && exec "$@"', str(BUILD / "joules")]
    command = [str(BUILD / "joules"), "run", "-q", "-o", str(folder / "run"), *job]
    subprocess.run([*command, *nvml.busy_workload((90, run_s))], env=env, check=True)
    (path,) = (folder / "run").iterdir()
    return path.read_text()


def megabytes_a_day(recording: str) -> dict[str, float]:
    """From its first `clock` line to its last, which leaves out what comes only once."""
    first, *_, last = re.finditer(r"^clock (\d+)$", recording, re.MULTILINE)
    sizes: Counter[str] = Counter()
    for line in recording[first.start() : last.start()].splitlines():
        if line[0].isalpha():
            sizes["use" if line.startswith("use ") else "other lines"] += len(line) + 1
            continue
        start, *values = re.split(r"(?=[a-z])", line)
        sizes["steps, channels and line ends"] += len(start) + 1
        for value in values:
            sizes[PARTS.get(value[0], "status")] += len(value)
    length_s = (int(last[1]) - int(first[1])) / 1e6
    return {part: size * DAY_S / length_s / 1e6 for part, size in sizes.most_common()}


def measure(folder: Path, load: str, run_s: float) -> dict[str, float]:
    random.seed(1)
    loads_w = [varying(*LOADS[load], 0.037, 3) for _ in range(GPU_COUNT)]
    return megabytes_a_day(record(Path(tempfile.mkdtemp(dir=folder)), loads_w, run_s))


def rows(folder: Path) -> Iterator[tuple[str, str, str, str]]:
    """For the table of bench/run."""
    for load in LOADS:
        size_mb = sum(measure(folder, load, RUN_S).values())
        yield f"A day's recording with instant power, {load} load", f"{size_mb:.0f} MB", "", ""


def main() -> None:
    run_s = float(sys.argv[1]) if len(sys.argv) > 1 else RUN_S
    with tempfile.TemporaryDirectory() as folder:
        for load in LOADS:
            sizes_mb = measure(Path(folder), load, run_s)
            print(f"A {load} load: {sum(sizes_mb.values()):.0f} MB a day")
            for part, size_mb in sizes_mb.items():
                print(f"  {size_mb:5.1f}  {part}", flush=True)


if __name__ == "__main__":
    main()
