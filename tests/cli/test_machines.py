"""Captures of real machines, through `list`, `run` and `doctor`."""

import contextlib
import csv
import json
import os
import re
from pathlib import Path

import pytest
from fake_node import IPMI_FOLDER, FakeNode
from fake_nvml import FakeNvml

from captures import MACHINES, REASONS, captures, number, nvidia_machine, readme_row
from running import all_codes, in_total, measure, near

ROOT = Path(__file__).resolve().parents[2]
TREES = [str(Path(path).parent) for path in captures("*/sys.tar.gz")]
NVIDIA = captures("nvidia-*/*.xml", "nvidia-*/*.csv")
APUS = {"amd-phoenix", "amd-strixpoint", "amd-vangogh", "amd-mi300a-kfd"}
SENSORLESS = {"amd-hd7870", "amd-r7-240", "amd-r9-280", "nvidia-quadro-p400-telegraf"}
INTEGRATED = {"intel-cometlake", "intel-tigerlake"}
# A snapshot's counters stand still, so they are moved on at these watts.
COUNTERS_W = {"energy1_input": 50, "energy2_input": 35, "package": 100, "dram": 12, "core": 70}

pytestmark = pytest.mark.usefixtures("test_data")


def trees(pattern):
    return [name for name in TREES if re.fullmatch(pattern, name)]


def replay_tree(node, machine):
    node.unpack(MACHINES / machine / "sys.tar.gz")
    for path in list(node.root.glob("class/drm/*/device/hwmon/*/energy?_input")):
        node.counter(path, COUNTERS_W[path.name], int(path.read_text()))
    for path in list(node.root.glob("class/powercap/*/energy_uj")):
        zone = path.with_name("name").read_text().strip().partition("-")[0]
        node.counter(path, COUNTERS_W[zone], int(path.read_text()))
    for path in list(node.root.glob("cray/pm_counters/*energy")):
        start_j = number(path.read_text())
        watts = number(path.with_name(path.name.replace("energy", "power")).read_text())
        node.write(path, lambda t, e=start_j, w=watts: f"{e + w * (t // 0.1) / 10:.0f} J 1 us\n")


def check_status(channel, row):
    for key, heading in [("clock_mhz", "MHz"), ("temperature_c", "°C")]:
        if row[heading]:
            assert channel[key] == pytest.approx(number(row[heading]), abs=0.5), key
    assert channel["utilisation_percent"] == number(row.get("Busy") or row.get("Busy, %"))
    slowing = [reason for reason in REASONS[2:] if (channel["throttle"] or {}).get(reason)]
    assert not slowing


def test_every_tree_has_a_test():
    assert trees("(amd|intel|rapl|cray)-.*") == TREES
    assert len(TREES) + len(NVIDIA) >= 59


@pytest.mark.parametrize("machine", trees("amd-(?!.*kfd).*"))
@pytest.mark.clock_speed(2)
def test_a_radeon_or_ryzen(joules, node, machine):
    replay_tree(node, machine)
    row = readme_row(machine)
    (listed,) = joules.json("list")["channels"]
    assert re.fullmatch("AMD GPU (?!ffff)[0-9a-f]{4}", listed["name"])
    summary, channels = measure(joules, "--csv", "run.csv", seconds=1)
    check_status(channels["amd:0"], row)
    if machine in SENSORLESS:
        assert (listed["readable"], summary["energy_j"], row["W"]) == (False, None, "none")
        assert all_codes(summary) == {"unreadable", "incomplete"}
        return
    assert summary["mean_power_w"] == pytest.approx(number(row["W"]))
    assert all_codes(summary) == ({"includes_cpu"} if machine in APUS else set())
    first_reading = next(csv.DictReader((joules.folder / "run.csv").read_text().splitlines()))
    assert number(first_reading["power_limit_w"]) == number(row["Limit, W"])


@pytest.mark.parametrize(
    ("machine", "card_count", "gpu_count", "first_addresses"),
    [
        ("amd-mi210-kfd", 8, 8, [f"0000:{bus:02x}" for bus in bytes.fromhex("63430326e3c383a3")]),
        ("amd-mi300x-cpx-kfd", 8, 63, ["0000:05"] * 8 + ["0000:27"] * 2),
        ("amd-mi308x-kfd", 8, 32, ["0000:0a"] * 4 + ["0000:80"]),
        ("amd-mi300a-kfd", 4, 4, [f"000{domain}:02" for domain in range(4)]),
    ],
)
@pytest.mark.clock_speed(2)
def test_instinct(joules, node, machine, card_count, gpu_count, first_addresses):
    replay_tree(node, machine)
    listing = joules.json("list")
    addresses = {channel["id"]: channel["uid"][:7] for channel in listing["channels"]}
    assert (len(addresses), len(listing["gpus"])) == (card_count, gpu_count)
    assert [addresses[gpu] for gpu in listing["gpus"]][: len(first_addresses)] == first_addresses
    summary, channels = measure(joules, seconds=1)
    assert summary["mean_power_w"] == pytest.approx(sum(100 + 10 * n for n in range(card_count)))
    assert all_codes(summary) == ({"includes_cpu"} if machine in APUS else set())
    assert not any(channel["shared"] for channel in channels.values())


