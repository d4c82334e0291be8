"""The programs in examples/."""

import csv
import re
import subprocess
from pathlib import Path

import pytest
from fake_nvml import Gpu

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"


@pytest.fixture(autouse=True)
def fake(nvml):
    return nvml(Gpu(load_w=300))


@pytest.fixture
def compile_example(build_dir, tmp_path):
    def compile_(compiler, name):
        flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}"]
        link = [f"-L{build_dir}", "-ljoules", f"-Wl,-rpath,{build_dir}"]
        source, program = EXAMPLES / f"{name}.c", tmp_path / name
        subprocess.run([compiler, *flags, source, "-o", program, *link], check=True)
        return program

    return compile_


def test_c(compile_example):
    output = subprocess.check_output([compile_example("cc", "windows")], text=True)
    energy_j, duration_s = re.match(r"The last step: (\S+) ± \S+ J in (\S+) s\n", output).groups()
    assert float(energy_j) == pytest.approx(300 * float(duration_s), rel=0.02)
    assert "400,000,000 terms" in output


def test_c_under_joules_run(compile_example, joules):
    (step,) = joules.json("run", compile_example("cc", "windows"))["windows"]
    assert (step["name"], step["count"], step["work"]) == ("step", 20, {"terms": 400_000_000})
    assert step["mean_power_w"] == pytest.approx(300, rel=0.02)


@pytest.mark.heavy
def test_mpi(compile_example, joules, fake, tmp_path):
    options = ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
    options += ["--mca", "oob_tcp_if_include", "lo"]
    command = ["mpirun", *options, "-n", "3", compile_example("mpicc", "mpi"), tmp_path / "ranks"]
    subprocess.run(command, check=True, timeout=120)
    summary = joules.json("report", "ranks")
    (solve,) = summary["windows"]
    assert (solve["count"], solve["work"]) == (30, {"cells": 600_000_000})
    assert solve["mean_power_w"] == pytest.approx(300, rel=0.02)
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)


@pytest.mark.heavy
def test_pytorch_loop(torch_python, tmp_path):
    run = torch_python(EXAMPLES / "pytorch_loop.py", timeout=300)
    assert run.stdout.count("<Result 'epoch'") == 3
    assert "6,144 samples" in run.stdout
    with open(tmp_path / "steps.csv") as file:
        steps = [row for row in csv.DictReader(file) if row["name"] == "step"]
    assert [row["work"] for row in steps] == ["64"] * 96
    assert [float(row["mean_power_w"]) for row in steps] == pytest.approx([300] * 96, rel=0.02)


@pytest.mark.heavy
def test_text_generation(torch_python, joules):
    summary = joules.json("run", torch_python.path, EXAMPLES / "text_generation.py", timeout=900)
    (window,) = summary["windows"]
    assert (window["name"], window["work"]) == ("generate", {"tokens": 32})
    assert window["joules_per"]["tokens"] == pytest.approx(
        300 * window["duration_s"] / 32, rel=0.02
    )


@pytest.mark.heavy
def test_power_sweep(torch_python, joules, fake):
    sweep = ("--power-limits", "200,250", "--runs", 1, "--window", "generate")
    small = ("--batches", 2, "--batch-size", 2, "--tokens", 12)
    command = (torch_python.path, EXAMPLES / "power_sweep.py", *small)
    low, high = joules.json("bench", *sweep, *command, timeout=900)["points"]
    for point, limit_w in ((low, 200), (high, 250)):
        assert point["work"] == {"tokens": 48}
        assert point["joules_per"]["tokens"] == pytest.approx(
            limit_w * point["duration_s"] / 48, rel=0.02
        )
    assert fake.limits_w()[-1] == 700
