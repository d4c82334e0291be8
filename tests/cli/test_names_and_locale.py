"""Names stay text, and numbers keep their decimal point, in every output."""

import csv
import json
import re
import subprocess

import pytest

import made_runs
from made_runs import AWKWARD_NAMES, awkward_run
from page_data import Page

OUTPUTS = ("--json", "out.json", "--html", "out.html", "--csv", "out.csv", "--windows-csv", "w.csv")
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.mark.parametrize(("name", "shown"), AWKWARD_NAMES)
def test_a_name_stays_text(joules, tmp_path, name, shown):
    joules("report", awkward_run(tmp_path / "plain", b"plain"), "--html", "plain.html")
    table = joules("report", awkward_run(tmp_path / "job", name), *OUTPUTS).stdout
    assert shown in table
    for text in (table, *((tmp_path / path).read_bytes().decode() for path in OUTPUTS[1::2])):
        assert not CONTROLS.search(text)

    summary = json.loads((tmp_path / "out.json").read_text())
    (window,) = summary["windows"]
    names = {*summary["command"], summary["hosts"][0]["name"], window["name"], *window["work"]}
    assert names == {name.decode(errors="replace")}

    cell = "'" + shown if shown.lstrip()[0] in "=+-@" else shown
    for path, columns in (("out.csv", ["host"]), ("w.csv", ["name", "host", "unit"])):
        with open(tmp_path / path, newline="") as file:
            assert {row[column] for row in csv.DictReader(file) for column in columns} == {cell}

    page, plain = Page(tmp_path / "out.html"), Page(tmp_path / "plain.html")
    assert (page.tags, page.attributes) == (plain.tags, plain.attributes)
    assert list(page.charts["Windows"]) == [shown]
    assert shown.strip() in page.texts


def test_numbers_ignore_the_locale(joules, tmp_path):
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True
    )
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    assert subprocess.check_output(["/usr/bin/printf", "%.1f", "2"], env=german) == b"2,0"
    recording = made_runs.short_run(tmp_path)

    def outputs(env):
        factors = ("--price", "0.25", "--pue", "1.2", "--carbon-intensity", "380.5")
        table = joules("report", recording, *OUTPUTS, *factors, env=env).stdout
        return [table, *((tmp_path / path).read_text() for path in OUTPUTS[1::2])]

    assert outputs(german) == outputs({"LC_ALL": "C"})
