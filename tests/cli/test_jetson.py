"""Jetson modules, against a simulation's truth."""

import pytest
from fake_nvml import NO_COUNTER, NOT_SUPPORTED, POWER, Gpu, fails, steps

from running import all_codes, in_total, measure, near

ORIN_NANO = [("VDD_IN", 12), ("VDD_CPU_GPU_CV", 6), ("VDD_SOC", 2)]
THOR = [("VDD_GPU", 2), ("VDD_CPU_SOC_MSS", 7), ("VIN_SYS_5V0", 5)]
THOR_INPUT = "bus/i2c/drivers/ina238/2-0044/hwmon/hwmon5/power1_input"


@pytest.mark.parametrize("old_driver", [False, True])
def test_the_input_holds_the_rails_and_a_rail_may_be_off(joules, node, old_driver):
    rails = [("POM_5V_IN", steps(3, (1.5, 9))), ("POM_5V_GPU", 0), ("POM_5V_CPU", 1)]
    loads = node.jetson(rails, old_driver)
    summary, channels = measure(joules, seconds=4)
    assert in_total(channels) == {"jetson:0:module"}
    assert summary["energy_j"] == near(loads["POM_5V_IN"].true_j(summary))
    assert channels["jetson:0:pom_5v_gpu"]["energy_j"] == 0
    assert (summary["complete"], all_codes(summary)) == (True, set())


def test_thors_input_replaces_nvmls_gpu_rail(joules, node, nvml):
    nvml(Gpu(load_w=2, name="NVIDIA Thor"))
    node.jetson(THOR)
    assert measure(joules, seconds=1)[0]["mean_power_w"] == near(14)
    node.gauge(THOR_INPUT, 20)
    summary, channels = measure(joules, seconds=1)
    assert summary["system_energy_j"] == summary["energy_j"] == near(20 * summary["duration_s"])
    assert "nvidia:0" not in channels
    assert joules.json("list")["gpus"] == ["jetson:0:module"]
    assert measure(joules, "--devices", "nvidia:0", seconds=1)[0]["mean_power_w"] == near(2)


@pytest.mark.clock_speed(4)
def test_orins_nvml_which_refuses_every_read_is_no_fault(joules, node, nvml):
    nvml(Gpu(rules=[NO_COUNTER, fails(POWER, NOT_SUPPORTED)]))
    node.jetson(ORIN_NANO)
    summary, _ = measure(joules, seconds=1)
    assert (summary["mean_power_w"], summary["complete"]) == (near(12), True)
    assert not all_codes(summary)
    assert joules.json("doctor")["verdict"] == "good"


def test_a_card_beside_the_module_is_not_inside_it(joules, node, nvml):
    nvml(Gpu("RTX3090", 10, bus=1))
    node.pci_device("0000:01:00.0", 0x10DE)
    node.jetson(ORIN_NANO)
    summary, _ = measure(joules, seconds=1)
    assert summary["mean_power_w"] == near(10)
    assert summary["system_energy_j"] == near(22 * summary["duration_s"])


def test_another_boards_current_monitor_is_no_jetson(joules, node):
    node.jetson([("FAN_12V", 3), ("GPU", 5)])
    node.gauge(THOR_INPUT, 20)
    assert measure(joules, seconds=0)[0]["estimated"]
