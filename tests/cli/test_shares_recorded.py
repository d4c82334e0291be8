"""The convention for shares, on recordings whose power and use are known exactly."""

import pytest

from made_runs import use_line, write_recording
from running import all_codes

BOTH = {"own_holders": 1, "other_holders": 1}


@pytest.fixture
def report(joules, tmp_path):
    def summarise(lines, power_w=lambda _: 100, duration_s=100):
        path = write_recording(
            tmp_path / "run.joules",
            lambda _, time_s: (power_w(time_s), 1000, 50, 0),
            gpus=1,
            duration_s=duration_s,
            step_s=0.1,
            extra_lines=lines,
        )
        return joules.json("report", path)

    return summarise


def each_second(begin_s, end_s, **keys):
    return [use_line(second, second + 1, **keys) for second in range(begin_s, end_s)]


def test_each_interval_is_divided_by_its_own_use(report):
    """400 W at 25 : 75, and then 100 W alone. Use over the whole run would give the job 40%."""
    lines = each_second(0, 500, own=25, other=75, error=2, **BOTH)
    lines += each_second(500, 1000, own=25, own_holders=1, error=2)
    summary = report(lines, lambda time_s: 400 if time_s < 500 else 100, duration_s=1000)
    assert summary["energy_j"] == pytest.approx(250_000, rel=1e-3)
    assert summary["attributed_energy_j"] == pytest.approx(100_000, rel=1e-3)
    assert summary["attributed_uncertainty_j"] == pytest.approx(
        0.4 * summary["uncertainty_j"] + 2 * 0.02 * 400 * 500**0.5, rel=1e-3
    )


@pytest.mark.parametrize(("other", "share"), [(3, 0.5), (4, 0.2)])
def test_under_five_percent_of_use_is_none(report, other, share):
    summary = report(each_second(0, 100, own=1, other=other, **BOTH))
    assert summary["attributed_energy_j"] == pytest.approx(share * 10_000)


@pytest.mark.parametrize(("other", "is_told"), [(0.9, False), (1.1, True)])
def test_a_neighbour_has_one_percent_or_more(report, other, is_told):
    summary = report(each_second(0, 100, own=100 - other, other=other, **BOTH))
    assert summary["attributed_energy_j"] == pytest.approx(10_000 - 100 * other)
    assert ("other_processes" in all_codes(summary), summary["channels"][0]["shared"]) == (
        is_told,
        is_told,
    )


def test_a_little_doubt_widens_the_uncertainty_and_more_leaves_no_share(report):
    little = report(each_second(0, 100, own=91, unknown=9))
    assert (little["attributed_energy_j"], all_codes(little)) == (pytest.approx(10_000), set())
    assert little["attributed_uncertainty_j"] == pytest.approx(little["uncertainty_j"] + 900)
    more = report(each_second(0, 100, own=89, unknown=11))
    assert (more["attributed_energy_j"], all_codes(more)) == (None, {"share_unknown"})


@pytest.mark.parametrize(("until_s", "is_known"), [(81, True), (79, False)])
def test_the_last_reading_holds_for_ten_seconds(report, until_s, is_known):
    summary = report(each_second(0, until_s, own=50, own_holders=1))
    assert (summary["attributed_energy_j"] is not None) == is_known


def test_time_that_several_ranks_tell_of_counts_once(report):
    first = [use_line(s, s + 2, own=10, other=30, **BOTH) for s in range(0, 50, 2)]
    second = [use_line(s, s + 2, own=10, other=30, **BOTH) for s in range(1, 48, 2)]
    summary = report(first + second + each_second(50, 100, own=40, own_holders=1))
    assert summary["attributed_energy_j"] == pytest.approx(0.25 * 5000 + 5000)


def test_with_no_word_of_use_there_is_no_share_and_no_note(report):
    summary = report([])
    assert (summary["attributed_energy_j"], all_codes(summary)) == (None, set())


@pytest.mark.parametrize("keys", [{"own": -5}, {"other_holders": -1}, {"error": "x"}])
def test_impossible_use_is_damage(report, keys):
    assert "damaged" in all_codes(report([use_line(0, 1, **keys)]))


@pytest.mark.parametrize(("gap_s", "is_known"), [(4, True), (5, False)])
@pytest.mark.parametrize("begin_s", [20, 90], ids=["settled", "recent"])
def test_a_gap_in_the_readings_is_weighed_by_its_energy(report, gap_s, is_known, begin_s):
    lines = each_second(0, begin_s, own_holders=1) + each_second(
        begin_s + gap_s, 100, own_holders=1
    )
    summary = report(lines, lambda time_s: 700 if 0 < time_s - begin_s < gap_s else 25)
    assert (summary["attributed_energy_j"] is not None) == is_known
