"""A driver that is slow, late or asleep is not hung."""

import csv
import subprocess

import pytest
from fake_nvml import COUNTER, HOLDERS, INIT, NO_COUNTER, POWER, Gpu, hangs, slow, square

from running import all_codes, by_id, in_total, measure, measure_around, near
from summaries import codes, notes_of

ADDRESS = "0000:10:00.0"  # of the first fake GPU
STATUS = f"bus/pci/devices/{ADDRESS}/power/runtime_status"


@pytest.fixture
def late(nvml, monkeypatch):
    """Fake GPUs whose driver answers a second after joules has stopped waiting for it."""
    monkeypatch.setenv("JOULES_DRIVER_TIMEOUT_S", "0.2")
    return lambda *gpus: nvml(*gpus, rules=[slow(INIT, 1.2)])


@pytest.mark.clock_speed(4)
def test_a_driver_that_takes_nine_seconds_to_start(joules, nvml):
    nvml(Gpu(load_w=300), Gpu(load_w=100), rules=[slow(INIT, 9)])
    summary, channels = measure(joules, "-o", "run", "--html", "run.html", seconds=8)
    assert list(channels) == ["nvidia:0", "nvidia:1"]
    for channel, watts in zip(channels.values(), (300, 100)):
        assert channel["mean_power_w"] == near(watts)
        assert channel["coverage"] == pytest.approx(7 / 8, abs=0.08)
    assert not summary["complete"]
    assert "persistence mode" in notes_of(summary)["slow_start"]
    assert "driver_hung" not in all_codes(summary)
    assert joules.json("report", "run") == summary


@pytest.mark.parametrize(
    ("options", "env"), [(("--devices", "nvidia:2"), {}), ((), {"CUDA_VISIBLE_DEVICES": "2"})]
)
@pytest.mark.clock_speed(2)
def test_late_gpus_are_selected_as_ever(joules, late, options, env):
    late(Gpu(), Gpu(), Gpu(load_w=250))
    _, channels = measure(joules, *options, env=env)
    assert {name: each["mean_power_w"] for name, each in channels.items()} == {
        "nvidia:2": near(250)
    }


def test_a_late_driver_with_no_gpu_for_the_job_leaves_the_cpu(joules, node, late):
    late(Gpu())
    package = node.rapl("intel-rapl:0", "package-0", 90)
    summary, _ = measure(joules, env={"CUDA_VISIBLE_DEVICES": ""})
    assert summary["energy_j"] == near(package.true_j(summary))
    assert (summary["complete"], summary["system_complete"]) == (True, True)


@pytest.mark.clock_speed(2)
def test_a_late_module_takes_in_its_socket(joules, node, late):
    late(Gpu("GH200"))
    node.grace(0)
    assert in_total(measure(joules)[1], "in_system_total") == {"nvidia:0:module"}


def test_windows_have_late_gpus_from_when_they_come(joules, late):
    late(Gpu(load_w=300), Gpu(load_w=100))
    steps = ["begin all", "begin early", "end early", 2, "begin late", 1, "end late", "end all"]
    script = ";".join(f"sleep {s}" if isinstance(s, int) else f"joules mark {s}" for s in steps)
    summary = joules.json("run", "sh", "-c", script)
    windows = {window["name"]: window for window in summary["windows"]}
    assert windows["early"]["energy_j"] is None
    assert windows["late"]["mean_power_w"] == near(400)
    assert windows["all"]["energy_j"] == near(summary["energy_j"])


def test_a_program_under_the_run_whose_driver_is_late_too(joules, python, late):
    def program():
        import time

        import joules

        with joules.Monitor() as monitor:
            assert monitor.gpus == {0: "nvidia"}
            while len(monitor.gpus) < 2:
                time.sleep(0.01)
            time.sleep(0.3)
            with monitor.window("step", gpus=[1]) as step:
                time.sleep(1)
        assert round(step.result().gpus[1].mean_power_w) == 100

    late(Gpu(load_w=300), Gpu(load_w=100))
    summary = joules.json("run", python.path, python.script(program))
    assert summary["windows"][0]["mean_power_w"] == near(100)
    assert "windows_lost" not in codes(summary)


@pytest.fixture
def three_late(node, late):
    late(Gpu(load_w=300), Gpu(load_w=200), Gpu(load_w=100))
    for bus in range(3):
        node.pci_device(f"0000:1{bus}:00.0", 0x10DE)


