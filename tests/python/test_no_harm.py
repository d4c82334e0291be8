"""Programs that close descriptors, fork at any moment, or leave no room for a thread."""

import csv
import json
import os
import sys
from pathlib import Path

import pytest
from fake_nvml import HOLDERS, NO_COUNTER, POWER, Gpu, fails, hangs, slow

from summaries import codes

UNKNOWN_ERROR = 999


def closes_everything(own_path, rows_path="rows.csv"):
    import os
    import time

    import joules

    monitor = joules.Monitor(output="run", windows_csv=rows_path)
    with monitor.window("before"):
        time.sleep(0.3)
    folder = os.getcwd()
    os.closerange(3, 256)
    own = [os.open(own_path.format(n), os.O_WRONLY | os.O_CREAT) for n in range(20)]
    os.chdir("/")
    began_s = time.process_time()
    with monitor.window("after"):
        time.sleep(1.5)
    busy_s = time.process_time() - began_s
    monitor.close()
    for fd in own:
        os.write(fd, b"mine")
    os.chdir(folder)
    return monitor.summary(), busy_s


def own_files(folder):
    return [path.read_text() for path in folder.glob("own-*")]


def test_closing_every_descriptor_costs_neither_side_a_file(python, joules, nvml, tmp_path):
    nvml(Gpu(load_w=100))
    live, busy_s = python.call(closes_everything, "own-{}")
    assert own_files(tmp_path) == ["mine"] * 20
    assert busy_s < 0.5  # a spin takes all that it can get of 1.5 s
    recorded = joules.json("report", "run")
    assert recorded["complete"]
    assert recorded["energy_j"] == pytest.approx(live["energy_j"])
    rows = csv.DictReader((tmp_path / "rows.csv").read_text().splitlines())
    assert [row["name"] for row in rows] == ["before", "after"]


def test_the_same_file_under_the_same_number_is_still_the_programs(python, nvml):
    nvml(Gpu())
    summary, _ = python.call(closes_everything, "/dev/null", "/dev/null")
    [note] = [note["text"] for note in summary["notes"] if note["code"] == "output_failed"]
    assert "closed its descriptor" in note


def test_a_recording_that_cannot_be_opened_again_is_noted(python, nvml, tmp_path):
    def program():
        import os

        import joules

        with joules.Monitor(output="run") as monitor:
            os.rename("run", "moved")
            os.closerange(3, 256)
        return monitor.summary()

    nvml(Gpu())
    assert "recording_failed" in codes(python.call(program))


def closes_descriptors_and_sleeps(sleep_s):
    import os
    import time

    import joules

    with joules.Monitor() as monitor:
        os.closerange(3, 256)
        time.sleep(sleep_s)
    return monitor.summary()


def test_descriptors_may_be_closed_before_the_first_look_for_neighbours_ends(python, nvml):
    nvml(Gpu(rules=[slow(HOLDERS, 0.3)]))
    assert python.call(closes_descriptors_and_sleeps, 0.5)["energy_j"] > 0


def test_a_run_is_told_when_its_descendant_closes_the_relay(python, joules, nvml, tmp_path):
    nvml(Gpu())
    summary = joules.json("run", sys.executable, python.script(closes_everything, "own-{}"))
    assert own_files(tmp_path) == ["mine"] * 20
    assert any("closed the descriptor" in note["text"] for note in summary["notes"])


def test_a_driver_whose_descriptors_were_closed_is_left_alone(python, nvml):
    fake = nvml(Gpu(rules=[fails("*", UNKNOWN_ERROR, from_s=2)]))
    summary = python.call(closes_descriptors_and_sleeps, 4)
    notes = {note["code"]: note["text"] for note in summary["channels"][0]["notes"]}
    assert "closed the NVIDIA driver's file descriptors" in notes["read_failed"]
    assert fake.calls(POWER) <= 25  # ten a second until the first that fails
    assert fake.calls("nvmlShutdown") == 0


def test_a_meter_command_leaves_the_programs_files_alone(python, tmp_path):
    def program():
        import os
        import time
        from pathlib import Path

        import joules
        from waiting import wait_until

        with joules.Monitor(meter_command="echo >> began; sleep 0.3; echo 100"):
            began = Path("began").read_text()
            wait_until(lambda: Path("began").read_text() != began)
            os.closerange(3, 256)
            own = [os.open(f"own-{n}", os.O_RDWR | os.O_CREAT) for n in range(20)]
            time.sleep(1)
        for fd in own:
            os.write(fd, b"mine")

    python.call(program)
    assert own_files(tmp_path) == ["mine"] * 20


