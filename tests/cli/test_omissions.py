"""What a machine has that is in no figure."""

import pytest
from fake_nvml import Gpu

from running import measure
from summaries import notes_of

DISPLAY, ACCELERATOR = 0x030000, 0x120000


@pytest.mark.parametrize(
    ("vendor", "kind", "words"),
    [
        (0x1DA3, ACCELERATOR, "(1da3:1020) that joules has no source for"),
        (0x1D95, ACCELERATOR, "gc-inventory is not on the PATH"),
        (0x1002, ACCELERATOR, "load the amdgpu driver"),
        (0x8086, DISPLAY, "load the i915 or xe driver"),
    ],
)
def test_an_accelerator_that_no_source_reads(joules, node, vendor, kind, words):
    for bus in (1, 2):
        node.pci_device(f"0000:0{bus}:00.0", vendor, kind)
    assert words in notes_of(measure(joules, seconds=0)[0])["accelerator_unread"]
    assert "accelerator_unread" in notes_of(joules.json("list"))
    assert "accelerator_unread" not in notes_of(joules.json("list", "--sources", "estimate"))


def test_a_card_with_no_driver_beside_one_that_is_read(joules, node):
    node.amd(100)
    node.pci_device("0000:07:00.0", 0x1002, DISPLAY, uevent="DRIVER=amdgpu")
    node.pci_device("0000:07:00.1", 0x1002, DISPLAY, uevent="PCI_CLASS=30000", physfn="")
    assert joules.json("list")["notes"] == []
    node.pci_device("0000:08:00.0", 0x1002, DISPLAY, uevent="PCI_CLASS=30000")
    assert "0000:08:00.0 has no driver" in notes_of(joules.json("list"))["accelerator_unread"]


def test_what_is_on_the_bus_of_an_ordinary_machine_gets_no_note(joules, node):
    node.pci_device("0000:00:02.0", 0x8086, DISPLAY)  # in the CPU
    node.pci_device("0000:00:0b.0", 0x8086, ACCELERATOR)  # its NPU
    node.pci_device("0000:02:00.0", 0x1A03, DISPLAY)  # a server's console
    node.pci_device("0000:03:00.0", 0x1002, DISPLAY, uevent="DRIVER=vfio-pci")
    node.pci_device("0000:04:00.0", 0x10DE, 0x068000)  # an NVSwitch
    assert joules.json("list")["notes"] == []


@pytest.mark.parametrize(
    ("vendor", "variable", "value"),
    [
        ("nvidia", "CUDA_VISIBLE_DEVICES", ""),
        ("nvidia", "CUDA_VISIBLE_DEVICES", "-1"),
        ("amd", "ROCR_VISIBLE_DEVICES", ""),
        ("amd", "HIP_VISIBLE_DEVICES", "4"),
        ("intel", "ZE_AFFINITY_MASK", "4"),
    ],
)
def test_a_variable_that_hides_every_gpu(joules, node, nvml, vendor, variable, value):
    {"nvidia": lambda _: nvml(Gpu()), "amd": node.amd, "intel": node.intel}[vendor](100)
    summary, _ = measure(joules, seconds=0, env={variable: value})
    assert notes_of(summary)["gpus_hidden"].startswith(variable)
    summary, _ = measure(joules, "--devices", "all", seconds=0, env={variable: value})
    assert "gpus_hidden" not in notes_of(summary)


def test_one_vendors_hidden_gpus_get_no_note_beside_anothers(joules, node, nvml):
    nvml(Gpu())
    node.amd(100)
    assert joules.json("list", env={"ROCR_VISIBLE_DEVICES": ""})["notes"] == []
