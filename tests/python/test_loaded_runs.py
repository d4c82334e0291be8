"""power(), windows() and plot(), of a loaded run and of a closed monitor."""

import itertools

import pytest
from fake_nvml import Gpu

from log_tools import notes, stamp, table
from made_jobs import true_j, union_j, write_run, write_step
from made_runs import START_UNIX_S, short_run, write_recording


def curves(path, options):
    """Each channel's energy and times, from its rows."""
    import warnings

    import joules

    warnings.simplefilter("ignore")
    run = joules.load(path, **options)
    power = run.power()
    assert list(power)[:4] == ["unix_s", "host", "channel", "power_w"]
    power["energy_j"] = power.power_w * power.duration_s
    return {
        "total_j": run.result().energy_j,
        "counted_j": power.energy_j[power.in_total].sum(),
        **{
            f"{host}/{channel}": {
                "energy_j": rows.energy_j.sum(),
                "unix_s": rows.unix_s.tolist(),
                "unknown_s": rows.duration_s[rows.power_w.isna()].sum(),
            }
            for (host, channel), rows in power.groupby(["host", "channel"])
        },
    }


def test_the_curves_add_up_to_the_truth_on_shared_times(python, tmp_path):
    for rank in range(2):
        place = {"host": f"node{rank}", "job": "mpi", "rank": rank, "ranks": 2}
        write_run(tmp_path / "job", 0.03, 300.07, (0, 1), **place)
    found = python.call(curves, "job", {})
    for host, device in itertools.product(range(2), range(2)):
        curve = found[f"node{host}/nvidia:{device}"]
        assert curve["energy_j"] == pytest.approx(true_j(device, 0.03, 300.07), rel=1e-5)
        assert curve["unix_s"] == found[f"node{host}/nvidia:0"]["unix_s"]
    times_s = [each - START_UNIX_S for each in curve["unix_s"]]
    assert len(times_s) == pytest.approx(3000, abs=3)
    assert (times_s[0], times_s[-1]) == pytest.approx((0.03, 300.07), abs=1e-5)


def test_a_sum_has_each_device_once_and_no_power_between_its_runs(python, tmp_path):
    stays = [(0, 0, 10), (0, 5, 15), (0, 20, 25), (1, 30, 35)]
    for step, (device, begin_s, end_s) in enumerate(stays):
        write_step(tmp_path / "job", step, begin_s, end_s, (device,))
    found = python.call(curves, "job", {})
    assert found["counted_j"] == pytest.approx(union_j(stays), rel=1e-4)
    assert found["node1/nvidia:0"]["unknown_s"] == pytest.approx(5)


def test_a_gap_has_no_power(python, tmp_path):
    def state(gpu, time_s):
        return None if 10 < time_s < 20 else (100, 1000, 40, 0)

    write_recording(tmp_path / "a.joules", state, gpus=1, duration_s=30, step_s=0.1)
    curve = python.call(curves, "a.joules", {})["node1/nvidia:0"]
    assert (curve["unknown_s"], curve["energy_j"]) == pytest.approx((10, 2000), rel=0.02)


def test_a_module_is_not_added_to_its_gpu(python, joules, nvml):
    nvml(Gpu("GH200", 200, module_w=100))
    duration_s = joules.json("run", "-o", "job", "sleep", "1")["duration_s"]
    found = python.call(curves, "job", {})
    assert len(found) == 4
    assert found["counted_j"] == pytest.approx(found["total_j"])
    assert found["counted_j"] < 1.05 * 300 * duration_s


def test_real_logs_curves_add_up(python, test_data):
    dmon = python.call(curves, str(test_data / "logs/dmon_DT_csv_noheader_8gpu.csv"), {})
    assert dmon["/nvidia:0"]["energy_j"] == pytest.approx(320_579, rel=0.01)
    undated = str(test_data / "logs/dmon_2016_repeated_headers.dmon")
    curve = python.call(curves, undated, {"log_step": 1000})["/nvidia:0"]
    assert (curve["unix_s"][0], curve["energy_j"]) == pytest.approx((0, 579 * 60.93), rel=0.01)


def test_a_log_from_a_pipe_is_read_once(python):
    rows = table("timestamp, power.draw", *(f"{stamp(i)}, 100.00 W" for i in range(11)))
    assert python.call(curves, "-", {}, input=rows)["counted_j"] == pytest.approx(1000)


def test_windows_keep_their_names_tags_and_work(python, nvml):
    def program():
        import os
        import time

        import joules

        with joules.Monitor(output="job") as monitor:
            for name, tag in (("NA", "007"), ("=1", "-1"), ('a,"b"', "null")):
                with monitor.window(name, tags={"id": tag}) as window:
                    time.sleep(0.3)
                    window.add(tokens=30)
            with monitor.window("12"):
                pass
        run = joules.load("job")
        os.chdir("/")
        rows = monitor.windows()
        assert rows.equals(run.windows())
        assert monitor.power().equals(run.power())
        return rows.astype(object).where(rows.notna(), None).to_dict("list")

    nvml(Gpu(load_w=300))
    rows = python.call(program)
    assert rows["name"] == ["NA", "=1", 'a,"b"', "12"]
    assert rows["tag.id"] == ["007", "-1", "null", None]
    assert rows["work.tokens"] == [30, 30, 30, None]
    assert rows["mean_power_w"][:3] == pytest.approx([300] * 3, rel=0.03)
    assert rows["complete"] == [True] * 4


