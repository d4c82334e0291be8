"""Bad arguments get a clear error, and a doubtful figure gets a warning."""

import itertools
import re

import pytest
from fake_nvml import POWER, Gpu, fails, lost

from made_runs import write_recording
from summaries import codes


def test_misuse_raises_a_clear_error_and_loses_nothing(python, nvml):
    def program():
        import copy

        from pytest import raises  # noqa: PT013

        import joules

        for options, error, words in [
            ({"gpus": [1]}, joules.OpenError, "no GPU 1"),
            ({"gpus": [2**32]}, joules.ArgumentError, "no GPU 4294967296"),
            ({"gpus": [-1]}, joules.ArgumentError, "no GPU -1"),
            ({"gpus": 0}, TypeError, "a list of numbers"),
            ({"gpus": "0"}, TypeError, "a list of numbers"),
            ({"gpus": [0.5]}, TypeError, "a list of numbers"),
            ({"devices": [0]}, TypeError, "each of devices must be a string"),
            ({"sources": ["amd"]}, joules.OpenError, "amd was asked for"),
            ({"sources": "nvidia,x"}, joules.OpenError, 'no source "x"'),
            ({"interval_ms": 0}, joules.ArgumentError, "1 to 60000"),
            ({"windows_csv": "absent/rows.csv"}, joules.OpenError, "absent/rows.csv"),
            ({"output": "a\0b"}, joules.ArgumentError, "NUL"),
        ]:
            with raises(error, match=words):
                joules.Monitor(**options)

        monitor = joules.Monitor()
        for name, gpus, error, words in [
            ("", None, joules.ArgumentError, "1 to 255 bytes"),
            ("é" * 128, None, joules.ArgumentError, "1 to 255 bytes"),
            ("a\0b", None, joules.ArgumentError, "NUL"),
            (print, None, TypeError, "name must be a string"),
            ("a", [], joules.ArgumentError, "at least one"),
            ("a", [1], joules.ArgumentError, "GPU 1 is not one"),
        ]:
            with raises(error, match=words):
                monitor.begin(name, gpus=gpus)
        with raises(joules.UnknownWindowError, match="no window 'a' is open"):
            monitor.end("a")

        step = monitor.window("step")
        for use in (step.result, lambda: step.add(tokens=1)):
            with raises(joules.StateError, match="has not begun"):
                use()
        with step:
            step.add(tokens=1)
            for amount in (-1, float("nan"), float("inf")):
                with raises(joules.ArgumentError, match="amount of tokens"):
                    step.add(tokens=amount)
            with raises(TypeError):
                step.add(tokens=None)
        with raises(joules.StateError, match="has ended"):
            step.add(tokens=1)
        with raises(joules.StateError, match="has been used"), step:
            pass
        for owner in (monitor, step):
            with raises(TypeError, match="cannot be copied"):
                copy.copy(owner)
        with raises(joules.ArgumentError, match="not a stretch"):
            monitor.result_between(2, 1)

        monitor.begin("step")
        with raises(joules.ArgumentError):
            monitor.end("step", tokens=-1)
        monitor.close()
        monitor.close()
        with raises(joules.StateError, match="has stopped"):
            monitor.begin("late")
        return monitor.summary()

    nvml(Gpu())
    summary = python.call(program)
    assert [(w["name"], w["count"], w["work"]) for w in summary["windows"]] == [
        ("step", 2, {"tokens": 1})
    ]
    assert "window_unended" not in codes(summary)


def warned_program(seconds):
    import math
    import time
    import warnings

    import joules

    with joules.Monitor() as monitor, monitor.window("step") as step:
        time.sleep(seconds)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result, _, summary = step.result(), step.result(), monitor.summary()
    assert all(w.category is joules.JoulesWarning and w.filename == __file__ for w in caught)
    assert math.isnan(result.energy_j) == (summary["energy_j"] is None)
    return [str(warning.message) for warning in caught], repr(result)


@pytest.mark.parametrize(
    ("gpus", "seconds", "warning", "label"),
    [
        ([], 0.3, "is an estimate", "estimated"),
        ([Gpu("P100", rules=[fails(POWER, 999)])], 0.3, "is unknown", "unknown energy"),
        ([Gpu(), Gpu(rules=[lost(from_s=1)])], 3, "is too low", "incomplete"),
    ],
)
def test_a_doubtful_figure_warns_once(python, nvml, gpus, seconds, warning, label):
    nvml(*gpus)
    (message,), text = python.call(warned_program, seconds)
    assert warning in message
    assert label in text


