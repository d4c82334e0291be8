"""The accuracy targets, on real traces with an external meter. See docs/reference/accuracy.md."""

import accuracy
import pytest

TARGETS = {1.0: (0.015, 0.03), 0.2: (0.05, 0.10)}


@pytest.mark.parametrize("length_s", TARGETS)
@pytest.mark.parametrize("card", ["a100", "rtx3090"])
def test_windows_across_a_load_change(joules, test_data, card, length_s):
    step = accuracy.Trace(test_data / f"traces/{card}-step")
    spans = accuracy.across_changes(step, length_s)
    windows = accuracy.measure(joules.path, step, spans, accuracy.Calibration.of(step))
    score = accuracy.Score.of(windows)
    median, p95 = TARGETS[length_s]
    assert score.median <= median
    assert score.p95 <= p95
    assert score.covered >= 0.95
    if length_s == 1:
        assert score.uncertainty <= 0.07


def square_phases(joules, test_data, card):
    calibration = accuracy.Calibration.of(accuracy.Trace(test_data / f"traces/{card}-step"))
    square = accuracy.Trace(test_data / f"traces/{card}-square")
    return accuracy.measure_phases(joules.path, square, calibration)


def test_the_phases_of_a_square_wave_are_told_apart(joules, test_data):
    phases = square_phases(joules, test_data, "a100")
    for name, tolerance in (("on", 0.06), ("off", 0.15)):
        phase = phases[name]
        assert phase.method == "fit"
        assert phase.energy_j == pytest.approx(phase.truth_j, rel=tolerance)
        assert phase.energy_j == pytest.approx(phase.truth_j, abs=phase.uncertainty_j)


def test_a_square_wave_as_long_as_the_sensors_window_is_unresolved(joules, test_data):
    for phase in square_phases(joules, test_data, "rtx3090").values():
        assert phase.method == "unresolved"
        assert phase.energy_j == pytest.approx(phase.truth_j, abs=phase.uncertainty_j)


def test_an_alias_is_within_the_uncertainty(joules, test_data):
    calibration = accuracy.Calibration.of(accuracy.Trace(test_data / "traces/a100-step"))
    square = accuracy.Trace(test_data / "traces/a100-square")
    windows = accuracy.measure(joules.path, square, accuracy.within_load(square, 1), calibration)
    assert accuracy.Score.of(windows).covered >= 0.93


def test_a_long_noisy_log_narrows_with_its_length(joules, test_data, tmp_path):
    log = test_data / "cases/wide_uncertainty.csv"
    whole = joules.json("report", log)
    assert whole["energy_j"] == pytest.approx(47558, rel=0.001)
    assert 0.03 < whole["uncertainty_j"] / whole["energy_j"] < 0.06
    start = tmp_path / "start.csv"
    start.write_text("".join(log.read_text().splitlines(keepends=True)[:16]))
    part = joules.json("report", start)
    assert part["uncertainty_j"] / part["energy_j"] > 0.1


def test_power_far_above_the_limit_is_dropped(joules, test_data):
    summary = joules.json("report", test_data / "cases/nvsmi_590w_spike.csv")
    assert summary["energy_j"] == pytest.approx(200, rel=0.01)
    assert "impossible_readings" in {note["code"] for note in summary["channels"][0]["notes"]}


def test_the_manual_has_todays_figures(joules, test_data):
    page = accuracy.PAGE.read_text("utf-8")
    tables = dict(accuracy.tables(joules.path, test_data / "traces"))
    for title in accuracy.ON_PAGE:
        assert tables[title] in page, f"'{title}' has changed: run bench/accuracy.py --write TRACES"


def test_rewriting_the_manual_leaves_its_other_tables():
    page = "| A |\n| {} |\n\n| Other |\n| kept |\n\n| A |\n| {} |\n\nText\n"
    written = accuracy.with_tables(page.format("old", "old"), ["| A |\n| 1 |", "| A |\n| 2 |"])
    assert written == page.format(1, 2)
