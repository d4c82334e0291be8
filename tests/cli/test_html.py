"""What --html puts in its page. test_html_browser.py tests what the page then does."""

import re
import subprocess

import pytest
from fake_nvml import Gpu, lost, steps

import made_runs
from made_runs import write_recording
from page_data import Page, area_j, at, peak

MOST_BYTES = 5_000_000


@pytest.fixture
def report(joules, tmp_path):
    def make(*args, command="report"):
        summary = joules.json(command, "--html", "page.html", *args)
        assert (tmp_path / "page.html").stat().st_size < MOST_BYTES
        return summary, Page(tmp_path / "page.html")

    return make


def steady(watts):
    return lambda gpu, time_s: (watts, 1500, 60, 0)


def test_a_short_run(report, tmp_path):
    summary, page = report(made_runs.short_run(tmp_path), "--carbon-intensity", "380")
    assert list(page.charts) == [
        "Windows",
        "Power per device",
        "Total power",
        "Clock",
        "Temperature",
    ]
    order = ["Energy", 'tokens, in "train"', "Power", "CO2e", summary["notes"][0]["text"]]
    order += ["Energy by window", "Windows", "Over time", "Channels"]
    assert sorted(order, key=page.texts.index) == order
    assert page.charts["Windows"]["train"]["bars"] == [
        [6, 13, 1, 1],
        [23, 13, 1, 1],
        [40, 13, 1, 1],
    ]

    power = page.charts["Power per device"]
    hot = power["nvidia:2"]
    assert [at(hot, "mean", time_s) for time_s in (5.8, 6.2, 33)] == pytest.approx(
        [95, 592, 430], abs=15
    )
    assert [at(hot, "throttled", time_s) for time_s in (26.8, 27.2, 41.8, 42.2)] == [0, 100, 100, 0]
    assert at(hot, "reasons", 35) == made_runs.SW_THERMAL_SLOWDOWN
    assert "throttled" not in power["nvidia:0"]
    assert at(page.charts["Clock"]["nvidia:2"], "mean", 35) == 1230
    for channel in summary["channels"]:
        assert area_j(power[channel["id"]], 60) == pytest.approx(channel["energy_j"], rel=1e-3)
        assert peak(power[channel["id"]]) == round(channel["peak_power_w"])


def test_a_day_keeps_its_peak_its_gap_and_its_windows(report, tmp_path):
    summary, page = report(made_runs.day_run(tmp_path))
    power = page.charts["Power per device"]
    assert at(power["nvidia:1"], "high", 50_000) == 905
    assert at(power["nvidia:1"], "mean", 50_000) < 620
    assert at(power["nvidia:3"], "mean", 66_000) is None
    total = page.charts["Total power"]["Total"]
    assert area_j(total, 86_400) == pytest.approx(summary["energy_j"], rel=1e-3)
    assert any(re.search(r"nvidia:3: .* 3[56]\d\d s of 86400 s", text) for text in page.texts)
    windows = page.charts["Windows"]
    assert [bar[:2] for bar in windows["checkpoint"]["bars"]] == [
        [6900 + 7200 * i, 300] for i in range(12)
    ]
    bars = windows["step"]["bars"]
    assert sum(count for _, _, count, _ in bars) == 12 * 3450
    assert sum(length * share for _, length, _, share in bars) == pytest.approx(
        12 * 3450 * 1.5, rel=0.01
    )


def test_a_thousand_hosts_keep_their_peak(report, tmp_path):
    summary, page = report(made_runs.cluster_run(tmp_path / "job"))
    power = page.charts["Power per device"]
    assert summary["complete"]
    assert len(power) == 1001
    assert {name for name, series in power.items() if peak(series) == 880} == {
        "All devices",
        "node0500",
    }
    assert at(power["node0501"], "mean", 2000) == pytest.approx(110, abs=15)
    total = page.charts["Total power"]["Total"]
    assert area_j(total, 3000) == pytest.approx(summary["energy_j"], rel=1e-3)
    assert "node0999" in page.texts


