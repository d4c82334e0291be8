"""--trace, and --join with a profiler's file."""

import gzip
import json

import pytest
from fake_nvml import Gpu, square

import trace_processor
from log_tools import save
from made_jobs import true_j, write_run, write_step
from made_runs import START_UNIX_S, short_run, stream_ns, write_recording
from made_waves import DURATION_S, HIGH_W, Sensors, write_square_wave

BASE_NS = START_UNIX_S // 7889238 * 7889238 * 10**9  # PyTorch's rule
START_US = START_UNIX_S * 10**6 - BASE_NS // 1000
ERRORS = "select name from stats where severity != 'info' and value > 0"


def traced(joules, *arguments):
    joules("report", *arguments, "--trace", "trace.json")
    return json.loads((joules.folder / "trace.json").read_text())


def counter(trace, name, unit, start_us=START_US):
    """(seconds, value) of one track."""
    events = [each for each in trace["traceEvents"] if each["ph"] == "C" and each["name"] == name]
    return [((e["ts"] - start_us) / 1e6, e["args"][unit]) for e in events if unit in e["args"]]


def area(points):
    return sum((end[0] - begin[0]) * begin[1] for begin, end in zip(points, points[1:]))


def slices(trace):
    """(name, begin_s, end_s, args) in order of their beginnings."""
    pairs = {}
    for event in trace["traceEvents"]:
        if event["ph"] in "be":
            pairs.setdefault(event["id2"]["local"], []).append(event)
    found = [
        (b["name"], (b["ts"] - START_US) / 1e6, (e["ts"] - START_US) / 1e6, b.get("args"))
        for b, e in pairs.values()
    ]
    return sorted(found, key=lambda each: each[1])


def profile(start_us=START_US + 10**6, **keys):
    events = [{"ph": "X", "name": 'a "[b]" \\', "pid": 7, "tid": 7, "ts": start_us, "dur": 5.5}]
    return {"schemaVersion": 1, "note": {"traceEvents": []}, "traceEvents": events, **keys}


def test_power_clocks_and_windows(joules, tmp_path):
    trace = traced(joules, short_run(tmp_path))
    assert trace["baseTimeNanoseconds"] == BASE_NS
    power = counter(trace, "nvidia:2", "W")
    assert (power[0][0], power[-1][0]) == (0, 60)
    assert area([each for each in power if 28 <= each[0] <= 35]) == pytest.approx(7 * 430, rel=0.01)
    assert [time_s for time_s, mhz in counter(trace, "nvidia:2", "MHz") if mhz == 1230] == [
        pytest.approx(27, abs=0.3)
    ]
    name, begin_s, end_s, args = slices(trace)[1]
    assert (name, begin_s, end_s, args["work.tokens"]) == ("train", 6, 19, 4_200_000)
    assert args["energy_j"] == pytest.approx(13 * (640 + 618 + 596 + 574), rel=0.01)
    assert args["joules_per.tokens"] == pytest.approx(args["energy_j"] / 4_200_000)


def test_a_long_run_keeps_every_reading(joules, tmp_path):
    """The timeline itself keeps only its newest 2,048 rows."""

    def state(gpu, time_s):
        return 100 + 200 * (time_s % 2 >= 1), 1000, 40, 0

    path = write_recording(tmp_path / "a.joules", state, gpus=1, duration_s=600, step_s=0.1)
    power = counter(traced(joules, path), "nvidia:0", "W")
    assert len(power) == pytest.approx(6000, abs=2)
    assert {(t % 2, w) for t, w in power if t % 1 == 0.5} == {(0.5, 100), (1.5, 300)}


@pytest.mark.parametrize("period_s", [0.7, 2.3, 9])
@pytest.mark.parametrize("window_s", [0.025, 0.1, 1])
def test_edges_do_not_overshoot_and_the_area_is_the_energy(joules, tmp_path, window_s, period_s):
    (read_w,) = write_square_wave(tmp_path / "a.joules", Sensors(window_s), period_s, gpus=1)
    power = counter(traced(joules, "a.joules"), "nvidia:0", "W", start_us=0)
    # A long average leaves seconds on end whose mean, by the counter, is beyond their readings.
    slack = 0.05 if window_s == 1 and period_s == 9 else 1e-5
    assert all((1 - slack) * min(read_w) < watts < (1 + slack) * max(read_w) for _, watts in power)
    assert area(power) == pytest.approx(joules.json("report", "a.joules")["energy_j"], rel=1e-5)


