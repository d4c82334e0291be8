"""`joules watch` into a pipe, and `joules report` on what it wrote."""

import csv
import fcntl
import json
import os
import signal

import pytest
from fake_nvml import GPU_LOST, Gpu, aliasing, fails, lost, square, steps

pytestmark = pytest.mark.clock_speed(2)


def rows_of(text, channel):
    return [row for row in csv.DictReader(text.splitlines()) if row["channel"] == channel]


def read_back(joules, text):
    return json.loads(joules("report", "--json", "-", "-", input=text).stdout)


@pytest.mark.parametrize("every_s", [0.25, 1, 4])
def test_rows_read_back_to_the_true_energy(joules, nvml, every_s):
    fake = nvml(
        Gpu("H100", steps(100, (2.3, 500))),
        Gpu("A100", aliasing(100, 300)),
        Gpu("P100", square(100, 200, period_s=1, duty=0.5)),
        Gpu("A100", 200, reset_at_s=3),
    )
    summary = read_back(joules, joules("watch", "--every", every_s, "--duration", 6.5).stdout)
    assert summary["complete"]
    assert summary["duration_s"] >= 6.5
    assert len(summary["channels"]) == len(fake.gpus)
    for gpu, channel in enumerate(summary["channels"]):
        assert channel["energy_j"] == pytest.approx(fake.true_j(summary, gpu), rel=0.02)
        assert channel["notes"] == []


def test_a_row_has_its_periods_mean_power_and_the_energy_so_far(joules, nvml):
    fake = nvml(Gpu("A100", steps(100, (3, 500)), clock_mhz=1200))
    result = joules("watch", "--every", 2, "--duration", 5)
    rows = rows_of(result.stdout, "nvidia:0")
    assert [float(row["elapsed_s"]) for row in rows[:3]] == pytest.approx([0, 2, 4])
    assert (rows[0]["power_w"], rows[0]["counter_j"]) == ("", "0")
    for before, row in zip(rows, rows[1:]):
        begin_s, end_s = float(before["unix_s"]), float(row["unix_s"])
        energy_j = float(row["counter_j"]) - float(before["counter_j"])
        assert energy_j == pytest.approx(fake.energy_unix_j(begin_s, end_s), abs=40)
        assert float(row["power_w"]) == pytest.approx(energy_j / (end_s - begin_s), rel=1e-4)
    last = rows[-1]
    assert (last["clock_mhz"], last["power_limit_w"]) == ("1200", "400")
    assert (rows[0]["throttle"], last["throttle"]) == ("none", "sw_power_cap")
    assert "nvidia:0" in result.stderr
    assert "was throttled for" in result.stderr


def test_channels_inside_others_still_count_once(joules, node):
    package = node.rapl("intel-rapl:0", "package-0", 100)
    node.rapl("intel-rapl:0:0", "core", 60)
    summary = read_back(joules, joules("watch", "--duration", 4).stdout)
    assert summary["energy_j"] == pytest.approx(package.true_j(summary), rel=0.05)


def test_an_estimate_is_still_called_one(joules):
    assert read_back(joules, joules("watch", "--duration", 1.5).stdout)["estimated"]


def test_a_gap_is_still_a_gap(joules, nvml):
    nvml(Gpu("A100"), Gpu("A100", rules=[lost(3)]), Gpu("P100", rules=[fails("*", GPU_LOST, 2, 3)]))
    text = joules("watch", "--every", 0.5, "--duration", 6).stdout
    assert rows_of(text, "nvidia:1")[-1]["power_w"] == ""
    summary = read_back(joules, text)
    assert not summary["complete"]
    assert [channel["coverage"] < 0.9 for channel in summary["channels"]] == [False, True, True]
    for channel in summary["channels"]:
        assert channel["mean_power_w"] == pytest.approx(100, rel=0.03)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_rows_come_as_it_goes_and_a_signal_loses_none(joules, nvml, number):
    fake = nvml(Gpu("A100", 200))
    watch = joules.start("watch")
    text = "".join(watch.stdout.readline() for _ in range(3))
    watch.send_signal(number)
    text += watch.stdout.read()
    assert watch.wait(30) == 0
    summary = read_back(joules, text)
    assert summary["duration_s"] > float(rows_of(text, "nvidia:0")[1]["elapsed_s"])
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.03)


def test_it_ends_when_its_reader_has_gone(joules, nvml):
    nvml(Gpu())
    watch = joules.start("watch")
    watch.stdout.readline()
    watch.stdout.close()
    assert watch.wait(30) == -signal.SIGPIPE


def test_a_reader_that_has_stalled_does_not_keep_it_from_stopping(joules, nvml):
    nvml(*[Gpu()] * 16)
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    with open(reader, "rb", buffering=0) as pipe, open(writer, "wb") as output:
        watch = joules.start("watch", "--every", 0.1, stdout=output)
        pipe.read(1)
        watch.terminate()
        assert watch.wait(30) == 1
    assert "nothing is reading it" in watch.stderr.read()


def test_a_full_disk_is_a_failure(joules, nvml):
    nvml(Gpu())
    with open("/dev/full", "w") as full:
        assert "No space left" in joules("watch", stdout=full, status=1).stderr