def test_closed_standard_streams_stay_the_programs(python, joules, nvml, tmp_path):
    def program():
        import os
        import time

        import joules

        os.closerange(0, 3)
        with joules.Monitor(output="inner", windows_csv="rows.csv") as monitor:
            if os.fork() == 0:
                with monitor.window("step"):
                    os._exit(os.open("/dev/null", os.O_RDWR))
            numbers = [os.waitstatus_to_exitcode(os.wait()[1])]
            numbers += [os.open("/dev/null", os.O_RDWR) for _ in range(3)]
            time.sleep(0.7)
        return numbers

    nvml(Gpu(load_w=100))
    script = python.script(program)
    joules("run", sys.executable, script)
    assert json.loads(script.with_suffix(".json").read_text()) == [0, 0, 1, 2]
    recorded = joules.json("report", "inner")
    assert recorded["complete"]
    assert recorded["mean_power_w"] == pytest.approx(100, rel=0.02)


def forks_workers(count, calls_driver):
    import ctypes
    import os
    import signal
    import time

    import joules

    waits_s = []
    with joules.Monitor():
        driver = ctypes.CDLL("libnvidia-ml.so.1")
        time.sleep(1)
        for _ in range(count):
            began_s = time.monotonic()
            if os.fork() == 0:
                signal.alarm(5)
                handle, power_mw = ctypes.c_void_p(), ctypes.c_uint()
                os._exit(
                    calls_driver
                    and (
                        driver.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(handle))
                        or driver.nvmlDeviceGetPowerUsage(handle, ctypes.byref(power_mw))
                    )
                )
            waits_s.append(time.monotonic() - began_s)
            time.sleep(0.013)
        statuses = [os.wait()[1] for _ in range(count)]
    return statuses, waits_s


def test_a_forked_worker_can_call_a_driver_that_has_one_lock(python, nvml):
    nvml(Gpu(), Gpu(), rules=[slow(POWER, 0.03)], one_lock=True)
    statuses, _ = python.call(forks_workers, 60, True)
    assert statuses == [0] * 60


def test_a_hung_driver_holds_up_one_fork_at_most(python, nvml):
    nvml(Gpu(rules=[hangs(from_s=0.8)]), Gpu())
    statuses, waits_s = python.call(forks_workers, 10, False, timeout=30)
    assert statuses == [0] * 10
    assert sum(wait_s > 1 for wait_s in waits_s) <= 1


def test_a_fork_that_waits_for_a_hung_gpu_costs_the_others_no_readings(python, nvml):
    def program():
        import os
        import time

        import joules

        with joules.Monitor() as monitor:
            time.sleep(1.2)
            if os.fork() == 0:
                os._exit(0)
            time.sleep(1)
        return monitor.summary()

    nvml(Gpu("P100", 100), Gpu(rules=[hangs(POWER, from_s=1)]))
    assert python.call(program)["channels"][0]["coverage"] == 1


@pytest.mark.parametrize("ending", ["true", "kill -KILL $PPID"])
def test_a_run_goes_back_to_its_own_pace_after_a_faster_one(joules, nvml, tmp_path, ending):
    nvml(Gpu())
    script = f"joules run -q --interval 1 -- sh -c '{ending}'; sleep 5"
    joules("run", "--csv", "readings.csv", "sh", "-c", script)
    rows = list(csv.reader((tmp_path / "readings.csv").read_text().splitlines()))[1:]
    times_s = [float(row[0]) for row in rows]
    assert 10 <= sum(time_s > times_s[-1] - 2 for time_s in times_s) <= 50


@pytest.mark.parametrize("spare_threads", [0, 1])
def test_with_no_thread_to_be_had_edges_are_still_read(python, nvml, build_dir, spare_threads):
    def program():
        import time

        import joules

        with joules.Monitor(poll=False) as monitor:
            for _ in range(10):
                with monitor.window("step"):
                    time.sleep(0.15)
        return monitor.summary()

    nvml(Gpu("T4", 50, rules=[NO_COUNTER]))
    env = {
        "LD_PRELOAD": build_dir / "tests/fakes/threads/libfew_threads.so",
        "SPARE_THREADS": spare_threads,
    }
    summary = python.call(program, env=env)
    assert summary["complete"]
    assert summary["energy_j"] == pytest.approx(50 * summary["duration_s"], rel=0.02)
    assert "no_thread" in codes(summary)


def test_a_killed_runs_socket_is_removed_by_the_next_and_a_live_ones_is_not(joules, nvml):
    def socket_of(script):
        printed = joules("run", "sh", "-c", f"echo $JOULES_RUN; {script}", status=None).stdout
        return Path("/dev/shm/joules-relay-" + printed.partition(".")[0])

    nvml(Gpu())
    killed = socket_of("kill -KILL $PPID")
    script = "joules run true; test -S /dev/shm/joules-relay-${JOULES_RUN%%.*} && touch kept"
    ended = socket_of(script)
    assert (joules.folder / "kept").exists()
    assert not os.path.lexists(killed)
    assert not os.path.lexists(ended)