def test_the_fullest_page_for_a_thousand_hosts_is_small_enough(report, tmp_path):
    """As many bins, bars and rows as are ever kept, with long names and four-digit watts."""
    windows = [
        (f"{name:080}", at_s, at_s + 0.0123)
        for name in range(10)
        for at_s in (i * 0.617 for i in range(1000))
    ]
    windows += [(f"{name:080}", 1, 2, {"tokens": 5}) for name in range(10, 400)]
    for host in range(1000):
        write_recording(
            tmp_path / f"job/{host}.joules",
            lambda gpu, time_s: (1200 + time_s, 1500, 60.5 + time_s / 50, 4 + 128),
            gpus=1, duration_s=639, step_s=9, host=f"node{host:04}.rack12.cluster.example.org",
            windows=windows if host == 0 else (),
        )  # fmt: skip
    _, page = report("job")
    assert len(page.charts["Clock"]["node0999.rack12.cluster.example.org"]["mean"]) == 100
    assert list(page.charts["Windows"])[-1] == "(other windows)"
    assert "Left out: 100 more window names, with less energy. --json has them all." in page.texts


def test_memory_does_not_grow_with_the_run(joules, tmp_path):
    def extra_kib(duration_s):
        windows = [("step", time_s, time_s + 0.5) for time_s in range(duration_s)]
        path = tmp_path / f"{duration_s}.joules"
        write_recording(path, steady(300), gpus=1, duration_s=duration_s, step_s=1, windows=windows)
        return peak_kib("--html", "page.html", path) - peak_kib(path)

    def peak_kib(*args):
        # GNU time is small, so that its own size before exec does not hide the command's.
        command = ["time", "-f", "%M", joules.path, "report", "-q", *args]
        return int(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stderr)

    assert extra_kib(200_000) < extra_kib(10_000) + 1500


def test_hosts_of_different_lengths_add_up(report, tmp_path):
    write_recording(
        tmp_path / "job/a.joules", steady(100), gpus=2, duration_s=20, step_s=0.1, host="a"
    )
    write_recording(
        tmp_path / "job/b.joules", steady(50), gpus=1, duration_s=400, step_s=1, host="b"
    )
    _, page = report("job")
    assert list(page.charts["Power per device"]) == ["a/nvidia:0", "a/nvidia:1", "b/nvidia:0"]
    total = page.charts["Total power"]["Total"]
    assert [at(total, "mean", time_s) for time_s in (10, 100)] == [250, 50]
    assert area_j(total, 400) == pytest.approx(24_000, rel=1e-3)


@pytest.mark.parametrize("cpu_host", ["a", "c"])
def test_a_host_that_is_not_in_the_total_is_not_in_its_chart(report, tmp_path, cpu_host):
    write_recording(
        tmp_path / "job/b.joules", steady(100), gpus=2, duration_s=9, step_s=1, host="b"
    )
    path = tmp_path / f"job/{cpu_host}.joules"
    write_recording(path, steady(70), gpus=1, duration_s=9, step_s=1, host=cpu_host)
    path.write_text(path.read_text().replace("kind=gpu", "kind=cpu").replace("nvidia:", "rapl:"))
    _, page = report("job")
    assert at(page.charts["Total power"]["Total"], "mean", 5) == 200
    assert list(page.charts["Other channels"]) == [f"{cpu_host}/rapl:0"]


def test_a_counter_alone_is_charted_and_an_impossible_reading_is_not(report, tmp_path):
    rows = (f"{1767225600 + i},{(80 * i) % 5000},{2e6 if i == 50 else 300}\n" for i in range(100))
    (tmp_path / "log.csv").write_text("time_s,cpu_energy_j,gpu_power_w\n" + "".join(rows))
    _, page = report("log.csv")
    (gpu,) = page.charts["Power per device"].values()
    (cpu,) = page.charts["Other channels"].values()
    assert (peak(gpu), peak(cpu), at(cpu, "mean", 30)) == (300, 80, 80)


def test_a_live_run_gives_the_page_that_its_recording_does(joules, report, nvml, tmp_path):
    nvml(Gpu("T4", steps(60)), Gpu("T4", 40, rules=[lost(from_s=-1)]))
    script = "joules mark begin never-ended; sleep 1.5; exit 3"
    joules("run", "-o", "job", "--html", "live.html", "--price", "1", "sh", "-c", script, status=3)
    summary, page = report("job", "--price", "1")
    assert (tmp_path / "live.html").read_text() == (tmp_path / "page.html").read_text()
    assert at(page.charts["Power per device"]["nvidia:0"], "mean", 1) == pytest.approx(60, rel=0.1)
    ((begin_s, length_s, _, _),) = page.charts["Windows"]["never-ended"]["bars"]
    assert begin_s + length_s == pytest.approx(summary["duration_s"], abs=1e-3)
    assert "(exit status 3)" in page.texts
    assert "at 1 per kWh, for 2 GPUs, incomplete" in page.texts