@pytest.mark.parametrize(
    ("machine", "visible", "watts", "words"),
    [
        ("amd-mi210-kfd", "0", 130, None),
        ("amd-mi300x-cpx-kfd", "9", 110, "1 of this card's 8"),
        ("amd-mi308x-kfd", "0,1,2,3", 100, None),
        ("amd-mi308x-kfd", "0,1", 100, "2 of this card's 4"),
    ],
)
@pytest.mark.clock_speed(2)
def test_a_job_on_part_of_an_instinct_node(joules, node, machine, visible, watts, words):
    replay_tree(node, machine)
    summary, _ = measure(joules, seconds=1, env={"HIP_VISIBLE_DEVICES": visible})
    (channel,) = summary["channels"]
    assert (channel["mean_power_w"], channel["shared"]) == (pytest.approx(watts), bool(words))
    assert [words in note["text"] for note in channel["notes"]] == [True] * bool(words)


@pytest.mark.parametrize(
    ("machine", "watts", "limit_w", "counter_j", "celsius"),
    [
        ("intel-a380-i915", 50, 55, 25637.16, 55),
        ("intel-a380-xe", 35, 55, 59540.97, 56),
        ("intel-b580", 50, 190, 11031.75, 54),
    ],
)
def test_arc(joules, node, machine, watts, limit_w, counter_j, celsius):
    replay_tree(node, machine)
    assert joules.json("list")["gpus"] == ["intel:0"]
    summary, channels = measure(joules, "--csv", "run.csv", seconds=2)
    assert (summary["mean_power_w"], all_codes(summary)) == (near(watts), set())
    assert channels["intel:0"]["temperature_c"] == celsius
    first_reading = next(csv.DictReader((joules.folder / "run.csv").read_text().splitlines()))
    assert float(first_reading["power_limit_w"]) == limit_w
    assert 0 <= float(first_reading["counter_j"]) - counter_j < watts * node.now_s()


@pytest.mark.parametrize("machine", sorted(INTEGRATED))
def test_intels_integrated_graphics_are_no_channel(joules, node, machine):
    replay_tree(node, machine)
    assert "inside the CPU package" in " ".join(joules("list").stdout.split())
    node.rapl("intel-rapl:0", "package-0", 15)
    summary, _ = measure(joules, seconds=2)
    assert (summary["scope"], summary["mean_power_w"]) == ("cpu", near(15))
    assert not all_codes(summary)


@pytest.mark.parametrize(
    ("machine", "channel_count", "watts"),
    [("rapl-2socket-dram", 4, 224), ("rapl-package-core", 2, 100)],
)
def test_rapl(joules, node, machine, channel_count, watts):
    replay_tree(node, machine)
    assert len(joules.json("list")["channels"]) == channel_count
    summary, _ = measure(joules, "-o", "run", seconds=2)
    assert (summary["mean_power_w"], all_codes(summary)) == (near(watts), set())
    (recording,) = (joules.folder / "run").iterdir()
    ranges_j = {round(float(j), 2) for j in re.findall(r"range_j=(\S+)", recording.read_text())}
    assert ranges_j == ({262143.33, 65713.00} if "dram" in machine else {262143.33})


def test_cray(joules, node):
    replay_tree(node, "cray-ex-4gpu")
    assert len(joules.json("list")["channels"]) == 7
    summary, channels = measure(joules, seconds=4)
    watts = [channel["mean_power_w"] for channel in channels.values()]
    assert watts == [near(each) for each in (873, 83, 75, 99, 197, 263, 123)]
    assert summary["mean_power_w"] == near(682)
    assert (in_total(channels, "in_system_total"), all_codes(summary)) == ({"cray:node"}, set())


@pytest.mark.parametrize("capture", NVIDIA)
@pytest.mark.clock_speed(4)
def test_nvidia(joules, nvml, capture):
    gpus, driver = nvidia_machine(capture)
    nvml(*gpus, driver=driver)
    row = readme_row(capture.removesuffix("/nvidia-smi-q.xml"))
    assert len(joules.json("list")["gpus"]) == number(row["GPUs"])
    summary, channels = measure(joules, seconds=1)
    check_status(channels["nvidia:0"], row)
    assert channels["nvidia:0"]["throttle"]["gpu_idle"] == int(row["Reasons"], 16) & 1
    if row["Total, W"] == "-":
        assert (summary["energy_j"], all_codes(summary)) == (None, {"unreadable", "incomplete"})
        return
    assert summary["mean_power_w"] == pytest.approx(number(row["Total, W"]), rel=0.005)
    # Each says what the figure is, and none is a fault.
    expected = {"whole_gpu", "share_unknown"} if gpus[0].slices else set()
    expected |= {"part_time_sensor"} if gpus[0].model == "P100" else set()
    assert all_codes(summary) == expected
    modules = [channel for channel in channels.values() if channel["kind"] == "module"]
    assert len(modules) == (0 if row["Module"] == "-" else 2)
    if modules:
        assert modules[0]["mean_power_w"] == pytest.approx(number(row["Module"]))
        assert summary["system_energy_j"] == pytest.approx(sum(m["energy_j"] for m in modules))


