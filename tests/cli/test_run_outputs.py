"""What `run` writes, and that no trouble with it reaches the command."""

import csv
import json
import os
import re
import resource
import subprocess

import pytest
from fake_nvml import Gpu, hangs

from ranks import as_rank
from waiting import wait_until


def test_with_no_sensor_the_figure_is_a_labelled_estimate(joules, tmp_path):
    result = joules("run", "--json", "out.json", "--", "stress-ng", "--cpu", "2", "-t", "5")
    summary = json.loads((tmp_path / "out.json").read_text())
    assert "  Estimate  " in result.stderr
    assert "a model, not a measurement" in result.stderr
    assert (summary["estimated"], summary["scope"]) == (True, "estimate")
    assert {channel["method"] for channel in summary["channels"]} == {"estimate"}
    assert summary["uncertainty_j"] > 0.2 * summary["energy_j"] > 0


def test_the_summary_of_two_gpus(joules, nvml):
    fake = nvml(Gpu("H100", 300, throttle=4), Gpu("A100", 100))
    result = joules("run", "--json", "-", "sleep", "2")
    summary = json.loads(result.stdout)
    assert summary["command"] == ["sleep", "2"]
    assert summary["duration_s"] >= 2
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)
    assert summary["channels"][0]["throttle"]["sw_power_cap"] == pytest.approx(1)
    assert "for 2 GPUs" in result.stderr
    assert "sw_power_cap 100%" in result.stderr
    assert max(map(len, result.stderr.splitlines())) <= 80


def test_any_bytes_in_the_command_stay_text(joules):
    result = joules("run", "--json", "-", "true", b"\xff\x1b[2J\n")
    assert json.loads(result.stdout)["command"] == ["true", "\ufffd\x1b[2J\n"]
    assert "\033" not in result.stderr


@pytest.mark.parametrize("word", ["it's", "'a b'", "", "`id`", "#1", "~", "{a,b}", "$x\\"])
def test_the_command_that_is_shown_can_be_pasted(joules, word):
    result = joules("run", "printf", "<%s>", word)
    (line,) = re.findall(r"^joules: (.*)", result.stderr, re.M)
    assert subprocess.check_output(["bash", "-c", line], text=True) == f"<{word}>"


def test_readings_are_written_as_the_command_runs(joules, nvml, tmp_path):
    nvml(Gpu("A100", 120), Gpu("A100", 240))
    path = tmp_path / "readings.csv"
    process = joules.start("run", "--csv", path, "--interval=20", "sleep", "60")
    wait_until(lambda: path.exists() and path.read_text().count("\n") > 20)
    process.terminate()
    process.wait(30)
    with open(path) as file:
        rows = [row for row in csv.DictReader(file) if row["power_w"]]
    powers = {(row["channel"], round(float(row["power_w"]))) for row in rows}
    assert powers == {("nvidia:0", 120), ("nvidia:1", 240)}


def test_instant_power_is_read_on_request(joules, nvml):
    def instant_readings(*options):
        lines = joules("run", "--csv", "-", *options, "sleep", "1").stdout.splitlines()
        return sum(bool(row["instant_power_w"]) for row in csv.DictReader(lines))

    nvml(Gpu("H100"))
    assert instant_readings() < 3 < instant_readings("--instant")


def test_a_longer_file_is_replaced_whole(joules, tmp_path):
    (tmp_path / "out.json").write_text("x" * 100_000)
    joules("run", "--json", "out.json", "true")
    assert json.loads((tmp_path / "out.json").read_text())["exit_code"] == 0


def test_an_old_summary_is_gone_before_the_command_ends(joules, tmp_path):
    path = tmp_path / "out.json"
    path.write_text("of an earlier run")
    process = joules.start("run", "--json", path, "sleep", "60")
    wait_until(lambda: path.read_text() == "")
    assert process.poll() is None


def test_a_summary_survives_a_command_that_cleans_its_folder(joules, tmp_path):
    result = joules("run", "--json", "a.json", "--csv", "b.csv", "rm", "a.json", "b.csv")
    assert json.loads((tmp_path / "a.json").read_text())["exit_code"] == 0
    assert "b.csv was removed" in result.stderr


