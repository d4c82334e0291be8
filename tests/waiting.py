"""Waiting for a condition, which holds on a loaded machine where a fixed sleep would not."""

import time
from pathlib import Path


def wait_until(condition, timeout_s=30):
    """Returns the condition's first true value. A test's fast clock leaves the timeout as it is."""
    deadline = time.perf_counter() + timeout_s
    while not (value := condition()):
        assert time.perf_counter() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def state_of(pid):
    """The letter that ps shows, such as T for stopped or Z for a zombie. None once it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return None
