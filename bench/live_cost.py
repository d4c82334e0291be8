"""The share of a core that watch, serve and wandb use while they run, on simulated GPUs.

    python bench/live_cost.py [--gpus 8] [--seconds 60]

It needs a build with the tests, and wandb. Start-up is left out. The fake driver's own work is
counted, a real driver's is not. W&B runs offline, and its helper process is counted.
"""

import argparse
import contextlib
import os
import pty
import re
import subprocess
import sys
import tempfile
import threading
import time
from http.client import HTTPConnection
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/fakes"))

from fake_nvml import BUILD, FakeNvml, Gpu, square  # noqa: E402

START_UP_S = 15
SCRAPE_EVERY_S = 15


def cpu_s(pid):
    """Of every thread of the process and its descendants, from the scheduler's own count."""
    total_s = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        total_s += int((task / "schedstat").read_text().split()[0]) / 1e9
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                total_s += cpu_s(int(stat.parent.name))
    return total_s


def drain(fd):
    with contextlib.suppress(OSError):
        while os.read(fd, 65536):
            pass


def scrape(port):
    with contextlib.closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/metrics")
        connection.getresponse().read()


def start_all(stack, folder, gpu_count):
    """Returns the processes by name, and the server's port."""
    fake = FakeNvml(folder / "nvml", *[Gpu("H100", square(100, 500, period_s=3))] * gpu_count)
    env = {
        **os.environ,
        **fake.env,
        "JOULES_SYSFS_ROOT": str(folder),
        "JOULES_LIBRARY": str(BUILD.resolve() / "libjoules.so.0"),
        "PYTHONPATH": str(ROOT / "python"),
        "TERM": "xterm",
        "WANDB_MODE": "offline",
        "WANDB_ERROR_REPORTING": "false",
        **{f"WANDB_{name}": str(folder) for name in ("DIR", "CACHE_DIR", "CONFIG_DIR", "DATA_DIR")},
    }

    def start(*words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        process = stack.enter_context(subprocess.Popen(words, env=env, cwd=folder, **streams))
        stack.callback(process.terminate)
        return process

    screen, terminal = pty.openpty()
    threading.Thread(target=drain, args=(screen,), daemon=True).start()
    joules = BUILD.resolve() / "joules"
    processes = {
        "watch, on a terminal": start(joules, "watch", stdout=terminal),
        "watch, as CSV": start(joules, "watch"),
        "serve": start(joules, "serve", "--listen", "127.0.0.1:0", stderr=subprocess.PIPE),
        "wandb": start(sys.executable, "-m", "joules._wandb_command", "--wbname=n", "--wbproj=p"),
    }
    port = re.search(rb":(\d+)/metrics", processes["serve"].stderr.readline())[1]
    return processes, int(port)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gpus", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        processes, port = start_all(stack, Path(folder), options.gpus)
        time.sleep(START_UP_S)
        before_s = {name: cpu_s(process.pid) for name, process in processes.items()}
        begin_s = time.monotonic()
        while (left_s := begin_s + options.seconds - time.monotonic()) > 0:
            scrape(port)
            time.sleep(min(SCRAPE_EVERY_S, left_s))
        for name, process in processes.items():
            if process.poll() is not None:
                sys.exit(f"{name} ended early, with status {process.returncode}")
            share = (cpu_s(process.pid) - before_s[name]) / (time.monotonic() - begin_s)
            print(f"{name:<22}{share:.2%} of a core")


if __name__ == "__main__":
    main()
