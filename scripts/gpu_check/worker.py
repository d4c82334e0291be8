"""The processes that use the GPU: python -m gpu_check.worker TASK UUID FOLDER COMMAND.

A load is what `joules run` wraps. Any other task prints its findings, a line of JSON each.
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from gpu_check import sensors, windows
from gpu_check.findings import FACT, Finding
from gpu_check.load import Load
from gpu_check.nvml import Gpu

LOAD_S = 10
# Of each load, the seconds for which it is busy and then rests.
LOADS_S = {"steady": (LOAD_S, 0), "stepped": (1.3, 0.9), "phased": (0.04, 0.03)}
SETTLE_S = 1.5  # until the 1 s average shows that the load has ended


def run_load(busy_s: float, rest_s: float) -> None:
    load = Load()
    end_s = time.monotonic() + LOAD_S
    while time.monotonic() < end_s:
        load.keep_busy(busy_s)
        time.sleep(rest_s)
    time.sleep(SETTLE_S)


def run_task(task: str, uuid: str, folder: Path, command: Path) -> Iterator[Finding]:
    gpu, load = Gpu(uuid), Load()
    if task == "sensors":
        yield Finding(FACT, "PyTorch", f"{torch.__version__} on {torch.cuda.get_device_name()}")
        yield from sensors.check_timing(gpu, load, folder)
        yield from sensors.check_disturbance(gpu, load)
        yield from sensors.describe_processes(gpu, load)
    elif task == "windows":
        yield from windows.check_steps(gpu, load, uuid, folder)
        yield from windows.check_phases(gpu, load, uuid, folder)
        yield from windows.check_sync(load)
    else:
        yield from windows.check_slowdown(load, command)


def main(task: str, uuid: str, folder: str, command: str) -> None:
    if task in LOADS_S:
        run_load(*LOADS_S[task])
        return
    for finding in run_task(task, uuid, Path(folder), Path(command)):
        print(json.dumps(finding), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
