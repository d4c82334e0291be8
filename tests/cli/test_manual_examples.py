"""Runs every fenced block of the manual.

A page's blocks run in order in one folder, on two fake H100s, beside the stand-ins of
tests/fakes/manual/. A block's first line says what happens to it:

    ```sh               bash runs it as written. `speed=8` speeds up its page's clock.
    ```python           Python runs it, with the names of stand_ins.py.
    ```text             It is what the block before it prints, apart from numbers and spacing.
                        A line of "..." stands for any lines.
    ```ANY file=NAME    It is saved as NAME first, for a command on that page to use.
    ```ANY test=NAME    The test NAME gets it from the fixture `examples`, and runs it itself.

With UPDATE_MANUAL=1, a text block that is empty or wrong is replaced by the real output. The
clock then runs slower, so that start-up does not distort the figures.
"""

import csv
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import fake_training
import pytest
from fake_clock import speed_up
from fake_nvml import HOT, LIBRARY_FOLDER, FakeNvml, Gpu
from fake_server import FakeServer, vllm

from installed import install
from log_tools import save, stamp, table
from manual import PAGES, ROOT, blocks_of
from scraping import Server

STAND_INS = ROOT / "tests/fakes/manual"
PRELUDE = "from stand_ins import *\n"
SPEED = 4
IS_UPDATING = bool(os.environ.get("UPDATE_MANUAL"))
# With its sign, and its unit's prefix, which follows from its size.
NUMBER = re.compile(r"[-+<>]?\d(?:[\d,.]*\d)?(?: [µmkMGT](?=J|W|FLOP|[gs]\b)| )?")
TRAINING = """
import json, time
loader = [[1, 2]] * 3
def train(batch=None):
    time.sleep(0.2)
    return 100
"""
TRAINER = """
import json, transformers as t
model = t.GPT2LMHeadModel(t.GPT2Config(n_layer=1, n_embd=48))
data = [{"input_ids": [1] * 64, "labels": [1] * 64}] * 16
arguments = t.TrainingArguments("out", report_to="none", save_strategy="no", use_cpu=True)
trainer = t.Trainer(model, arguments, train_dataset=data)
"""


def is_run(block):
    return block.language in ("sh", "python") and not block.marks.keys() & {"file", "test"}


def matches(shown, printed):
    def words(text):
        # A change in time has its sign in words.
        return "".join(NUMBER.sub("#", text).split()).replace("%lesstime", "%longer")

    pieces = re.split(r"^ *\.\.\.$", shown, flags=re.M)
    return re.fullmatch(".*".join(re.escape(words(piece)) for piece in pieces), words(printed))


def test_only_numbers_and_spacing_may_differ():
    assert matches("Energy 990 J (-1.5%)\n...\nend\n", "Energy  1.01 kJ (+12%)\nmore\nend")
    for wrong in ("Estimate 990 J", "Energy 990 W", "Energy unknown J", "Energy 990 J\nNote: gap"):
        assert not matches("Energy 990 J\n", wrong)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_is_left_out(page):
    tests = "".join(path.read_text() for path in ROOT.glob("tests/*/test_*.py"))
    blocks = blocks_of(page)
    assert len(re.findall("```|~~~", page.read_text())) == 2 * len(blocks), "a fence is indented"
    for before, block in zip([None, *blocks], blocks):
        if name := block.marks.get("test"):
            assert re.search(rf"^def {name}\([^)]*\bexamples\b", tests, re.M), name
        elif name := block.marks.get("file"):
            assert any(is_run(other) and name in other.text for other in blocks), name
        else:
            assert is_run(before if block.language == "text" else block), block.text


@pytest.fixture
def bash(joules, python, tmp_path, monkeypatch):
    """bash(script) gives all that it printed."""
    shutil.copytree(STAND_INS, tmp_path, dirs_exist_ok=True)
    for folder in (Path(sys.executable).parent, LIBRARY_FOLDER, STAND_INS):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("JOULES_HOST", "node1")
    runner = type(joules)("bash", tmp_path)

    def run(script, **options):
        words = ("-eo", "pipefail", "-c", script)
        done = runner(*words, status=None, stderr=subprocess.STDOUT, timeout=200, **options)
        assert done.returncode == 0, f"{script}\n{done.stdout}"
        return done.stdout

    yield run
    runner.close()