@pytest.mark.parametrize("capture", captures("nvidia-*/nvml-symbols.txt"))
def test_real_drivers_export_every_function_that_joules_calls(capture):
    used = set(re.findall(r"X\(\w+, (nvml\w+)", (ROOT / "src/sensors/nvidia/api.h").read_text()))
    assert len(used) > 20
    assert used <= set(re.findall(r"nvml\w+", (MACHINES / capture).read_text()))


@pytest.mark.parametrize("batch", range(5))
@pytest.mark.clock_speed(2)
def test_doctor_finds_no_fault_in_a_healthy_machine(joules, node, batch):
    """It takes seconds, mostly asleep, so a dozen run side by side."""
    doctors = {}
    with contextlib.ExitStack() as stack:
        for index, machine in enumerate((TREES + NVIDIA)[batch::5]):
            folder = node.root / str(index)
            folder.mkdir(parents=True)
            if machine in TREES:
                fake = stack.enter_context(contextlib.closing(FakeNode(folder)))
                replay_tree(fake, machine)
            else:
                gpus, driver = nvidia_machine(machine)
                fake = FakeNvml(folder, *gpus, driver=driver)
            doctors[machine.partition("/nvidia-smi")[0]] = joules.start(
                "doctor", "--json", "-", env=fake.env
            )
        found = {name: json.loads(run.communicate(timeout=60)[0]) for name, run in doctors.items()}
    verdicts = dict.fromkeys(found, "good")
    verdicts.update(dict.fromkeys(SENSORLESS & found.keys(), "unusable"))
    verdicts.update(dict.fromkeys(INTEGRATED & found.keys(), "estimate"))
    faults = [each["faults"] for doctor in found.values() for each in doctor["channels"]]
    assert {name: doctor["verdict"] for name, doctor in found.items()} == verdicts, faults


@pytest.mark.parametrize(
    ("tool", "capture", "watts"), [("ipmitool", "ipmitool", 2578), ("ipmi-dcmi", "freeipmi", 332)]
)
def test_a_bmcs_answer(joules, node, tool, capture, watts):
    node.write(node.bmc_folder / "answer", (MACHINES / f"ipmi-dcmi/{capture}.txt").read_text())
    env = {"PATH": f"{IPMI_FOLDER / tool}:{os.environ['PATH']}"}
    summary, _ = measure(joules, "--sources", "ipmi", seconds=1, env=env)
    assert (summary["mean_power_w"], all_codes(summary)) == (pytest.approx(watts), set())


def test_a_real_bmcs_uncertainty_covers_all_but_its_calibration(joules):
    """Its log becomes a recording of the ipmi source's channel, and each phase a window."""
    folder = MACHINES / "dgx1-wall-bmc-rapl"

    def rows(name):
        return list(csv.reader((folder / name).read_text().splitlines()))[1:]

    def wall_w(begin_s, end_s):
        watts = [float(w) for at, w in rows("wall.csv") if begin_s <= float(at) < end_s]
        return sum(watts) / len(watts)

    joules("run", "-o", "live", "--meter-command", "echo 1", "true")
    (live,) = (joules.folder / "live").iterdir()
    described = live.read_text().replace("max_step_s=3", "max_step_s=15").splitlines()[1:3]
    lines = ["joules-recording 1", *described]
    readings = [(round(float(at) * 1e6), watts) for at, watts in rows("bmc.csv")]
    lines += [f"start {readings[0][0]}000"]
    lines += [f"clock {at_us}\n0 0 p{watts}" for at_us, watts in readings]
    for name, begin, end in rows("phases.csv"):
        length_ns = round((float(end) - float(begin)) * 1e9)
        lines += [f"end {name} 1 {round(float(begin) * 1e9)} {length_ns}"]
    live.write_text("\n".join([*lines, f"stop {readings[-1][0]}000 0 0\n"]))
    summary = joules.json("report", "live")

    gain = summary["mean_power_w"] / wall_w(0, 2e9)
    assert 0.88 < gain < 0.90
    for window, (_, begin, end) in zip(summary["windows"], rows("phases.csv"), strict=True):
        truth_j = gain * wall_w(float(begin), float(end)) * window["duration_s"]
        assert abs(window["energy_j"] - truth_j) < window["uncertainty_j"] < 0.07 * truth_j


@pytest.mark.parametrize(
    ("board", "watts"),
    [("TX2", 1.383), ("Nano", 0.933), ("AGX Orin", 6.708), ("AGX Xavier", 6.926)],
)
def test_a_jetsons_rails(joules, node, board, watts):
    lines = (MACHINES / "jetson-rails/rails.tsv").read_text().splitlines()
    rails = re.findall(r"(\S+) (\d+)\S*", dict(line.split("\t") for line in lines)[board])
    node.jetson([(label, int(milliwatts) / 1000) for label, milliwatts in rails])
    summary, _ = measure(joules, seconds=1)
    assert summary["mean_power_w"] == pytest.approx(watts)
    assert (summary["system_energy_j"], all_codes(summary)) == (summary["energy_j"], set())
