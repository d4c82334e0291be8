"""One fast clock for a test, its fakes and its child processes."""

import os
import time

from fake_nvml import BUILD

LIBRARY = BUILD.resolve() / "tests/fakes/clock/libfast_clock.so"


def speed_up(monkeypatch, speed):
    """Until the test ends, `speed` seconds pass in each real one. It is a whole number."""
    assert LIBRARY.exists(), f"{LIBRARY} is missing: run scripts/test"
    starts_ns = time.monotonic_ns(), time.time_ns()
    monkeypatch.setenv("FAST_CLOCK", "{} {} {}".format(speed, *starts_ns))
    monkeypatch.setenv("LD_PRELOAD", str(LIBRARY), prepend=os.pathsep)

    # This process has not preloaded the library, so it does the same arithmetic itself.
    def replace(name, start_ns):
        real_ns = getattr(time, f"{name}_ns")

        def fast_ns():
            return start_ns + (real_ns() - start_ns) * speed

        monkeypatch.setattr(time, f"{name}_ns", fast_ns)
        monkeypatch.setattr(time, name, lambda: fast_ns() / 1e9)

    for name, start_ns in zip(("monotonic", "time"), starts_ns):
        replace(name, start_ns)
    real_sleep = time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: real_sleep(seconds / speed))