def test_the_area_is_the_counters_where_power_reads_low(joules, tmp_path):
    sensors = Sensors(0.1, gain=1.05)
    write_square_wave(tmp_path / "a.joules", sensors, 1, gpus=1, energy_j=lambda t, _: 300 * t)
    power = counter(traced(joules, "a.joules"), "nvidia:0", "W", start_us=0)
    assert area(power) == pytest.approx(1.05 * 300 * DURATION_S, rel=0.005)


def test_a_counter_shows_what_filtered_power_hides(joules, tmp_path):
    sensors = Sensors(4, counter_period_s=0.001, counter_step_s=0.1, lag_s=1.8)
    write_square_wave(tmp_path / "a.joules", sensors, 2.3, gpus=1)
    power = counter(traced(joules, "a.joules"), "nvidia:0", "W")
    assert max(watts for _, watts in power) == pytest.approx(HIGH_W, rel=0.05)


def test_readings_after_the_end_are_left_out(joules, tmp_path):
    path = write_run(tmp_path / "job", 0, 100)
    path.write_text(path.read_text().replace(f"stop {stream_ns(100)}", f"stop {stream_ns(70)}"))
    assert area(counter(traced(joules, path), "nvidia:0", "W")) == pytest.approx(true_j(0, 0, 70))


@pytest.mark.parametrize("gpus", [1, 2])
def test_a_gap_is_marked_since_a_counter_cannot_be_unknown(joules, tmp_path, gpus):
    def state(gpu, time_s):
        return None if gpu == 0 and (10 < time_s < 20 or time_s > 25) else (100, 1000, 40, 0)

    path = write_recording(tmp_path / "a.joules", state, gpus=gpus, duration_s=30, step_s=0.1)
    trace = traced(joules, path)
    assert {watts for _, watts in counter(trace, "nvidia:0", "W")} == {100}
    assert [each[:3] for each in slices(trace)] == [
        ("nvidia:0 not measured", pytest.approx(begin_s, abs=0.4), pytest.approx(end_s, abs=0.4))
        for begin_s, end_s in ((10, 20), (25, 30))
    ]


def test_steps_that_share_a_gpu_draw_it_once(joules, tmp_path):
    for step, (begin_s, end_s) in enumerate([(0, 10), (5, 15), (20, 25)]):
        write_step(tmp_path / "job", step, begin_s, end_s)
    trace = traced(joules, "job")
    power = counter(trace, "nvidia:0", "W")
    assert all(one[0] < other[0] for one, other in zip(power, power[1:]))
    assert area([each for each in power if each[0] < 15]) == pytest.approx(
        true_j(0, 0, 14.9), rel=1e-3
    )
    assert slices(trace) == [("nvidia:0 not measured", 15, 20, None)]


def test_each_host_is_a_process_on_one_clock(joules, tmp_path):
    for rank in range(2):
        place = {"host": f"node{rank}", "job": "mpi", "rank": rank, "ranks": 2}
        write_run(tmp_path / "job", 2 * rank, 5, **place)
    events = traced(joules, "job")["traceEvents"]
    titles = {each["pid"]: each["args"]["name"] for each in events if each["ph"] == "M"}
    firsts = {titles[each["pid"]]: each["ts"] for each in reversed(events) if each["ph"] == "C"}
    assert firsts == {"joules on node0": START_US, "joules on node1": START_US + 2 * 10**6}


@pytest.mark.clock_speed(4)
def test_a_live_trace_is_that_of_its_recording(joules, nvml, tmp_path):
    fake = nvml(Gpu("H100", square(100, 400, period_s=3)))
    name = 'a "b"\n</script>'
    script = 'joules mark begin "$0"; sleep 4; joules mark end "$0"'
    outputs = "-o", "job", "--trace", "live.json", "--windows-csv", "rows.csv"
    summary = joules.json("run", *outputs, "sh", "-c", script, name)
    live = json.loads((tmp_path / "live.json").read_text())
    power = counter(live, "nvidia:0", "W")
    assert area(power) == pytest.approx(fake.true_j(summary, 0), rel=0.03)
    assert area(counter(traced(joules, "job"), "nvidia:0", "W")) == pytest.approx(area(power), 1e-4)
    assert [each[0] for each in slices(live)] == [name]
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 2


