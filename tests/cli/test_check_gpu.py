"""scripts/check-gpu, on the fake driver and a stand-in for PyTorch that loads it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from fake_nvml import SET_LIMIT, Gpu

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def check_gpu(tmp_path):
    def run(*options, torch_folder=ROOT / "tests/fakes/torch_on_fake_gpu"):
        paths = f"{torch_folder}:{ROOT / 'tests/fakes'}"
        env = {**os.environ, "PYTHON": sys.executable, "PYTHONPATH": paths}
        command = [ROOT / "scripts/check-gpu", *options]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def verdicts_in(folder):
    subprocess.run(["tar", "-xf", "gpu-check.tar.gz"], cwd=folder, check=True)
    findings = json.loads((folder / "gpu-check/findings.json").read_text())
    return {finding["name"]: finding["verdict"] for finding in findings}


@pytest.mark.heavy
def test_a_sound_gpu_passes_from_the_build_on(check_gpu, joules, nvml, tmp_path):
    fake = nvml(Gpu(load_w=90), Gpu(load_w=300))
    result = check_gpu()
    verdicts = verdicts_in(tmp_path)
    # A busy test machine may slow the loop down, and that is no fault of the script's.
    slowdowns = [verdicts.pop(f"slowdown by {name}") for name in ("joules run", "a Monitor")]
    assert set(verdicts.values()) == {"pass", "fact"}, result.stdout
    assert result.returncode == ("FAIL" in slowdowns)
    runs = {f"run, {load}" for load in ("idle", "steady", "stepped", "phased")}
    others = {"doctor", "counter: updates", "processes", "steps", "waiting for PyTorch"}
    assert runs | others <= set(verdicts)
    assert all(name in result.stdout for name in verdicts)
    assert fake.calls(SET_LIMIT) == 0
    assert (tmp_path / "gpu-check.tar.gz").stat().st_size < 300_000
    assert joules.json("report", "gpu-check/run-idle")["mean_power_w"] == pytest.approx(
        90, rel=0.02
    )


@pytest.mark.heavy
def test_a_counter_that_polling_disturbs_fails(check_gpu, nvml, build_dir, tmp_path):
    nvml(Gpu(load_w=90, read_loss_s=0.01))
    assert check_gpu("--build", build_dir, "--only", "doctor,sensors").returncode == 1
    failed = {name for name, verdict in verdicts_in(tmp_path).items() if verdict == "FAIL"}
    assert {"doctor", "polling instant power"} <= failed


def test_a_step_that_breaks_is_a_failure_with_its_cause(check_gpu, nvml, build_dir, tmp_path):
    nvml(Gpu(load_w=90, counter_scale=0.8))
    (tmp_path / "torch.py").write_text("raise RuntimeError('no kernel image')")
    result = check_gpu("--build", build_dir, "--only", "run,windows", torch_folder=tmp_path)
    assert (result.returncode, " ".join(result.stdout.split()).count("no kernel image")) == (1, 2)
    assert verdicts_in(tmp_path)["run, idle"] == "FAIL"


def test_with_no_gpu_or_no_pytorch_it_says_so(check_gpu, build_dir, tmp_path):
    no_gpu, no_torch = check_gpu("--build", build_dir), check_gpu(torch_folder=tmp_path)
    assert (no_gpu.returncode, no_torch.returncode) == (2, 2)
    assert "driver is not loaded" in no_gpu.stderr
    assert "has no PyTorch" in no_torch.stderr
    assert not (tmp_path / "gpu-check.tar.gz").exists()


@pytest.mark.heavy
def test_its_loads_run_on_the_real_pytorch(torch_python):
    def program(scripts):
        import sys

        import torch

        sys.path.append(scripts)
        from gpu_check.load import Load

        assert callable(torch.cuda.get_device_name)
        torch.cuda.synchronize = torch.cpu.synchronize
        load = Load("cpu", 64)
        load.keep_busy(0.05)
        load.launch(7)
        return [load._tiny.item(), torch.allclose(load._product, load._left @ load._right)]

    assert torch_python.call(program, str(ROOT / "scripts")) == [7, True]
