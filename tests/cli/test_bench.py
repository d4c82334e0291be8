"""`joules bench` as a repeater: its means, its files and its manners."""

import csv
import io
import json
import os
import signal
import statistics

import pytest
from fake_nvml import FORBIDDEN, INIT, SET_LIMIT, Gpu, slow

from bench_tools import shell
from page_data import Page
from summaries import codes
from waiting import state_of, wait_until

T95_FOR_THREE_RUNS = 4.303
COUNT = "echo >> runs; run=$(wc -l < runs)\n"


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


def test_means_are_those_of_the_true_energies(joules, nvml, tmp_path):
    fake = nvml(Gpu("A100", 300), Gpu("A100", 100))
    script = COUNT + "sleep 0.$((run * 2 + 1))"
    result = joules.json("bench", "--runs", 3, "--warmup", 1, "--csv", "runs.csv", *shell(script))
    assert (tmp_path / "runs").read_text() == "\n" * 4
    times_s = [float(row["duration_s"]) for row in rows_of(tmp_path / "runs.csv")]
    assert all(time_s > least for time_s, least in zip(times_s, (0.5, 0.7, 0.9)))
    (point,) = result["points"]
    interval_s = T95_FOR_THREE_RUNS * statistics.stdev(times_s) / 3**0.5
    assert (point["limit_w"], point["runs"]) == (None, 3)
    assert point["duration_s"] == pytest.approx(statistics.mean(times_s))
    assert point["duration_ci95_s"] == pytest.approx(interval_s, rel=1e-3)
    assert point["energy_j"] == pytest.approx(400 * statistics.mean(times_s), rel=0.02)
    assert point["energy_ci95_j"] == pytest.approx(400 * interval_s, rel=0.1)
    assert point["mean_power_w"] == pytest.approx(point["energy_j"] / point["duration_s"])
    assert result["best"] == {"energy": None, "energy_delay": None, "within_slowdown": None}
    assert result["complete"]
    assert fake.calls(SET_LIMIT) == 0


def test_idle_is_taken_off(joules, nvml, tmp_path):
    fake = nvml(Gpu("T4", 20), Gpu("T4", 10))
    words = ("--runs", 1, "--idle", 0.6, "--csv", "runs.csv")
    result = joules.json("bench", *words, *fake.workload((60, 2)))
    (run,) = rows_of(tmp_path / "runs.csv")
    start_s, duration_s = float(run["start_unix_s"]), float(run["duration_s"])
    true_j = fake.energy_unix_j(start_s, start_s + duration_s)
    (point,) = result["points"]
    assert result["idle_power_w"] == pytest.approx(30, rel=0.02)
    assert point["energy_above_idle_j"] == pytest.approx(true_j - 30 * duration_s, rel=0.1)
    assert point["energy_ci95_j"] is None
    assert "single_run" in codes(result)


def test_cooldown_lies_between_the_runs(joules, nvml, tmp_path):
    nvml(Gpu("A100"))
    joules("bench", "--runs", 2, "--cooldown", 1, "--csv", "runs.csv", "true")
    first, second = rows_of(tmp_path / "runs.csv")
    assert float(second["start_unix_s"]) - float(first["start_unix_s"]) > 1


def test_a_window_leaves_out_the_loading(joules, nvml):
    fake = nvml(Gpu("T4", 60))
    script = "sleep 0.5; joules mark begin gen; sleep 0.5; joules mark end gen tokens=200"
    whole = joules.json("bench", "--runs", 1, *shell(script))["points"][0]
    window = joules.json("bench", "--runs", 1, "--window", "gen", *shell(script))["points"][0]
    assert whole["duration_s"] > 1
    for point in (whole, window):
        assert point["work"] == {"tokens": 200}
        assert point["joules_per"]["tokens"] == pytest.approx(60 * point["duration_s"] / 200, 0.02)
        assert point["per_second"]["tokens"] == pytest.approx(200 / point["duration_s"])
    assert fake.limits_w() == [70]


def test_a_window_that_never_opens_is_named_with_those_that_did(joules, nvml):
    nvml(Gpu("A100"))
    script = "joules mark begin generate; joules mark end generate"
    done = joules("bench", "--warmup", 1, "--window", "gen", *shell(script), status=1)
    assert 'Warm-up 1 of 1: the window to be judged never opened; it had "generate"' in done.stderr


def test_a_failure_stops_it_and_shows_that_runs_output(joules, nvml, tmp_path):
    nvml(Gpu("A100"))
    script = COUNT + "echo said $run; echo moaned $run >&2; [ $run != 2 ] || exit 3"
    done = joules("bench", "--json", "out.json", *shell(script), status=1)
    assert "Run 2 of 5: the command failed (exit status 3)" in done.stderr
    assert "| said 2\n  | moaned 2\n" in done.stderr
    assert "said 1" not in done.stderr + done.stdout
    result = json.loads((tmp_path / "out.json").read_text())
    assert (result["points"][0]["runs"], result["complete"]) == (1, False)
    assert {"sweep_incomplete", "runs_left_out"} <= codes(result)


def test_a_failed_run_never_enters_a_mean(joules, nvml, tmp_path):
    nvml(Gpu("A100"))
    script = COUNT + "[ $run != 2 ] || kill -KILL $$; sleep 0.3"
    result = joules.json("bench", "--runs", 3, "--keep-going", "--csv", "runs.csv", *shell(script))
    first, failed, last = rows_of(tmp_path / "runs.csv")
    assert (failed["status"], failed["signal"], failed["energy_j"]) == ("failed", "9", "")
    (point,) = result["points"]
    assert (point["runs"], point["runs_left_out"]) == (2, 1)
    assert point["energy_j"] == pytest.approx(
        (float(first["energy_j"]) + float(last["energy_j"])) / 2
    )


