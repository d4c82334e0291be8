"""Phases shorter than the sensor, from a program to the table, live and on replay."""

import pytest
from fake_nvml import Gpu

from summaries import codes

# Seconds and watts.
PHASES = {"data": (0.02, 100), "forward": (0.035, 420), "backward": (0.06, 520)}
# One sensor's ± may miss 5% of the time, which the seeded simulation checks, and a live run has
# no seed. These update at different moments, so their errors partly cancel while their ± add.
GPU_COUNT = 4


def train(phases, how, length_s):
    import contextlib
    import random
    import time

    import fake_nvml
    import nvtx

    import joules

    random.seed(1)
    with joules.Monitor() if how == "windows" else contextlib.nullcontext() as monitor:
        window = monitor.window if monitor else nvtx.annotate
        end_s = time.monotonic() + length_s
        while time.monotonic() < end_s:
            with window("step") as step:
                for name, (phase_s, watts) in phases.items():
                    with window(name):
                        fake_nvml.set_load(watts)
                        time.sleep(phase_s * random.gauss(1, 0.08))
                if monitor:
                    step.add(tokens=1000)
        fake_nvml.set_load(None)


@pytest.mark.parametrize(("how", "options"), [("windows", []), ("ranges", ["--nvtx"])])
def test_a_steps_phases_are_told_apart(joules, nvml, python, how, options):
    nvml(*[Gpu("H100", 70)] * GPU_COUNT)
    script = python.script(train, PHASES, how, 12)
    live = joules.json("run", "-o", "job", *options, python.path, script)
    assert codes(live) <= {"ranges_queued"}
    step, *phases = live["windows"]
    assert (step["name"], step["parent"]) == ("step", None)
    for phase in phases:
        true_j = GPU_COUNT * PHASES[phase["name"]][1] * phase["duration_s"]
        assert (phase["parent"], phase["method"]) == ("step", "fit")
        assert phase["energy_j"] == pytest.approx(true_j, abs=phase["uncertainty_j"])
    parts_j = step["energy_j"] + live["outside_windows"]["energy_j"]
    assert parts_j == pytest.approx(live["energy_j"], rel=1e-4)
    assert joules.json("report", "job")["windows"] == live["windows"]
    table = joules("report", "job").stdout
    assert "\n    forward " in table
    assert "(no window)" in table
