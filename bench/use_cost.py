"""What it costs to read who uses the devices, on a node with 2,000 processes: use_cost.py [SECONDS]

It prints the CPU time of the thread that does the reading, as a share of one core.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/fakes"))

from fake_node import FakeNode  # noqa: E402
from fake_nvml import BUILD, FakeNvml, Gpu  # noqa: E402

PROCESS_COUNT = 2000
GPU_COUNT = 8
TARGET_PERCENT = 0.05
CROWD = f"for i in $(seq {PROCESS_COUNT}); do sleep 100000 & done; echo; wait"
ALONE = "echo; exec sleep 100000"


def reading_time_s(pid: int) -> float:
    (thread,) = (
        thread
        for thread in Path(f"/proc/{pid}/task").iterdir()
        if (thread / "comm").read_text() == "joules-use\n"
    )
    return int((thread / "schedstat").read_text().split()[0]) / 1e9


def start(*command: str, **options: object) -> subprocess.Popen:
    process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True, **options)
    process.stdout.readline()
    return process


def measure(job: str, others: str, seconds: float) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        nvml = FakeNvml(Path(scratch, "nvml"), *(Gpu(busy_w=300) for _ in range(GPU_COUNT))).start()
        node = FakeNode(scratch)
        node.rapl("intel-rapl:0", "package-0", 100)
        env = {**os.environ, **nvml.env, **node.env}
        neighbour = start("sh", "-c", others)
        run = start(str(BUILD / "joules"), "run", "-q", "-o", scratch, "sh", "-c", job, env=env)
        try:
            nvml.set_busy(neighbour.pid, 75)
            nvml.set_busy(run.pid, 25)
            time.sleep(seconds)
            return 100 * reading_time_s(run.pid) / seconds
        finally:
            for process in (run, neighbour):
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            node.close()


def main() -> int:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 180
    worst_percent = 0.0
    for title, job, others in (("others'", ALONE, CROWD), ("the job's", CROWD, ALONE)):
        percent = measure(job, others, seconds)
        worst_percent = max(worst_percent, percent)
        print(f"{PROCESS_COUNT:,} processes are {title}: {percent:.3f}% of a core", flush=True)
    return worst_percent >= TARGET_PERCENT


if __name__ == "__main__":
    sys.exit(main())
