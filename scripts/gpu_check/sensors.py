"""How the driver behaves, by plain reads alone."""

from __future__ import annotations

import csv
import math
import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from gpu_check.findings import COUNTER_PERIOD_S, FACT, SKIP, Finding, judge
from gpu_check.load import Load
from gpu_check.nvml import Gpu

Reader = Callable[[], float]

POLL_S = 3
RAPID_STEP_S = 0.002
SLOW_CALL_S = 0.05  # where `joules doctor` calls a read slow
STEADY_S = 8
# Two stale reads are 1.3% of STEADY_S, and a load that is steady drifts a little too.
LEAST_KEPT = 0.97


def poll(read: Reader, length_s: float, step_s: float) -> list[tuple[float, float, float]]:
    """The time, the value and the call's length of each read."""
    reads = []
    end_s = time.monotonic() + length_s
    while (began_s := time.monotonic()) < end_s:
        value = read()
        reads.append((began_s, value, time.monotonic() - began_s))
        time.sleep(step_s)
    return reads


def check_timing(gpu: Gpu, load: Load, folder: Path) -> Iterator[Finding]:
    readers = {"counter": gpu.counter_j, "power": gpu.power_w, "instant power": gpu.instant_power_w}
    # A load whose period is no multiple of the sensor's makes nearly every update differ.
    with load.in_background(0.23, 0.14):
        polls = {name: poll(read, POLL_S, RAPID_STEP_S) for name, read in readers.items()}
        polls["throttle reasons"] = poll(gpu.reasons, 0.5, RAPID_STEP_S)
    with open(folder / "plain-reads.csv", "w", newline="") as file:
        rows = [(name, *read) for name, reads in polls.items() for read in reads]
        csv.writer(file).writerows([("reading", "monotonic_s", "value", "call_s"), *rows])

    for name, reads in polls.items():
        if math.isnan(reads[0][1]):
            yield Finding(SKIP, f"{name}: call", "the driver does not give it")
            continue
        calls_s = [call_s for *_, call_s in reads]
        median_s = statistics.median(calls_s)
        detail = f"{1000 * median_s:.2f} ms, and at most {1000 * max(calls_s):.1f} ms"
        yield judge(median_s < SLOW_CALL_S, f"{name}: call", detail)
        if name in readers:
            yield check_period(name, reads)


def check_period(name: str, reads: list[tuple[float, float, float]]) -> Finding:
    changes_s = [now[0] for before, now in zip(reads, reads[1:]) if now[1] != before[1]]
    steps_s = [now - before for before, now in zip(changes_s, changes_s[1:])]
    if not steps_s:
        return judge(False, f"{name}: updates", f"it hardly changed in {POLL_S} s")
    period_s = statistics.median(steps_s)
    detail = f"every {1000 * period_s:.0f} ms; joules allows for {1000 * COUNTER_PERIOD_S:.0f} ms"
    return judge(period_s < 1.25 * COUNTER_PERIOD_S, f"{name}: updates", detail)


def counter_per_power(gpu: Gpu, disturb: Reader | None = None, step_s: float = 0.1) -> float:
    """The counter's energy over that of the usual power reading, while something is read."""
    began_s, began_j = time.monotonic(), gpu.counter_j()
    readings_w = []
    while time.monotonic() < began_s + STEADY_S:
        readings_w.append(gpu.power_w())
        if disturb:
            disturb()
        time.sleep(step_s)
    counter_w = (gpu.counter_j() - began_j) / (time.monotonic() - began_s)
    return counter_w / statistics.mean(readings_w)


def check_disturbance(gpu: Gpu, load: Load) -> Iterator[Finding]:
    if math.isnan(gpu.counter_j()):
        yield Finding(SKIP, "polling", "this GPU has no energy counter")
        return
    with load.in_background(0.1):
        time.sleep(2)
        power_w, module_w = gpu.power_w(), gpu.module_power_w()
        undisturbed = counter_per_power(gpu)
        as_joules = counter_per_power(gpu, gpu.instant_power_w, 0.05) / undisturbed
        rapid = counter_per_power(gpu, gpu.counter_j, 0.01) / undisturbed
    module = "" if math.isnan(module_w) else f", in a module of {module_w:.0f} W"
    yield Finding(FACT, "counter over power", f"{undisturbed:.3f} at {power_w:.0f} W{module}")
    yield judge(
        as_joules > LEAST_KEPT,
        "polling instant power",
        f"at 20 Hz the counter keeps {as_joules:.1%}",
    )
    yield Finding(FACT, "polling the counter", f"at up to 100 Hz it keeps {rapid:.1%}")


def describe_processes(gpu: Gpu, load: Load) -> Iterator[Finding]:
    with load.in_background(0.1):
        time.sleep(2)
        pids = gpu.process_ids()
        began_s = time.monotonic()
        answers = [gpu.process_use(time.time() - 1) for _ in range(5)]
        call_ms = 1000 * (time.monotonic() - began_s) / len(answers)
    own = f"this process is {os.getpid()}"
    yield Finding(FACT, "processes", "not given" if pids is None else f"{pids}; {own}")
    samples = answers[-1]
    detail = "not given"
    if samples is not None:
        detail = f"{len(samples)} rows for the last second, in {call_ms:.1f} ms"
    for pid, time_us, percent in (samples or [])[:4]:
        detail += f"; {pid} at {percent}%, {time.time() - time_us / 1e6:.2f} s ago"
    yield Finding(FACT, "use per process", detail)
