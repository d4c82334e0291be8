"""The real W&B, MLflow and TensorBoard clients, each writing to local files alone."""

import json
import re
import shutil
import signal
import struct
import sys
import time
from pathlib import Path

import pytest
from fake_nvml import CAP, HOT, Gpu

pytestmark = pytest.mark.heavy

ROOT = Path(__file__).parents[2]
BLOCK_BYTES, HEADER_BYTES = 32768, 7
LAST_PIECES = (1, 4)
NAMES = ("--wbname", "night", "--wbproj", "energy")
TENSORBOARD = """
from tensorboardX import SummaryWriter

with SummaryWriter() as writer, joules.Monitor() as monitor:

    def log(metrics):
        for key, value in metrics.items():
            writer.add_scalar(key, value, round(metrics["joules.elapsed_s"]))

    with joules.Logger(monitor, log):
        train()
"""


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("DO_NOT_TRACK", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "mlruns").as_uri())
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    for name in ("DIR", "CACHE_DIR", "CONFIG_DIR", "DATA_DIR"):
        monkeypatch.setenv(f"WANDB_{name}", str(tmp_path))


@pytest.fixture
def installed(joules, python, tmp_path):
    """joules with joules-wandb beside it, as pip leaves them."""
    module, function = re.search(
        r'joules-wandb = "(.*):(.*)"', (ROOT / "pyproject.toml").read_text()
    ).groups()
    script = tmp_path / "bin/joules-wandb"
    script.parent.mkdir()
    joules.path = shutil.copy(joules.path, script.parent)
    script.write_text(f"#!{sys.executable}\nfrom {module} import *\nexit({function}())\n")
    script.chmod(0o755)
    return joules


def wandb_records(folder):
    """An offline run is a LevelDB log: records in pieces that never cross a block."""
    from wandb.proto.wandb_internal_pb2 import Record

    (path,) = folder.glob("wandb/offline-run-*/*.wandb")
    data, at, record = path.read_bytes(), HEADER_BYTES, b""
    while at < len(data):
        if -at % BLOCK_BYTES < HEADER_BYTES:
            at += -at % BLOCK_BYTES
        _, length, kind = struct.unpack_from("<IHB", data, at)
        at += HEADER_BYTES + length
        record += data[at - length : at]
        if kind in LAST_PIECES:
            yield Record.FromString(record)
            record = b""


def wandb_rows(folder):
    return [
        {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in row.item}
        for row in (record.history for record in wandb_records(folder))
        if row.item
    ]


@pytest.mark.parametrize("count", [1, 2, 8])
def test_the_command_stores_each_gpus_means(installed, nvml, tmp_path, count):
    nvml(
        *(
            Gpu("A100", 100 + 20 * gpu, clock_mhz=1000 + gpu, throttle=[CAP, HOT][gpu % 2])
            for gpu in range(count)
        )
    )
    result = installed("wandb", *NAMES, "--wbgroup", "g", "--every", 2, "--duration", 5)
    rows = wandb_rows(tmp_path)
    assert [row["joules.period_s"] for row in rows] == pytest.approx([2, 2, 1], abs=0.7)
    for row in rows:
        for gpu in range(count):
            assert row[f"gpu.{gpu}.clock.speed"] == pytest.approx(1000 + gpu)
            assert row[f"gpu.{gpu}.power_w"] == pytest.approx(100 + 20 * gpu, rel=0.02)
            reasons = f"gpu.{gpu}.clocks_throttle_reasons"
            assert row[f"{reasons}.sw_power_cap"] == pytest.approx(1 - gpu % 2)
            assert row[f"{reasons}.sw_thermal_slowdown"] == pytest.approx(gpu % 2)
            assert row[f"{reasons}.gpu_idle"] == 0
        total_w = sum(100 + 20 * gpu for gpu in range(count))
        assert row["gpu.total.power_w"] == pytest.approx(total_w, rel=0.02)
        assert row["gpu.total.energy_j"] == pytest.approx(
            total_w * row["joules.period_s"], rel=0.02
        )
    assert len(re.findall(r"gpu\.0 +100 W .* 1,000 MHz  sw_power_cap 100%", result.stdout)) == 3
    run = next(record.run for record in wandb_records(tmp_path) if record.HasField("run"))
    assert (run.display_name, run.project, run.run_group) == ("night", "energy", "g")


def test_a_period_that_spans_a_change_stores_its_mean(installed, nvml, tmp_path):
    fake = nvml(Gpu("A100", 100))
    command = installed.start("wandb", *NAMES, "--every", 60)
    next(line for line in command.stderr if "logging nvidia:0" in line)
    begin_s = time.monotonic()
    time.sleep(2)
    fake.set_load(600)
    change_s = time.monotonic()
    time.sleep(4)
    command.send_signal(signal.SIGTERM)
    end_s = time.monotonic()
    assert command.wait(60) == 0
    (row,) = wandb_rows(tmp_path)
    mean_w = fake.energy_j(begin_s, end_s) / (end_s - begin_s)
    assert row["gpu.0.power_w"] == pytest.approx(mean_w, rel=0.05)
    capped = (end_s - change_s) / (end_s - begin_s)
    assert row["gpu.0.clocks_throttle_reasons.sw_power_cap"] == pytest.approx(capped, abs=0.12)


def test_the_command_turns_wandbs_own_statistics_off(installed, nvml, tmp_path):
    nvml(Gpu())
    often = {"WANDB_X_STATS_SAMPLING_INTERVAL": 0.2, "WANDB__STATS_SAMPLING_INTERVAL": 0.2}
    installed("wandb", *NAMES, "--duration", 3, env=often)
    assert len(wandb_rows(tmp_path)) == 1
    assert not any(record.HasField("stats") for record in wandb_records(tmp_path))


def run_example(python, example):
    """With a period of a second, and a stand-in for train."""
    setting = (
        "import functools, time, joules\n"
        "joules.Logger = functools.partial(joules.Logger, every_s=1)\n"
        "loader = range(20)\n"
        "def train(batch=None):\n"
        "    time.sleep(4.5 if batch is None else 0.2)\n"
        "    return 0.5, 100\n"
    )
    python("-c", setting + example)


def test_the_manuals_wandb_example_loses_none_of_the_programs_steps(
    examples, python, nvml, tmp_path
):
    nvml(Gpu("A100", 200))
    run_example(python, *examples)
    rows = wandb_rows(tmp_path)
    assert [row["_step"] for row in rows if "loss" in row] == list(range(20))
    assert len([row for row in rows if "gpu.0.power_w" in row]) >= 2
    rate = rows[-1]["joules.step.per_second.tokens"]
    assert rows[-1]["joules.step.joules_per.tokens"] == pytest.approx(200 / rate, rel=0.03)
    assert 250 < rate <= 500


def test_the_manuals_mlflow_example(examples, python, nvml, tmp_path):
    nvml(Gpu("A100", 200))
    run_example(python, *examples)
    (path,) = tmp_path.glob("mlruns/*/*/metrics/gpu.0.power_w")
    powers_w = [float(line.split()[1]) for line in path.read_text().splitlines()]
    assert powers_w[:5] == pytest.approx([200] * 5, rel=0.03)


def test_a_logger_feeds_tensorboard(python, nvml, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    nvml(Gpu("A100", 200))
    run_example(python, TENSORBOARD)
    (folder,) = tmp_path.glob("runs/*")
    powers_w = [
        event.value for event in EventAccumulator(str(folder)).Reload().Scalars("gpu.0.power_w")
    ]
    assert powers_w[:5] == pytest.approx([200] * 5, rel=0.03)
