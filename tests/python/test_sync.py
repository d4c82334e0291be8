"""Windows wait for a framework's queued work, and do the framework no harm."""

import pytest
from fake_nvml import Gpu


@pytest.fixture(autouse=True)
def fake(nvml):
    return nvml(Gpu(), Gpu(), Gpu())


@pytest.mark.parametrize("name", ["Torch", "Jax", "Cupy"])
def test_only_gpus_that_are_measured_and_in_use_are_waited_for(python, name):
    def program(name):
        import collections
        import contextlib
        import warnings

        import fake_frameworks

        import joules

        def waits(window, error=None):
            before = collections.Counter(framework.waits)
            with contextlib.suppress(KeyError), window:
                if error:
                    raise error
            return sorted((collections.Counter(framework.waits) - before).elements())

        warnings.simplefilter("error")
        monitor, quiet = joules.Monitor(), joules.Monitor(sync=False)
        framework = getattr(fake_frameworks, name)()
        found = {"not started": waits(monitor.window("a"))}
        framework.use(0, 2)
        found["in use"] = waits(monitor.window("a"))
        found["window's subset"] = waits(monitor.window("a", gpus=[1, 2]))
        found["monitor's subset"] = waits(joules.Monitor(gpus=[0]).window("a"))
        found["off"] = waits(quiet.window("a")) + waits(monitor.window("a", sync=False))
        found["on again"] = waits(quiet.window("a", sync=True))
        found["exception"] = waits(monitor.window("a"), KeyError())
        if name != "Jax":
            framework.capturing = True
            assert waits(monitor.window("a")) == []
        return found

    assert python.call(program, name) == {
        "not started": [],
        "in use": [0, 0, 2, 2],
        "window's subset": [2, 2],
        "monitor's subset": [0, 0],
        "off": [],
        "on again": [0, 0, 2, 2],
        "exception": [0, 2],
    }


def test_queued_work_falls_in_the_window_that_queued_it(python):
    def program():
        import time

        from fake_frameworks import Torch

        import joules

        torch = Torch()
        torch.use(0)
        with joules.Monitor() as monitor:
            torch.queued_s, before_s = 0.3, time.time()
            with monitor.window("step") as step:
                torch.queued_s = 0.2
        return step.result().start_unix_s - before_s, step.result().duration_s

    delay_s, duration_s = python.call(program)
    assert delay_s > 0.299
    assert duration_s >= 0.2


def test_one_frameworks_capture_stops_every_wait(python):
    def program():
        from fake_frameworks import Cupy, Jax, Torch

        import joules

        frameworks = Torch(), Jax(), Cupy()
        for framework in frameworks:
            framework.use(0)
        for capturing in (frameworks[0], frameworks[2]):
            capturing.capturing = True
            with joules.Monitor().window("step"):
                pass
            capturing.capturing = False
        return [framework.waits for framework in frameworks]

    assert python.call(program) == [[], [], []]


def test_a_failed_or_interrupted_wait_still_ends_the_window(python):
    def program():
        import warnings
        from unittest.mock import Mock

        import pytest
        from fake_frameworks import Torch

        import joules

        torch = Torch()
        torch.use(0)
        torch.cuda.synchronize = Mock(side_effect=[*[RuntimeError("fault")] * 3, KeyboardInterrupt])
        with joules.Monitor() as monitor, warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            with monitor.window("step"):
                pass
            with pytest.raises(KeyboardInterrupt), monitor.window("step") as step:
                pass
        assert "RuntimeError('fault')" in str(seen[0].message)
        return len(seen), repr(step), monitor.result().windows["step"].count

    assert python.call(program) == [1, "<Window 'step': ended>", 2]


def test_a_forked_child_does_not_wait_for_its_parents_jax(python):
    def program():
        import os

        from fake_frameworks import Jax

        import joules

        jax, monitor = Jax(), joules.Monitor()
        jax.use(0)
        if os.fork() == 0:
            with monitor.window("load"):
                pass
            os._exit(len(jax.waits))
        return os.wait()[1]

    assert python.call(program) == 0


@pytest.mark.heavy
def test_real_pytorch_is_neither_imported_nor_initialised(torch_python):
    def program():
        import sys
        import warnings

        import joules

        warnings.simplefilter("error", joules.JoulesWarning)
        with joules.Monitor() as monitor:
            with monitor.window("import"):
                assert "torch" not in sys.modules
                import torch
            with monitor.window("step") as step:
                step.add(tokens=torch.ones(8, dtype=torch.int64).sum())
        return torch.cuda.is_initialized(), step.result().work

    assert torch_python.call(program, timeout=300) == [False, {"tokens": 8}]


def test_pytorch_is_waited_for_on_intels_gpus(python):
    def program():
        import types

        import fake_frameworks

        import joules

        torch, waits = fake_frameworks.Torch(), []
        torch.xpu = types.SimpleNamespace(is_initialized=lambda: False)
        monitor = joules.Monitor(gpus=[0, 2])
        with monitor.window("not started"):
            torch.xpu = types.SimpleNamespace(
                is_initialized=lambda: True, device_count=lambda: 2, synchronize=waits.append
            )
        return waits

    assert python.call(program) == [0]
