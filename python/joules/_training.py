"""What the callbacks for Hugging Face and Lightning share: their monitor, windows and logs."""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from joules._errors import Error
from joules._monitor import Monitor
from joules._result import Result
from joules._run_energy import RunEnergy, warn_without_raising
from joules._window import Window

# The steps' totals need the fit of phases, which takes some 20 ms. Logs that come too often for
# that go without them, once they have taken a second and 1% of the training's time.
TOTALS_ALLOWANCE_S, TOTALS_SHARE = 1.0, 0.01


class Ranks(NamedTuple):
    """Where the training runs, as far as this process knows without asking the others."""

    world_size: int = 1
    is_first: bool = True
    on_one_node: bool = True
    gpu: int | None = None  # this process's, if it uses exactly one
    node_gpus: Sequence[int] = ()  # those of all the ranks on this node


def count_tokens(inputs: object) -> Any:
    """A batch's tokens, perhaps as a tensor, since reading that now would wait for the GPU."""
    if not isinstance(inputs, Mapping):
        return 0
    tokens: Any = inputs.get("input_ids")
    mask = inputs.get("attention_mask")
    if not hasattr(tokens, "numel"):
        return 0
    if mask is not None and getattr(mask, "shape", None) == tokens.shape:
        return mask.count_nonzero()
    return tokens.numel()


@contextmanager
def calls_within(
    context: Callable[[], AbstractContextManager[None]], owner: object, method: str
) -> Iterator[None]:
    """Meanwhile, each call of that object's method runs in a context(). For what has no hook."""
    original, replaced = getattr(owner, method, None), vars(owner).get(method)
    if original is None:  # another release of the library
        yield
        return
    is_active = True

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        with context() if is_active else ExitStack():
            return original(*args, **kwargs)

    setattr(owner, method, wrapper)
    try:
        yield
    finally:
        is_active = False  # it stays in place if something else has wrapped it since
        if vars(owner).get(method) is wrapper:
            delattr(owner, method)
            if replaced:
                setattr(owner, method, replaced)


def _step_entries(steps: Result, *, per_token: bool) -> dict[str, float]:
    energies = {
        "energy_j": steps.energy_j,
        "energy_uncertainty_j": steps.uncertainty_j,
        "mean_power_w": steps.mean_power_w,
        "joules_per_token": steps.joules_per.get("tokens", math.nan) if per_token else math.nan,
    }
    prefix = "estimated_" if steps.estimated else ""
    entries = {prefix + key: value for key, value in energies.items()}
    entries["tokens_per_second"] = steps.per_second.get("tokens", math.nan)
    return {key: value for key, value in entries.items() if not math.isnan(value)}