@pytest.mark.usefixtures("three_late")
def test_any_gpu_may_be_named_and_is_waited_for_while_the_driver_is_late(python):
    def program():
        import math
        import time
        import warnings

        import fake_frameworks

        import joules

        warnings.simplefilter("ignore")
        torch = fake_frameworks.Torch()
        torch.use(2)
        own, every = joules.Monitor(gpus=[2]), joules.Monitor()
        with own.window("a", gpus=[2]) as early, every.window("a", gpus=[2]) as unplaced:
            time.sleep(3)
        torch.waits.clear()
        with own.window("b"), every.window("b", gpus=[2]) as later, every.window("c"):
            time.sleep(1)
        assert torch.waits == [2] * 6
        assert math.isnan(unplaced.result().energy_j)
        assert not unplaced.result().complete
        assert (own.gpus, early.result().complete) == ({2: "nvidia:2"}, False)
        return [window.result().gpus[2].mean_power_w for window in (early, later)]

    assert python.call(program) == [near(100), near(100)]


@pytest.mark.usefixtures("three_late")
def test_zeus_takes_in_every_late_gpu_of_the_job(python, monkeypatch):
    def program():
        import time

        from joules.compat.zeus import ZeusMonitor

        monitor = ZeusMonitor()
        time.sleep(2.5)
        monitor.begin_window("step")
        time.sleep(1)
        measured = monitor.end_window("step")
        return monitor.gpu_indices, measured.total_energy / measured.time

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1,2")
    assert python.call(program) == [[0, 1], near(300)]


def test_a_worker_forked_before_the_driver_answered_gets_a_note(joules, python, node, nvml):
    def program():
        import os
        import time

        import joules

        with joules.Monitor() as monitor:
            if os.fork() == 0:
                time.sleep(1)
                with monitor.window("step"):
                    time.sleep(0.3)
                os._exit(0)
            os.wait()

    # A fork waits 2 s for a driver's call. So only the run's own, which is the first, is answered.
    nvml(Gpu(), rules=[hangs(INIT, from_s=0.2), slow(INIT, 1.2)])
    node.rapl("intel-rapl:0", "package-0", 90)
    env = {"JOULES_DRIVER_TIMEOUT_S": 0.5}
    summary = joules.json("run", python.path, python.script(program), env=env)
    assert "before it knew its GPUs" in notes_of(summary)["windows_lost"]


def test_ranks_with_a_late_driver_merge(joules, late):
    late(Gpu(load_w=300), Gpu(load_w=100))
    script = "joules mark begin load; sleep 2.5; joules mark end load; sleep 2"
    env = {"OMPI_COMM_WORLD_SIZE": 2, "JOULES_JOB": "job"}
    ranks = [
        joules.start(
            *("run", "-o", "job", "sh", "-c", script),
            env={**env, "OMPI_COMM_WORLD_RANK": rank, "CUDA_VISIBLE_DEVICES": rank},
        )
        for rank in range(2)
    ]
    assert [rank.wait() for rank in ranks] == [0, 0]
    summary = joules.json("report", "job")
    watts = {name: channel["mean_power_w"] for name, channel in by_id(summary).items()}
    assert watts == {"nvidia:0": near(300), "nvidia:1": near(100)}
    (load,) = summary["windows"]
    assert load["energy_j"] < summary["energy_j"] - 0.9 * 2 * 400


@pytest.mark.clock_speed(2)
def test_watch_and_serve_take_in_late_gpus(joules, late):
    late(Gpu(load_w=300), Gpu(load_w=100))
    serve = joules.start("serve", "--textfile", "metrics", "--duration", 4)
    rows = list(csv.DictReader(joules("watch", "--duration", 4).stdout.splitlines()))
    assert [(row["channel"], float(row["power_w"])) for row in rows[-2:]] == [
        ("nvidia:0", near(300)),
        ("nvidia:1", near(100)),
    ]
    assert serve.wait() == 0
    assert "nvidia:1" in (joules.folder / "metrics").read_text()


def test_eight_gpus_under_one_slow_lock(joules, nvml):
    gpus = [Gpu(load_w=square(100 + 50 * index, 150 + 50 * index, 0.4)) for index in range(8)]
    fake = nvml(*gpus, rules=[slow("*", 0.06)], one_lock=True)
    summary, channels = measure(joules, seconds=8)
    assert summary["energy_j"] == near(fake.true_j(summary))
    assert (summary["complete"], all_codes(summary)) == (True, {"slow_reads"})
    assert all(channel["clock_mhz"] == 1410 for channel in channels.values())


def test_reads_that_queue_up_behind_a_slow_lock_all_get_their_turn(joules, nvml):
    power = [slow(POWER, 0, until_s=2), slow(POWER, 0.06, from_s=1.5)]
    nvml(*[Gpu()] * 8, rules=[slow(HOLDERS, 1.3, from_s=0.9, until_s=2), *power], one_lock=True)
    summary, _ = measure(joules, seconds=6)
    assert summary["complete"]
    assert "driver_hung" not in all_codes(summary)


def test_a_slow_look_for_neighbours_leaves_no_gap_in_the_power(joules, nvml):
    nvml(*[Gpu()] * 16, rules=[slow(HOLDERS, 0.25, from_s=0.5), slow(POWER, 0)], one_lock=True)
    summary, _ = measure(joules, seconds=6)
    assert not all_codes(summary) & {"driver_hung", "gap_bridged"}


