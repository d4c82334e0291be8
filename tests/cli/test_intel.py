"""Intel's GPUs, against a simulation's truth."""

import pytest
from fake_nvml import steps

from running import all_codes, in_total, measure, near

FOLDER = "class/drm/card0/device"


def test_arc_cards_under_either_driver(joules, node):
    loads = [node.intel(steps(60, (1.5, 190))), node.intel(150, "xe", package_w=110)]
    summary, channels = measure(joules)
    assert in_total(channels) == {"intel:0", "intel:1"}
    assert summary["energy_j"] == near(sum(load.true_j(summary) for load in loads))
    assert channels["intel:1:pkg"]["parent"] == "intel:1"
    assert (summary["complete"], all_codes(summary)) == (True, set())


def test_a_card_that_reads_below_its_package_gives_way(joules, node):
    node.intel(60, "xe", package_w=110)
    summary, channels = measure(joules, seconds=2)
    assert (in_total(channels), summary["mean_power_w"]) == ({"intel:0:pkg"}, near(110))
    assert all_codes(summary) == {"reads_low"}


@pytest.mark.parametrize(
    ("hierarchy", "mask", "gpus", "shared"),
    [
        (None, None, [0, 0, 1, 1, 2, 2], set()),
        (None, "", [0, 0, 1, 1, 2, 2], set()),
        (None, "3", [1], {1}),
        ("FLAT", "5, 2,3,17", [1, 1, 2], {2}),
        ("COMPOSITE", None, [0, 1, 2], set()),
        ("COMPOSITE", "2", [2], set()),
        ("COMPOSITE", "0.1,1.0,1.1", [0, 1], {0}),
    ],
)
def test_the_affinity_mask_counts_tiles_or_cards(joules, node, hierarchy, mask, gpus, shared):
    for card in range(3):
        node.intel(400 + 100 * card, tiles_w=(150, 160))
    variables = {"ZE_FLAT_DEVICE_HIERARCHY": hierarchy, "ZE_AFFINITY_MASK": mask}
    env = {name: value for name, value in variables.items() if value is not None}
    assert joules.json("list", env=env)["gpus"] == [f"intel:{card}" for card in gpus]
    summary, channels = measure(joules, seconds=2, env=env)
    assert summary["mean_power_w"] == near(sum(400 + 100 * card for card in set(gpus)))
    assert {card for card in gpus if channels[f"intel:{card}"]["shared"]} == shared
    assert len(channels) == 3 * len(set(gpus))
    assert all_codes(summary) == ({"whole_gpu"} if shared else set())


@pytest.mark.parametrize(
    "env", [{"ZE_AFFINITY_MASK": "0,0.1"}, {"ONEAPI_DEVICE_SELECTOR": "level_zero:1"}]
)
def test_a_selection_that_is_not_applied_gets_a_note(joules, node, env):
    node.intel(100)
    assert all_codes(joules.json("list", env=env)) == {"visible_devices"}


def test_a_container_has_only_the_cards_of_its_render_nodes(joules, node):
    node.intel(100), node.intel(200)
    node.write(node.dev / "dri/renderD129", "")
    assert joules.json("list", env={"ZE_AFFINITY_MASK": "0"})["gpus"] == ["intel:1"]


def test_a_suspended_card_is_left_asleep(joules, node):
    node.intel(100, "xe")
    node.write(f"{FOLDER}/power/runtime_status", "suspended\n")
    summary, channels = measure(joules, seconds=0.6)
    assert summary["energy_j"] is None
    assert "suspended" in str(channels["intel:0"]["notes"])


def test_a_card_with_no_counter_is_null(joules, node):
    node.intel(100)
    node.write(f"{FOLDER}/hwmon/hwmon0/energy1_input", None)
    summary, _ = measure(joules, seconds=0)
    assert (summary["energy_j"], summary["estimated"]) == (None, False)
    assert "unreadable" in all_codes(summary)