def test_a_suspended_run_is_left_out_and_the_rest_go_on(joules, tmp_path):
    script = COUNT + "[ $run != 1 ] || { echo $$ > pid; kill -STOP $$; sleep 0.5; }"
    process = joules.start("bench", "--runs", 2, "--csv", "runs.csv", *shell(script))
    pid = int(wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
    wait_until(lambda: state_of(pid) == "T")
    os.kill(pid, signal.SIGCONT)
    assert process.wait(30) == 0
    assert [row["status"] for row in rows_of(tmp_path / "runs.csv")] == ["suspended", "ok"]


def test_nothing_but_failures_is_a_failure(joules, tmp_path):
    done = joules("bench", "--runs", 2, "-k", "--html", "page.html", "false", status=1)
    assert "no run counts" in done.stdout
    assert Page(tmp_path / "page.html").charts == {}


def test_the_page_plots_each_run_and_tells_of_throttling(joules, nvml, tmp_path):
    nvml(Gpu("A100", throttle=0x20 | 0x80))
    result = joules.json("bench", "--runs", 2, "--html", "page.html", *shell("true '</script>'"))
    assert {"thermal_throttling", "hardware_throttling"} <= codes(result)
    page = Page(tmp_path / "page.html")
    assert page.charts["Time"]["Time"]["x"] == [1, 2]
    assert any("</script>" in text for text in page.texts)


def test_a_total_that_lacks_a_gpu_never_counts(joules, nvml):
    nvml(Gpu("A100"), Gpu("A100", rules=[FORBIDDEN]))
    result = joules.json("bench", "--devices", "all", "true", status=1)
    assert (result["points"][0]["runs"], result["points"][0]["energy_j"]) == (0, None)
    assert "unreadable" in codes(result)


def test_output_is_hidden_and_input_is_empty(joules):
    script = "cat; echo to$((1 + 1))out"
    assert "to2out" not in joules("bench", "-r", 1, *shell(script)).stdout
    shown = joules("bench", "-r", 2, "-q", "--show-output", *shell(script), input="typed\n")
    assert (shown.stdout, shown.stderr) == ("to2out\n" * 2, "")


def test_progress_tells_the_time_left_and_an_estimate_is_called_one(joules):
    done = joules("bench", "--runs", 2, "--json", "-", "sleep", 0.1)
    assert json.loads(done.stdout)["estimated"]
    first, second = (line for line in done.stderr.splitlines() if line.startswith("Run "))
    assert "an estimated" in first
    assert first.endswith("s left")
    assert "left" not in second
    assert "Estimated energy" in done.stderr
    assert all(len(line) <= 80 for line in done.stderr.splitlines())


def test_sighup_under_nohup_changes_nothing(joules, tmp_path):
    process = joules.start(
        *("bench", "--runs", 2, *shell("touch began; until [ -e go ]; do sleep 0.02; done")),
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    wait_until((tmp_path / "began").exists)
    process.send_signal(signal.SIGHUP)
    (tmp_path / "go").touch()
    assert "Run 2 of 2" in process.communicate()[1]
    assert process.returncode == 0


def test_an_ignored_signal_does_not_cancel_an_interruption(joules, tmp_path):
    script = "trap 'touch asked' TERM; touch began; until [ -e go ]; do sleep 0.02; done"
    process = joules.start(
        *("bench", "--runs", 2, *shell(script)),
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    wait_until((tmp_path / "began").exists)
    process.terminate()
    wait_until((tmp_path / "asked").exists)
    process.send_signal(signal.SIGHUP)
    (tmp_path / "go").touch()
    assert process.wait(30) == -signal.SIGTERM


def test_ctrl_z_just_before_a_run_stops_joules_too(joules, nvml):
    fake = nvml(Gpu(), rules=[slow(INIT, 2)])
    # In a session of its own, its group would be an orphan, which SIGTSTP does not stop.
    job = {"start_new_session": False, "preexec_fn": os.setpgrp}
    process = joules.start("bench", "--runs", 2, "true", **job)
    wait_until(lambda: fake.calls(INIT))
    os.killpg(process.pid, signal.SIGTSTP)
    wait_until(lambda: os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOHANG))
    os.killpg(process.pid, signal.SIGCONT)
    assert process.wait(30) == 0


@pytest.mark.parametrize(
    ("words", "status", "complaint"),
    [
        ([], 2, "name a command"),
        (["--runs", "0", "true"], 2, "a whole number from 1"),
        (["--cooldown", "-1", "true"], 2, "seconds"),
        (["--max-slowdown", "%", "true"], 2, "percent"),
        (["--power-limits", "100:200", "true"], 2, "FIRST:LAST:STEP"),
        (["--power-limits", "200", "true"], 1, "needs an NVIDIA or AMD GPU"),
        (["--devices", "nvidia:7", "true"], 1, "no device"),
        (["no-such-program"], 1, "command not found"),
        (["--csv", "missing/a.csv", "true"], 1, "create its folder"),
        (["--csv", "sweep/bench.index", "true"], 1, "would overwrite bench.index"),
    ],
)
def test_a_refusal_changes_nothing(joules, tmp_path, words, status, complaint):
    (tmp_path / "old.json").write_text("precious")
    done = joules("bench", "--json", "old.json", "-o", "sweep", *words, status=status)
    assert complaint in done.stderr
    assert (tmp_path / "old.json").read_text() == "precious"
    assert list(tmp_path.glob("sweep/*")) == []
