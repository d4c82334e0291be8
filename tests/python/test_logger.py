"""joules.Logger, with functions for destinations."""

import pytest
from fake_nvml import CAP, Gpu, lost, square, steps


def log_for(duration_s, every_s, **options):
    import time

    import joules

    rows = []
    monitor = joules.Monitor(**options)
    with monitor, joules.Logger(monitor, rows.append, every_s=every_s):
        for _ in range(4):
            with monitor.window("step") as step:
                time.sleep(duration_s / 4)
                step.add(tokens=100)
    return rows, monitor.summary()


def test_periods_add_up_to_the_whole_and_keep_to_the_truth(python, nvml):
    fake = nvml(
        Gpu("H100", square(100, 500, period_s=1.7)),
        Gpu("A100", 200, clock_mhz=steps(1000, (3, 500)), throttle=steps(0, (3, CAP))),
    )
    rows, summary = python.call(log_for, 6.5, 1)
    assert [row["joules.period_s"] for row in rows[:6]] == pytest.approx([1] * 6)
    assert sum(row["joules.period_s"] for row in rows) == pytest.approx(
        summary["duration_s"], abs=0.5
    )
    last = rows[-1]
    for name in ("gpu.0", "gpu.1", "gpu.total", "joules"):
        # The last 2 s were sent before they were final.
        for some, tolerance in ((rows[:4], 1e-6), (rows, 0.01)):
            sum_j = sum(row[f"{name}.energy_j"] for row in some)
            assert sum_j == pytest.approx(some[-1][f"{name}.energy_so_far_j"], rel=tolerance)
    assert last["gpu.total.energy_so_far_j"] == pytest.approx(fake.true_j(summary), rel=0.03)
    assert [row["gpu.1.power_w"] for row in rows] == pytest.approx([200] * len(rows), rel=0.05)
    for row, clock_mhz, capped in ((rows[0], 1000, 0), (last, 500, 1)):
        assert row["gpu.1.clock.speed"] == pytest.approx(clock_mhz)
        assert row["gpu.1.clocks_throttle_reasons.sw_power_cap"] == pytest.approx(capped)
    assert last["joules.step.joules_per.tokens"] == pytest.approx(
        fake.true_j(summary) / 400, rel=0.05
    )


def test_gpus_keep_nvidia_smis_numbers_and_a_lost_one_is_left_out(python, nvml):
    nvml(Gpu(), Gpu("A100"), Gpu("A100", rules=[lost(1)]))
    rows, _ = python.call(log_for, 4, 2, env={"CUDA_VISIBLE_DEVICES": "2,1"})
    assert {key for key in rows[-1] if key.endswith(".power_w")} == {
        *("gpu.1.power_w", "gpu.total.power_w", "joules.power_w")
    }
    assert rows[-1]["joules.complete"] == 0


def test_an_estimate_has_names_of_its_own(python):
    rows, _ = python.call(log_for, 1, 30)
    assert {key for key in rows[-1] if "energy_j" in key or "joules_per" in key} == {
        *("joules.estimate.energy_j", "joules.estimate.step.joules_per.tokens")
    }


def test_a_destination_that_fails_is_tried_again(python, nvml):
    def program():
        import warnings

        import joules
        from waiting import wait_until

        rows = []

        def flaky(row):
            rows.append(row)
            if len(rows) <= 2:
                raise ConnectionError("no route")

        with warnings.catch_warnings(record=True) as caught, joules.Monitor() as monitor:
            warnings.simplefilter("always")
            with joules.Logger(monitor, flaky, every_s=0.25) as logger:
                wait_until(lambda: len(rows) >= 4)
        return logger.failures, [str(warning.message) for warning in caught]

    nvml(Gpu())
    failures, (warning,) = python.call(program)
    assert failures == 2
    assert "no route" in warning


def test_a_destination_that_hangs_stalls_neither_sampling_nor_the_exit(python, nvml):
    def program():
        import threading
        import time

        import joules

        called = threading.Event()

        def hang(row):
            called.set()
            threading.Event().wait()

        with joules.Monitor() as monitor:
            logger = joules.Logger(monitor, hang, every_s=0.1)
            called.wait()
            with monitor.window("step"):
                time.sleep(2)
            logger.close(timeout_s=0.1)
        return monitor.summary()

    fake = nvml(Gpu("A100", 200))
    summary = python.call(program)
    assert summary["complete"]
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)


def test_a_logger_that_is_never_closed_sends_its_last_period_at_exit(python, nvml):
    def program():
        import time

        import joules

        joules.Logger(joules.Monitor(), lambda row: print(row["gpu.0.power_w"]))
        time.sleep(1)

    nvml(Gpu("A100", 200))
    assert float(python(python.script(program)).stdout) == pytest.approx(200, rel=0.05)


def test_wrong_arguments_are_refused(python):
    def program():
        import joules

        errors = []
        for to, every_s in (("run", 1), (print, 0), (print, float("nan"))):
            try:
                joules.Logger(joules.Monitor(), to, every_s=every_s)
            except (TypeError, ValueError) as error:
                errors.append(type(error).__name__)
        return errors

    assert python.call(program) == ["TypeError", "ArgumentError", "ArgumentError"]


@pytest.mark.parametrize(
    ("line", "message"),
    [("--wbname n", "--wbproj"), ("--wbname n --wbproj p --every nan", "seconds from 0.1")],
)
def test_the_wandb_command_explains_a_slip(python, line, message):
    assert message in python("-m", "joules._wandb_command", *line.split(), status=2).stderr


def test_the_wandb_command_says_what_to_install(python):
    # -S hides every installed package.
    result = python("-S", "-m", "joules._wandb_command", "--wbname=n", "--wbproj=p", status=1)
    assert "pip install wandb" in result.stderr
