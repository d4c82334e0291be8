"""What both trainers' callbacks share, without PyTorch. test_trainers.py has the real trainers."""

import pytest
from fake_nvml import Gpu

SAVED = {
    "energy_j": 1e6,
    "uncertainty_j": 1e4,
    "scope": "accelerators",
    "estimated": False,
    "complete": True,
}


def resume(states, has_monitor=True):
    import time
    import warnings

    import joules
    from joules._run_energy import RunEnergy

    with joules.Monitor() as monitor, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        runs = [RunEnergy(monitor if has_monitor else None, closes_monitor=False) for _ in states]
        for run, state in zip(runs, states):
            run.resume(state)
        time.sleep(0.5)
        return [(run.log_entries(), run.state()) for run in runs], len(caught)


def test_the_saved_energy_and_its_uncertainty_are_added(python, nvml):
    nvml(Gpu(load_w=300))
    ((entries, state),), warning_count = python.call(resume, [{**SAVED, "later_field": 1}])
    assert warning_count == 0
    assert 100 < entries["run_energy_j"] - 1e6 < 3000
    assert 0 < entries["run_energy_uncertainty_j"] - 1e4 < 300
    assert state["complete"]


def test_what_cannot_be_added_is_left_out_with_a_warning(python, nvml):
    nvml(Gpu(load_w=300))
    changes = [{"energy_j": value} for value in (None, "many", -1)]
    changes += [{"scope": "system"}, {"estimated": True}]
    states = [{}, [], *({**SAVED, **change} for change in changes)]
    results, warning_count = python.call(resume, states)
    assert warning_count == len(states)
    for entries, state in results:
        assert entries.keys() == {"partial_run_energy_j", "partial_run_energy_uncertainty_j"}
        assert 100 < entries["partial_run_energy_j"] < 3000
        assert not state["complete"]


def test_a_training_that_cannot_measure_passes_the_saved_energy_on_as_a_part(python):
    results, _ = python.call(resume, [SAVED, {}], False)
    assert results == [[{}, {**SAVED, "complete": False}], [{}, {}]]


def test_a_monitor_that_closes_early_gives_a_part_and_no_warning_raises(python, nvml):
    def program():
        import time
        import warnings

        import joules
        from joules._run_energy import RunEnergy

        warnings.simplefilter("error")
        with joules.Monitor() as monitor:
            run = RunEnergy(monitor, closes_monitor=False)
            time.sleep(0.5)
        run.stop()
        RunEnergy(None, closes_monitor=False).resume({})  # this warns
        return run.log_entries(), monitor.elapsed_s

    nvml(Gpu(load_w=300))
    entries, duration_s = python.call(program)
    assert entries["partial_run_energy_j"] == pytest.approx(300 * duration_s, rel=0.02)


def test_frequent_logs_spend_a_second_and_a_hundredth_on_the_steps_totals(python, nvml):
    def program():
        import time
        from types import SimpleNamespace

        import joules
        from joules import _training

        class SlowMonitor(joules.Monitor):
            def result(self):
                clock.now_s += 0.02
                return super().result()

        class Callback(_training.TrainingCallback):
            def _take_tokens(self):
                return []

        _training.time = clock = SimpleNamespace(now_s=0.0, monotonic=lambda: clock.now_s)
        callback = Callback(SlowMonitor())
        callback._begin_training(_training.Ranks)
        callback._begin_step()
        time.sleep(0.5)
        callback._end_step()
        logs = []
        while clock.now_s < 200:
            clock.now_s += 0.1
            logs.append(callback._log_entries(needs_steps=False))
        return logs, callback._log_entries(needs_steps=True)

    nvml(Gpu())
    logs, last = python.call(program)
    assert all("run_energy_j" in log for log in logs)
    assert all("energy_j" in log for log in [*logs[:50], last])
    assert 0.02 * sum("energy_j" in log for log in logs) == pytest.approx(1 + 2, abs=0.05)


def test_phases_warn_of_a_monitor_that_does_not_wait_for_the_gpu(python, nvml):
    def program():
        import warnings

        import joules
        from joules._training import Ranks, TrainingCallback

        class Callback(TrainingCallback):
            def _take_tokens(self):
                return []

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for sync, phases in ((True, True), (False, False), (False, True)):
                Callback(joules.Monitor(sync=sync), phases=phases)._begin_training(Ranks)
        return [str(each.message) for each in caught]

    nvml(Gpu())
    (message,) = python.call(program)
    assert "sync=True" in message
