"""Other people's captures of real machines, and the right readings that their README gives."""

import csv
import os
import re
from pathlib import Path
from xml.etree import ElementTree

from fake_nvml import NO_COUNTER, NOT_SUPPORTED, POWER, Gpu, fails

MACHINES = Path(os.environ.get("JOULES_TEST_DATA") or "/nonexistent").resolve() / "machines"
REASONS = [
    *("gpu_idle", "applications_clocks_setting", "sw_power_cap", "hw_slowdown", "sync_boost"),
    *("sw_thermal_slowdown", "hw_thermal_slowdown", "hw_power_brake_slowdown"),
]
# The fake that has the same sensor timing and calls, by a part of the name. The default is an H100.
MODELS = {
    "GB200": "GB200",
    "A100": "A100",
    "A10G|L40S|RTX [34]0": "RTX3090",
    "T4|RTX 20|Graphics Device": "T4",
    "Quadro P": "P100",
}


def captures(*patterns):
    """Their paths below MACHINES. With no data there are none, and pytest skips the test."""
    paths = (path for pattern in patterns for path in MACHINES.glob(pattern))
    return sorted(str(path.relative_to(MACHINES)) for path in paths)


def readme_row(machine):
    """Its cells in the README's table of right readings, by heading."""
    headings = None
    for line in (MACHINES / "README.md").read_text().splitlines():
        cells = [cell.strip(" `") for cell in line.strip("|").split("|")]
        if cells[0] in ("Machine", "Capture"):
            headings = cells
        elif headings and cells[0] == machine:
            return dict(zip(headings, cells))
    raise KeyError(f"the README has no row for {machine}")


def number(text):
    """Of "12.5 W" or the like. None for "N/A", "-" or nothing."""
    match = re.match(r"\s*(\d+(\.\d+)?)", text or "")
    return float(match[1]) if match else None


def first_known(*texts):
    return next((value for value in map(number, texts) if value is not None), None)


def fake_gpu(name, bus_id, power_w, module_w, limits_w, active_reasons, is_split, **status):
    """nvidia-smi prints no counter, so the fake's own runs at the captured power."""
    model = next((model for part, model in MODELS.items() if re.search(part, name)), "H100")
    return Gpu(
        model,
        power_w or 0,
        rules=[] if power_w else [NO_COUNTER, fails(POWER, NOT_SUPPORTED)],
        name=name,
        bus=int(bus_id.split(":")[1], 16),
        module_w=module_w - power_w if module_w else 0,
        limit_w=limits_w[0],
        max_limit_w=limits_w[1],
        throttle=active_reasons,
        slices=2 * is_split,
        **{key: value for key, value in status.items() if value is not None},
    )


def gpu_from_xml(gpu):
    def text(*tags):
        return next((found for tag in tags if (found := gpu.findtext(tag)) is not None), None)

    def power_w(section):
        draws = ("power_draw", "average_power_draw", "instant_power_draw")
        return first_known(*(text(f"{section}/{draw}") for draw in draws))

    def is_active(reason):
        kinds = ("event", "throttle")
        return text(*(f".//clocks_{kind}_reason_{reason}" for kind in kinds)) == "Active"

    section = "power_readings" if gpu.find("gpu_power_readings") is None else "gpu_power_readings"
    limit = text(f"{section}/current_power_limit", f"{section}/power_limit")
    return fake_gpu(
        text("product_name"),
        text("pci/pci_bus_id"),
        power_w(section),
        power_w("module_power_readings"),
        (number(limit), number(text(f"{section}/max_power_limit"))),
        sum(is_active(reason) << bit for bit, reason in enumerate(REASONS)),
        text("mig_mode/current_mig") == "Enabled",
        clock_mhz=number(text("clocks/sm_clock")),
        temperature_c=number(text("temperature/gpu_temp")),
        utilisation_percent=number(text("utilization/gpu_util")),
    )


def gpu_from_row(row):
    return fake_gpu(
        row["name"],
        row["pci.bus_id"],
        number(row["power.draw [W]"]),
        number(row.get("module.power.draw.average [W]")),
        (number(row["power.limit [W]"]), number(row["power.max_limit [W]"])),
        int(row["clocks_event_reasons.active"], 16),
        row["mig.mode.current"] == "Enabled",
        clock_mhz=number(row["clocks.current.sm [MHz]"]),
        temperature_c=number(row["temperature.gpu"]),
        utilisation_percent=number(row["utilization.gpu [%]"]),
    )


def nvidia_machine(capture):
    """The GPUs of nvidia-smi's XML or CSV, and the driver's version."""
    path = MACHINES / capture
    if path.suffix == ".csv":
        rows = list(csv.DictReader(path.read_text().splitlines(), skipinitialspace=True))
        return [gpu_from_row(row) for row in rows], rows[0]["driver_version"]
    log = ElementTree.parse(path).getroot()
    return [gpu_from_xml(gpu) for gpu in log.iterfind("gpu")], log.findtext("driver_version")
