"""The page's power lines stay within what was read, though counters correct the energy."""

import csv
import itertools

import pytest

from made_waves import DURATION_S, HIGH_W, LOW_W, Sensors, write_square_wave
from page_data import Page, area_j, peak

ROUNDING_W = 0.5  # of the page's numbers


@pytest.fixture
def draw(joules, tmp_path):
    def make(*args):
        summary = joules.json("report", "--html", "page.html", *args)
        return summary, Page(tmp_path / "page.html")

    return make


def assert_within(series, low_w, high_w):
    keys = [key for key in ("low", "mean", "high") if key in series]
    drawn_w = [watts for key in keys for watts in series[key] if watts is not None]
    assert low_w - ROUNDING_W <= min(drawn_w) <= max(drawn_w) <= high_w + ROUNDING_W


def area_remarks(page):
    return [text for text in page.texts if "than the area under" in text]


@pytest.mark.parametrize("period_s", [0.13, 0.7, 2.3, 9])
@pytest.mark.parametrize(
    "sensors",
    [
        Sensors(0.025),
        Sensors(0.1),
        Sensors(1),
        Sensors(0.025, gain=1.04),
        Sensors(0.1, gain=0.96),
        Sensors(0.025, reset_at_s=17),
        Sensors(0.025, counter_period_s=0.001, counter_step_s=0.1),
    ],
    ids=["part-time", "full-time", "average", "high gain", "low gain", "reset", "fresh counter"],
)
def test_a_square_wave_stays_within_its_readings(draw, tmp_path, sensors, period_s):
    readings = write_square_wave(tmp_path / "run.joules", sensors, period_s)
    summary, page = draw("run.joules")
    for series, read_w in zip(page.charts["Power per device"].values(), readings, strict=True):
        assert_within(series, min(read_w), max(read_w))
    total = page.charts["Total power"]["Total"]
    assert_within(total, sum(map(min, readings)), sum(map(max, readings)))
    if not area_remarks(page):
        assert area_j(total, DURATION_S) == pytest.approx(summary["energy_j"], rel=0.011)


def steady_j(time_s, _):
    return 300 * time_s


def test_the_page_says_nothing_of_less_than_a_hundredth(draw, tmp_path):
    write_square_wave(tmp_path / "run.joules", Sensors(0.025, gain=1.01), 1, energy_j=steady_j)
    _, page = draw("run.joules")
    assert area_remarks(page) == []
    assert "The area under it is the job's energy." in page.texts


def test_the_page_says_when_its_lines_do_not_hold_the_energy(draw, tmp_path):
    write_square_wave(tmp_path / "run.joules", Sensors(0.025, gain=1.05), 1, energy_j=steady_j)
    summary, page = draw("run.joules")
    assert summary["energy_j"] == pytest.approx(1.05 * 3 * 300 * DURATION_S, rel=0.005)
    (remark,) = area_remarks(page)
    assert " 4." in remark
    assert "% more than" in remark
    assert "The area under it is the job's energy." not in page.texts


@pytest.mark.parametrize("period_s", [2.3, 9])
@pytest.mark.parametrize(("counter_period_s", "staleness"), [(0.001, 0.02), (0.1, 0.25)])
def test_a_counter_alone_has_no_dip_from_a_missed_update(
    draw, tmp_path, counter_period_s, staleness, period_s
):
    """Read every 100 ms, a counter that moves every 101 ms now and then shows no move.

    Over the half second that it takes to be sure of, that is one move in four or five.
    """
    write_square_wave(tmp_path / "run.joules", Sensors(None, counter_period_s, 0.1), period_s)
    summary, page = draw("run.joules")
    for series in page.charts["Power per device"].values():
        assert_within(series, LOW_W * (1 - staleness), HIGH_W * (1 + staleness))
    total = page.charts["Total power"]["Total"]
    assert area_j(total, DURATION_S) == pytest.approx(summary["energy_j"], rel=0.02)


def test_a_counter_keeps_a_dip_and_a_peak_of_one_reading(draw, tmp_path):
    steps_j = [{53: 1, 120: 30}.get(i, 10) for i in range(200)]
    rows = (f"{1767225600 + i / 10},{j}\n" for i, j in enumerate(itertools.accumulate(steps_j)))
    (tmp_path / "log.csv").write_text("time_s,cpu_energy_j\n" + "".join(rows))
    _, page = draw("log.csv")
    (series,) = page.charts["Power per device"].values()
    assert (min(series["low"]), peak(series)) == (10, 300)


def test_what_only_the_counter_saw_is_drawn(draw, tmp_path):
    def burst_j(time_s, _):
        return LOW_W * time_s + (HIGH_W - LOW_W) * min(max(time_s - 15, 0), 10)

    sensors = Sensors(0.1, blind_s=(12, 28))
    write_square_wave(tmp_path / "run.joules", sensors, 1, gpus=1, energy_j=burst_j)
    _, page = draw("run.joules")
    (series,) = page.charts["Power per device"].values()
    assert max(series["mean"]) == pytest.approx(HIGH_W, rel=0.11)


def test_a_fresh_counter_shows_what_filtered_power_hides(draw, tmp_path):
    """As on an MI200, whose power reading takes seconds to follow the load."""
    sensors = Sensors(4, counter_period_s=0.001, counter_step_s=0.1, lag_s=1.8)
    (read_w,) = write_square_wave(tmp_path / "run.joules", sensors, 2.3, gpus=1)
    _, page = draw("run.joules")
    (series,) = page.charts["Power per device"].values()
    assert max(read_w) < 0.7 * HIGH_W
    assert peak(series) == pytest.approx(HIGH_W, rel=0.05)


@pytest.mark.parametrize(
    "trace", ["a100-square", "a100-step", "k40m-step", "rtx3090-square", "rtx3090-step"]
)
def test_a_real_trace_stays_within_its_readings(draw, test_data, trace):
    path = test_data / "traces" / trace / "nvidia-smi.csv"
    with path.open() as file:
        cells = [cell for row in csv.DictReader(file) for cell in row.items()]
    read_w = [float(text.split()[0]) for name, text in cells if "power.draw" in name and text]
    summary, page = draw(path)
    (series,) = page.charts["Power per device"].values()
    assert_within(series, min(read_w), max(read_w))
    assert area_j(series, summary["duration_s"]) == pytest.approx(summary["energy_j"], rel=0.005)


@pytest.mark.parametrize("name", ["rapl-ep.csv", "rapl-lu.csv", "rapl-mg.csv"])
def test_a_real_counter_is_drawn_from_its_least_step_to_its_greatest(draw, test_data, name):
    """A log's last step may be of a few milliseconds, over which the counter says little."""
    path = test_data / "machines/dgx1-wall-bmc-rapl" / name
    rows = [list(map(float, line.split(","))) for line in path.read_text().splitlines()[1:]]
    steps = [(a, b) for a, b in itertools.pairwise(rows) if b[0] - a[0] > 0.05]
    _, page = draw(path)
    for column, series in enumerate(page.charts["Power per device"].values(), 1):
        read_w = [(b[column] - a[column]) / (b[0] - a[0]) for a, b in steps]
        drawn_w = (min(filter(None, series["low"])), peak(series))
        assert drawn_w == pytest.approx((min(read_w), max(read_w)), abs=ROUNDING_W)
