"""The Python package's windows, its wait for PyTorch, and what it costs the job."""

from __future__ import annotations

import contextlib
import math
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joules
from gpu_check.findings import (
    FACT,
    SKIP,
    Finding,
    allowance_j,
    check_notes,
    compare,
    counter_channel,
    judge,
)
from gpu_check.load import Load
from gpu_check.nvml import Gpu

STEP_COUNT = 10
STEP_S = 1.5
PHASED_S = 10
QUEUED_S = 1.0
TRIAL_S = 1.0  # the counter and the status, which cost most, are read once a second
TRIAL_COUNT = 9
LAUNCHES_PER_WINDOW = 1000
MOST_SLOWDOWN = 0.02


def channel_of(summary: dict[str, Any], name: str, uuid: str) -> dict[str, Any]:
    (window,) = (window for window in summary["windows"] if window["name"] == name)
    return counter_channel(window["channels"], uuid)


def check_steps(gpu: Gpu, load: Load, uuid: str, folder: Path) -> Iterator[Finding]:
    """Long windows, busy and idle in turn, each between two plain reads."""
    with joules.Monitor(output=folder / "steps") as monitor:
        time.sleep(1)
        reads_j = [gpu.counter_j()]
        for step in range(STEP_COUNT):
            with monitor.window(f"step {step}"):
                (time.sleep if step % 2 else load.keep_busy)(STEP_S)
            reads_j.append(gpu.counter_j())
        time.sleep(1)
    summary = monitor.summary()
    yield check_notes("steps: notes", summary, uuid)
    if math.isnan(reads_j[0]):
        yield Finding(SKIP, "steps", "this GPU has no energy counter")
        return
    channels = [channel_of(summary, f"step {step}", uuid) for step in range(STEP_COUNT)]
    counters_j = [after - before for before, after in zip(reads_j, reads_j[1:])]
    errors_j = [abs(each["energy_j"] - counter_j) for each, counter_j in zip(channels, counters_j)]
    # An idle step's first plain read is stale by the power of the step before.
    peak_w = counter_channel(summary["channels"], uuid)["peak_power_w"]
    allowances_j = [allowance_j(each, peak_w) for each in channels]
    covered = sum(error_j <= allowed_j for error_j, allowed_j in zip(errors_j, allowances_j))
    busy = statistics.median(error / whole for error, whole in zip(errors_j[::2], counters_j[::2]))
    # The ± is meant to miss one time in twenty.
    yield judge(
        covered >= STEP_COUNT - 1,
        "steps",
        f"{covered} of {STEP_COUNT} within their ±; busy ones differ by {busy:.1%} at the median",
    )


def check_phases(gpu: Gpu, load: Load, uuid: str, folder: Path) -> Iterator[Finding]:
    """Windows shorter than the sensor's period, whose sum the counter can check."""
    with joules.Monitor(output=folder / "phases") as monitor:
        time.sleep(1)
        began_j, end_s = gpu.counter_j(), time.monotonic() + PHASED_S
        with monitor.window("all"):
            while time.monotonic() < end_s:
                with monitor.window("compute"):
                    load.queue(0.04)
                with monitor.window("rest"):
                    time.sleep(0.03)
        counter_j = gpu.counter_j() - began_j
        time.sleep(1)
    summary = monitor.summary()
    whole, *parts = (channel_of(summary, name, uuid) for name in ("all", "compute", "rest"))
    yield check_notes("phases: notes", summary, uuid)
    yield compare("phases: the loop", whole, counter_j, 0.02)
    share = sum(part["energy_j"] for part in parts) / whole["energy_j"]
    yield judge(0.97 < share < 1.001, "phases: their sum", f"{share:.1%} of the loop's")
    powers = [f"{part['mean_power_w']:.0f} W" for part in parts]
    yield Finding(FACT, "phases: power", "{} computing and {} at rest".format(*powers))


def check_sync(load: Load) -> Iterator[Finding]:
    """Work that is only queued must fall in its own window, and not in the next."""
    with joules.Monitor() as monitor:
        with monitor.window("waiting") as waiting:
            load.queue(QUEUED_S)
        began_s = time.monotonic()
        load.wait()
        left_s = time.monotonic() - began_s
        with monitor.window("hasty", sync=False) as hasty:
            load.queue(QUEUED_S)
        with monitor.window("next") as following:
            pass
    waiting_s, hasty_s, next_s = (each.result().duration_s for each in (waiting, hasty, following))
    yield judge(
        max(left_s, next_s) < 0.1 * QUEUED_S < waiting_s,
        "waiting for PyTorch",
        f"a window lasts {waiting_s:.3f} s, or {hasty_s:.3f} s with sync=False; "
        f"{1000 * left_s:.1f} ms of work is left after it",
    )


def launches_per_s(load: Load, monitor: joules.Monitor | None = None) -> float:
    began_s, count = time.monotonic(), 0
    while time.monotonic() < began_s + TRIAL_S:
        with monitor.window("step", sync=False) if monitor else contextlib.nullcontext():
            load.launch(LAUNCHES_PER_WINDOW)
        count += LAUNCHES_PER_WINDOW
    load.wait()
    return count / (time.monotonic() - began_s)


def check_slowdown(load: Load, command: Path) -> Iterator[Finding]:
    """The three take turns, so that drift favours none."""
    slowdowns: dict[str, list[float]] = {"joules run": [], "a Monitor": []}
    wrapper = [str(command), "run", "--quiet", "sh", "-c", "echo; read line || true"]
    rate = launches_per_s(load)
    for _ in range(TRIAL_COUNT):
        rate = launches_per_s(load)
        with subprocess.Popen(wrapper, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
            assert run.stdout
            run.stdout.readline()
            slowdowns["joules run"].append(rate / launches_per_s(load) - 1)
        with joules.Monitor() as monitor:
            slowdowns["a Monitor"].append(rate / launches_per_s(load, monitor) - 1)
    for name, trials in slowdowns.items():
        low, median, high = statistics.quantiles(trials)
        # Noise alone must not fail it, so three trials in four have to agree.
        yield judge(
            low < MOST_SLOWDOWN,
            f"slowdown by {name}",
            f"{median:+.1%} (quartiles {low:+.1%} and {high:+.1%}) at {rate:,.0f} launches/s",
        )
