"""For Hugging Face transformers: a Trainer callback, and a count of generated tokens."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from transformers import TrainerCallback

from joules._errors import warn
from joules._monitor import Monitor
from joules._training import Ranks, TrainingCallback, calls_within, count_tokens

__all__ = ["EnergyCallback", "count_generated_tokens"]

STATE_KEY = "joules"
# How many ranks are on this node, from torchrun and accelerate, DeepSpeed, Open MPI and MPICH.
NODE_SIZE_NAMES = (
    "LOCAL_WORLD_SIZE",
    "LOCAL_SIZE",
    "OMPI_COMM_WORLD_LOCAL_SIZE",
    "MPI_LOCALNRANKS",
)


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
    Where the end and pad tokens are the same, a sequence that a stop string ended counts one more.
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
            counts.append(count_tokens(inputs))

        self._hook = model.register_forward_pre_hook(count, with_kwargs=True)

    def stop(self) -> list[Any]:
        if self._hook:
            self._hook.remove()
        if self._trainer_counts:  # it adds up all the ranks' tokens
            seen = self._state.num_input_tokens_seen - self._seen_before
            return [seen / self._args.world_size]
        return self._counts


class _LiveState(dict[str, Any]):
    """An entry of TrainerState that is brought up to date as Trainer writes it out.

    ExportableState would do that too. But Trainer may then replace the callback on a resume, with
    a new one that has no monitor and comes after the reporters.
    """

    read: Callable[[], dict[str, Any]] | None = None  # a copy has none

    def items(self) -> Any:
        if self.read:
            self.clear()
            self.update(self.read())
        return super().items()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(self.items()),)


def _ranks_of(args: Any) -> Ranks:
    if args.world_size == 1:
        return Ranks()
    on_node = next((int(os.environ[name]) for name in NODE_SIZE_NAMES if os.getenv(name)), 1)
    ranks = Ranks(
        args.world_size, getattr(args, "process_index", 0) == 0, on_node == args.world_size
    )
    if args.device.type != "cuda":
        return ranks
    gpu = args.device.index or 0
    return ranks._replace(gpu=gpu, node_gpus=range(gpu, gpu + on_node))


def _calling_trainer(state: Any) -> Any:
    """Hooks are not given their Trainer, and none marks the start of an evaluation or a save."""
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        caller = frame.f_locals.get("self")
        if hasattr(caller, "callback_handler") and getattr(caller, "state", None) is state:
            return caller
    return None


class EnergyCallback(TrainingCallback, TrainerCallback):  # type: ignore[misc]
    """Logs the whole training's energy as `run_energy_j`, and the optimiser steps' as `energy_j`.

    It makes a window of each step, evaluation and checkpoint, and with `phases` of data, forward,
    backward and optimizer. Without a `monitor`, each train() opens one, which stays in `monitor`.
    If measuring fails, it warns and adds nothing more to the logs. Training goes on.
    """

    def __init__(
        self, monitor: Monitor | None = None, *, name: str = "step", phases: bool = False
    ) -> None:
        super().__init__(monitor, name=name, phases=phases)
        self._counter: _TokenCounter | None = None
        self._lasting_wrappers = ExitStack()

    def add_to(self, trainer: Any) -> EnergyCallback:
        """Puts it first, so that TensorBoard, W&B and the other reporters see what it logs.

        It replaces one of the same name, as when a notebook's cell is run again.
        """
        others = []
        for callback in trainer.callback_handler.callbacks:
            if isinstance(callback, EnergyCallback) and callback._name == self._name:
                callback._end_training()
                callback._lasting_wrappers.close()
            else:
                others.append(callback)
        # A new list, because Trainer may be going through the old one.
        trainer.callback_handler.callbacks = [self, *others]
        if not self._owns_monitor:  # it is open outside train() too
            wrapper = calls_within(self._evaluating, trainer, "evaluate")
            self._lasting_wrappers.enter_context(wrapper)
        return self

    def on_init_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._join_trainer(state)

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        trainer = self._join_trainer(state)
        self._begin_training(lambda: _ranks_of(args))
        with self._sparing_training():
            self._carry_energy_in(state)
        if trainer is None:
            return
        self._wrap(trainer, "_run_epoch", self._ending_on_error)
        self._wrap(trainer, "evaluate", self._evaluating)
        self._wrap(trainer, "_save_checkpoint", self._checkpointing)
        if self._marks_phases:
            self._wrap(trainer, "get_batch_samples", self._fetching)
            self._wrap(trainer, "compute_loss", self._computing_loss)
            self._wrap(trainer, "training_step", self._training_on_batch)

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._begin_step()
        if self._step:
            with self._sparing_training():
                self._counter = _TokenCounter(args, state, kwargs["model"])

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._begin_phase("optimizer")

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._end_step()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if logs and logs.keys() & {"loss", "train_loss"}:
            # Without phases, programs can rely on `energy_j` in every log.
            entries = self._log_entries(needs_steps="train_loss" in logs or not self._marks_phases)
            logs.update(entries)
            if state.log_history:
                state.log_history[-1].update(entries)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._end_training()

    def _join_trainer(self, state: Any) -> Any:
        with self._sparing_training():
            if (trainer := _calling_trainer(state)) is not None:
                self.add_to(trainer)
            return trainer
        return None

    def _carry_energy_in(self, state: Any) -> None:
        if not (run := self._run):
            return
        entries = getattr(state, "stateful_callbacks", {})  # transformers 4.41 and later
        if getattr(state, "global_step", 0):
            saved = dict(entries.get(STATE_KEY, {}).items())
            # A training without the callback passes the entry on as it found it.
            run.resume(saved, is_current=saved.get("global_step") == state.global_step)
        entries[STATE_KEY] = live = _LiveState()
        live.read = lambda: {**self._state_of(run), "global_step": state.global_step}

    def _take_tokens(self) -> list[Any]:
        counter, self._counter = self._counter, None
        return counter.stop() if counter else []

    @contextmanager
    def _ending_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._end_training(error)
            raise

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        if self._evaluation:  # evaluate() calls itself for each of several data sets
            yield
            return
        self._begin_evaluation()
        try:
            yield
        except BaseException as error:
            self._end_evaluation(error)
            raise
        self._end_evaluation()

    @contextmanager
    def _fetching(self) -> Iterator[None]:
        self._begin_phase("data")
        yield
        self._end_phase()

    @contextmanager
    def _computing_loss(self) -> Iterator[None]:
        if self._step:
            self._begin_phase("forward")
        yield
        if self._step:
            self._begin_phase("backward")

    @contextmanager
    def _training_on_batch(self) -> Iterator[None]:
        yield
        self._end_phase()
