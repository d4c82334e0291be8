"""The accuracy targets, on real traces with an external meter. docs/accuracy.md explains them."""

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
        assert score.uncertainty <= 0.15


def test_the_manual_has_todays_figures(joules, test_data):
    page = accuracy.PAGE.read_text("utf-8")
    for title, table in accuracy.tables(joules.path, test_data / "traces"):
        assert table in page, f"'{title}' has changed: run bench/accuracy.py --write TRACES"
