"""`joules report`: which files it takes, and that a recording gives the live figures."""

import csv
import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from fake_nvml import Gpu, lost, square

from log_tools import stamp
from summaries import codes


def write_log(path, watts, seconds=10, start_s=0, uuid=None):
    """A steady nvidia-smi log with a row every 100 ms."""
    lines = [f"timestamp, {'uuid' if uuid else 'index'}, power.draw [W]"]
    for row in range(10 * seconds + 1):
        lines.append(f"{stamp(start_s + row / 10)}, {uuid or 0}, {watts:.2f} W")
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def test_a_recording_gives_the_live_summary(joules, nvml, tmp_path):
    nvml(Gpu("H100", square(100, 500, 0.7)), Gpu("A100", rules=[lost(from_s=1)]), Gpu("P100"))
    live = joules("run", "-o", "job", "--json", "-", "sh", "-c", "sleep 3; exit 3", status=3)
    (recording,) = (tmp_path / "job").iterdir()
    (tmp_path / "job/slurm-1.out").write_text("other files are no concern of joules\n")
    shutil.copy(recording, tmp_path / "renamed.txt")
    for paths in (["job"], ["renamed.txt"], ["job", recording, "job/"]):
        assert joules("report", *paths, "--json", "-").stdout == live.stdout
    assert joules("report", "-", "--json", "-", input=recording.read_text()).stdout == live.stdout
    table = joules("report", "job")
    assert ("\n" + table.stdout, table.stderr) == (live.stderr, "")


def test_a_killed_run_keeps_all_but_its_last_moments(joules, nvml):
    fake = nvml(Gpu("H100", 250))
    process = joules.start("run", "-o", "job", "sh", "-c", "sleep 4; echo now; sleep 60")
    process.stdout.readline()
    killed_s = time.time()
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    summary = joules.json("report", "job")
    assert (summary["complete"], summary["exit_code"]) == (False, None)
    assert summary["start_unix_s"] + summary["duration_s"] > killed_s - 2
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)
    assert "Incomplete" in joules("report", "job").stdout


def test_two_jobs_in_one_folder_are_refused(joules):
    joules("run", "-o", "jobs", "true")
    joules("run", "-o", "jobs", "true")
    assert "2 different jobs" in joules("report", "jobs", status=1).stderr


def test_a_log_from_a_file_a_pipe_or_a_folder(joules, tmp_path):
    log = write_log(tmp_path / "logs/gpu.csv", 100)
    assert joules.json("report", log)["energy_j"] == pytest.approx(1000)
    assert joules.json("report", "-", input=log.read_text())["energy_j"] == pytest.approx(1000)
    assert joules.json("report", log, "logs", log)["energy_j"] == pytest.approx(1000)
    (tmp_path / "logs/job.sh").write_text("#!/bin/sh\necho hello\n")
    summary = joules.json("report", "logs")
    assert summary["energy_j"] == pytest.approx(1000)
    assert "file_left_out" in codes(summary)


def test_a_bare_log_is_read_as_the_options_say(joules):
    options = ["--columns", "-,power.draw", "--log-step", "500", "--sensor-timing", "100/25"]
    summary = joules.json("report", "-", *options, input="P0, 80\n" * 21)
    assert summary["energy_j"] == pytest.approx(800)
    assert summary["start_unix_s"] is None


def test_logs_are_added_only_on_request(joules, tmp_path):
    logs = write_log(tmp_path / "a.csv", 100), write_log(tmp_path / "b.csv", 50, start_s=-1)
    assert "--add-logs" in joules("report", *logs, status=1).stderr
    summary = joules.json("report", "--add-logs", "a.csv", "b.csv")
    assert summary["energy_j"] == pytest.approx(1500)
    assert summary["start_unix_s"] == joules.json("report", "b.csv")["start_unix_s"]
    assert [host["name"] for host in summary["hosts"]] == ["a.csv", "b.csv"]
    assert "logs_added" in codes(summary)


def test_the_same_time_on_one_gpu_is_never_added_twice(joules, tmp_path):
    uuid = "GPU-5c1e0000-0000-4000-8000-000000000001"
    first = write_log(tmp_path / "first.csv", 100, uuid=uuid)
    overlapping = write_log(tmp_path / "overlapping.csv", 101, start_s=5, uuid=uuid)
    later = write_log(tmp_path / "later.csv", 50, start_s=20, uuid=uuid)
    copies = write_log(tmp_path / "a.csv", 100), write_log(tmp_path / "b.csv", 100)
    for logs in ((first, overlapping), copies):
        assert "count twice" in joules("report", "--add-logs", *logs, status=1).stderr
    assert joules.json("report", "--add-logs", first, later)["energy_j"] == pytest.approx(1500)


def test_a_copy_of_a_log_with_a_uuid_and_no_dates_is_refused(joules, tmp_path):
    for name, watts in (("a.csv", 100), ("copy.csv", 100), ("other.csv", 50)):
        row = f"GPU-5c1e0000-0000-4000-8000-000000000001, {watts}.00 W\n"
        (tmp_path / name).write_text("uuid, power.draw [W]\n" + row * 11)
    words = ("report", "--add-logs", "--log-step", 1000, "a.csv")
    assert "count twice" in joules(*words, "copy.csv", status=1).stderr
    assert joules.json(*words, "other.csv")["energy_j"] == pytest.approx(1500)


def test_a_long_log_gives_every_reading_in_order(joules, tmp_path):
    log = write_log(tmp_path / "gpu.csv", 100, seconds=6000)
    result = joules("report", log, "--csv", "-")
    joules("report", log, "--csv", "new.csv")
    assert (tmp_path / "new.csv").read_text() == result.stdout
    rows = csv.DictReader(result.stdout.splitlines())
    assert [round(10 * float(row["elapsed_s"])) for row in rows] == list(range(60_001))
    assert "600.0" in result.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing.csv", "cannot read missing.csv"),
        ("empty", "empty is empty"),
        ("notes.txt", "notes.txt"),
        ("job gpu.csv", "one at a time"),
        ("job --log-step 100", "not for recordings"),
        ("gpu.csv --csv ./gpu.csv", "--csv would overwrite gpu.csv"),
        ("gpu.csv gpu.csv notes.txt --add-logs --csv new.csv", "notes.txt"),
    ],
)
def test_a_failure_names_its_cause_and_changes_no_file(joules, tmp_path, line, message):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    joules("run", "-o", "job", "true")
    write_log(tmp_path / "gpu.csv", 100)
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("Dear diary\n")
    (tmp_path / "old.json").write_text("precious")
    before = contents()
    result = joules("report", "--json", "old.json", *line.split(), status=1)
    assert message in result.stderr
    assert (result.stdout, contents()) == ("", before)


def test_an_interrupted_report_leaves_no_file(joules, tmp_path):
    log = write_log(tmp_path / "gpu.csv", 100, seconds=6000)
    process = joules.start("report", "-", "--json", "a", "--csv", "b", stdin=subprocess.PIPE)
    process.stdin.write(log.read_text())  # more than a pipe holds, so the report is under way
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == -signal.SIGINT
    assert os.listdir(tmp_path) == ["gpu.csv"]


def test_json_alone_goes_to_stdout(joules, tmp_path):
    result = joules("report", "-q", "--json", "-", write_log(tmp_path / "gpu.csv", 100))
    assert json.loads(result.stdout)["mean_power_w"] == pytest.approx(100)
    assert result.stderr == ""
