"""The intervals of `joules bench`, against the truth of simulated runs."""

import math

import pytest

from made_runs import LAG_S, write_recording
from summaries import codes

PHASE_S, STEPS, LOW_W = 0.11, 50, 100


def write_sweep(folder, limits_w, write_run):
    """Three rounds. write_run(path, limit_w, round) makes a recording."""
    index = ["joules-bench 1", f"plan 3 5 {','.join(map(str, limits_w))}"]
    for number in range(3 * len(limits_w)):
        round_number, point = divmod(number, len(limits_w))
        write_run(folder / f"run-{number + 1:03}.joules", limits_w[point], round_number)
        index.append(f"run {number + 1} {point} ok")
    (folder / "bench.index").write_text("\n".join(index) + "\n")
    return folder


def brief_phases(path, high_w, round_number):
    """Phases of 110 ms at high_w, as far apart, on a sensor that gives the mean of each 100 ms."""
    begins_s = [1 + 0.03 * round_number + 2 * PHASE_S * step for step in range(STEPS)]

    def state(gpu, time_s):
        high_s = sum(
            max(min(time_s + LAG_S / 2, begin_s + PHASE_S) - max(time_s - LAG_S / 2, begin_s), 0)
            for begin_s in begins_s
        )
        return LOW_W + (high_w - LOW_W) * high_s / LAG_S, 1500, 60, 0

    windows = [("phase", begin_s, begin_s + PHASE_S, {"tokens": 10}) for begin_s in begins_s]
    write_recording(path, state, gpus=1, duration_s=13, step_s=LAG_S, windows=windows)


def steady(path, watts, round_number):
    write_recording(path, lambda *_: (watts, 1500, 60, 0), gpus=1, duration_s=10, step_s=LAG_S)


def test_the_interval_of_brief_phases_holds_the_truth(joules, tmp_path):
    sweep = write_sweep(tmp_path / "sweep", [500], brief_phases)
    (point,) = joules.json("report", sweep, "--window", "phase")["points"]
    true_j = 500 * PHASE_S * STEPS
    assert abs(point["energy_j"] - true_j) <= point["energy_ci95_j"]
    assert abs(point["mean_power_w"] - 500) <= point["mean_power_ci95_w"]
    each_j, each_ci95_j = point["joules_per"]["tokens"], point["joules_per_ci95"]["tokens"]
    assert abs(each_j - true_j / (10 * STEPS)) <= each_ci95_j
    parts_j = point["uncertainty_j"], point["energy_scatter_ci95_j"]
    assert point["energy_ci95_j"] == pytest.approx(math.hypot(*parts_j))


def test_an_error_that_all_limits_share_does_not_hide_a_saving(joules, tmp_path):
    result = joules.json("report", write_sweep(tmp_path / "sweep", [299, 300], steady))
    low, high = result["points"]
    assert low["energy_ci95_j"] == pytest.approx(29.9, rel=0.01)
    assert high["energy_j"] - low["energy_j"] == pytest.approx(10, rel=0.01)
    assert (result["best"]["energy"], result["too_close"]["energy"]) == (299, [])
    assert low["saving_ci95_percent"] == pytest.approx(0, abs=0.01)
    assert "too_close" not in codes(result)
