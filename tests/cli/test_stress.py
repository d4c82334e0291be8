"""Hostile surroundings. The simulated week and the storms of windows are among the C tests."""

import json
import os
import random
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_nvml import NO_COUNTER, Gpu, square

from summaries import codes
from waiting import state_of, wait_until

# The command says when it is running, and ends with its input.
WAITING = ("sh", "-c", "echo; read line; exit 0")


def start_waiting(joules, *options, **settings):
    process = joules.start("run", *options, *WAITING, stdin=subprocess.PIPE, **settings)
    assert process.stdout.readline() == "\n"
    return process


def test_two_hundred_kills_lose_only_the_tails(joules, nvml):
    nvml(Gpu("H100", 300), Gpu("P100", 100))
    delays = random.Random(1)

    def kill_after(number, delay_s):
        process = start_waiting(joules, "-o", number, "--interval", 20)
        began = time.monotonic()
        time.sleep(delay_s)
        lived_s = time.monotonic() - began
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        return lived_s

    with ThreadPoolExecutor(25) as pool:
        lives_s = list(
            pool.map(kill_after, range(200), [delays.uniform(0, 2.5) for _ in range(200)])
        )
    for number, lived_s in enumerate(lives_s):
        summary = joules.json("report", number)
        assert not summary["complete"]
        assert "cut_short" in codes(summary)
        assert summary["duration_s"] > lived_s - 1.2
        if summary["duration_s"] > 0:
            assert summary["mean_power_w"] == pytest.approx(400, rel=0.02)
        else:
            assert summary["energy_j"] is None


@pytest.mark.parametrize("pause_s", [3, pytest.param(60, marks=pytest.mark.heavy)])
def test_a_pause_is_bridged_by_a_counter_and_by_nothing_else(joules, nvml, tmp_path, pause_s):
    fake = nvml(Gpu("H100", square(100, 500, period_s=2.3)), Gpu("T4", 50, rules=[NO_COUNTER]))
    process = start_waiting(joules, "--json", "out.json")
    time.sleep(1.5)
    process.send_signal(signal.SIGSTOP)
    stopped_s = time.monotonic()
    time.sleep(pause_s)
    paused_s = time.monotonic() - stopped_s
    process.send_signal(signal.SIGCONT)
    time.sleep(1.5)
    process.communicate()
    summary = json.loads((tmp_path / "out.json").read_text())
    bridged, broken = summary["channels"]
    assert bridged["energy_j"] == pytest.approx(fake.true_j(summary, 0), abs=80)
    assert (bridged["coverage"], codes(bridged)) == (1, {"gap_bridged"})
    assert broken["energy_j"] == pytest.approx(50 * (summary["duration_s"] - paused_s), abs=25)
    assert codes(broken) == {"gap"}
    assert "end_unseen" not in codes(summary)
    assert not summary["complete"]


def test_a_command_that_ends_during_a_pause_is_flagged(joules, nvml, tmp_path):
    nvml(Gpu())
    path = tmp_path / "out.json"
    path.write_text("emptied once joules has seen the command start")
    process = joules.start(
        "run", "--json", path, "sh", "-c", "echo $$; read line", stdin=subprocess.PIPE
    )
    command = int(process.stdout.readline())
    wait_until(lambda: not path.read_text() and state_of(process.pid) == "S")
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: state_of(process.pid) == "T")
    os.kill(command, signal.SIGTERM)
    wait_until(lambda: state_of(command) == "Z")
    process.send_signal(signal.SIGCONT)
    process.communicate()
    assert "end_unseen" in codes(json.loads(path.read_text()))


def test_a_step_of_the_wall_clock_changes_no_duration(joules, nvml, build_dir, tmp_path):
    nvml(Gpu("H100", 300))
    env = {
        "LD_PRELOAD": build_dir / "tests/fakes/clock/libstepped_clock.so",
        "STEP_THE_CLOCK_IF": tmp_path / "step",
    }
    began = time.monotonic()
    script = "date +%s; sleep 1; touch step; sleep 1; date +%s"
    result = joules("run", "-o", "run", "--json", "out.json", "sh", "-c", script, env=env)
    took_s = time.monotonic() - began
    before, after = map(int, result.stdout.split())
    assert after < before - 3500
    for summary in json.loads((tmp_path / "out.json").read_text()), joules.json("report", "run"):
        assert 2 < summary["duration_s"] < took_s
        assert summary["mean_power_w"] == pytest.approx(300, rel=0.01)
        assert summary["complete"]


def test_a_folder_that_cannot_be_written_is_refused_first(joules, tmp_path):
    # Not even root can make a file in /proc.
    result = joules("run", "-o", "/proc/self", "touch", "ran", status=125)
    assert "/proc/self" in result.stderr
    assert not (tmp_path / "ran").exists()


def limit_descriptors(limit):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))


@pytest.mark.parametrize("limit", [*range(4, 14), *range(26, 36)])
def test_with_few_descriptors_it_refuses_or_runs_but_is_never_silently_wrong(
    joules, nvml, tmp_path, limit
):
    nvml(Gpu("H100", 300))
    result = joules(
        *("run", "-o", "run", "--json", "-", "sh", "-c", "touch ran; exit 7"),
        preexec_fn=limit_descriptors(limit),
        status=None,
    )
    if not (tmp_path / "ran").exists():
        assert result.returncode != 0
        assert "open files" in result.stderr or "Invalid argument" in result.stderr
        assert "that you can write to" not in result.stderr
        return
    assert result.returncode == 7
    summary = json.loads(result.stdout)
    assert not summary["estimated"]
    if summary["complete"]:
        assert summary["mean_power_w"] == pytest.approx(300, rel=0.02)


@pytest.mark.parametrize(("limit", "is_enough"), [(16, False), (32, True)])
def test_devices_are_not_sought_with_too_few_descriptors(joules, nvml, limit, is_enough):
    nvml(Gpu("H100", 300))
    result = joules("list", preexec_fn=limit_descriptors(limit), status=None)
    assert (result.returncode == 0, "nvidia:0" in result.stdout) == (is_enough, is_enough)
    assert ("raise `ulimit -n`" in result.stderr) != is_enough


def test_running_out_of_descriptors_midway_costs_no_reading(joules, nvml):
    nvml(Gpu("H100", 300))
    process = start_waiting(joules, "-o", "run")
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (0, 0))
    time.sleep(1.5)
    _, table = process.communicate()
    assert process.returncode == 0
    assert "300 W" in table
    assert joules.json("report", "run")["complete"]
