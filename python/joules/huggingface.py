"""For Hugging Face transformers: a Trainer callback, and a count of generated tokens."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from transformers import TrainerCallback

from joules import Monitor, Result, Window
from joules._errors import warn

__all__ = ["EnergyCallback", "count_generated_tokens"]


def _token_ids(given: Any, default: Any) -> set[int]:
    ids = default if given is None else given
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    return set() if ids is None else {ids} if isinstance(ids, int) else set(ids)


def _generated_length(tokens: list[int], ends: set[int], pads: set[int]) -> int:
    for index, token in enumerate(tokens):
        if token in ends:
            return index + 1
    # A stop string or another criterion ends a sequence with padding alone.
    while tokens and tokens[-1] in pads:
        tokens.pop()
    return len(tokens)


def count_generated_tokens(
    model: Any,
    input_ids: Any,
    output: Any,
    *,
    eos_token_id: int | Iterable[int] | None = None,
    pad_token_id: int | None = None,
    prompt_length: int | None = None,
) -> int:
    """The tokens that model.generate(input_ids) produced in `output`, with each end token.

    The prompt and the padding after each sequence's end are left out. Give it any `eos_token_id`
    or `pad_token_id` that generate() was given. `input_ids` is None for a prompt of embeddings.
    `prompt_length` is for an encoder-decoder whose decoder had more than its start token.
    """
    if prompt_length is None and model.config.is_encoder_decoder:
        prompt_length = 1
    elif prompt_length is None:
        prompt_length = 0 if input_ids is None else input_ids.shape[-1]
    ends = _token_ids(eos_token_id, model.generation_config.eos_token_id)
    pads = _token_ids(pad_token_id, model.generation_config.pad_token_id)
    sequences = getattr(output, "sequences", output)[:, prompt_length:].tolist()
    return sum(_generated_length(tokens, ends, pads) for tokens in sequences)


class _TokenCounter:
    """Counts this process's input tokens from now until stop()."""

    def __init__(self, args: Any, state: Any, model: Any) -> None:
        self._args, self._state = args, state
        self._seen_before = state.num_input_tokens_seen
        self._counts: list[Any] = []
        self._hook = None
        self._trainer_counts = args.include_num_input_tokens_seen not in (False, None, "no")
        if self._trainer_counts:
            return
        if args.torch_compile:  # a hook would become part of the graph
            warn("To count tokens with torch_compile, set include_num_input_tokens_seen.")
            return
        counts = self._counts

        def count(_model: object, _args: object, inputs: dict[str, Any]) -> None:
            tokens, mask = inputs.get("input_ids"), inputs.get("attention_mask")
            if tokens is None or not hasattr(tokens, "numel"):
                return
            if mask is not None and getattr(mask, "shape", None) == tokens.shape:
                counts.append(mask.count_nonzero())  # reading it now would wait for the GPU
            else:
                counts.append(tokens.numel())

        self._hook = model.register_forward_pre_hook(count, with_kwargs=True)

    def stop(self) -> float:
        if self._hook:
            self._hook.remove()
        if self._trainer_counts:  # it adds up all the ranks' tokens
            seen = self._state.num_input_tokens_seen - self._seen_before
            return float(seen / self._args.world_size)
        return sum(map(float, self._counts))


def _log_entries(steps: Result, *, per_token: bool) -> dict[str, float]:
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


def _gpus_of_rank(args: Any) -> list[int] | None:
    """One rank of many sees all of the node's GPUs, and uses one."""
    if args.world_size > 1 and args.device.type == "cuda":
        return [args.device.index or 0]
    return None


class EnergyCallback(TrainerCallback):  # type: ignore[misc]
    """Makes a window of each optimiser step, and adds the steps' totals so far to Trainer's logs.

    Without a `monitor`, each train() opens one, which stays in `monitor` afterwards.
    If measuring fails, it warns and adds nothing more to the logs. Training goes on.
    """

    def __init__(self, monitor: Monitor | None = None, *, name: str = "step") -> None:
        self.monitor = monitor
        self._name = name
        self._owns_monitor = monitor is None
        self._gpus: list[int] | None = None
        self._window: Window | None = None
        self._counter: _TokenCounter | None = None
        self._has_failed = False

    def add_to(self, trainer: Any) -> EnergyCallback:
        """Puts it first, so that TensorBoard, W&B and the other reporters see what it logs."""
        trainer.callback_handler.callbacks.insert(0, self)
        return self

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._end_step()  # if an exception ended the last train()
        self._has_failed = False
        with self._sparing_training():
            self._gpus = _gpus_of_rank(args)
            if self._owns_monitor:
                self.monitor = None  # in case opening fails
                self.monitor = Monitor(gpus=self._gpus)
            if self.monitor and not set(self._gpus or ()) <= self.monitor.gpus.keys():
                self._gpus = None

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._end_step()
        if self.monitor:
            with self._sparing_training():
                self._window = self.monitor.window(self._name, gpus=self._gpus).__enter__()
                self._counter = _TokenCounter(args, state, kwargs["model"])

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._end_step()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        is_of_training = logs and logs.keys() & {"loss", "train_loss"}
        if not self.monitor or self._has_failed or not is_of_training:
            return
        with self._sparing_training():
            if steps := self.monitor.result().windows.get(self._name):
                # Ranks without GPUs of their own see the energy of all, but only their own tokens.
                per_token = args.world_size == 1 or self._gpus is not None
                entries = _log_entries(steps, per_token=per_token)
                logs.update(entries)
                if state.log_history:
                    state.log_history[-1].update(entries)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._end_step()
        if self.monitor and self._owns_monitor:
            self.monitor.close()

    def _end_step(self) -> None:
        window, counter = self._window, self._counter
        self._window = self._counter = None
        if window:
            with self._sparing_training():
                if counter and (tokens := counter.stop()):
                    window.add(tokens=tokens)
            window.__exit__(None, None, None)

    @contextmanager
    def _sparing_training(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._has_failed:
                self._has_failed = True
                warn(f"Training goes on, with no energy in its logs: {error}")
