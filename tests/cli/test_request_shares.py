"""Overlapping windows of one name: each row's share_j and concurrency."""

import csv
import itertools
import math
import random

import pytest

from made_runs import START_UNIX_S, stream_ns, write_recording


def power_w(time_s):
    return 300 + 100 * math.sin(time_s / 3)


def true_j(begin_s, end_s):
    return 300 * (end_s - begin_s) + 300 * (math.cos(begin_s / 3) - math.cos(end_s / 3))


@pytest.fixture
def report(joules, tmp_path):
    def summarise(windows=(), lines=(), gpus=1, power=power_w, duration_s=100):
        path = write_recording(
            tmp_path / "run.joules",
            lambda _, time_s: (power(time_s), 1000, 50, 0),
            gpus=gpus,
            duration_s=duration_s,
            step_s=0.1,
            windows=windows,
            extra_lines=lines,
        )
        summary = joules.json("report", path, "--windows-csv", "rows.csv")
        with (tmp_path / "rows.csv").open() as file:
            return summary, list(csv.DictReader(file))

    return summarise


def column(rows, key):
    return [float(row[key]) if row[key] else None for row in rows]


def shares_by_brute_force(times):
    edges = sorted({time_s for pair in times for time_s in pair})
    shares = {pair: [0, 0] for pair in times}
    for begin_s, end_s in itertools.pairwise(edges):
        open_now = [pair for pair in times if pair[0] <= begin_s and end_s <= pair[1]]
        for pair in set(open_now):
            shares[pair][0] += true_j(begin_s, end_s) / len(open_now)
            shares[pair][1] += len(open_now) * (end_s - begin_s) / (pair[1] - pair[0])
    return shares


@pytest.mark.parametrize(("longest_s", "digits"), [(0.15, 3), (5, 3), (20, 0)])
def test_a_thousand_random_requests_add_up_and_each_has_its_true_share(report, longest_s, digits):
    draw = random.Random(17)
    begins = [round(draw.uniform(1, 75), digits) for _ in range(1000)]
    lengths = [round(draw.uniform(0, longest_s), digits) + 10**-digits for _ in begins]
    times = [(begin_s, round(begin_s + length_s, 3)) for begin_s, length_s in zip(begins, lengths)]
    summary, rows = report([("request", *pair) for pair in times])
    (name,) = summary["windows"]
    assert len(rows) == 1000
    assert sum(column(rows, "share_j")) == pytest.approx(name["energy_j"], rel=1e-6)
    assert name["concurrency"] == pytest.approx(sum(lengths) / name["duration_s"])

    truth = shares_by_brute_force(times)
    for row in rows:
        pair = tuple(round(float(row[key]) - START_UNIX_S, 3) for key in ("start", "end"))
        assert float(row["share_j"]) == pytest.approx(truth[pair][0], rel=0.02)
        assert float(row["concurrency"]) == pytest.approx(truth[pair][1], rel=1e-4)


def test_a_window_alone_has_all_its_energy_whatever_other_names_do(report):
    _, rows = report([("epoch", 10, 40), ("step", 10, 20), ("step", 20, 30), ("step", 35, 36)])
    assert column(rows, "share_j") == pytest.approx(column(rows, "energy_j"))
    assert column(rows, "concurrency") == [1, 1, 1, 1]


def test_only_a_gpu_that_both_are_on_is_divided(report):
    def lines(channels, begin_s, end_s):
        words = f"request {channels} {stream_ns(begin_s)}"
        return (begin_s, f"begin {words}"), (end_s, f"end {words} {(end_s - begin_s) * 10**9}")

    summary, rows = report(
        lines=[*lines(1, 10, 20), *lines(2, 10, 21), *lines(3, 15, 30)], gpus=2, power=lambda _: 100
    )
    assert column(rows, "share_j") == pytest.approx([750, 800, 2450])
    assert summary["windows"][0]["energy_j"] == pytest.approx(4000)


def test_what_cannot_be_placed_among_the_others_has_no_share(report):
    bins = [(s + 1, f"bin request 1 {stream_ns(s)} {10**9} 6000 {10**9 // 2}") for s in (12, 30)]
    lost_begin = (16, f"end request 1 {stream_ns(15)} {10**9}")
    _, rows = report([("request", 10, 20), ("request", 11, 21)], [*bins, lost_begin])
    assert [share is None for share in column(rows, "share_j")] == [True, True, False, False, False]
    assert rows[-1]["share_j"] == rows[-1]["energy_j"]


def test_the_table_says_how_many_were_open(joules, report):
    report([("request", 10, 20), ("request", 10, 20), ("request", 15, 20), ("load", 1, 2)])
    table = joules("report", "run.joules").stdout
    assert table.count("open at once") == 1
    assert "2.50 open at once, on average" in table