@pytest.mark.parametrize(
    ("base_ns", "indent", "encoding"),
    [(BASE_NS - 10**12, None, "utf-8"), (BASE_NS, 2, "utf-8-sig"), (None, 2, "utf-8")],
)
def test_a_profile_is_joined_whole_and_gives_its_clock(joules, tmp_path, base_ns, indent, encoding):
    start_us = (START_UNIX_S * 10**9 - (base_ns or 0)) // 1000
    theirs = profile(start_us + 10**6, **({"baseTimeNanoseconds": base_ns} if base_ns else {}))
    save(joules, json.dumps(theirs, indent=indent).encode(encoding), "profile.json")
    write_run(tmp_path / "job", 0, 5)
    assert joules("report", "job", "--trace", "t.json", "--join", "profile.json").stderr == ""
    joined = json.loads((tmp_path / "t.json").read_text())
    assert {**joined, "traceEvents": joined["traceEvents"][-1:]} == theirs
    assert area(counter(joined, "nvidia:0", "W", start_us)) == pytest.approx(true_j(0, 0, 5), 1e-4)
    assert counter(joined, "nvidia:0", "W", start_us)[0][0] == 0


@pytest.mark.parametrize(
    ("theirs", "warning"),
    [
        (profile(START_US + 6 * 10**6, baseTimeNanoseconds=BASE_NS), "not profiled during"),
        (profile(5), "not profiled during"),
        (profile(0, baseTimeNanoseconds=(START_UNIX_S + 1) * 10**9), "starts in the middle"),
    ],
)
def test_a_profile_of_another_time_gets_a_warning(joules, tmp_path, theirs, warning):
    save(joules, json.dumps(theirs), "profile.json")
    write_run(tmp_path / "job", 0, 5)
    assert warning in joules("report", "job", "--trace", "t.json", "--join", "profile.json").stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(profile())[:-9], "cut short"),
        (json.dumps(profile()).replace('\\"[', '"['), "quotation mark"),
        (gzip.compress(json.dumps(profile()).encode()), "gunzip"),
        (json.dumps(profile(1e300)), "valid times"),
        (json.dumps(profile(baseTimeNanoseconds="soon")), "valid times"),
        ('{"traceEvents": []}', "export_chrome_trace"),
        ("", "export_chrome_trace"),
    ],
    ids=range(7),
)
def test_a_bad_profile_is_refused_and_nothing_is_lost(joules, tmp_path, content, cause):
    save(joules, content, "profile.json")
    old = save(joules, "old", "t.json")
    write_run(tmp_path / "job", 0, 1)
    assert (
        cause in joules("report", "job", "--trace", old, "--join", "profile.json", status=1).stderr
    )
    assert old.read_text() == "old"


def test_the_profile_is_never_overwritten(joules, tmp_path):
    path = save(joules, json.dumps(profile()), "profile.json")
    write_run(tmp_path / "job", 0, 1)
    assert "overwrite" in joules("report", "job", "--trace", path, "--join", path, status=1).stderr
    assert "needs --trace" in joules("report", "job", "--join", path, status=2).stderr
    assert "regular" in joules("report", "job", "--trace", "t", "--join", "job", status=1).stderr
    assert json.loads(path.read_text()) == profile()


@pytest.mark.heavy
def test_perfetto_shows_a_real_profile_beside_its_power(joules, torch_python, nvml, tmp_path):
    def program():
        import time

        import torch

        import joules

        with joules.Monitor(output="job") as monitor, torch.profiler.profile() as profiler:
            for step in range(3):
                with monitor.window("step"), torch.profiler.record_function("step"):
                    # These overlap one another without nesting.
                    monitor.begin("request", tags={"id": step}).add(tokens=5)
                    torch.ones(50, 50) @ torch.ones(50, 50)
                    time.sleep(0.3)
            for _ in range(3):
                time.sleep(0.05)
                monitor.end("request")
        profiler.export_chrome_trace("profile.json")

    nvml(Gpu(load_w=300, clock_mhz=1410))
    torch_python.call(program)
    assert joules("report", "job", "--trace", "t.json", "--join", "profile.json").stderr == ""
    errors, tracks, ours, theirs, tags, products = trace_processor.query(
        tmp_path / "t.json",
        ERRORS,
        "select name, avg(value) as mean from counter join counter_track on track_id ="
        " counter_track.id group by name",
        "select ts, ts + dur as until from slice where name = 'step' and category = 'joules'",
        "select ts, ts + dur as until from slice where name = 'step' and category != 'joules'",
        "select extract_arg(arg_set_id, 'args.tag.id') as id from slice where name = 'request'"
        " and dur > 0 order by ts",
        "select ts from slice where name = 'aten::matmul'",
    )
    assert errors == []
    assert dict(tracks)["nvidia:0 W"] == pytest.approx(300, rel=0.02)
    assert dict(tracks)["nvidia:0 MHz"] == 1410
    assert tags == [("0",), ("1",), ("2",)]
    assert len(ours) == len(theirs) == len(products) == 3
    # Each of their ranges lay inside our window. The two clocks agree to a millisecond.
    for own, other in zip(ours, theirs):
        assert own[0] - 1e6 < other[0] < other[1] < own[1] + 1e6
