"""Exits, signals, forks, garbage and threads."""

import json
import signal

import pytest
from fake_nvml import COUNTER, FORKED, Gpu, hangs

from summaries import codes


@pytest.fixture(autouse=True)
def fake(nvml):
    return nvml(Gpu(load_w=100))


@pytest.mark.parametrize("poll", [True, False])
@pytest.mark.parametrize(
    ("ending", "status", "last_line"),
    [
        ("raise KeyError('mine')", 1, ["KeyError: 'mine'"]),
        ("raise SystemExit(7)", 7, []),
        ("raise KeyboardInterrupt", -2, ["KeyboardInterrupt"]),
        ("import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(monitor))", 0, []),
    ],
)
def test_a_program_that_never_closes_its_monitor_ends_in_its_own_way(
    python, joules, poll, ending, status, last_line
):
    start = f"import joules; monitor = joules.Monitor(output='run', poll={poll})"
    run = python("-c", f"{start}; monitor.begin('epoch'); {ending}", status=status)
    assert run.stderr.splitlines()[-1:] == last_line
    assert "joules/" not in run.stderr
    summary = joules.json("report", "run")
    assert [window["name"] for window in summary["windows"]] == ["epoch"]
    assert "cut_short" not in codes(summary)


def test_an_exception_passes_through_and_the_window_counts(python):
    def program():
        import pytest

        import joules

        with pytest.raises(KeyError), joules.Monitor() as monitor, monitor.window("step") as step:
            raise KeyError
        return monitor.closed, step.result().final, monitor.summary()

    closed, final, summary = python.call(program)
    assert (closed, final, summary["windows"][0]["count"]) == (True, True, 1)
    assert "window_unended" not in codes(summary)


def test_no_signal_handler_is_installed_and_no_thread_takes_signals(python):
    def program():
        import os
        import re
        import signal
        from pathlib import Path

        def signals(field, task):
            status = Path(f"/proc/self/task/{task}/status").read_text()
            bits = int(re.search(rf"{field}:\s*(\w+)", status)[1], 16)
            return [number for number in range(1, 32) if bits >> (number - 1) & 1]

        def own_state():
            return [signals(field, os.getpid()) for field in ("SigCgt", "SigIgn", "SigBlk")]

        received = []
        signal.signal(signal.SIGTERM, lambda *_: received.append(monitor.end("wait").name))
        before = own_state()
        import joules

        with joules.Monitor() as monitor:
            assert own_state() == before
            tasks = set(map(int, os.listdir("/proc/self/task"))) - {os.getpid()}
            blocked = [signals("SigBlk", task) for task in tasks]
            monitor.begin("wait")
            os.kill(os.getpid(), signal.SIGTERM)
        return received, blocked

    received, blocked = python.call(program)
    assert received == ["wait"]
    assert blocked
    for numbers in blocked:
        assert {1, 2, 3, 10, 12, 13, 14, 15, 17} <= set(numbers)


@pytest.mark.parametrize("poll", [True, False])
def test_forked_children_change_nothing_in_the_parent(python, joules, fake, tmp_path, poll):
    def program(poll):
        import os
        import sys
        import threading
        import time

        import pytest

        import joules

        def keep_busy():
            while not done.is_set():
                monitor.begin("busy")
                monitor.end("busy")
                monitor.result_between(0, 1)

        def child():
            monitor.end("whole", tokens=1000)
            with monitor.window("child") as window:
                window.add(tokens=1)
            for ask in (window.result, whole.result, monitor.summary, monitor.table):
                with pytest.raises(joules.ForkedError, match="open a new monitor"):
                    ask()
            monitor.close()

        monitor = joules.Monitor(output="run", windows_csv="rows.csv", poll=poll)
        whole, done = monitor.begin("whole"), threading.Event()
        thread = threading.Thread(target=keep_busy)
        thread.start()
        for number in range(10):
            if os.fork() == 0:
                child()
                (sys.exit if number % 2 else os._exit)(0)
            assert os.wait()[1] == 0
            time.sleep(0.5)
        done.set()
        thread.join()
        monitor.end("whole", tokens=1)
        monitor.close()
        return monitor.summary()

    for summary in (python.call(program, poll), joules.json("report", "run")):
        windows = {window["name"]: window for window in summary["windows"]}
        assert windows.keys() == {"whole", "busy"}
        assert (windows["whole"]["count"], windows["whole"]["work"]) == (1, {"tokens": 1})
        assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.03)
    assert (tmp_path / "rows.csv").read_text().count("\nwhole,") == 1
    assert fake.calls(FORKED) == 0


WORKER = """
import multiprocessing, sys
import joules

def work():
    global monitor
    monitor = monitor or joules.Monitor(output="run")
    with monitor.window("task") as task:
        task.add(items=5)

monitor = joules.Monitor(output="run") if __name__ == "__mp_main__" and sys.argv[2:] else None
if __name__ == "__main__":
    worker = multiprocessing.get_context(sys.argv[1]).Process(target=work)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
"""


