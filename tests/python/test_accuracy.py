"""Live windows on the fake H100, against the energy that it truly used."""

from statistics import mean, median

import pytest
from fake_nvml import Gpu, aliasing, square

SWINGING = square(100, 500, period_s=3.07)  # out of step with the sensor

pytestmark = pytest.mark.clock_speed(4)


def back_to_back(lengths_s, seconds):
    """One thread for each length fills a window with windows of that length."""
    import time
    from concurrent.futures import ThreadPoolExecutor

    import joules

    def fill(length_s):
        windows, until_s = [], time.monotonic() + seconds
        with monitor.window(f"around {length_s}") as around:
            before_s = time.time()
            while time.monotonic() < until_s:
                with monitor.window(f"{length_s}") as window:
                    time.sleep(length_s)
                windows.append(window)
            after_s = time.time()
        results = [window.result() for window in (around, *windows)]
        assert before_s - 0.001 < results[1].start_unix_s
        assert results[-1].start_unix_s + results[-1].duration_s < after_s + 0.001
        assert all(result.final and result.duration_s >= length_s for result in results)
        return [(r.start_unix_s, r.duration_s, r.energy_j, r.uncertainty_j) for r in results]

    with joules.Monitor() as monitor, ThreadPoolExecutor(len(lengths_s)) as pool:
        return list(pool.map(fill, lengths_s))


class Measured:
    def __init__(self, fake, start_s, duration_s, energy_j, uncertainty_j):
        self.energy_j = energy_j
        self.true_j = fake.energy_unix_j(start_s, start_s + duration_s)
        self.error = abs(energy_j / self.true_j - 1)
        self.covered = abs(energy_j - self.true_j) <= uncertainty_j


def measure(python, fake, lengths_s, seconds):
    runs = python.call(back_to_back, lengths_s, seconds)
    return {
        length_s: [Measured(fake, *figures) for figures in run]
        for length_s, run in zip(lengths_s, runs)
    }


def check_sums(runs):
    for around, *windows in runs.values():
        # The loop itself, and any wait for a core, falls between windows and so in none of them.
        between_j = around.true_j - sum(window.true_j for window in windows)
        added_j = sum(window.energy_j for window in windows)
        assert added_j + between_j == pytest.approx(around.energy_j, rel=0.01)
        assert around.energy_j == pytest.approx(around.true_j, rel=0.02)


def check_cover(runs):
    for length_s, (_, *windows) in runs.items():
        if length_s >= 0.2:
            assert mean(window.covered for window in windows) >= 0.95, length_s


def test_a_swinging_load(python, nvml):
    runs = measure(python, nvml(Gpu("H100", SWINGING)), [0.005, 0.03, 0.2, 0.25, 1], 20)
    for length_s, mean_limit in [(0.005, 0.1), (0.03, 0.1), (0.25, 0.06)]:
        errors = [window.error for window in runs[length_s][1:]]
        print(f"{length_s} s: median {median(errors):.2%}, mean {mean(errors):.2%}")
        assert median(errors) < 0.02
        assert mean(errors) < mean_limit
    check_sums(runs)
    check_cover(runs)


@pytest.mark.parametrize(
    "gpu",
    [Gpu("H100", aliasing(100, 500)), Gpu("H100", 300, read_loss_s=0.01)],
    ids=["aliasing", "lossy counter"],
)
def test_a_misleading_sensor(python, nvml, gpu):
    runs = measure(python, nvml(gpu), [0.03, 0.25], 20)
    print(f"the whole: {runs[0.03][0].energy_j / runs[0.03][0].true_j - 1:+.2%}")
    check_sums(runs)
    check_cover(runs)


def test_short_windows_of_a_steady_load_each_get_their_share(python, nvml):
    runs = measure(python, nvml(Gpu("H100", 100)), [0.005], 1.5)
    assert max(window.error for window in runs[0.005]) < 0.02
    check_sums(runs)
