"""Each way of making a window. A `program` runs in a process of its own, on the fake GPUs."""

import csv

import pytest
from fake_nvml import Gpu, hangs

from summaries import codes


@pytest.fixture(autouse=True)
def fake(nvml):
    return nvml(Gpu(load_w=100), Gpu(load_w=200), Gpu(load_w=400))


def test_a_window_gives_energy_per_gpu_and_per_unit(python):
    def program():
        import pickle
        import time

        import joules

        with joules.Monitor() as monitor:
            with monitor.window("step") as step:
                step.add(tokens=300, samples=2)
                time.sleep(0.6)
                step.add(tokens=200)
                assert not step.result(wait=False).final
            assert not step.result(wait=False).final
            result = pickle.loads(pickle.dumps(step.result()))
        assert (result.final, result.complete, result.estimated) == (True, True, False)
        assert (result.name, result.count, result.work) == (
            "step",
            1,
            {"tokens": 500, "samples": 2},
        )
        assert result.gpus[1] is result.channels["nvidia:1"]
        energies = [gpu.energy_j for gpu in result.gpus.values()]
        rates = result.joules_per["tokens"], result.per_second["samples"]
        return result.duration_s, result.energy_j, energies, rates, repr(result), repr(step)

    duration_s, energy_j, energies, rates, result_text, window_text = python.call(program)
    assert duration_s >= 0.6
    assert energy_j == pytest.approx(700 * duration_s, rel=0.01)
    assert energies == pytest.approx([watts * duration_s for watts in (100, 200, 400)], rel=0.01)
    assert rates == pytest.approx([energy_j / 500, 2 / duration_s])
    assert result_text.startswith("<Result 'step': ")
    assert " 700 W, " in result_text
    assert window_text == "<Window 'step': ended>"


def test_gpus_are_numbered_as_the_framework_numbers_them(python):
    def program():
        import time

        import joules

        both, first = joules.Monitor(), joules.Monitor(gpus=[0])
        with both, first, both.window("subset", gpus=[1]) as subset:
            time.sleep(0.3)
        results = both.result(), first.result(), subset.result()
        return both.gpus, [[list(result.gpus), result.mean_power_w] for result in results]

    gpus, results = python.call(program, env={"CUDA_VISIBLE_DEVICES": "2,0"})
    assert gpus == {"0": "nvidia:2", "1": "nvidia:0"}
    assert [numbers for numbers, _ in results] == [[0, 1], [0], [1]]
    assert [watts for _, watts in results] == pytest.approx([500, 400, 100], rel=0.01)


def test_named_windows_nest_overlap_and_repeat(python):
    def program():
        import threading

        import joules

        with joules.Monitor() as monitor:
            outer, other, inner = monitor.begin("a"), monitor.begin("b"), monitor.begin("a")
            theirs = []
            thread = threading.Thread(target=lambda: theirs.append(monitor.begin("a")))
            thread.start()
            thread.join()
            assert monitor.end("a", tokens=1) is inner
            assert monitor.end("a", tokens=2) is outer
            assert monitor.end("b", name=7) is other
            assert monitor.end("a") is theirs[0]
        return {name: [w.count, w.work] for name, w in monitor.result().windows.items()}

    assert python.call(program) == {"a": [3, {"tokens": 3}], "b": [1, {"name": 7}]}


def test_a_decorator_covers_the_work_of_every_kind_of_function(python):
    def program():
        import asyncio
        import inspect
        import time

        import pytest

        import joules

        monitor = joules.Monitor()

        @monitor.window("recursive")
        def countdown(number):
            """Its own."""
            time.sleep(0.02)
            return number and 1 + countdown(number - 1)

        @monitor.window("coroutine")
        async def double(number):
            await asyncio.sleep(0.05)
            return 2 * number

        @monitor.window("generator")
        def echo():
            time.sleep(0.05)
            return (yield "ready")

        events = []

        @monitor.window("asynchronous generator")
        async def stream():
            try:
                await asyncio.sleep(0.05)
                events.append((yield 1))
                yield 2
            except KeyError:
                yield "caught"
            finally:
                events.append("closed")

        class Model:
            @monitor.window("method")
            @classmethod
            def make(cls):
                time.sleep(0.05)
                return cls

        async def main():
            assert await asyncio.gather(double(1), double(2)) == [2, 4]
            assert [item async for item in stream()] == [1, 2]
            items = stream()
            assert [await items.asend(None), await items.asend("sent")] == [1, 2]
            assert await items.athrow(KeyError()) == "caught"
            await items.aclose()

        assert (countdown(2), countdown.__doc__, Model.make()) == (2, "Its own.", Model)
        assert inspect.iscoroutinefunction(double)
        asyncio.run(main())
        assert events == [None, "closed", "sent", "closed"]
        echo()  # never started, so no window
        generator = echo()
        assert next(generator) == "ready"
        with pytest.raises(StopIteration, match="back"):
            generator.send("back")
        monitor.close()
        return monitor.summary()

    summary = python.call(program)
    assert {window["name"]: window["count"] for window in summary["windows"]} == {
        "recursive": 3,
        "method": 1,
        "coroutine": 2,
        "asynchronous generator": 2,
        "generator": 1,
    }
    assert min(window["duration_s"] for window in summary["windows"]) > 0.049
    assert "window_unended" not in codes(summary)


