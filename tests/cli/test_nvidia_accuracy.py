"""`joules run` against the fake driver's truth. The runs mostly sleep, so each has many GPUs."""

import pytest
from fake_nvml import COUNTER, NO_COUNTER, POWER, Gpu, aliasing, slow, steps

from summaries import codes

MODELS = ["H100", "A100", "RTX3090", "T4", "V100", "P100"]

pytestmark = pytest.mark.clock_speed(4)


def errors_beyond(limit, fake, summary):
    """The relative error of each GPU that is further than `limit` from its truth."""
    assert len(summary["channels"]) == len(fake.gpus)
    errors = {
        channel["id"]: channel["energy_j"] / fake.true_j(summary, gpu) - 1
        for gpu, channel in enumerate(summary["channels"])
    }
    return {name: error for name, error in errors.items() if abs(error) > limit}


def test_a_steady_load_on_mixed_models(joules, nvml):
    gpus = [Gpu(model, 40 + 5 * i) for i, model in enumerate(MODELS)]
    fake = nvml(*gpus, rules=[slow(COUNTER, 0.003), slow(POWER, 0.0003)])
    summary = joules.json("run", "sleep", 5)

    assert errors_beyond(0.01, fake, summary) == {}
    channels = summary["channels"]
    assert [channel["method"] for channel in channels] == ["counter"] * 5 + ["power"]
    assert [codes(channel) for channel in channels[:5]] == [set()] * 5
    assert summary["energy_j"] == pytest.approx(sum(c["energy_j"] for c in channels), rel=1e-4)
    assert summary["mean_power_w"] == pytest.approx(315, rel=0.01)
    assert abs(summary["energy_j"] - fake.true_j(summary)) <= summary["uncertainty_j"]
    assert (summary["scope"], summary["complete"]) == ("accelerators", True)
    assert not summary["estimated"]
    # The counter is read about once a second, since reading it can disturb it.
    assert fake.calls(COUNTER, gpu=0) <= summary["duration_s"] + 5


def test_a_steady_load_with_a_useless_counter(joules, nvml):
    faults = [{"counter_scale": 0}, {"counter_scale": 0.001}, {"rules": [NO_COUNTER]}]
    fake = nvml(*(Gpu(model, 200, **fault) for fault in faults for model in ("H100", "A100")))
    summary = joules.json("run", "sleep", 5)

    assert errors_beyond(0.01, fake, summary) == {}
    assert {channel["method"] for channel in summary["channels"]} == {"power"}
    assert all(codes(channel) for channel in summary["channels"][:4])


def test_a_counter_that_fails_midway(joules, nvml):
    faults = [
        {"freeze_at_s": 2.5},
        {"freeze_at_s": 2.9},
        {"reset_at_s": 2.5},
        {"dip_at_s": 2.5},
        {"dip_at_s": 2.5, "dip_j": 100},
        {"dip_at_s": 2.5, "dip_for_s": 1},
    ]
    fake = nvml(*(Gpu(model, 200, **fault) for fault in faults for model in ("H100", "A100")))
    summary = joules.json("run", "sleep", 5)

    assert errors_beyond(0.02, fake, summary) == {}
    assert [channel["id"] for channel in summary["channels"] if not codes(channel)] == []


@pytest.mark.parametrize("options", [[], ["--interval", 20]])
def test_a_counter_that_loses_energy_at_every_read(joules, nvml, options):
    fake = nvml(*(Gpu(model, 200, read_loss_s=0.01) for model in ("H100", "RTX3090", "A100") * 2))
    summary = joules.json("run", *options, "sleep", 5)
    assert errors_beyond(0.02, fake, summary) == {}


def test_a_short_command_under_a_steady_load(joules, nvml):
    fake = nvml(*(Gpu(model, 60) for model in MODELS * 3))
    summary = joules.json("run", "sleep", 0.05)
    assert errors_beyond(0.02, fake, summary) == {}


def test_a_load_that_starts_with_the_command(joules, nvml):
    fake = nvml(*(Gpu(model, 30) for model in MODELS * 4))
    summary = joules.json("run", *fake.workload((500, 5)))
    assert errors_beyond(0.02, fake, summary) == {}


def test_the_mean_power_is_energy_over_time_and_an_aliasing_load_is_anchored(joules, nvml):
    """Both need a long run, so they share one."""
    phases_s = [0.01, 0.035, 0.06, 0.085]
    gpus = [Gpu(m, aliasing(100, 400), phase_s=at) for m in ("A100", "H100") for at in phases_s]
    fake = nvml(*gpus, Gpu("H100", steps(300, (54, 50))))
    summary = joules.json("run", "sleep", 60)

    assert errors_beyond(0.01, fake, summary) == {}
    assert summary["channels"][-1]["mean_power_w"] == pytest.approx(275, rel=0.02)
    # Power alone would have been far off, or this would show nothing.
    aliased = summary["channels"][1]
    assert abs(aliased["integrated_power_j"] / aliased["energy_j"] - 1) > 0.2
