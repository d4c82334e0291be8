"""Bad arguments get a clear error, and a doubtful figure gets a warning."""

import pytest
from fake_nvml import POWER, Gpu, fails, lost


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
    assert "window_unended" not in [note["code"] for note in summary["notes"]]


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