def test_dev_stdout_follows_what_the_command_printed(joules, tmp_path):
    with open(tmp_path / "log", "w") as log:
        joules("run", "--json", "/dev/stdout", "echo", "first", stdout=log)
    first, rest = (tmp_path / "log").read_text().split("\n", 1)
    assert (first, json.loads(rest)["exit_code"]) == ("first", 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--json old --csv no/folder", "create its folder"),
        ("--json new --csv .", "name a file inside it"),
        ("--json old --csv ./old", "--json and --csv would both write"),
        ("--json - --csv -", "--json and --csv would both write"),
        ("--json new --csv old -o old/folder", "old/folder"),
        ("--json old --sources nvidia", "nvidia"),
        ("--csv input", "would overwrite the command's input"),
    ],
)
def test_a_refusal_comes_first_and_changes_no_file(joules, tmp_path, options, message):
    before = {"old": "precious", "input": "data"}
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    with open(tmp_path / "input") as stdin:
        result = joules("run", *options.split(), "touch", "ran", stdin=stdin, status=125)
    assert message in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before


def test_a_full_disk_costs_only_the_file(joules):
    options = ["--json", "/dev/full", "--csv", "/dev/full"]
    result = joules("run", *options, "sh", "-c", "sleep 1; echo done; exit 3", status=3)
    assert result.stdout == "done\n"
    assert result.stderr.count("could not write all of /dev/full: No space left") == 2
    assert "Estimate" in result.stderr


def test_a_file_size_limit_costs_only_the_files(joules, nvml):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    fake = nvml(*[Gpu()] * 8)
    options = ["--interval", "1", "-o", "recording", "--csv", "readings.csv", "--json", "-"]
    script = "until [ $(cat recording/* readings.csv | wc -c) = 120000 ]; do sleep 0.2; done"
    result = joules("run", *options, "sh", "-c", f"{script}; sleep 1", preexec_fn=limit)
    summary = json.loads(result.stdout)
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)
    assert "readings.csv: File too large" in result.stderr
    assert any("File too large" in note["text"] for note in summary["notes"])
    assert joules.json("report", "recording")["complete"] is False


def test_closed_pipes_cost_only_the_output(joules, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    script = "sleep 1; touch finished; exit 3"
    streams = {"stdout": writer, "stderr": writer}
    summary = joules.json("run", "--csv", "-", "sh", "-c", script, status=3, **streams)
    os.close(writer)
    assert summary["exit_code"] == 3
    assert (tmp_path / "finished").exists()


def test_a_stalled_reader_holds_up_only_its_own_file(joules, nvml, tmp_path):
    nvml(*[Gpu()] * 8)
    options = ["-q", "--interval", "5", "--csv", "-", "--json", "out.json"]
    process = joules.start("run", *options, "sleep", "3")
    path = tmp_path / "out.json"
    wait_until(lambda: path.exists() and path.read_text().endswith("\n}\n"))
    assert process.poll() is None
    summary = json.loads(path.read_text())
    assert summary["complete"]
    rows = list(csv.DictReader(process.stdout))
    assert {row["power_w"] for row in rows} <= {"100", ""}
    assert float(rows[-1]["elapsed_s"]) > 2.9
    assert process.wait(30) == 0


def test_a_hung_driver_does_not_keep_joules_from_ending(joules, nvml):
    nvml(Gpu(rules=[hangs(from_s=1)]))
    summary = joules.json("run", "sh", "-c", "sleep 3; exit 3", status=3, timeout=30)
    assert summary["complete"] is False


def test_ranks_get_files_of_their_own_and_only_the_first_speaks(joules, nvml, tmp_path):
    nvml(Gpu())
    options = ["-o", "job", "--json", "out.json", "--csv", "readings", "--windows-csv", os.devnull]
    ranks = [joules.start("run", *options, "true", env=as_rank(rank, 2)) for rank in (0, 1)]
    first, second = (" ".join(rank.communicate()[1].split()) for rank in ranks)
    assert "not the job's total" in first
    assert first.endswith("joules report job")
    assert second == ""
    expected = {"job", "out.0.json", "out.1.json", "readings.0", "readings.1"}
    assert set(os.listdir(tmp_path)) == expected


def test_a_rank_with_no_recording_says_how_to_get_the_total(joules):
    message = " ".join(joules("run", "true", env=as_rank(0)).stderr.split())
    assert "an estimated" in message
    assert "-o DIR" in message


def test_the_only_rank_is_a_plain_run(joules):
    assert joules.json("run", "true", env=as_rank(0, 1))["exit_code"] == 0
