"""The Logger."""

from __future__ import annotations

from joules._errors import ArgumentError, warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol

    from joules._monitor import Monitor
    from joules._result import Result

    class Run(Protocol):
        def log(self, data: dict[str, Any], *, commit: bool) -> object: ...

    Destination = Callable[[dict[str, float]], object]

LEAST_EVERY_S, MOST_EVERY_S = 0.1, 86400
# Figures are final about 2 s late, or never if a driver hangs.
FINAL_AFTER_S, FINAL_PATIENCE_S, LOOK_EVERY_S = 2.0, 4.0, 0.25
# Periods that have waited this long for a slow destination are merged into one.
MOST_BEHIND_S = 30.0


def _as_function(to: Run | Destination) -> Destination:
    if callable(to):
        return to
    if not callable(getattr(to, "log", None)):
        raise TypeError(f"`to` must be a W&B run or a function that takes a dict, not {to!r}")
    # A step of our own would make W&B drop what the program then logs with its `step=`.
    return lambda metrics: to.log(metrics, commit=False)


class Logger:
    """Sends each period's means to a W&B run, or to a function that takes a dict.

    It has a thread of its own, so a destination that is slow or fails holds up nothing else.
    A period is sent once its figures are final, about 2 s after it ends.
    """

    def __init__(self, monitor: Monitor, to: Run | Destination, *, every_s: float = 30) -> None:
        import atexit
        import threading

        if not LEAST_EVERY_S <= every_s <= MOST_EVERY_S:
            raise ArgumentError(f"every_s must be {LEAST_EVERY_S} to {MOST_EVERY_S}, not {every_s}")
        self._monitor = monitor
        self._send = _as_function(to)
        self._every_s = every_s
        self._start_s = self._sent_s = monitor.elapsed_s
        self._stop_s = float("inf")
        self._stopping = threading.Event()
        self._failures = 0
        self._thread = threading.Thread(target=self._run, name="joules-logger", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def __enter__(self) -> Logger:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def failures(self) -> int:
        """How many periods could not be sent."""
        return self._failures

    def close(self, timeout_s: float = 10) -> None:
        """Sends the rest, up to now. Its last 2 s are final only if the monitor is closed."""
        import atexit

        atexit.unregister(self.close)
        # In a forked child it is not alive either.
        if not self._thread.is_alive():
            return
        self._stop_s = min(self._stop_s, self._monitor.elapsed_s)
        self._stopping.set()
        self._thread.join(timeout_s)
        if self._thread.is_alive():
            warn(
                f"The logger's destination took over {timeout_s} s, so it may lack the last period."
            )

    def _run(self) -> None:
        while self._sent_s < (end_s := self._await_period()):
            try:
                self._log(end_s)
            except Exception as error:
                self._fail(error)
            self._sent_s = end_s

    def _await_period(self) -> float:
        """Returns the end of the next period, once that is due."""
        end_s = self._sent_s + self._every_s
        self._stopping.wait(end_s + FINAL_AFTER_S - self._monitor.elapsed_s)
        stop_s = self._stop_s
        if self._monitor.closed:
            stop_s = min(stop_s, self._monitor.elapsed_s)
        behind_s = min(self._monitor.elapsed_s, stop_s) - end_s
        if behind_s > MOST_BEHIND_S:
            end_s += behind_s // self._every_s * self._every_s
        # What is left would be too short a period to mean anything.
        return stop_s if stop_s - end_s < min(self._every_s, 1) / 4 else end_s

    def _settled_result(self, end_s: float) -> Result:
        """Closing does not wait for it, since that time would count in the monitor's own result."""
        while True:
            result = self._monitor.result_between(self._sent_s, end_s)
            is_overdue = self._monitor.elapsed_s > end_s + FINAL_PATIENCE_S
            if result.final or is_overdue or self._stopping.wait(LOOK_EVERY_S):
                return result

    def _log(self, end_s: float) -> None:
        from joules._metrics import metrics_of

        period = self._settled_result(end_s)
        so_far = self._monitor.result_between(self._start_s, end_s)
        self._send(metrics_of(period, so_far, self._monitor.result()))

    def _fail(self, error: Exception) -> None:
        import contextlib

        self._failures += 1
        if self._failures == 1:
            # Where warnings are errors, this one must not end the thread.
            with contextlib.suppress(Warning):
                warn(f"A period could not be logged ({error!r}). Later ones are still tried.")