@pytest.mark.clock_speed(4)
def test_doctor_calls_a_slow_lock_slow(joules, nvml):
    nvml(*[Gpu()] * 8, rules=[slow("*", 0.06)], one_lock=True)
    faults = {
        fault["code"] for each in joules.json("doctor")["channels"] for fault in each["faults"]
    }
    assert faults == {"slow_reads"}


@pytest.mark.parametrize("interval_ms", [2000, 100])
@pytest.mark.parametrize("rules", [[slow(COUNTER, 1.2)], [NO_COUNTER]], ids=["counter", "power"])
@pytest.mark.clock_speed(4)
def test_reads_that_take_over_a_second(joules, nvml, interval_ms, rules):
    fake = nvml(Gpu(load_w=250, rules=[slow(POWER, 1.2), *rules]))
    summary, _ = measure(joules, "--interval", interval_ms, seconds=5)
    assert (summary["energy_j"], summary["complete"]) == (near(fake.true_j(summary)), True)
    assert all_codes(summary) <= {"slow_reads", "part_time_sensor"}


@pytest.mark.clock_speed(4)
def test_a_driver_that_turns_slow(joules, nvml):
    fake = nvml(Gpu(load_w=250, rules=[slow("*", 0.7, from_s=1)]))
    summary, _ = measure(joules, seconds=7)
    assert (summary["energy_j"], summary["complete"]) == (near(fake.true_j(summary)), True)
    assert "driver_hung" not in all_codes(summary)


def add_laptop_gpu(node, status, address=ADDRESS):
    node.pci_device(address, 0x10DE, power__control="auto", power__runtime_status=status)


def test_a_suspended_gpu_is_left_asleep(joules, node, nvml):
    fake = nvml(Gpu())
    add_laptop_gpu(node, "suspended")
    summary, channels = measure(joules, "--measured-only", seconds=0.6)
    joules("list"), joules("doctor")
    assert fake.calls() == 0
    assert (summary["energy_j"], summary["estimated"]) == (None, False)
    assert "suspended" in channels["nvidia:0"]["notes"][0]["text"]
    assert measure(joules, seconds=0, env={"CUDA_VISIBLE_DEVICES": ""})[0]["estimated"]


@pytest.mark.clock_speed(2)
def test_a_gpu_is_measured_from_when_the_job_wakes_it(joules, node, nvml):
    fake = nvml(Gpu(load_w=80))
    add_laptop_gpu(node, "suspended")
    summary = joules.json(
        "run", "sh", "-c", f"sleep 2; echo active > {node.root / STATUS}; sleep 2"
    )
    (channel,) = summary["channels"]
    assert (channel["uid"], channel["mean_power_w"]) == (fake.uuid(0), near(80))
    assert channel["coverage"] == pytest.approx(0.55, abs=0.1)
    assert (codes(summary), codes(channel)) == ({"suspended", "incomplete"}, {"gap"})


def test_a_sleeper_beside_a_gpu_that_is_awake(joules, node, nvml):
    fake = nvml(Gpu(load_w=80), Gpu(load_w=200))
    add_laptop_gpu(node, "suspended")
    add_laptop_gpu(node, "active", "0000:11:00.0")
    summary, _ = measure(joules, seconds=0.6)
    assert summary["mean_power_w"] == near(200)
    assert "device_order" not in codes(summary)
    assert fake.calls(gpu=0) == 0
    _, channels = measure_around(joules, lambda _: node.write(STATUS, "active\n"), seconds=2)
    assert [channel["mean_power_w"] for channel in channels.values()] == [near(80), near(200)]


@pytest.mark.clock_speed(2)
def test_a_gpu_that_falls_asleep_is_not_woken(joules, node, nvml):
    fake = nvml(Gpu())
    add_laptop_gpu(node, "active")
    run = joules.start("watch", "--every", 0.1, stdin=subprocess.DEVNULL)
    run.stdout.readline()
    node.write(STATUS, "suspended\n")
    blank_rows = (row for row in run.stdout if ",false,,," in row)
    next(blank_rows)
    calls = fake.calls()
    for _ in range(10):
        next(blank_rows)
    assert fake.calls() == calls


def test_a_monitor_that_does_not_poll_takes_in_a_gpu_that_wakes(node, nvml, python):
    def program(status_path):
        import pathlib
        import time

        import joules

        with joules.Monitor(poll=False) as monitor, monitor.window("step") as step:
            pathlib.Path(status_path).write_text("active\n")
            time.sleep(3)
        return step.result().energy_j / step.result().duration_s

    nvml(Gpu(load_w=80))
    add_laptop_gpu(node, "suspended")
    assert python.call(program, str(node.root / STATUS)) == pytest.approx(80, rel=0.1)
