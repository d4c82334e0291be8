"""Windows from the descendants of `joules run`."""

import json
import sys

import pytest
from fake_nvml import COUNTER, FORKED, POWER, Gpu

from summaries import codes


def work_by_name(summary):
    return {window["name"]: (window["count"], window["work"]) for window in summary["windows"]}


def test_every_descendants_windows_appear_and_the_gpu_is_polled_once(python, joules, nvml):
    def rank():
        import os
        import time

        import joules

        monitor = joules.Monitor()
        if os.fork() == 0:
            with monitor.window("load") as load:
                load.add(batches=1)
            os._exit(0)
        os.wait()
        for _ in monitor.iterate(range(10), "step", work={"tokens": 100}):
            time.sleep(0.5)
        assert abs(monitor.result().windows["step"].mean_power_w - 300) < 6

    fake = nvml(Gpu(load_w=300))
    shell = """
        joules mark begin job
        for rank in 1 2 3 4; do "$0" "$1" & ranks="$ranks $!"; done
        for rank in $ranks; do wait $rank || exit; done
        joules mark end job ranks=4
    """
    live = joules.json("run", "-o", "run", "sh", "-c", shell, sys.executable, python.script(rank))
    assert fake.calls(POWER) < 1.2 * live["duration_s"] / 0.1 + 10
    assert fake.calls(COUNTER) < 1.2 * live["duration_s"] + 15
    assert fake.calls(FORKED) == 0
    for summary in (live, joules.json("report", "run")):
        assert work_by_name(summary) == {
            "job": (1, {"ranks": 4}),
            "load": (4, {"batches": 4}),
            "step": (40, {"tokens": 4000}),
        }
        assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)
        for window in summary["windows"]:
            assert window["energy_j"] == pytest.approx(300 * window["duration_s"], rel=0.02)


@pytest.mark.parametrize("kind", ["forked", "unpolled"])
@pytest.mark.clock_speed(2)
def test_a_long_window_counts_whole_around_another_process(python, joules, nvml, kind):
    def overlap(kind):
        import os
        import time

        import joules

        monitor = joules.Monitor() if kind == "forked" else None
        opened, tell = os.pipe()
        if os.fork() == 0:
            own = monitor or joules.Monitor(poll=False)
            began = time.monotonic()
            with own.window("request"):
                time.sleep(1)
                os.write(tell, b"!")
                time.sleep(4.5)
            print(time.monotonic() - began, flush=True)
            os._exit(0)
        os.read(opened, 1)
        with (monitor or joules.Monitor()).window("request"):
            pass
        os.wait()

    nvml(Gpu(load_w=300))
    done = joules("run", "--json", "out.json", sys.executable, python.script(overlap, kind))
    (window,) = json.loads((joules.folder / "out.json").read_text())["windows"]
    assert 5.5 <= window["duration_s"] <= float(done.stdout)
    assert window["energy_j"] == pytest.approx(300 * window["duration_s"], rel=0.02)


@pytest.mark.parametrize("killed", [False, True])
def test_a_window_left_open_ends_with_its_process(python, joules, nvml, killed):
    def leave(killed):
        import os
        import time

        import joules

        leave.monitor = joules.Monitor(poll=False)
        leave.monitor.begin("step")
        time.sleep(0.5)
        if killed:
            os._exit(0)

    nvml(Gpu(load_w=300))
    shell = '"$0" "$1"; sleep 2'
    live = joules.json(
        "run", "-o", "run", "sh", "-c", shell, sys.executable, python.script(leave, killed)
    )
    for summary in (live, joules.json("report", "run")):
        (window,) = summary["windows"]
        assert 0.5 <= window["duration_s"] < summary["duration_s"] - 1.5
        assert "window_unended" in codes(summary)


def test_windows_on_none_of_the_runs_devices_are_pointed_out(python, joules, nvml):
    def blind():
        import joules

        with joules.Monitor(sources=["estimate"]) as monitor, monitor.window("step"):
            pass

    nvml(Gpu(load_w=300))
    summary = joules.json("run", sys.executable, python.script(blind))
    assert summary["windows"][0]["energy_j"] is None
    assert "windows_lost" in codes(summary)


LOADER = """
import sys
import torch
import joules

monitor = joules.Monitor()

class Data(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    @monitor.window("load")
    def __getitem__(self, index):
        return index

if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(
        Data(), batch_size=2, num_workers=2, multiprocessing_context=sys.argv[1]
    )
    steps = monitor.iterate(loader, "step", work=lambda batch: {"samples": len(batch)})
    assert sum(int(batch.sum()) for batch in steps) == 28
    assert list(monitor.result().windows) == ["step"]
"""


@pytest.mark.heavy
@pytest.mark.parametrize("start_method", ["fork", "spawn", "forkserver"])
def test_data_loader_workers(torch_python, joules, nvml, tmp_path, start_method):
    fake = nvml(Gpu())
    (tmp_path / "loader.py").write_text(LOADER)
    summary = joules.json("run", torch_python.path, "loader.py", start_method, timeout=600)
    assert work_by_name(summary) == {"load": (8, {}), "step": (4, {"samples": 8})}
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)
    assert fake.calls(FORKED) == 0
