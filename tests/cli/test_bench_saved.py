"""`joules report` on the folder of a sweep."""

import pytest
from fake_nvml import Gpu

from bench_tools import by_limit
from page_data import Page
from summaries import codes


@pytest.fixture
def live(joules, nvml):
    fake = nvml(Gpu("A100", 60), Gpu("H100", 90))
    words = ("--power-limits", "200,300", "--runs", 2, "--idle", 0.3, "-o", "sweep")
    return joules.json("bench", *words, "--csv", "live.csv", *by_limit(fake, {200: 0.3, 300: 0.2}))


def runs(result):
    return [point["runs"] for point in result["points"]]


def test_it_gives_the_live_figures_and_can_judge_them_afresh(joules, live, tmp_path):
    assert joules.json("report", "sweep", "--csv", "again.csv") == live
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "live.csv").read_text()
    window = joules.json("report", "sweep", "--window", "work")
    assert window["points"][0]["duration_s"] < live["points"][0]["duration_s"]
    assert joules.json("report", "sweep/run-001.joules")["windows"][0]["work"] == {"tokens": 1000}


def test_its_page_plots_every_figure_against_the_limit(joules, live, tmp_path):
    joules("report", "sweep", "--html", "page.html")
    page = Page(tmp_path / "page.html")
    low, high = live["points"]
    energy = page.charts["Energy"]["Energy"]
    assert energy["x"] == [200, 300]
    assert energy["high"][0] == pytest.approx(low["energy_j"] + low["energy_ci95_j"], rel=1e-4)
    assert page.charts["Time"]["Time"]["mean"][1] == pytest.approx(high["duration_s"], rel=1e-4)
    (rates,) = page.charts["Throughput in tokens"].values()
    assert rates["mean"][0] == pytest.approx(1000 / low["duration_s"], rel=1e-4)
    assert page.charts["Temperature"]["Temperature"]["mean"] == [55, 55]
    assert page.charts["Throttling"]["Too hot"]["mean"] == [0, 0]
    against_time = page.charts["Energy against time"].values()
    assert sorted(limit for series in against_time for limit in series["limits"]) == [200, 300]
    assert page.texts[page.texts.index("Least energy") + 1] == f"{live['best']['energy']:.0f} W"


def test_nothing_overwrites_it(joules, live):
    assert "holds a sweep already" in joules("bench", "-o", "sweep", "true", status=1).stderr
    for name in ("bench.index", "run-002.joules"):
        assert "overwrite" in joules("report", "sweep", "--csv", f"sweep/{name}", status=1).stderr
    assert "reported alone" in joules("report", "sweep", "sweep", status=2).stderr
    assert "reported alone" in joules("report", "sweep", "--price", 1, status=2).stderr
    assert "joules bench" in joules("report", "sweep/idle.joules", "--window", "w", status=2).stderr
    assert joules.json("report", "sweep") == live


def test_damage_costs_only_the_runs_that_it_touches(joules, live, tmp_path):
    index = tmp_path / "sweep/bench.index"
    whole = index.read_text()
    index.write_bytes(whole.replace("\n", "\r\n").encode())
    assert joules.json("report", "sweep") == live

    index.write_text(whole[:-2])
    assert runs(joules.json("report", "sweep")) == [2, 1]

    index.write_text(whole + whole.splitlines(keepends=True)[-1] + "run 5 7 ok\n")
    repeated = joules.json("report", "sweep")
    assert (runs(repeated), "damaged" in codes(repeated)) == ([2, 2], True)

    index.write_text(whole)
    (tmp_path / "sweep/run-001.joules").unlink()
    cut = tmp_path / "sweep/run-002.joules"
    cut.write_bytes(cut.read_bytes()[:-60])
    damaged = joules.json("report", "sweep")
    assert runs(damaged) == [1, 1]
    assert {"damaged", "runs_left_out"} <= codes(damaged)

    index.write_text(whole.replace("joules-bench 1", "joules-bench 2"))
    assert "newer joules" in joules("report", "sweep", status=1).stderr
