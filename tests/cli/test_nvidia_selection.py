"""Which GPUs `joules run` measures."""

import pytest
from fake_nvml import Gpu, lost

from summaries import codes


@pytest.fixture
def eight(nvml):
    return nvml(*(Gpu(load_w=100 + 10 * index) for index in range(8)))


def measure(joules, visible, *options):
    env = {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
    return joules.json("run", *options, "sleep", 0.05, env=env)


def assert_measured(summary, gpus):
    channels = [channel for channel in summary["channels"] if channel["kind"] == "gpu"]
    assert [channel["id"] for channel in channels] == [f"nvidia:{gpu}" for gpu in gpus]
    if gpus:
        assert summary["mean_power_w"] == pytest.approx(sum(100 + 10 * g for g in gpus), rel=0.02)


@pytest.mark.parametrize(
    ("visible", "gpus"), [(None, range(8)), ("3", [3]), ("3,1", [3, 1]), ("", []), ("2,8,1", [2])]
)
def test_by_index(joules, eight, visible, gpus):
    assert_measured(measure(joules, visible), gpus)


def test_by_the_start_of_a_uuid(joules, eight):
    summary = measure(joules, f"{eight.uuid(5)[:12]},{eight.uuid(2)}")
    assert_measured(summary, [5, 2])
    assert summary["channels"][0]["uid"] == eight.uuid(5)


def test_devices_overrides_what_is_visible(joules, eight):
    assert_measured(measure(joules, "0", "--devices", f"nvidia:4,{eight.uuid(6)[:12]}"), [4, 6])
    assert_measured(measure(joules, "", "--devices", "all"), range(8))


def test_two_slices_count_as_their_gpu_once(joules, nvml):
    fake = nvml(Gpu("A100"), Gpu("A100", load_w=52, slices=2))
    summary = measure(joules, f"{fake.slice_uuid(1, 0)},{fake.slice_uuid(1, 1)}")
    (channel,) = summary["channels"]
    assert summary["mean_power_w"] == pytest.approx(52, rel=0.02)
    assert (channel["id"], channel["shared"]) == ("nvidia:1", True)
    assert "whole_gpu" in codes(channel)


def test_a_doubtful_order_is_noted(joules, nvml):
    nvml(Gpu("T4"), Gpu("H100"))
    assert "device_order" in codes(measure(joules, "0"))


def test_a_job_is_charged_only_for_its_own_gh200_module(joules, nvml):
    nvml(*(Gpu("GH200", load_w=100 + 10 * index, module_w=50) for index in range(4)))
    assert measure(joules, "2")["mean_power_w"] == pytest.approx(170, rel=0.02)


def test_sixty_four_gpus(joules, nvml):
    nvml(*[Gpu()] * 64)
    summary = measure(joules, None)
    assert len(summary["channels"]) == 64
    assert summary["mean_power_w"] == pytest.approx(6400, rel=0.02)


def test_a_note_stays_with_its_gpu_whatever_the_order(joules, nvml):
    nvml(Gpu("A100", rules=[lost(from_s=-1)]), Gpu("A100"))
    channels = joules.json("run", "true", env={"CUDA_VISIBLE_DEVICES": "1,0"})["channels"]
    noted = [
        each["id"] for each in channels for note in each["notes"] if note["code"] == "unreadable"
    ]
    assert noted == ["nvidia:0"]
