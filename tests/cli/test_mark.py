"""Windows from a shell script."""

import csv
import json
import subprocess

import pytest
from fake_nvml import Gpu

SCRIPT = """
set -e
joules mark begin all
for step in 1 2 3; do
    joules mark begin step
    sleep 0.4
    joules mark end step tokens=100 samples=2.5
done
joules mark end all
"""


def test_windows_reach_the_summary_the_rows_and_the_recording(joules, nvml, tmp_path):
    nvml(Gpu("A100", 200))
    options = ["--json", "-", "--windows-csv", "live.csv", "-o", "job"]
    result = joules("run", *options, "sh", "-c", SCRIPT)
    whole, step = json.loads(result.stdout)["windows"]
    assert (whole["name"], whole["count"], step["name"], step["count"]) == ("all", 1, "step", 3)
    assert 1.2 <= step["duration_s"] < whole["duration_s"]
    assert step["energy_j"] == pytest.approx(200 * step["duration_s"], rel=0.02)
    assert step["work"] == {"tokens": 300, "samples": 7.5}
    assert step["joules_per"]["tokens"] == pytest.approx(step["energy_j"] / 300)
    assert step["per_second"]["tokens"] == pytest.approx(300 / step["duration_s"])
    assert "300 tokens: " in result.stderr

    with open(tmp_path / "live.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["name"] == "step"]
    assert [(row["unit"], row["work"]) for row in rows] == [("tokens", "100")] * 3
    assert sum(float(row["energy_j"]) for row in rows) == pytest.approx(step["energy_j"])

    assert joules.json("report", "job", "--windows-csv", "again.csv")["windows"] == [whole, step]
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "live.csv").read_text()


def test_a_name_is_only_ever_text(joules, tmp_path):
    name = '=1+1,"\033[2J\n漢'
    script = 'joules mark begin "$0" && joules mark end "$0"'
    result = joules("run", "--json", "-", "--windows-csv", "rows.csv", "sh", "-c", script, name)
    assert json.loads(result.stdout)["windows"][0]["name"] == name
    assert "\033" not in result.stderr
    with open(tmp_path / "rows.csv", encoding="utf-8") as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["'=1+1,\"\\x1b[2J\\n漢"]


def test_rows_say_when_they_are_estimates(joules):
    script = "joules mark begin a; joules mark end a"
    lines = joules("run", "--windows-csv", "-", "sh", "-c", script).stdout.splitlines()
    assert [row["estimated"] for row in csv.DictReader(lines)] == ["true"]


def test_a_mark_needs_a_run(joules):
    assert "joules run" in joules("mark", "begin", "x", status=1).stderr


def test_ending_a_window_that_is_not_open_fails(joules):
    result = joules("run", "-q", "joules", "mark", "end", "nothing", status=1)
    assert "nothing" in result.stderr


def test_tags_reach_the_rows(joules):
    script = "joules mark begin a; joules mark end a tokens=5 --tag id=17 --tag 'a b=c=d e'"
    lines = joules("run", "--windows-csv", "-", "sh", "-c", script).stdout.splitlines()
    (row,) = csv.DictReader(lines)
    assert (row["work.tokens"], row["tag.id"], row["tag.a b"]) == ("5", "17", "c=d e")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["end", "--tag=id"], "such as id=17"),
        (["end", "--tag=id=" + "x" * 256], "at most 255 bytes"),
        (["end", "--tag=id=1", "--tag=id=2"], "each key once"),
        (["end", *(f"--tag={i}=1" for i in range(9))], "at most 8 tags"),
        (["begin", "--tag=id=1"], "with 'end'"),
    ],
)
def test_a_bad_tag(joules, words, message):
    assert message in joules("mark", *words, "a", status=2).stderr


@pytest.mark.clock_speed(4)
def test_a_tag_that_comes_after_a_pipes_first_rows_is_noted(joules):
    script = "mark() { joules mark begin a; joules mark end a --tag $1; }"
    script += "; mark id=1; read _; mark late=2"
    process = joules.start("run", "--windows-csv", "-", "sh", "-c", script, stdin=subprocess.PIPE)
    assert process.stdout.readline().endswith(",concurrency,tag.id\n")
    assert "have no column" in " ".join(process.communicate("\n")[1].split())