@pytest.mark.parametrize("how", ["fork", "spawn", "forkserver", "spawn early", "forkserver early"])
def test_a_workers_own_monitor_is_closed_for_it(python, joules, tmp_path, how):
    (tmp_path / "worker.py").write_text(WORKER)
    assert python("worker.py", *how.split()).stderr == ""
    summary = joules.json("report", "run")
    assert [window["work"] for window in summary["windows"]] == [{"items": 5}]
    assert "cut_short" not in codes(summary)


CELL = """
import joules
monitor = joules.Monitor(windows_csv="rows.csv")
monitor.begin("left open")
for _ in monitor.iterate(range(3), "step"):
    break
"""


def test_rerunning_a_notebooks_cell_leaves_nothing_behind(python):
    def program(cell):
        import gc
        import os

        from waiting import wait_until

        def held():
            return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))

        gc.disable()
        names = {}
        exec(cell, names)
        first = held()
        for _ in range(10):
            exec(cell, names)
        wait_until(lambda: held() <= first)
        names.clear()
        return wait_until(lambda: held()[0] == 1)

    assert python.call(program, CELL)


def test_a_window_outlives_its_monitor_and_garbage_in_a_cycle_is_safe(python):
    def program():
        import gc
        import time

        import joules

        with joules.Monitor().window("step") as step:
            time.sleep(0.3)
        gc.collect()
        refusals = []

        class Owner:
            def __init__(self, monitor, window):
                self.monitor, self.window, self.cycle = monitor, window, self

            def __del__(self):
                for use in (
                    self.monitor.summary,
                    self.window.result,
                    lambda: self.monitor.begin("a"),
                ):
                    try:
                        use()
                    except joules.Error as error:
                        refusals.append(type(error).__name__)

        gc.disable()  # so that they are finalised in the order of their making
        monitor = joules.Monitor()
        Owner(monitor, monitor.begin("open"))
        del monitor
        gc.collect()
        return step.result().mean_power_w, refusals

    power_w, refusals = python.call(program)
    assert power_w == pytest.approx(100, rel=0.02)
    assert refusals == ["StateError"] * 3


@pytest.mark.parametrize("files", [{}, {"output": "job"}, {"windows_csv": "rows.csv"}], ids=str)
def test_a_dropped_monitor_waits_for_one_more_reading_only_for_its_files(python, fake, files):
    def program(files, duration_s):
        import time

        import joules

        monitor = joules.Monitor(poll=False, **files)
        time.sleep(duration_s)
        del monitor

    python.call(program, {}, 0)
    usual_count = fake.calls(COUNTER)
    python.call(program, files, 0.6)
    assert fake.calls(COUNTER) - usual_count == usual_count + bool(files)


def test_threads_lose_no_window_and_may_race_with_close(python):
    def program():
        import sys
        from concurrent.futures import ThreadPoolExecutor

        import joules

        def count(_):
            for _ in range(2000):
                monitor.begin("named")
                with monitor.window("step") as step:
                    step.add(tokens=1)
                monitor.end("named", tokens=2)

        def until_closed():
            try:
                while True:
                    with monitor.window("late") as late:
                        late.result(wait=False)
            except joules.StateError:
                return True

        sys.setswitchinterval(1e-5)
        with ThreadPoolExecutor(8) as pool, joules.Monitor() as monitor:
            list(pool.map(count, range(8)))
            racers = [pool.submit(until_closed) for _ in range(4)]
        assert all(racer.result() for racer in racers)
        windows = monitor.result().windows
        return [[windows[name].count, windows[name].work["tokens"]] for name in ("step", "named")]

    assert python.call(program) == [[16_000, 16_000], [16_000, 32_000]]


def test_daemon_threads_and_exit_handlers_may_use_a_monitor_to_the_end(python):
    def program():
        import atexit
        import json
        import threading
        import time

        atexit.register(lambda: print(json.dumps(monitor.summary()["windows"][0]["name"])))
        import joules

        def work(wait):
            while True:
                with monitor.window("step") as step:
                    pass
                step.result(wait=wait)

        monitor = joules.Monitor()
        for wait in (True, False):
            threading.Thread(target=work, args=[wait], daemon=True).start()
        time.sleep(0.3)

    run = python(python.script(program))
    assert (json.loads(run.stdout), run.stderr) == ("step", "")


def test_exit_from_a_signal_handler_inside_a_driver_call_does_not_hang(python, nvml):
    def interrupted():
        import ctypes
        import signal
        import time

        import joules

        monitor = joules.Monitor(poll=False)
        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGALRM, libc.exit)
        while True:
            signal.alarm(1)
            with monitor.window("step"):
                time.sleep(0.05)

    nvml(Gpu(rules=[hangs(from_s=1)]))
    python(python.script(interrupted), status=signal.SIGALRM, timeout=30)


def test_a_pause_is_a_gap_without_polling_too_where_there_is_no_counter(python, nvml):
    def paused():
        import subprocess
        import time

        import joules

        with joules.Monitor(poll=False) as monitor:
            time.sleep(0.5)
            subprocess.run(["sh", "-c", "kill -STOP $PPID; sleep 3; kill -CONT $PPID"], check=True)
            time.sleep(0.5)
        return monitor.summary()

    nvml(Gpu("P100", 100))
    summary = python.call(paused)
    assert not summary["complete"]
    assert summary["energy_j"] < 100 * (summary["duration_s"] - 2)