def test_windows_within_a_gap_that_the_counter_bridged_are_incomplete(joules, python, tmp_path):
    """A steady 100 W cannot be read from 5 s to 85 s. A recording stands in for that wait."""

    def program(summary):
        import joules
        from joules._result import doubt_about

        run = joules.Result(summary, True, {})
        return (
            run.complete,
            {name: w.complete for name, w in run.windows.items()},
            doubt_about(summary),
        )

    path = write_recording(
        tmp_path / "run.joules",
        lambda gpu, time_s: (100, 1500, 60, 0),
        gpus=1, duration_s=100, step_s=1, windows=[("before", 1, 3), ("across", 4, 20)],
    )  # fmt: skip
    seconds = itertools.count()

    def reading(_):
        time_s = next(seconds)
        return "p? e?" if 5 < time_s < 85 else f"p100 e{1000 + 100 * time_s}"

    text = path.read_text().replace("quantities=553", "quantities=557 counter_period_s=0.1")
    path.write_text(re.sub(r"p100\.0", reading, text))
    summary = joules.json("report", path)
    assert summary["energy_j"] == pytest.approx(100 * 100, rel=0.01)
    complete, windows, warning = python.call(program, summary)
    assert (complete, windows) == (True, {"before": True, "across": False})
    assert "too low" in warning


@pytest.mark.parametrize(
    ("trouble", "words"),
    [("closed", "has stopped"), ("forked", "before a fork"), ("scripted", "takes no hooks")],
)
def test_the_trainers_callback_warns_once_and_lets_training_go_on(python, nvml, trouble, words):
    def program(trouble):
        import os
        import sys
        import warnings
        from types import SimpleNamespace

        sys.modules["transformers"] = SimpleNamespace(TrainerCallback=object)
        import joules
        from joules.huggingface import EnergyCallback

        def register_hook(hook, with_kwargs):
            if trouble == "scripted":
                raise RuntimeError("a scripted model takes no hooks")
            hook(None, (), {"input_ids": [1, 2, 3]})

        monitor = joules.Monitor()
        if trouble == "closed":
            monitor.close()
        if trouble == "forked" and os.fork():
            os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
        args = SimpleNamespace(
            world_size=1, include_num_input_tokens_seen="no", torch_compile=False
        )
        state = SimpleNamespace(num_input_tokens_seen=0, log_history=[])
        model = SimpleNamespace(register_forward_pre_hook=register_hook)
        callback, logs = EnergyCallback(monitor), {"loss": 1}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            callback.on_train_begin(args, state, None)
            for _ in range(3):
                callback.on_step_begin(args, state, None, model=model)
                callback.on_step_end(args, state, None)
                callback.on_log(args, state, None, logs)
            callback.on_train_end(args, state, None)
        return logs, [str(warning.message) for warning in caught]

    nvml(Gpu())
    logs, (message,) = python.call(program, trouble)
    assert logs == {"loss": 1}
    assert words in message


def test_a_measurement_does_not_warn(python, nvml):
    nvml(Gpu())
    assert python.call(warned_program, 0.3)[0] == []


def test_measured_only_refuses_an_estimate(python):
    run = python("-c", "import joules; joules.Monitor(measured_only=True)", status=1)
    assert "OpenError: no sensor can be read" in run.stderr


def test_a_missing_library_names_the_remedy(python):
    code = "import joules; print('imported'); joules.Monitor()"
    run = python("-c", code, env={"JOULES_LIBRARY": "/absent/lib.so"}, status=1)
    assert run.stdout == "imported\n"
    assert "OpenError: cannot load libjoules (/absent/lib.so" in run.stderr


def test_the_systems_library_is_the_last_resort(python, build_dir, monkeypatch):
    monkeypatch.delenv("JOULES_LIBRARY")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(build_dir), prepend=":")
    run = python("-c", "import joules; print(joules.Monitor().channels)")
    assert "estimate" in run.stdout


def test_measuring_imports_nothing_slow(python, nvml):
    nvml(Gpu())
    code = "import joules, sys\nwith joules.Monitor().window('a'): print(*sys.modules)"
    loaded = set(python("-S", "-c", code).stdout.split())
    assert "joules" in loaded
    assert not loaded & {"typing", "json", "re", "inspect", "threading", "multiprocessing"}