def test_every_figure_that_a_gap_lowers_says_so(report, tmp_path):
    """The third channel is a CPU. It and the second GPU give nothing after 10 s."""
    path = write_recording(
        tmp_path / "run.joules",
        lambda gpu, time_s: None if gpu > 0 and time_s > 10 else (100, 1500, 60, 0),
        gpus=3, duration_s=20, step_s=0.01, windows=[("whole", 1, 5), ("cut", 8, 16)],
    )  # fmt: skip
    path.write_text(re.sub(r"(id=nvidia:2 .*)kind=gpu", r"\1kind=cpu", path.read_text()))
    _, page = report(path)
    assert page.texts[page.texts.index("System") + 3].startswith("Incomplete")
    assert "It leaves out a device while that has no readings." in page.texts
    (remark,) = [text for text in page.texts if text.startswith("incomplete: a device")]
    assert page.texts.index(remark) > page.texts.index("cut")
    assert int(re.search(r"(\d+)%", remark)[1]) == pytest.approx(25, abs=2)


def test_an_estimate_is_called_one(report):
    _, page = report("--sources", "estimate", "--price", "1", "sleep", "1", command="run")
    assert "Energy" not in page.texts
    assert {"Estimate", "A model, not a measurement.", "at 1 per kWh, for CPU, estimated"} <= set(
        page.texts
    )
    assert list(page.charts) == ["Estimated power"]


def test_unknown_energy_is_not_drawn_as_zero(report, nvml):
    nvml(Gpu(rules=[lost(from_s=-1)]))
    _, page = report("sleep", "0.3", command="run")
    assert page.texts[page.texts.index("Energy") + 1] == "unknown"
    assert page.charts == {}
    assert "Over time" not in page.texts


def test_the_work_of_the_largest_names_comes_beside_the_total(report, tmp_path):
    windows = [(f"name {i}", i * i, i * i + i, {"tokens": 100, "steps": 1}) for i in range(1, 6)]
    windows.append(("no work", 0, 39))
    path = tmp_path / "run.joules"
    write_recording(path, steady(200), gpus=1, duration_s=40, step_s=0.1, windows=windows)
    _, page = report(path, "--work", "samples=80")
    cards = page.texts[page.texts.index("Energy") + 3 : page.texts.index("Power")]
    assert cards[::3] == ["Work", *(f'tokens, in "name {i}"' for i in (3, 4, 5))]
    assert [float(value.split()[0]) for value in cards[1::3]] == [100, 6, 8, 10]


def test_like_notes_are_folded_and_each_can_still_be_read(report, tmp_path):
    """Two GPUs of each host have a gap of their own length. Only the last host is too hot."""
    for host in range(12):

        def state(gpu, time_s, host=host):
            reason = made_runs.SW_THERMAL_SLOWDOWN if host == 11 else made_runs.SW_POWER_CAP
            is_lost = gpu < 2 and 5 < time_s < 8 + host + gpu / 2
            return None if is_lost else (300, 1500, 60, reason)

        path = tmp_path / f"job/{host}.joules"
        write_recording(path, state, gpus=3, duration_s=30, step_s=0.1, host=f"node{host:02}")
    summary, page = report("job")
    entries = re.findall(
        r'class="note">(.*?)</(?:p|summary)>', (tmp_path / "page.html").read_text()
    )
    (gaps,) = [entry for entry in entries if "no usable reading" in entry]
    assert "24 channels on 12 hosts" in gaps
    (capped,) = [entry for entry in entries if "sw_power_cap" in entry]
    assert "11 hosts" in capped
    (hot,) = [entry for entry in entries if "sw_thermal_slowdown" in entry]
    assert "node11" in hot
    notes = summary["notes"] + [note for each in summary["channels"] for note in each["notes"]]
    assert all(any(text.endswith(note["text"]) for text in page.texts) for note in notes)


def test_a_flood_of_notes_with_different_endings_is_bounded(report, tmp_path):
    lines = [(1, f"note -1 read_failed error%20{'x' * i}") for i in range(1, 401)]
    path = tmp_path / "run.joules"
    write_recording(path, steady(9), gpus=1, duration_s=3, step_s=0.1, extra_lines=lines)
    _, page = report(path)
    assert (tmp_path / "page.html").read_text().count('class="note"') == 5
    assert {"396 notes are like this one.", "... and 96 more; --json has them all."} < {*page.texts}
