"""`joules doctor` names each fault that the fake drivers can produce, and no other."""

import json
import os
import pty
import signal

import pytest
from fake_node import MI100
from fake_nvml import (
    COUNTER,
    FIELDS,
    FORBIDDEN,
    INIT,
    NO_COUNTER,
    NOT_SUPPORTED,
    POWER,
    SET_LIMIT,
    VERSION_MISMATCH,
    Gpu,
    aliasing,
    fails,
    hangs,
    lost,
    slow,
    square,
)

from summaries import codes

RIPPLE = square(200, 210, period_s=0.37)

pytestmark = pytest.mark.clock_speed(2)


def examine(joules, *options):
    result = joules("doctor", "--json", "doctor.json", *options)
    report = json.loads((joules.folder / "doctor.json").read_text())
    assert max(map(len, result.stdout.splitlines())) <= 80
    return report, {channel["id"]: channel for channel in report["channels"]}, result.stdout


@pytest.mark.usefixtures("gc_inventory")
def test_a_healthy_machine_and_its_recording(joules, node, nvml):
    fake = nvml(Gpu("H100", square(100, 400, period_s=3)), Gpu("A100", RIPPLE))
    loads = {
        "amd:0": node.amd(200, MI100, counter_j=lambda true_j: 65000 + true_j),
        "rapl:package-0": node.rapl("intel-rapl:0", "package-0", 90, range_uj=300 * 10**6),
        "cray:node": node.cray("", 1500),
        "graphcore:0": node.ipu_board(120, "C600"),
    }
    node.rapl("intel-rapl:0:0", "uncore", 0)
    report, channels, table = examine(joules, "-o", "kept")

    assert {
        name: channel["faults"] for name, channel in channels.items() if channel["faults"]
    } == {}
    assert report["verdict"] == "good"
    assert "Found no fault" in table
    for name in ("nvidia:0", "nvidia:1", "amd:0", "cray:node"):
        answers = [channels[name][f"counter_{key}"] for key in ("moves", "agrees", "disturbed")]
        assert answers == [True, True, False], name
    for name in ("nvidia:0", "cray:node"):
        assert channels[name]["counter"]["update_period_s"] == pytest.approx(0.1, rel=0.2)
    assert channels["nvidia:0"]["power"]["update_period_s"] == pytest.approx(0.1, rel=0.2)
    assert channels["rapl:package-0"]["mean_power_w"] == pytest.approx(90, rel=0.02)
    assert fake.calls(SET_LIMIT) == 0

    summary = joules.json("report", "kept")
    assert summary["complete"]
    replayed = {channel["id"]: channel["energy_j"] for channel in summary["channels"]}
    assert replayed["nvidia:0"] == pytest.approx(fake.true_j(summary, 0), rel=0.02)
    for name, load in loads.items():
        assert replayed[name] == pytest.approx(load.true_j(summary), rel=0.02), name


def test_every_fault_of_an_nvidia_gpu(joules, nvml):
    cases = [
        (Gpu(counter_scale=0), {"counter_stuck"}),
        (Gpu(counter_scale=0.001), {"counter_stuck"}),
        (Gpu(freeze_at_s=5), {"counter_stuck"}),
        (Gpu(counter_scale=37 / 65), {"counter_disagrees"}),
        (Gpu("A100", aliasing(100, 380), phase_s=0.04), {"counter_disagrees"}),
        (Gpu(reset_at_s=3), {"counter_reset"}),
        (Gpu(dip_at_s=5, dip_for_s=0.5), {"counter_reset"}),
        (Gpu(read_loss_s=0.01), {"counter_disturbed"}),
        (Gpu(wild_at_s=3), {"impossible_readings"}),
        (Gpu(rules=[lost(from_s=5)]), {"read_failed"}),
        (Gpu(rules=[fails(POWER, 999, 3, 3.5)]), {"read_failed"}),
        (Gpu(rules=[slow(COUNTER, 0.12)]), {"slow_reads"}),
        (Gpu(rules=[hangs(from_s=3)]), {"driver_hung"}),
        (Gpu(rules=[FORBIDDEN]), {"unreadable"}),
        (Gpu(), set()),
    ]
    limited = [
        (Gpu(rules=[NO_COUNTER]), "no_counter"),
        (Gpu(rules=[fails(FIELDS, NOT_SUPPORTED)]), "no_instant_power"),
        (Gpu("RTX3090", square(50, 330, period_s=2.3)), "load_changed"),
        (Gpu("A100", slices=2), "whole_gpu"),
        (Gpu(rules=[fails("nvmlDeviceGetUtilizationRates", NOT_SUPPORTED)]), "status_missing"),
    ]
    nvml(*(gpu for gpu, _ in cases + limited))
    report, channels, table = examine(joules, "-o", "kept")
    faults = [channels[f"nvidia:{n}"]["faults"] for n in range(len(cases))]
    found = [{fault["code"] for fault in own} for own in faults]
    assert found == [expected for _, expected in cases]
    for number, (_, code) in enumerate(limited, len(cases)):
        assert channels[f"nvidia:{number}"]["verdict"] == "good", code
        assert code in codes(channels[f"nvidia:{number}"])
    assert channels["nvidia:11"]["counter"]["read_s"] >= 0.12
    assert channels["nvidia:12"]["verdict"] == channels["nvidia:13"]["verdict"] == "unusable"
    assert report["verdict"] == "unusable"
    assert "Found faults in 14 of 20 channels" in table
    replayed = {channel["id"]: channel for channel in joules.json("report", "kept")["channels"]}
    assert "counter_disturbed" in codes(replayed["nvidia:7"])
    assert replayed["nvidia:7"]["mean_power_w"] == pytest.approx(100, rel=0.02)