@pytest.fixture
def surroundings(nvml, python, tmp_path, monkeypatch):
    """The machines, the server and the variables that the pages speak of."""
    gpus = [fake_training.gpu()] * 2
    nvml(*gpus)
    for host in ("node1", "node2"):
        FakeNvml(tmp_path / host, *gpus)
    server = FakeServer(vllm)
    monkeypatch.setenv("SERVER", server.url.removesuffix("/metrics"))
    monkeypatch.setenv("SERVER_PID", str(python.start("-c", "import signal; signal.pause()").pid))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    yield
    server.close()


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.calm] * (page.name == "save.md"))
        for page in PAGES
        if any(map(is_run, blocks_of(page)))
    ],
)
def test_the_page_runs_as_written(page, bash, surroundings, tmp_path, monkeypatch):
    blocks = blocks_of(page)
    for block in blocks:
        if name := block.marks.get("file"):
            (tmp_path / name).write_text(PRELUDE * (block.language == "python") + block.text)
    speed = max(int(block.marks.get("speed", SPEED)) for block in blocks)
    speed_up(monkeypatch, max(speed // SPEED, 1) if IS_UPDATING else speed)
    wrong = []
    for block in blocks:
        if is_run(block) and block.language == "sh":
            printed = bash(block.text)
        elif is_run(block):
            printed = bash("python -", input=PRELUDE + block.text)
        elif block.language == "text" and not block.marks and not matches(block.text, printed):
            wrong.append((block, printed.strip("\n") + "\n"))
    for block, printed in reversed(wrong):
        assert IS_UPDATING, f"shown:\n{block.text}\nprinted:\n{printed}"
        text = page.read_text()
        page.write_text(text[: block.span[0]] + printed + text[block.span[1] :])


def test_the_readmes_first_commands(examples, bash, nvml, build_dir, tmp_path):
    """A test cannot run the tests, so it checks that CI runs both scripts."""
    nvml(Gpu(load_w=300))
    (text,) = examples
    scripts = re.findall(r"scripts/\w+", text)
    assert scripts == re.findall(r"^step (scripts/\w+) -", (ROOT / ".ci/run").read_text(), re.M)
    (tmp_path / "build").symlink_to(build_dir)
    power_w = re.search(r"Power +(\S+) W", bash(re.sub(r"scripts/\w+", "true", text)))[1]
    assert float(power_w) == pytest.approx(300, rel=0.02)


def last_line(python, *pieces):
    """What the program prints last, as JSON."""
    return json.loads(python("-c", "\n".join([TRAINING, *pieces])).stdout.splitlines()[-1])


def test_the_first_python_program(python, nvml):
    nvml(Gpu(load_w=300))
    program = next(block for block in blocks_of(PAGES[0]) if block.language == "python")
    (step,) = last_line(python, program.text, "print(json.dumps(monitor.summary()['windows']))")
    assert step["work"] == {"tokens": 300}
    assert step["joules_per"]["tokens"] == pytest.approx(step["duration_s"], rel=0.02)


def test_the_forms_of_a_window(examples, python, nvml):
    nvml(Gpu())
    windows = last_line(
        python,
        "import asyncio, joules; monitor = joules.Monitor()",
        *examples,
        "asyncio.run(handle(None)); monitor.close()",
        "print(json.dumps(monitor.summary()['windows']))",
    )
    assert {window["name"]: (window["count"], window["work"]) for window in windows} == {
        "step": (4, {"tokens": 512, "samples": 14}),
        "epoch": (1, {"samples": 50_000}),
        "request": (1, {}),
    }


def test_requests(examples, python, nvml, tmp_path):
    nvml(Gpu(load_w=300))
    python("-c", *examples)
    (row,) = csv.DictReader((tmp_path / "requests.csv").read_text().splitlines())
    assert (row["tag.id"], row["tag.status"], row["work.output_tokens"]) == ("17", "ok", "212")


def test_a_loaded_run(examples, python, joules, nvml):
    nvml(Gpu(load_w=300))
    energy_j = joules.json("run", "-o", "job", "sleep", "0.6")["energy_j"]
    assert last_line(python, "import joules", *examples) == pytest.approx(1e18 / energy_j)


def test_moving_from_jpwr_in_python(examples, python, nvml):
    nvml(Gpu(load_w=300))
    power_w = last_line(python, *examples, "print(scope.df['pynvml:0'].mean())")
    assert power_w == pytest.approx(300, rel=0.02)


def test_marking_from_a_script(examples, joules, nvml, monkeypatch):
    nvml(Gpu(load_w=300))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    save(joules, TRAINING + "train()", "train.py")
    (window,) = joules.json("run", "sh", "-ec", *examples)["windows"]
    assert (window["name"], window["work"]) == ("training", {"tokens": 52000, "samples": 400})
    assert window["mean_power_w"] == pytest.approx(300, rel=0.02)


def test_reporting_on_a_log(examples, joules, bash, tmp_path):
    script, phases = examples
    rows = [f"{stamp(i)}, 0, 100.00 W, 40, 1410 MHz" for i in range(13)]
    save(
        joules, table("timestamp, index, power.draw, temperature.gpu, clocks.sm", *rows), "gpu.csv"
    )
    save(joules, gzip.compress(table(*rows).encode()), "gpu.log.gz")
    save(joules, phases, "phases.csv")
    assert re.findall(r"Energy +(\S+) ± \S+ kJ", bash(script)) == ["1.200"] * 3
    windows = json.loads((tmp_path / "energy.json").read_text())["windows"]
    assert {window["name"]: window["energy_j"] for window in windows} == pytest.approx(
        {"train": 600, "eval": 160}
    )


def test_the_sample_recording_is_sound(examples, joules):
    summary = joules.json("report", save(joules, *examples, "a.joules"))
    assert summary["channels"][0]["peak_power_w"] == pytest.approx(300.4)
    assert summary["windows"][0]["work"] == {"tokens": 100}
    assert {"damaged", "cut_short"}.isdisjoint(note["code"] for note in summary["notes"])


def test_the_program_in_the_c_manual(examples, bash, nvml, build_dir, tmp_path):
    nvml(Gpu(load_w=300))
    program, command = examples
    (tmp_path / "program.c").write_text(program)
    folder = next(install(build_dir, tmp_path).rglob("pkgconfig"))
    bash(command, env={"PKG_CONFIG_PATH": folder})
    printed = bash(f"LD_LIBRARY_PATH=$LD_LIBRARY_PATH:{folder.parent} ./a.out")
    assert float(printed.removesuffix(" J per token\n")) > 0


@pytest.mark.heavy
def test_the_manuals_trainer_example(examples, torch_python, nvml):
    nvml(Gpu(load_w=300))
    program = "\n".join([TRAINER, *examples, "print(json.dumps(trainer.state.log_history[-1]))"])
    log = json.loads(torch_python("-c", program, timeout=500).stdout.splitlines()[-1])
    assert log["joules_per_token"] * log["tokens_per_second"] == pytest.approx(300, rel=0.02)


@pytest.mark.heavy
def test_the_manuals_lightning_example(examples, torch_python, nvml):
    nvml(Gpu(load_w=300))
    pieces = (
        "from lightning.pytorch.demos.boring_classes import BoringModel; module = BoringModel()",
        *examples,
        "print(trainer.callback_metrics['run_energy_j'] / trainer.callbacks[0].monitor.elapsed_s)",
    )
    printed = torch_python("-c", "\n".join(pieces), timeout=500).stdout
    assert float(re.findall(r"tensor\(([\d.]+)", printed)[-1]) == pytest.approx(300, rel=0.05)


@pytest.mark.heavy
def test_the_manuals_profiler_example(examples, bash, torch_python, nvml, tmp_path):
    nvml(Gpu(load_w=300))
    program, script = examples
    (tmp_path / "profiled.py").write_text(TRAINING + program)
    printed = bash(script, env={"PATH": f"{torch_python.path.parent}:{os.environ['PATH']}"})
    assert "joules:" not in printed
    events = json.loads((tmp_path / "both.json").read_text())["traceEvents"]
    assert {"nvidia:0", "PyTorch Profiler (0)"} <= {event["name"] for event in events}


@pytest.mark.heavy
def test_the_promql_selects_what_the_server_serves(examples, joules, nvml, tmp_path):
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
    energy, heat = examples[0].splitlines()
    # The line breaks end the comments. Rounding is because promtool compares exactly.
    cases = {
        f"round(1000 * ({energy}\n))": {"labels": "{}", "value": 600},
        f"count by (channel) ({heat}\n)": {"labels": '{channel="nvidia:1"}', "value": 1},
    }
    checks = [{"expr": e, "eval_time": "70m", "exp_samples": [s]} for e, s in cases.items()]
    test = {"interval": "1m", "input_series": series, "promql_expr_test": checks}
    (tmp_path / "test.yml").write_text(json.dumps({"tests": [test]}))
    subprocess.run(["promtool", "test", "rules", "test.yml"], cwd=tmp_path, check=True)
