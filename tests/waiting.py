"""Waiting for a condition, which holds on a loaded machine where a fixed sleep would not."""

import time


def wait_until(condition, timeout_s=30):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value
