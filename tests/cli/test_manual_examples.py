"""Runs the manual's own text. The C program and the trackers are in tests/python/."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from fake_nvml import HOT, Gpu

from log_tools import save, stamp, table
from scraping import Server

ROOT = Path(__file__).resolve().parents[2]
TRAINING = """
import time
loader = [[1, 2]] * 3
def train(batch=None):
    time.sleep(0.2)
    return 100
"""


def example(page, language, containing=""):
    """The first block of that language that has those words."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
    return next(text for own, text in blocks if own == language and containing in text)


def printed(python, *pieces):
    """The last line that the program prints, as JSON."""
    return json.loads(python("-c", "\n".join([TRAINING, *pieces])).stdout.splitlines()[-1])


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_first_python_program(python, nvml, page):
    nvml(Gpu(load_w=300))
    ending = "import json; print(json.dumps(monitor.summary()['windows']))"
    (step,) = printed(python, example(page, "python"), ending)
    assert step["work"] == {"tokens": 300}
    assert step["joules_per"]["tokens"] == pytest.approx(step["duration_s"], rel=0.02)


def test_the_forms_of_a_window(python, nvml):
    nvml(Gpu())
    windows = printed(
        python,
        "import asyncio, json, joules; monitor = joules.Monitor()",
        example("docs/python.md", "python", "monitor.iterate"),
        "asyncio.run(handle(None)); monitor.close()",
        "print(json.dumps(monitor.summary()['windows']))",
    )
    assert {window["name"]: (window["count"], window["work"]) for window in windows} == {
        "step": (4, {"tokens": 512, "samples": 14}),
        "epoch": (1, {"samples": 50_000}),
        "request": (1, {}),
    }


def test_requests_and_a_loaded_run(python, joules, nvml):
    nvml(Gpu(load_w=300))
    ending = "print(rows[['tag.id', 'work.output_tokens']].values.tolist())"
    requests = example("docs/python.md", "python", "requests.csv")
    assert printed(python, "import joules, pandas", requests, ending) == [[17, 212]]

    energy_j = joules.json("run", "-o", "job", "sleep", "0.6")["energy_j"]
    flop_per_j = printed(
        python, "import joules", example("docs/python.md", "python", "joules.load")
    )
    assert flop_per_j == pytest.approx(1e18 / energy_j)


def test_moving_from_jpwr_in_python(python, nvml):
    nvml(Gpu(load_w=300))
    ending = "print(scope.df['pynvml:0'].mean())"
    power_w = printed(python, example("docs/jpwr.md", "python"), ending)
    assert power_w == pytest.approx(300, rel=0.02)


def test_marking_from_a_script(joules, nvml, monkeypatch):
    nvml(Gpu(load_w=300))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    save(joules, TRAINING + "train()", "train.py")
    script = example("docs/commands.md", "sh", "joules mark")
    (window,) = joules.json("run", "sh", "-ec", script)["windows"]
    assert (window["name"], window["work"]) == ("training", {"tokens": 52000, "samples": 400})
    assert window["mean_power_w"] == pytest.approx(300, rel=0.02)


def test_reporting_on_a_log(joules, tmp_path):
    rows = [f"{stamp(i)}, 0, 100.00 W, 40, 1410 MHz" for i in range(13)]
    save(
        joules, table("timestamp, index, power.draw, temperature.gpu, clocks.sm", *rows), "gpu.csv"
    )
    save(joules, gzip.compress(table(*rows).encode()), "gpu.log.gz")
    save(joules, example("docs/logs.md", "csv"), "phases.csv")
    script = example("docs/logs.md", "sh", "joules report")
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, text=True)
    assert re.findall(r"Energy +(\S+) ± \S+ kJ", output) == ["1.200"] * 3
    windows = json.loads((tmp_path / "energy.json").read_text())["windows"]
    assert {window["name"]: window["energy_j"] for window in windows} == pytest.approx(
        {"train": 600, "eval": 160}
    )


def test_the_sample_recording_is_sound(joules):
    summary = joules.json("report", save(joules, example("docs/formats.md", ""), "a.joules"))
    assert summary["channels"][0]["peak_power_w"] == pytest.approx(300.4)
    assert summary["windows"][0]["work"] == {"tokens": 100}
    assert {"damaged", "cut_short"}.isdisjoint(note["code"] for note in summary["notes"])


@pytest.mark.heavy
def test_the_promql_selects_what_the_server_serves(joules, nvml, tmp_path):
    """promtool plays an hour in which each counter of a real scrape rises at its true rate."""
    nvml(Gpu("GH200", 200, module_w=100), Gpu("A100", 300, throttle=HOT))
    scrapes = Server(joules).scrape_for(3)
    watts = {"nvidia:0": 200, "nvidia:0:module": 300, "nvidia:1": 300}
    series = []
    for name, labels, value in scrapes[-1].samples:
        if name.endswith("_total"):
            rate = watts[labels["channel"]] if name == "energy_joules_total" else value > 0
            pairs = ",".join(f'{key}="{text}"' for key, text in labels.items())
            series.append({"series": f"joules_{name}{{{pairs}}}", "values": f"0+{60 * rate}x70"})
    energy, heat = example("docs/live.md", "promql").splitlines()
    # The line breaks end the comments. Rounding is because promtool compares exactly.
    cases = {
        f"round(1000 * ({energy}\n))": {"labels": "{}", "value": 600},
        f"count by (channel) ({heat}\n)": {"labels": '{channel="nvidia:1"}', "value": 1},
    }
    checks = [{"expr": e, "eval_time": "70m", "exp_samples": [s]} for e, s in cases.items()]
    test = {"interval": "1m", "input_series": series, "promql_expr_test": checks}
    (tmp_path / "test.yml").write_text(json.dumps({"tests": [test]}))
    (tmp_path / "config.yml").write_text(example("docs/live.md", "yaml"))
    for words in (["test", "rules", "test.yml"], ["check", "config", "config.yml"]):
        subprocess.run(["promtool", *words], cwd=tmp_path, check=True)