@pytest.mark.usefixtures("gc_inventory")
def test_every_fault_of_the_other_sources(joules, node):
    node.amd(200, MI100, counter_j=lambda _: 5000)
    node.amd(200)
    node.write("class/drm/card1/device/power/runtime_status", "suspended\n")
    node.amd(200)
    node.spoil("class/drm/card2/device/gpu_metrics", b"\x90\x01\x01\x03", at_s=4)
    node.amd(200, version=42)
    node.rapl("intel-rapl:0", "package-0", 0)
    node.acpi_meter("Grace Power Socket 1", 80)
    node.spoil("class/hwmon/hwmon0/device/power1_average", None, at_s=4)
    node.cray("", 900)
    node.spoil("cray/pm_counters/power", "", at_s=4)
    node.ipu_board(0, "C600")
    _, channels, _ = examine(joules)
    expected = {
        "amd:0": ("faulty", "counter_stuck", "use the power readings"),
        "amd:1": ("unusable", "read_failed", "suspended"),
        "amd:2": ("faulty", "read_failed", "cut short"),
        "rapl:package-0": ("unusable", "counter_stuck", "no power reading"),
        "grace:1": ("faulty", "read_failed", "is missing"),
        "cray:node": ("faulty", "read_failed", "is empty"),
        "graphcore:0": ("unusable", "read_failed", "GCDA_MONITOR=1"),
    }
    for name, (verdict, code, words) in expected.items():
        (fault,) = channels[name]["faults"]
        assert (channels[name]["verdict"], fault["code"]) == (verdict, code), name
        assert words in fault["text"]
    assert "metrics_unknown" in codes(channels["amd:3"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rules": [fails(INIT, VERSION_MISMATCH)]}, "version"),
        ({"rules": [hangs(INIT)]}, "answer"),
        ({"build": "broken"}, "lacks a function"),
    ],
)
def test_an_absent_source_has_a_reason_and_a_remedy(joules, nvml, options, words):
    nvml(Gpu(), **options)
    report, _, table = examine(joules)
    absent = {source["name"]: source for source in report["sources"] if not source["available"]}
    assert {"nvidia", "amd", "grace", "graphcore", "rapl", "cray"} <= set(absent)
    assert all(source["reason"] and source["remedy"] for source in absent.values())
    assert words in absent["nvidia"]["reason"]
    assert report["verdict"] == "unusable"
    assert "Absent sources" in table


def test_an_idle_part_of_a_cpu_is_no_fault_when_it_is_tested_alone(joules, node):
    node.rapl("intel-rapl:0", "package-0", 90)
    node.rapl("intel-rapl:0:0", "uncore", 0)
    (part,) = (channel["id"] for channel in joules.json("list")["channels"] if channel["parent"])
    _, channels, _ = examine(joules, "--devices", part)
    assert list(channels) == [part]
    assert channels[part]["faults"] == []
    assert "counter_idle" in codes(channels[part])


def test_a_machine_with_no_sensor(joules):
    report, _, table = examine(joules)
    assert report["verdict"] == "estimate"
    assert "No sensor can be read here" in table


def test_a_terminal_shows_progress(joules, nvml):
    nvml(Gpu())
    ours, theirs = pty.openpty()
    joules.start("doctor", stderr=theirs)
    os.close(theirs)
    shown = b""
    while shown.count(b"%") < 2:
        shown += os.read(ours, 4096)
    os.close(ours)
    assert b"\r" in shown


def test_an_interrupted_test_leaves_no_file(joules, nvml, tmp_path):
    nvml(Gpu())
    process = joules.start("doctor", "--json", "doctor.json")
    assert "(1 of 3)" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == -signal.SIGINT
    assert os.listdir(tmp_path) == []


def test_bad_arguments_fail_before_any_test(joules, nvml, tmp_path):
    nvml(Gpu())
    (tmp_path / "file").write_text("")
    for option in ("-o", "--json"):
        (complaint,) = joules("doctor", option, "file/kept", status=1).stderr.splitlines()
        assert "file/kept" in complaint
    joules("doctor", "extra", status=2)
