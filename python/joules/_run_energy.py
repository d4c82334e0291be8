"""The energy of a whole training: this process's, and what the checkpoint that it resumed holds."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any, NamedTuple

from joules._errors import warn
from joules._monitor import Monitor


def warn_without_raising(message: str) -> None:
    """Where warnings are errors, one must not end the training."""
    with suppress(Warning):
        warn(message)


class _Total(NamedTuple):
    """Checkpoints hold these fields by name, so later releases must still read them."""

    energy_j: float
    uncertainty_j: float
    scope: str
    estimated: bool
    complete: bool


def _read_total(saved: Any) -> _Total | None:
    try:
        total = _Total(*(saved[field] for field in _Total._fields))
        return total if all(0 <= joules < math.inf for joules in total[:2]) else None
    except (KeyError, TypeError):
        return None


class RunEnergy:
    """Counts all that `monitor` measures from now until stop(). Nothing here waits for a reading.

    Without an open monitor it can only pass on what was carried.
    """

    def __init__(self, monitor: Monitor | None, *, closes_monitor: bool) -> None:
        self._monitor = monitor if monitor and not monitor.closed else None
        self._closes_monitor = closes_monitor
        self._begin_s = monitor.elapsed_s if monitor else 0.0
        self._carried: _Total | None = None
        self._omissions: set[str] = set()
        self._stopped = False
        self._last: _Total | None = None

    def leave_out(self, what: str) -> None:
        """From now on the figure is only a part, and its keys say so."""
        if what not in self._omissions:
            self._omissions.add(what)
            warn_without_raising(f"run_energy_j is logged as partial_run_energy_j. It lacks {what}")

    def resume(self, saved: Any, *, is_current: bool = True) -> None:
        """Goes on from an earlier state(), which is not current if training went on after it."""
        self._carried = _read_total(saved)
        if self._monitor:
            self._begin_s = self._monitor.elapsed_s
        if not self._carried:
            self.leave_out("the earlier training, whose energy was not saved with it.")
        elif not (self._carried.complete and is_current):
            self.leave_out("some of the earlier training, which was not all measured.")

    def stop(self) -> None:
        if self._stopped:
            return
        self._stopped = True
        self._check_monitor()
        if self._monitor and self._closes_monitor:
            self._monitor.close()
        self._last = self._measure()

    def state(self) -> dict[str, Any]:
        """Plain values for a checkpoint. It is empty if nothing is known."""
        if total := self._total():
            return total._asdict()
        return self._carried._replace(complete=False)._asdict() if self._carried else {}

    def log_entries(self) -> dict[str, float]:
        if not (total := self._total()):
            return {}
        prefix = "estimated_" * total.estimated + "partial_" * (not total.complete)
        return {
            f"{prefix}run_energy_j": total.energy_j,
            f"{prefix}run_energy_uncertainty_j": total.uncertainty_j,
        }

    def _total(self) -> _Total | None:
        if self._stopped:
            return self._last
        self._check_monitor()
        return self._measure()

    def _check_monitor(self) -> None:
        if self._monitor and self._monitor.closed:
            self._omissions.add("the rest")  # the next window fails, which warns

    def _measure(self) -> _Total | None:
        if not self._monitor:
            return None
        own = self._monitor.result_between(self._begin_s, self._monitor.elapsed_s)
        if math.isnan(own.energy_j + own.uncertainty_j):
            return None
        energy_j, uncertainty_j = own.energy_j, own.uncertainty_j
        if carried := self._carried:
            if (carried.scope, carried.estimated) == (own.scope, own.estimated):
                energy_j += carried.energy_j
                uncertainty_j += carried.uncertainty_j  # one sensor's errors may all lean one way
            else:
                kind = "an estimate" if carried.estimated else "a measurement"
                self.leave_out(
                    f"the earlier training's {carried.energy_j:,.0f} J. That is {kind} of the scope"
                    f" {carried.scope!r} and this is not, so they cannot be added."
                )
        complete = own.complete and not self._omissions
        return _Total(energy_j, uncertainty_j, own.scope, own.estimated, complete)
