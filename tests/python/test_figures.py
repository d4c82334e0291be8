"""Shares of requests, scope, idle draw and loaded runs."""

import csv
import os
import signal

import pytest
from fake_nvml import Gpu, square

from log_tools import table
from made_runs import write_recording
from waiting import wait_until


@pytest.mark.parametrize("spread_s", [2, 0], ids=["spread", "burst"])
def test_the_shares_of_overlapping_requests_add_up(python, nvml, tmp_path, spread_s):
    def program(spread_s):
        import asyncio
        import random

        import joules

        async def serve(number, delay_s, length_s):
            await asyncio.sleep(delay_s)
            with monitor.window("request", tags={"id": number}) as request:
                await asyncio.sleep(length_s)
            return request

        async def serve_all():
            draw = random.Random(1).uniform
            return await asyncio.gather(
                *(serve(number, draw(0, spread_s), draw(0.001, 1.5)) for number in range(1000))
            )

        with joules.Monitor(windows_csv="rows.csv") as monitor:
            requests = asyncio.run(serve_all())
            results = [request.result() for request in requests]
        shares = {each.tags["id"]: (each.share_j, each.concurrency) for each in results}
        return monitor.result().windows["request"].energy_j, shares

    nvml(Gpu("H100", square(100, 500, period_s=1.3)))
    energy_j, shares = python.call(program, spread_s)
    with open(tmp_path / "rows.csv") as file:
        rows = {row["tag.id"]: row for row in csv.DictReader(file)}
    assert set(rows) == set(shares) == set(map(str, range(1000)))
    assert sum(share_j for share_j, _ in shares.values()) == pytest.approx(energy_j, rel=0.001)
    assert sum(float(row["share_j"]) for row in rows.values()) == pytest.approx(energy_j, rel=0.001)
    for number, (_, concurrency) in shares.items():
        assert 1 <= concurrency <= 1000
        assert float(rows[number]["concurrency"]) == pytest.approx(concurrency, rel=0.001)


@pytest.mark.clock_speed(2)
@pytest.mark.parametrize(
    "options", [{"idle_power_w": 70}, {"idle_s": 3}, {"idle_s": 3, "poll": False}]
)
def test_energy_above_idle(python, nvml, options):
    def program(options):
        import time

        import fake_nvml

        import joules

        with joules.Monitor(**options) as monitor:
            assert monitor.elapsed_s < 3
            fake_nvml.set_load(270)
            time.sleep(1)
            with monitor.window("step") as step:
                step.add(tokens=100)
                time.sleep(2)
        result = step.result()
        assert 0 <= result.above_idle_uncertainty_j < result.above_idle_j
        energies_j = result.above_idle_j, result.above_idle_joules_per["tokens"] * 100
        return monitor.result().idle_power_w, *(each / result.duration_s for each in energies_j)

    nvml(Gpu("H100", 70))
    assert python.call(program, options) == pytest.approx([70, 200, 200], rel=0.05)


@pytest.mark.clock_speed(2)
def test_a_job_gets_its_share_of_a_gpu(python, nvml):
    def program():
        import time

        import fake_nvml

        import joules

        fake_nvml.set_busy(25)
        with joules.Monitor() as monitor:
            time.sleep(6)
        run = monitor.result()
        return [each.attributed_energy_j / each.energy_j for each in (run, run.gpus[0])]

    nvml(Gpu("H100", 400)).set_busy(os.getppid(), 75)
    assert python.call(program) == pytest.approx([0.25, 0.25], abs=0.05)


def test_ctrl_c_does_not_wait_for_the_idle_time(python, nvml, tmp_path):
    nvml(Gpu())
    process = python.start("-c", "import joules; joules.Monitor(idle_s=3600, windows_csv='w.csv')")
    wait_until(lambda: (tmp_path / "w.csv").exists() and (tmp_path / "w.csv").read_text())
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]


def test_bad_choices_are_refused(python):
    def program():
        import pytest

        import joules

        for options, words in [
            ({"scope": "gpu"}, "accelerators, cpu or system"),
            ({"idle_power_w": -1}, "idle power must be"),
            ({"idle_s": 0.5}, "1 to 3600 s"),
            ({"idle_s": 5, "idle_power_w": 70}, "only one"),
        ]:
            with pytest.raises(joules.ArgumentError, match=words):
                joules.Monitor(**options)
        with pytest.raises(joules.ArgumentError, match="flop=-1"):
            joules.load("job", work={"flop": -1})
        with pytest.raises(joules.OpenError, match="absent"):
            joules.load("absent")

    python.call(program)


def test_the_scope_is_chosen_live_or_afterwards(python, nvml, node):
    def program():
        import time

        import joules

        with joules.Monitor(scope="cpu", output="job") as monitor:
            time.sleep(2)
        results = monitor.result(), joules.load("job", scope="accelerators").result()
        return {result.scope: result.mean_power_w for result in results}

    nvml(Gpu(load_w=300))
    node.rapl("intel-rapl:0", "package-0", 90)
    assert python.call(program) == pytest.approx({"cpu": 90, "accelerators": 300}, rel=0.05)


def test_a_log_is_loaded_with_work_windows_and_an_idle_draw(python, tmp_path):
    def program():
        import pathlib
        import pickle

        import pytest

        import joules

        path = pathlib.Path("log.csv")
        run = joules.load(path, idle_power_w=70, work={"flop": 1e18}, windows="w.csv").result()
        assert (run.final, run.idle_power_w, run.work) == (True, 70, {"flop": 1e18})
        assert (run.energy_j, run.above_idle_j) == pytest.approx((2000, 1300))
        assert run.joules_per["flop"] * 1e18 == pytest.approx(2000)
        assert run.per_joule["flop"] == pytest.approx(5e14)
        for each in (pickle.loads(pickle.dumps(run)), run):
            assert each.windows["a"].above_idle_joules_per == pytest.approx({"tokens": 26})
        # A log does not say who used the device.
        (channel,) = run.channels.values()
        return [str(each.attributed_energy_j) for each in (run, channel)]

    (tmp_path / "log.csv").write_text(table("time_s,power_w", *(f"{i},200" for i in range(11))))
    (tmp_path / "w.csv").write_text(table("name,start,end,unit,work", "a,2,4,tokens,10"))
    assert python.call(program) == ["nan", "nan"]


def test_the_channels_of_several_hosts_stay_apart(python, tmp_path):
    def program():
        import joules

        channels = joules.load("job").result().channels
        return {name: channel.mean_power_w for name, channel in channels.items()}

    for host, power_w in (("a", 100), ("b", 300)):
        write_recording(
            tmp_path / f"job/{host}.joules",
            lambda gpu, time_s, power_w=power_w: (power_w, 1000, 50, 0),
            gpus=1,
            duration_s=5,
            step_s=0.1,
            host=host,
        )
    assert python.call(program) == pytest.approx({"a/nvidia:0": 100, "b/nvidia:0": 300})


@pytest.mark.clock_speed(2)
def test_a_program_of_many_threads_soon_has_its_share_of_the_cpus(python, node):
    """Looking at them all costs so much that readings would otherwise be a minute apart."""

    def program():
        import threading
        import time

        import joules

        done = threading.Event()
        for _ in range(1500):
            threading.Thread(target=done.wait, daemon=True).start()
        with joules.Monitor() as monitor:
            time.sleep(4)
            result = monitor.result()
        done.set()
        return result.attributed_energy_j / result.energy_j

    node.rapl("intel-rapl:0", "package-0", 90)
    assert 0 <= python.call(program) <= 1
