"""Other tests trust the fake driver, so it is checked here, through NVIDIA's own binding."""

import json
import os
import subprocess
import sys
import time

import pytest
from fake_nvml import COUNTER, LIMIT_REFUSED, Gpu, square, steps

from waiting import wait_until

MADE_UP_PID = 4_194_304  # one above any real one
PRELUDE = """
import json, time
from pynvml import *
nvmlInit()
gpus = [nvmlDeviceGetHandleByIndex(i) for i in range(nvmlDeviceGetCount())]
def timed(read):
    return time.monotonic(), read() / 1000, time.monotonic()
"""


def evaluate(expression):
    script = f"{PRELUDE}\nprint(json.dumps({expression}))"
    return json.loads(subprocess.check_output([sys.executable, "-c", script]))


def poll(function, gpu=0):
    read = f"time.sleep(0.03) or timed(lambda: {function}(gpus[{gpu}]))"
    return evaluate(f"[{read} for _ in range(15)]")


def updates_during(fake, reading):
    """The updates that a reading may show, for a sensor whose phase is 0.03 s."""
    first, last = (int((reading[i] - fake.origin_s - 0.03) // 0.1) for i in (0, 2))
    return [fake.origin_s + 0.03 + 0.1 * tick for tick in range(first, last + 1)]


def test_the_truth_is_the_area_under_the_load(nvml):
    fake = nvml(Gpu(load_w=steps(300, (9, 50))), Gpu("A100", square(100, 500, 2, duty=0.25)))
    origin_s = fake.start().origin_s
    assert fake.energy_j(origin_s, origin_s + 10, gpu=0) == pytest.approx(2750)
    assert fake.energy_j(origin_s - 1, origin_s + 3.75, gpu=1) == pytest.approx(
        3.5 * 100 + 1.25 * 400
    )


def test_the_counter_is_the_truth_at_its_last_update_in_every_process(nvml):
    fake = nvml(Gpu(load_w=square(100, 500, 0.37), phase_s=0.03)).start()
    readings = poll(COUNTER)
    subprocess.run(fake.workload((650, 0.1), (900, 0.1)), check=True)
    fake.set_limit(300)
    readings += poll(COUNTER)
    offsets = [
        [reading[1] - fake.energy_j(fake.origin_s - 1, at) for at in updates_during(fake, reading)]
        for reading in readings
    ]
    assert any(
        all(pytest.approx(offset, abs=0.01) in others for others in offsets)
        for offset in offsets[0]
    )
    assert fake.calls(COUNTER) == 30


@pytest.mark.parametrize(("model", "window_s"), [("H100", 1), ("A100", 0.025), ("T4", 0.1)])
def test_power_is_the_mean_over_the_models_window(nvml, model, window_s):
    fake = nvml(Gpu(model, square(20, 60, 0.37), phase_s=0.03))
    for reading in poll("nvmlDeviceGetPowerUsage"):
        means = [
            fake.energy_j(at - window_s, at) / window_s for at in updates_during(fake, reading)
        ]
        assert pytest.approx(reading[1], abs=0.01) in means


def test_each_read_can_cost_the_counter_energy(nvml):
    nvml(Gpu(read_loss_s=0.01))
    read = f"time.sleep(0.11) or {COUNTER}(gpus[0])"
    first_mj, *_, last_mj = evaluate(f"[{read} for _ in range(4)]")
    # Whole updates of 10 J, less 1 J for each of three reads.
    assert (last_mj - first_mj) % 10_000 == 7_000


def test_a_limit_outlasts_its_process_unless_it_is_refused_or_ignored(nvml):
    fake = nvml(Gpu(), Gpu(limit_ignored=True), Gpu(rules=[LIMIT_REFUSED]))
    evaluate("[nvmlDeviceSetPowerManagementLimit(gpu, 250_000) for gpu in gpus[:2]]")
    with pytest.raises(subprocess.CalledProcessError):
        evaluate("nvmlDeviceSetPowerManagementLimit(gpus[2], 250_000)")
    assert evaluate("[nvmlDeviceGetEnforcedPowerLimit(gpu) // 1000 for gpu in gpus]") == [
        250,
        700,
        700,
    ]
    assert fake.limits_w(0) == [700, 250]


def holders():
    return evaluate("[process.pid for process in nvmlDeviceGetComputeRunningProcesses(gpus[0])]")


def test_processes_add_up_to_the_gpus_utilisation_and_load(nvml):
    fake = nvml(Gpu("V100", load_w=100, busy_w=150)).start()
    fake.set_busy(MADE_UP_PID, 20)
    fake.set_busy(os.getpid(), 60)
    since_us = time.time_ns() // 1000
    rows = f"time.sleep(0.2) or nvmlDeviceGetProcessUtilization(gpus[0], {since_us})"
    assert evaluate(f"[(row.pid, row.smUtil) for row in {rows}]") == [
        [MADE_UP_PID, 20],
        [os.getpid(), 60],
    ]
    assert holders() == [MADE_UP_PID, os.getpid()]
    assert evaluate("nvmlDeviceGetUtilizationRates(gpus[0]).gpu") == 80
    assert evaluate("nvmlDeviceGetPowerUsage(gpus[0])") == 220_000
    now_s = time.monotonic()
    assert fake.energy_j(now_s, now_s + 1) == pytest.approx(220)
    fake.leave(MADE_UP_PID)
    assert holders() == [os.getpid()]


def test_a_workload_holds_the_gpu_until_it_is_killed(nvml):
    fake = nvml(Gpu(busy_w=400))
    with subprocess.Popen(fake.busy_workload((25, 600))) as workload:
        try:
            wait_until(lambda: holders() == [workload.pid])
            assert evaluate("nvmlDeviceGetUtilizationRates(gpus[0]).gpu") == 25
        finally:
            workload.kill()
    assert holders() == []
    now_s = time.monotonic()
    assert fake.energy_j(now_s, now_s + 1) == pytest.approx(100)