@pytest.mark.parametrize("env", [{}, {"SLURM_JOB_ID": 5}], ids=["unnamed", "in a batch job"])
def test_a_monitor_has_its_own_run_in_a_folder_that_is_used_again(python, nvml, env):
    def program():
        import time

        import pytest

        import joules

        monitors = []
        for name in ("first", "second"):
            with joules.Monitor(output="job") as monitor, monitor.window(name):
                time.sleep(0.2)
            monitors.append(monitor)
        with pytest.warns(joules.JoulesWarning, match="last of 2 runs"):
            loaded = joules.load("job")
        return [each.windows().name.tolist() for each in (*monitors, loaded)]

    nvml(Gpu())
    assert python.call(program, env=env) == [["first"], ["second"], ["second"]]


def test_a_monitor_says_why_it_has_no_curves(python, nvml):
    def program():
        import pytest

        import joules

        with joules.Monitor(output="job") as open_one, pytest.raises(joules.StateError) as early:
            open_one.power()
        with joules.Monitor() as unrecorded:
            pass
        with pytest.raises(joules.StateError) as missing:
            unrecorded.plot()
        return [str(early.value), str(missing.value), len(open_one.windows())]

    nvml(Gpu())
    early, missing, window_count = python.call(program)
    assert ("close it first" in early, "output" in missing, window_count) == (True, True, 0)


def test_the_last_of_several_runs(python, joules, tmp_path):
    def program():
        import pytest

        import joules

        with pytest.raises(joules.OpenError, match="--last"):
            joules.load("job")
        return joules.load("job", last=True).result().energy_j

    write_step(tmp_path / "job", 0, 20, 25)
    write_step(tmp_path / "job", 1, 40, 45, id="a")
    write_run(tmp_path / "job", 41, 44, (1,), outer="a")
    write_run(tmp_path / "job", 0, 10)
    last_j = true_j(0, 40, 45) + true_j(1, 41, 44)
    assert python.call(program) == pytest.approx(last_j, rel=1e-4)
    summary = joules.json("report", "--last", "job")
    assert summary["energy_j"] == pytest.approx(last_j, rel=1e-4)
    assert "last of 3 runs" in notes(summary)["earlier_runs"]
    assert "choose one" in joules("report", "--last", "--sum", "job", status=1).stderr


def test_a_run_can_be_copied_and_a_monitor_shown_without_its_files(python, nvml):
    def program():
        import copy
        import pickle
        import shutil
        import time

        import joules

        with joules.Monitor(output="job") as monitor:
            time.sleep(0.6)
        run = joules.load("job")
        power = run.power()
        assert copy.deepcopy(run).power().equals(power)
        assert pickle.loads(pickle.dumps(run)).power().equals(power)
        top_w = run.plot().axes[0].get_ylim()[1]
        shutil.rmtree("job")
        return top_w, monitor._repr_html_()

    nvml(Gpu(load_w=300))
    top_w, html = python.call(program, env={"PYTHONWARNINGS": "error::DeprecationWarning:joules"})
    assert top_w > 310
    assert "There is no chart" in html
    assert "nvidia:0" in html


def test_files_that_change_after_loading_get_a_warning(python, tmp_path):
    def program():
        import os

        import pytest

        import joules

        run = joules.load("a.csv")
        os.replace("b.csv", "a.csv")
        with pytest.warns(joules.JoulesWarning, match="changed"):
            power = run.power()
        return [run.result().energy_j, (power.power_w * power.duration_s).sum()]

    for name, count in (("a.csv", 6), ("b.csv", 11)):
        rows = (f"{stamp(i)}, 100.00 W" for i in range(count))
        (tmp_path / name).write_text(table("timestamp, power.draw", *rows))
    assert python.call(program) == pytest.approx([1000, 1000])


def plotted(path):
    import joules

    figure = joules.load(path).plot()
    figure.savefig("plot.png")
    power, windows = figure.axes
    return {
        "lines": [text.get_text() for text in power.get_legend().get_texts()],
        "more": [power.get_legend().get_title().get_text(), windows.get_title("left")],
        "peak_w": max(power.lines[0].get_ydata()),
        "names": [label.get_text() for label in windows.get_yticklabels()],
        "bars": [
            bar.get_extents().intervalx.tolist() for bar in windows.collections[1].get_paths()
        ],
    }


def test_the_plot_has_the_power_and_the_windows(python, tmp_path):
    found = python.call(plotted, str(short_run(tmp_path)))
    assert found["lines"] == [f"nvidia:{gpu}" for gpu in range(4)]
    assert found["peak_w"] == pytest.approx(654, abs=10)
    assert found["names"] == ["load data", "train", "validate"]
    assert found["bars"] == [[6, 19], [23, 36], [40, 53]]


def test_a_plot_of_much_says_what_it_leaves_out(python, tmp_path):
    windows = [(f"$\\nothing{i}$", i, i + 1) for i in range(12)]
    write_run(tmp_path / "job", 0, 12, range(11), windows=windows)
    assert python.call(plotted, "job")["more"] == ["10 of 11 channels", "10 of 12 window names"]


def test_the_extras_are_optional(python, tmp_path):
    def program(path):
        import sys

        import pytest

        import joules

        sys.modules.update({"pandas": None, "matplotlib.figure": None})
        run = joules.load(path)
        with pytest.raises(ImportError, match="pip install pandas"):
            run.power()
        return run._repr_html_()

    html = python.call(program, str(short_run(tmp_path)))
    assert "pip install matplotlib" in html
    assert "validate" in html
