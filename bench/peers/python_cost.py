"""python_cost.py joules|zeus COUNT prints the seconds of import and open, then of each window."""

import sys
import time


def time_joules(count: int) -> tuple[float, float]:
    began = time.perf_counter()
    import joules

    monitor = joules.Monitor(sync=False)
    opened = time.perf_counter()
    for _ in range(count):
        with monitor.window("step"):
            pass
    return opened - began, time.perf_counter() - opened


def time_zeus(count: int) -> tuple[float, float]:
    began = time.perf_counter()
    from zeus.monitor import ZeusMonitor

    monitor = ZeusMonitor(cpu_indices=[])
    opened = time.perf_counter()
    for _ in range(count):
        monitor.begin_window("step", sync_execution=False)
        monitor.end_window("step", sync_execution=False)
    return opened - began, time.perf_counter() - opened


if __name__ == "__main__":
    windows = int(sys.argv[2])
    open_s, windows_s = {"joules": time_joules, "zeus": time_zeus}[sys.argv[1]](windows)
    print(open_s, windows_s / max(windows, 1))
