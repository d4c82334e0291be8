"""--idle and --idle-power: the energy above the idle draw."""

import os
import re
import signal

import pytest
from fake_nvml import Gpu, steps

from made_runs import stream_ns, use_line, write_recording
from ranks import as_rank
from summaries import codes
from waiting import wait_until


@pytest.fixture
def made(tmp_path):
    """Ten idle seconds, and then 300 W on each GPU. It starts at 0, so the run includes them."""

    def write(idle_w=lambda _: 60, gpus=1, duration_s=30, lines=(), windows=()):
        return write_recording(
            tmp_path / "run.joules",
            lambda _, time_s: (
                (watts := idle_w(time_s) if time_s < 10 else 300) and (watts, 1000, 50, 0)
            ),
            gpus=gpus,
            duration_s=duration_s,
            step_s=0.1,
            windows=windows,
            extra_lines=[(10, f"idle {stream_ns(0)} {stream_ns(10)}"), *lines],
        )

    return write


@pytest.mark.parametrize("duration_s", [30, 20_000], ids=["short", "thinned"])
def test_a_measured_idle_draw_comes_off_the_run_its_windows_and_their_work(
    joules, made, duration_s
):
    path = made(gpus=2, duration_s=duration_s, windows=[("step", 15, 25, {"tokens": 100})])
    summary = joules.json("report", path)
    assert (summary["idle_power_w"], codes(summary)) == (pytest.approx(120), set())
    assert summary["above_idle_j"] == pytest.approx(480 * (duration_s - 10), rel=0.005)
    (step,) = summary["windows"]
    assert step["above_idle_j"] == pytest.approx(4800)
    assert step["above_idle_uncertainty_j"] > step["uncertainty_j"]
    assert step["above_idle_joules_per"] == {"tokens": pytest.approx(48)}
    assert "J each above idle" in joules("report", path).stdout


def test_a_given_draw_takes_the_place_of_a_measured_one(joules, made):
    summary = joules.json("report", made(gpus=2), "--idle-power", 100, "--work", "a=10")
    assert summary["idle_power_w"] == 100
    assert summary["above_idle_j"] == pytest.approx(summary["energy_j"] - 3000)
    assert summary["above_idle_joules_per"] == {"a": pytest.approx(summary["above_idle_j"] / 10)}


def test_a_window_on_one_gpu_has_its_part_of_a_given_draw_only_if_the_gpus_are_alike(joules, made):
    times = f"{stream_ns(15)} {10**10}"
    path = made(gpus=2, lines=[(25, f"end one 1 {times}"), (25, f"end both 3 {times}")])

    def above_idle_j():
        windows = joules.json("report", path, "--idle-power", 100)["windows"]
        return [window["above_idle_j"] for window in windows]

    assert above_idle_j() == pytest.approx([2500, 5000])
    path.write_text(path.read_text().replace("name=Simulated", "name=Another", 1))
    assert above_idle_j() == [None, pytest.approx(5000)]


def test_with_no_idle_draw_there_is_no_net_figure(joules, tmp_path):
    path = write_recording(
        tmp_path / "run.joules",
        lambda *_: (300, 1000, 50, 0),
        gpus=1,
        duration_s=5,
        step_s=0.1,
        windows=[("step", 1, 2)],
    )
    summary = joules.json("report", path)
    assert [summary["idle_power_w"], summary["above_idle_j"]] == [None, None]
    assert summary["windows"][0]["above_idle_j"] is None
    too_high = joules.json("report", path, "--idle-power", 400)
    assert (too_high["above_idle_j"], codes(too_high)) == (pytest.approx(-500), {"below_idle"})


@pytest.mark.parametrize(("first_w", "is_flagged"), [(107, False), (118, True)])
def test_an_idle_draw_that_moves_by_a_tenth_is_flagged(joules, made, first_w, is_flagged):
    summary = joules.json("report", made(lambda time_s: first_w if time_s < 3 else 100))
    assert ("idle_unsteady" in codes(summary)) == is_flagged
    error_j = abs(summary["above_idle_j"] - (summary["energy_j"] - 100 * 30))
    assert error_j < summary["above_idle_uncertainty_j"]


def test_a_neighbour_in_the_idle_time_is_flagged(joules, made):
    summary = joules.json("report", made(lines=[use_line(0, 10, other_holders=1)]))
    assert "idle_shared" in codes(summary)


def test_a_gap_in_the_idle_time_leaves_it_unknown(joules, made):
    summary = joules.json("report", made(lambda time_s: None if 3 < time_s < 6 else 60))
    assert (summary["above_idle_j"], summary["idle_power_w"]) == (None, None)
    assert "idle_unknown" in codes(summary)


@pytest.mark.clock_speed(2)
@pytest.mark.parametrize("model", ["H100", "V100"])
def test_run_measures_idle_first_and_its_recording_agrees(joules, nvml, model):
    fake = nvml(Gpu(model, load_w=60, busy_w=180))
    summary = joules.json("run", "-o", "run", "--idle", 4, *fake.busy_workload((100, 4)))
    assert (summary["idle_power_w"], codes(summary)) == (pytest.approx(60, rel=0.03), set())
    true_j = fake.true_j(summary) - 60 * summary["duration_s"]
    assert true_j == pytest.approx(720, rel=0.1)
    assert summary["above_idle_j"] == pytest.approx(true_j, abs=summary["above_idle_uncertainty_j"])
    assert joules.json("report", "run")["above_idle_j"] == pytest.approx(summary["above_idle_j"])


@pytest.mark.clock_speed(2)
@pytest.mark.parametrize("command", [("run",), ("bench", "--runs", 1, "-o", "sweep")])
def test_a_busy_or_cooling_gpu_is_flagged(joules, nvml, command):
    fake = nvml(Gpu(load_w=steps(200, (2, 60)), busy_w=100)).start()
    fake.set_busy(os.getpid(), 30)
    result = joules.json(*command, "--idle", 6, "sleep", 1)
    assert {"idle_shared", "idle_unsteady"} <= codes(result)
    if "sweep" in command:
        assert {"idle_shared", "idle_unsteady"} <= codes(joules.json("report", "sweep"))


def test_a_signal_in_the_idle_time_ends_it_and_leaves_nothing(joules, nvml, tmp_path):
    nvml(Gpu())
    run = joules.start("run", "--idle", 600, "-o", "run", "--json", "out.json", "touch", "ran")
    wait_until(lambda: any("use 0" in path.read_text() for path in tmp_path.glob("run/*")))
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == -signal.SIGINT
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_only_one_kind_of_idle_can_be_given(joules):
    assert "use one" in joules("run", "--idle", 5, "--idle-power", 9, "true", status=125).stderr


@pytest.mark.clock_speed(2)
def test_ranks_that_start_apart_each_measure_their_own_gpu(joules, nvml, tmp_path):
    nvml(Gpu(load_w=60, busy_w=1), Gpu(load_w=80, busy_w=1))
    for rank in range(2):
        env = {**as_rank(rank, 2), "CUDA_VISIBLE_DEVICES": rank}
        joules("run", "-o", "job", "--idle", 2, "sleep", 1, env=env)
    assert joules.json("report", "job")["idle_power_w"] == pytest.approx(140, rel=0.03)
    second = next(tmp_path.glob("job/*rank1*"))
    second.write_text(re.sub(r"\nidle .*", "", second.read_text()))
    summary = joules.json("report", "job")
    assert (summary["above_idle_j"], "idle_unknown" in codes(summary)) == (None, True)
