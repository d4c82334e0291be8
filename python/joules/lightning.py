"""For PyTorch Lightning: a Trainer callback."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from joules._monitor import Monitor
from joules._training import Ranks, TrainingCallback, count_tokens

__all__ = ["EnergyCallback"]


def _callback_classes() -> list[type]:
    """Lightning comes under two names, and each knows only its own Callback."""
    classes = []
    for package in ("lightning.pytorch", "pytorch_lightning"):
        with suppress(ImportError):
            classes.append(importlib.import_module(package).Callback)
    if not classes:
        raise ImportError("joules.lightning needs Lightning: pip install lightning")
    return classes


def _ranks_of(trainer: Any) -> Ranks:
    ranks = Ranks(trainer.world_size, trainer.is_global_zero, trainer.num_nodes == 1)
    device = trainer.strategy.root_device
    if device.type != "cuda":
        return ranks
    return ranks._replace(gpu=device.index or 0, node_gpus=trainer.device_ids)


class EnergyCallback(TrainingCallback, *_callback_classes()):  # type: ignore[misc]
    """Logs the whole training's energy as `run_energy_j`, and the optimiser steps' as `energy_j`.

    It makes a window of each step, evaluation and checkpoint, and with `phases` of data, forward,
    backward and optimizer. Without a `monitor`, each fit() opens one, which stays in `monitor`.
    If measuring fails, it warns and adds nothing more to the logs. Training goes on.
    """

    state_key = "joules.EnergyCallback"

    def __init__(
        self, monitor: Monitor | None = None, *, name: str = "step", phases: bool = False
    ) -> None:
        super().__init__(monitor, name=name, phases=phases)
        self._tokens: list[Any] = []
        self._loaded: dict[str, Any] | None = None
        self._ended_at_step: int | None = None

    def add_to(self, trainer: Any) -> EnergyCallback:
        """As Trainer(callbacks=[...]) does. It replaces one that was added before."""
        others = [each for each in trainer.callbacks if not isinstance(each, EnergyCallback)]
        trainer.callbacks = [self, *others]
        return self

    def state_dict(self) -> dict[str, Any]:
        return self._state_of(self._run) if self._loaded is None else self._loaded

    def on_load_checkpoint(self, trainer: Any, module: Any, checkpoint: dict[str, Any]) -> None:
        """Unlike load_state_dict(), this also hears of a checkpoint that has no energy."""
        # The tuner's own checkpoint is no earlier training, and test() resumes none.
        if trainer.state.fn == "fit" and (checkpoint.get("global_step") or checkpoint.get("epoch")):
            self._loaded = checkpoint["callbacks"].get(self.state_key, {})
            if self._is_training:  # DeepSpeed and FSDP load late
                self._resume()

    def on_fit_start(self, trainer: Any, module: Any) -> None:
        # A trainer that has fitted before goes on from where it was.
        if self._loaded is None and trainer.global_step:
            is_same = trainer.global_step == self._ended_at_step
            self._loaded = self.state_dict() if is_same else {}
        self._begin_training(lambda: _ranks_of(trainer))
        self._resume()
        self._wrap(trainer, "save_checkpoint", self._checkpointing)
        if self._marks_phases:
            self._wrap(trainer.fit_loop.epoch_loop, "advance", self._fetching)
            if not module.automatic_optimization:
                self._wrap(trainer.strategy, "optimizer_step", self._stepping_manually)

    def on_train_batch_start(self, trainer: Any, module: Any, batch: Any, batch_idx: int) -> None:
        if not self._step:
            self._begin_step()
        with self._sparing_training():
            self._tokens.append(count_tokens(batch))
        self._begin_phase("forward")

    def on_before_backward(self, trainer: Any, module: Any, loss: Any) -> None:
        self._begin_phase("backward")

    def on_after_backward(self, trainer: Any, module: Any) -> None:
        if module.automatic_optimization:
            self._end_phase()
        else:
            self._begin_phase("forward")

    def on_before_optimizer_step(self, trainer: Any, module: Any, optimizer: Any) -> None:
        self._begin_phase("optimizer")

    def on_train_batch_end(self, trainer: Any, module: Any, *args: Any) -> None:
        self._end_phase()
        # These are what Lightning's own callbacks go by.
        with self._sparing_training():
            if module.automatic_optimization and trainer.fit_loop._should_accumulate():
                return
            self._end_step()
            if trainer._logger_connector.should_update_logs:
                self._log(trainer)

    def on_train_epoch_end(self, trainer: Any, module: Any) -> None:
        self._end_step()  # if the module cut the epoch short

    def on_validation_start(self, trainer: Any, module: Any) -> None:
        self._end_step()  # if gradients are being accumulated
        self._begin_evaluation()

    def on_validation_end(self, trainer: Any, module: Any) -> None:
        self._end_evaluation()

    on_test_start, on_test_end = on_validation_start, on_validation_end

    def on_fit_end(self, trainer: Any, module: Any) -> None:
        self._end_fit(trainer)

    def on_exception(self, trainer: Any, module: Any, exception: BaseException) -> None:
        self._end_fit(trainer, exception)

    def teardown(self, trainer: Any, module: Any, stage: str) -> None:
        self._end_training()  # the tuner leaves fit() with no other hook
        self._loaded = None

    def _resume(self) -> None:
        loaded, self._loaded = self._loaded, None
        if self._run and loaded is not None:
            self._run.resume(loaded)

    def _end_fit(self, trainer: Any, error: BaseException | None = None) -> None:
        was_training, self._loaded = self._is_training, None
        self._end_training(error)
        if was_training:
            self._ended_at_step = trainer.global_step
            with self._sparing_training():
                self._log(trainer)

    def _log(self, trainer: Any) -> None:
        """The module's log() would round to 32 bits, and is not allowed at the end of fit()."""
        if not trainer.is_global_zero:
            return
        if not (entries := self._log_entries(needs_steps=not self._is_training)):
            return
        for logger in trainer.loggers:
            logger.log_metrics(entries, step=trainer.fit_loop.epoch_loop._batches_that_stepped)
        if trainer.world_size == 1:  # ranks whose metrics differ could wait for each other
            import torch

            for key, value in entries.items():
                trainer.callback_metrics[key] = torch.tensor(value, dtype=torch.float64)

    def _take_tokens(self) -> list[Any]:
        tokens, self._tokens = self._tokens, []
        return tokens

    @contextmanager
    def _fetching(self) -> Iterator[None]:
        # A name nests in the step only if all of its windows do.
        self._begin_phase("accumulation_data" if self._step else "data")
        yield
        self._end_phase()

    @contextmanager
    def _stepping_manually(self) -> Iterator[None]:
        yield
        self._begin_phase("forward")
