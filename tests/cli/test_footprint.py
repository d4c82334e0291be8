"""--carbon-intensity, --price and --pue."""

import pytest
from fake_nvml import Gpu, lost

from summaries import codes

FACTORS = ("--carbon-intensity", "380", "--price", "0.25", "--pue", "1.2")
FIGURES = (
    *("facility_energy_j", "co2e_g", "cost"),
    *("facility_uncertainty_j", "co2e_uncertainty_g", "cost_uncertainty"),
)


@pytest.fixture
def log(tmp_path):
    """500 W for two hours, which is 1 kWh."""
    rows = (f"{1767225600 + second},500\n" for second in range(7201))
    (tmp_path / "log.csv").write_text("time_s,gpu_power_w\n" + "".join(rows))
    return "log.csv"


def test_one_kilowatt_hour(joules, log, tmp_path):
    (tmp_path / "half.csv").write_text("name,start,end\nhalf,1767225600,1767229200\n")
    summary = joules.json("report", log, *FACTORS, "--windows", "half.csv")
    share = summary["uncertainty_j"] / summary["energy_j"]
    expected = [4.32e6, 456, 0.3]
    assert summary["energy_j"] == pytest.approx(3.6e6)
    assert [summary[key] for key in FIGURES] == pytest.approx(
        expected + [share * figure for figure in expected]
    )
    (half,) = summary["windows"]
    assert (half["co2e_g"], half["cost"]) == pytest.approx((228, 0.15))
    assert summary["factors"] == {
        "pue": 1.2,
        "carbon_intensity_g_per_kwh": 380,
        "price_per_kwh": 0.25,
    }
    table = joules("report", log, *FACTORS).stdout
    assert "Facility  4.320 ± 0.043 MJ at a PUE of 1.2, for 1 GPU\n" in table
    assert "CO2e      456 ± 5 g at 380 g/kWh and a PUE of 1.2, for 1 GPU\n" in table
    assert "Cost      0.300 ± 0.003 at 0.25 per kWh and a PUE of 1.2, for 1 GPU\n" in table


def test_a_factor_that_is_not_given_is_never_assumed(joules, log):
    assert {joules.json("report", log)[key] for key in FIGURES} == {None}
    summary = joules.json("report", log, "--price", "0.25")
    assert [summary[key] for key in FIGURES[:3]] == [None, None, pytest.approx(0.25)]
    assert "CO2e" not in joules("report", log, "--price", "0.25").stdout


def test_zero_is_a_factor(joules, log):
    assert joules.json("report", log, "--carbon-intensity", "0")["co2e_g"] == 0
    assert "CO2e      0 g at 0 g/kWh" in joules("report", log, "--carbon-intensity", "0").stdout


def test_kilograms_for_grams_get_a_note(joules, log):
    words = ("report", log, "--carbon-intensity")
    assert "carbon_intensity_low" in codes(joules.json(*words, "0.38"))
    assert "carbon_intensity_low" not in codes(joules.json(*words, "12"))


def test_unknown_energy_has_no_footprint(joules, nvml):
    nvml(Gpu(rules=[lost(from_s=-1)]))
    summary = joules.json("run", *FACTORS, "true")
    assert {summary[key] for key in ("energy_j", *FIGURES)} == {None}
    assert "CO2e      unknown" in joules("run", *FACTORS, "true").stderr


def test_an_estimate_stays_labelled(joules):
    table = joules("run", "--sources", "estimate", *FACTORS, "sleep", "0.3").stderr
    assert " ".join(table.split()).count("PUE of 1.2, for CPU, estimated") == 3


@pytest.mark.parametrize(
    ("option", "value", "remedy"),
    [
        ("--pue", "0.8", "from 1 to 10"),
        ("--pue", "1,2", "such as 1.2"),
        ("--price", "$0.25", "no currency"),
        ("--price", "nan", "such as 0.25"),
        ("--carbon-intensity", "-1", "grams per kWh"),
    ],
)
def test_a_wrong_factor_is_refused_before_the_command_runs(joules, tmp_path, option, value, remedy):
    assert remedy in joules("run", option, value, "touch", "ran", status=125).stderr
    assert not (tmp_path / "ran").exists()