class TrainingCallback:
    """A library's callback adds its hooks to this. No failure in here reaches the trainer."""

    def __init__(
        self, monitor: Monitor | None = None, *, name: str = "step", phases: bool = False
    ) -> None:
        self.monitor = monitor
        self._name = name
        self._marks_phases = phases
        self._owns_monitor = monitor is None
        self._ranks = Ranks()
        self._gpus: list[int] | None = None
        self._run: RunEnergy | None = None  # only the first rank has one
        self._step: Window | None = None
        self._phase: Window | None = None
        self._evaluation: Window | None = None
        self._wrappers = ExitStack()
        self._is_training = False
        self._has_failed = False
        self._totals_due_s = -math.inf

    def _begin_training(self, find_ranks: Callable[[], Ranks]) -> None:
        self._end_training()  # if nothing reported the exception that ended the last one
        self._is_training, self._has_failed, self._run = True, False, None
        if self._owns_monitor:
            self.monitor = None  # in case opening fails
        with self._sparing_training():
            self._ranks = ranks = find_ranks()
            if ranks.is_first:
                self._run = RunEnergy(None, closes_monitor=False)
            if not self.monitor:
                self.monitor = Monitor(gpus=None if ranks.gpu is None else [ranks.gpu])
            # One rank of many sees all of the node's GPUs, and uses one.
            self._gpus = None
            if ranks.world_size > 1 and ranks.gpu is not None and ranks.gpu in self.monitor.gpus:
                self._gpus = [ranks.gpu]
            if ranks.is_first:
                self._run = self._measure_all_ranks(self.monitor)
            if self._marks_phases and self.monitor.gpus and not self.monitor._sync:
                warn_without_raising(
                    "With sync=False, a GPU's work may fall in a later phase than the one that "
                    "queued it. Give the callback a monitor with sync=True."
                )

    def _measure_all_ranks(self, monitor: Monitor) -> RunEnergy:
        """The first rank reads the others' GPUs itself, because a collective could hang."""
        wanted = set(self._ranks.node_gpus) if self._ranks.world_size > 1 else set()
        if self._owns_monitor and not wanted <= monitor.gpus.keys():
            with suppress(Error):
                monitor = Monitor(gpus=sorted(wanted))
        run = RunEnergy(monitor, closes_monitor=self._owns_monitor)
        remedy = "For the whole job, start it with `joules run`."
        if not self._ranks.on_one_node:
            run.leave_out(f"the ranks that are not known to be on this node. {remedy}")
        elif self._gpus and not wanted <= monitor.gpus.keys():
            run.leave_out(f"the GPUs of other ranks, which this monitor does not see. {remedy}")
        return run

    def _end_training(self, error: BaseException | None = None) -> None:
        self._end_step(error=error)
        self._end_evaluation(error)
        if not self._is_training:
            return
        self._is_training = False
        with self._sparing_training():
            self._wrappers.close()
        if self._run:
            with self._sparing_training():
                self._run.stop()
        if self.monitor and self._owns_monitor:
            with self._sparing_training():
                self.monitor.close()

    def _wrap(
        self, owner: object, method: str, context: Callable[[], AbstractContextManager[None]]
    ) -> None:
        """Until the training ends."""
        with self._sparing_training():
            self._wrappers.enter_context(calls_within(context, owner, method))

    def _begin_step(self) -> None:
        self._end_step()
        self._step = self._begin_window(self._name)

    def _end_step(self, error: BaseException | None = None) -> None:
        self._end_phase(error)
        step, self._step = self._step, None
        with self._sparing_training():
            tokens = self._take_tokens()
            # After a failure the GPU may never give a count.
            if step and not error and (count := sum(map(float, tokens))):
                step.add(tokens=count)
        self._end_window(step, error)

    def _take_tokens(self) -> list[Any]:
        """The counts of this process's tokens since the last call."""
        raise NotImplementedError

    def _begin_phase(self, name: str) -> None:
        """It lasts until the next one, or the end of the step."""
        self._end_phase()
        if self._marks_phases and not self._evaluation:
            self._phase = self._begin_window(name)

    def _end_phase(self, error: BaseException | None = None) -> None:
        phase, self._phase = self._phase, None
        self._end_window(phase, error)

    def _begin_evaluation(self) -> None:
        self._end_evaluation()
        self._evaluation = self._begin_window("evaluation")

    def _end_evaluation(self, error: BaseException | None = None) -> None:
        evaluation, self._evaluation = self._evaluation, None
        self._end_window(evaluation, error)

    @contextmanager
    def _checkpointing(self) -> Iterator[None]:
        window = self._begin_window("checkpoint")
        try:
            yield
        except BaseException as error:
            self._end_window(window, error)
            raise
        self._end_window(window, None)

    def _begin_window(self, name: str) -> Window | None:
        # After the training, a closed monitor is no fault.
        if self.monitor and (self._is_training or not self.monitor.closed):
            with self._sparing_training():
                return self.monitor.window(name, gpus=self._gpus).__enter__()
        return None

    def _end_window(self, window: Window | None, error: BaseException | None) -> None:
        if window:
            with self._sparing_training():
                window.__exit__(type(error) if error else None, error, None)

    def _log_entries(self, *, needs_steps: bool) -> dict[str, float]:
        if not self.monitor or self._has_failed:
            return {}
        with self._sparing_training():
            entries = self._run.log_entries() if self._run else {}
            begin_s = time.monotonic()
            if begin_s < self._totals_due_s and not needs_steps:
                return entries
            steps = self.monitor.result().windows.get(self._name)
            due_s = max(self._totals_due_s, begin_s - TOTALS_ALLOWANCE_S / TOTALS_SHARE)
            self._totals_due_s = due_s + (time.monotonic() - begin_s) / TOTALS_SHARE
            if steps:
                # Ranks without GPUs of their own see the energy of all, but only their own tokens.
                per_token = self._ranks.world_size == 1 or self._gpus is not None
                entries.update(_step_entries(steps, per_token=per_token))
            return entries
        return {}

    def _state_of(self, run: RunEnergy | None) -> dict[str, Any]:
        with self._sparing_training():
            return run.state() if run else {}
        return {}

    @contextmanager
    def _sparing_training(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._has_failed:
                self._has_failed = True
                warn_without_raising(f"Training goes on, with no energy in its logs: {error}")