def test_iterate_makes_a_window_of_each_item_and_counts_the_wait_for_data(python):
    def program():
        import time

        import joules

        def slow_loader():
            for size in (1, 2, 3):
                yield [0] * size
                time.sleep(0.1)

        with joules.Monitor() as monitor:
            batches = monitor.iterate(slow_loader(), "load", work=lambda b: {"samples": len(b)})
            assert [len(batch) for batch in batches] == [1, 2, 3]
            steps = monitor.iterate(range(4), "step", work={"samples": 8})
            assert len(steps) == 4
            for _epoch in range(2):
                for number in steps:
                    steps.window.add(tokens=number)
            for _ in monitor.iterate(range(9), "left early"):
                break
            assert list(monitor.iterate([], "empty")) == []
        return monitor.summary()

    summary = python.call(program)
    assert {w["name"]: (w["count"], w["work"]) for w in summary["windows"]} == {
        "load": (3, {"samples": 6}),
        "step": (8, {"samples": 64, "tokens": 12}),
        "left early": (1, {}),
    }
    assert summary["windows"][0]["duration_s"] >= 0.3
    assert "window_unended" not in codes(summary)


def test_a_result_has_the_summarys_tree(python):
    def program():
        import joules

        with joules.Monitor() as monitor:
            assert monitor.result().outside_windows is None
            with monitor.window("step"), monitor.window("forward") as forward:
                forward.add(tokens=4)
        summary = monitor.summary()
        summary["windows"][1].update(parent="step", method="unresolved", uncertainty_j=2)
        summary["windows"][1]["joules_per_uncertainty"]["tokens"] = 0.5
        summary["outside_windows"] = {
            "duration_s": 2,
            "energy_j": 400,
            "uncertainty_j": 5,
            "mean_power_w": 200,
        }
        run = joules.Result(summary, True, {})
        assert (run.parent, run.method) == (None, None)
        assert isinstance(run.outside_windows, joules.Total)
        inner = run.windows["forward"]
        assert (inner.parent, inner.method, inner.outside_windows) == ("step", "unresolved", None)
        assert inner.joules_per_uncertainty == {"tokens": 0.5}
        return repr(inner), repr(run.outside_windows)

    inner, outside = python.call(program)
    assert inner.endswith(", unresolved>")
    assert outside == "<Total: 400 ± 5 J in 2 s, 200 W>"


def test_rows_frames_and_the_recording_agree(python, joules, tmp_path):
    def program():
        import pathlib
        import time

        import joules

        with joules.Monitor(windows_csv=pathlib.Path("steps.csv"), output="run") as monitor:
            assert monitor.to_pandas().empty
            for size in monitor.iterate([10, 20, 30], 'é, "step"', work=lambda n: {"tokens": n}):
                time.sleep(size / 200)
        frames = monitor.to_pandas(), monitor.result().to_pandas()
        return [frame.to_dict("index") for frame in frames], monitor.table()

    (windows, channels), table = python.call(program)
    with open(tmp_path / "steps.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["work"] for row in rows] == ["10", "20", "30"]
    for row in rows:
        assert float(row["energy_j"]) == pytest.approx(700 * float(row["duration_s"]), rel=0.01)
    step = windows['é, "step"']
    assert (step["count"], step["work_tokens"]) == (3, 60)
    assert list(step)[-3:] == ["parent", "method", "joules_per_tokens_uncertainty"]
    assert step["joules_per_tokens_uncertainty"] == pytest.approx(step["uncertainty_j"] / 60)
    assert step["joules_per_tokens"] == pytest.approx(
        sum(float(row["energy_j"]) for row in rows) / 60
    )
    assert channels["nvidia:2"]["mean_power_w"] == pytest.approx(400, rel=0.01)
    assert "60 tokens" in table
    assert joules.json("report", "run")["windows"][0]["energy_j"] == pytest.approx(step["energy_j"])


def test_a_stretch_of_time_needs_no_window(python):
    def program():
        import time

        import joules

        with joules.Monitor(devices=["nvidia:1"]) as monitor:
            time.sleep(0.5)
        return monitor.result_between(0.1, 0.4).energy_j, monitor.elapsed_s, repr(monitor)

    energy_j, elapsed_s, text = python.call(program)
    assert energy_j == pytest.approx(60, rel=0.01)
    assert text == f"<Monitor of nvidia:1: closed after {elapsed_s:.1f} s>"


def test_edges_do_not_wait_for_a_hung_driver(python, nvml):
    def program():
        import time

        import joules

        monitor = joules.Monitor()
        time.sleep(1.3)
        for _ in range(1000):
            with monitor.window("step"):
                pass
        return monitor.result().windows["step"].count

    nvml(Gpu(rules=[hangs(from_s=1)]))
    assert python.call(program) == 1000


def test_without_polling_there_is_no_thread(python):
    def program():
        import os
        import time

        import joules

        with joules.Monitor(poll=False) as monitor, monitor.window("step") as step:
            time.sleep(5)
            threads = len(os.listdir("/proc/self/task"))
        return threads, step.result().mean_power_w

    threads, power_w = python.call(program)
    assert threads == 1
    assert power_w == pytest.approx(700, rel=0.03)


def test_a_million_windows_grow_neither_memory_nor_the_recording(python, tmp_path):
    def program():
        import resource

        import joules

        def peak_kib_after(count):
            for _ in range(count):
                with monitor.window("step") as step:
                    step.add(tokens=2)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

        with joules.Monitor(output="run") as monitor:
            peaks = peak_kib_after(500_000), peak_kib_after(500_000)
        return peaks, monitor.summary()

    (first_kib, second_kib), summary = python.call(program)
    (step,) = summary["windows"]
    assert (step["count"], step["work"]) == (1_000_000, {"tokens": 2_000_000})
    assert second_kib - first_kib < 20_000  # a handle leaked per window would make it 100,000
    recorded = sum(path.stat().st_size for path in (tmp_path / "run").iterdir())
    assert recorded < 500_000 * (summary["duration_s"] + 1)
