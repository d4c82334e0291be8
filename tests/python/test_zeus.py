"""joules.compat.zeus beside the real Zeus, which runs as a black box."""

import csv

import pytest
from fake_nvml import Gpu


def session(module):
    """The same calls, whichever module has the ZeusMonitor."""
    import dataclasses
    import importlib
    import inspect
    import sys
    import time

    def refuse_network(event, arguments):
        if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.bind"):
            sys.exit(f"{module} tried {event}")

    def refusal(call, *args):
        try:
            call(*args, sync_execution=False)
        except ValueError as error:
            return str(error)

    def parameters(function):
        return [(p.name, repr(p.default)) for p in inspect.signature(function).parameters.values()]

    sys.addaudithook(refuse_network)
    zeus = importlib.import_module(module)
    monitor = zeus.ZeusMonitor(gpu_indices=[2, 0], log_file=f"logs/{module}.csv")
    for key in ("outer", "inner", "cancelled", "forgotten"):
        monitor.begin_window(key, sync_execution=False)
    time.sleep(1)
    monitor.begin_window("inner", sync_execution=False, restart=True)
    time.sleep(4)
    measured = [monitor.end_window(key, sync_execution=False) for key in ("inner", "outer")]
    cancelled = monitor.end_window("cancelled", sync_execution=False, cancel=True)
    refusals = [refusal(monitor.begin_window, "forgotten")]
    monitor.reset_windows()
    refusals.append(refusal(monitor.end_window, "forgotten"))
    calls = zeus.ZeusMonitor, monitor.begin_window, monitor.end_window, zeus.Measurement
    return [{**dataclasses.asdict(m), "total": m.total_energy} for m in measured], {
        "signatures": [parameters(call) for call in calls],
        "cancelled": dataclasses.asdict(cancelled),
        "refusals": refusals,
        "indices": [monitor.gpu_indices, monitor.cpu_indices, zeus.ZeusMonitor().gpu_indices],
    }


@pytest.mark.heavy
def test_the_same_calls_give_the_same_fields_and_log(python, nvml, tmp_path, monkeypatch):
    nvml(*(Gpu(load_w=watts) for watts in (100, 200, 300, 400)))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,0,1")
    behaviours, logs = [], []
    for module, tolerance in [("zeus.monitor", 0.05), ("joules.compat.zeus", 0.01)]:
        (inner, outer), behaviour = python.call(session, module)
        with open(tmp_path / f"logs/{module}.csv") as file:
            header, *rows = csv.reader(file)
        assert inner["time"] < outer["time"] - 0.9
        for measured, row in zip((inner, outer), rows):
            time_s, energies = measured.pop("time"), measured.pop("gpu_energy")
            assert list(energies) == ["2", "0"]
            assert energies == pytest.approx({"2": 200 * time_s, "0": 400 * time_s}, rel=tolerance)
            assert measured.pop("total") == sum(energies.values())
            assert list(map(float, row[2:])) == [time_s, *energies.values()]
        starts_s = [float(row[0]) for row in rows]
        assert starts_s[0] - 60 < starts_s[1] < starts_s[0] - 0.9
        assert starts_s[1] == pytest.approx((tmp_path / "logs").stat().st_mtime, abs=5)
        behaviours.append([behaviour, inner, outer])
        logs.append([header, [row[1] for row in rows]])
    assert behaviours[1] == behaviours[0]
    assert logs[1] == logs[0]


@pytest.mark.heavy
@pytest.mark.parametrize(("model", "watts"), [("GH200", 350), ("GB200", 250)])
def test_a_superchip_gives_the_figure_that_zeus_does(python, nvml, model, watts):
    def program(module):
        import importlib
        import time

        monitor = importlib.import_module(module).ZeusMonitor(gpu_indices=[0])
        monitor.begin_window("step", sync_execution=False)
        time.sleep(3)
        measured = monitor.end_window("step", sync_execution=False)
        return measured.total_energy / measured.time

    nvml(Gpu(model, 250, module_w=100))
    assert python.call(program, "zeus.monitor") == pytest.approx(watts, rel=0.05)
    assert python.call(program, "joules.compat.zeus") == pytest.approx(watts, rel=0.02)


def test_short_windows_cpus_and_odd_keys(python, nvml, node, tmp_path):
    def program():
        import dataclasses
        import time

        import pytest
        from fake_frameworks import Torch

        from joules import OpenError
        from joules.compat.zeus import ZeusMonitor

        with pytest.raises(OpenError, match="no CPU 2"):
            ZeusMonitor(cpu_indices=[2])
        torch, monitor = Torch(), ZeusMonitor(cpu_indices=[1], log_file="log.csv")
        torch.use(0)
        measured = []
        for key, seconds in [("long", 3), ("", 0.005), ("a,b", 0.03), ("é" * 300, 0.03)]:
            monitor.begin_window(key, sync_execution=key == "long")
            time.sleep(seconds)
            measured.append(dataclasses.asdict(monitor.end_window(key)))
        return measured, len(torch.waits)

    nvml(Gpu(load_w=300))
    node.rapl("intel-rapl:0", "package-0", 50)
    node.rapl("intel-rapl:1", "package-1", 90)
    node.rapl("intel-rapl:1:0", "dram", 10)
    measured, waits = python.call(program)
    assert waits == 5
    for one in measured:
        assert one["gpu_energy"] == pytest.approx({"0": 300 * one["time"]}, rel=0.02)
    long = measured[0]
    assert long["cpu_energy"] == pytest.approx({"1": 90 * long["time"]}, rel=0.1)
    assert long["dram_energy"] == pytest.approx({"1": 10 * long["time"]}, rel=0.1)
    with open(tmp_path / "log.csv", encoding="utf-8") as file:
        assert [row["window_name"] for row in csv.DictReader(file)] == [
            "long",
            "",
            "a,b",
            "é" * 300,
        ]


def test_no_key_or_full_disk_stops_the_loop(python, nvml):
    def program():
        import os

        import pytest

        from joules import JoulesWarning
        from joules.compat.zeus import ZeusMonitor

        monitor = ZeusMonitor(log_file="log.csv")
        monitor.begin_window("caf\udce9")
        monitor.end_window("caf\udce9")
        os.remove("log.csv")
        os.symlink("/dev/full", "log.csv")
        monitor.begin_window("a\0b")
        monitor.reset_windows()
        monitor.begin_window("step")
        with pytest.warns(JoulesWarning, match="No space left"):
            step = monitor.end_window("step")
        return list(monitor.monitor.result().windows), step.total_energy / step.time

    nvml(Gpu(load_w=300))
    assert python.call(program) == [[r"caf\udce9", r"a\0b", "step"], pytest.approx(300, rel=0.02)]


def test_a_gap_in_a_cpus_readings_is_warned_of(python, nvml, node):
    def program():
        import time

        import pytest

        from joules import JoulesWarning
        from joules.compat.zeus import ZeusMonitor

        monitor = ZeusMonitor()
        monitor.begin_window("step")
        time.sleep(8)
        with pytest.warns(JoulesWarning, match="rapl:package-0 is too low"):
            step = monitor.end_window("step")
        return step.cpu_energy[0] / step.time

    nvml(Gpu())
    node.rapl("intel-rapl:0", "package-0", 50)
    node.spoil("class/powercap/intel-rapl:0/energy_uj", "", at_s=4)
    assert 0 < python.call(program) < 40
