"""`joules jpwr`, with real jpwr as a black box beside it."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas
import pytest
from fake_node import MI100
from fake_nvml import POWER, Gpu, lost, steps

from ranks import as_rank
from waiting import wait_until

PYNVML = ("jpwr", "--methods", "pynvml")
TO_CSV = ("--df-out", "out", "--df-filetype", "csv")


@pytest.fixture
def gpus(nvml):
    return nvml(Gpu("H100", 100), Gpu("H100", 200))


def read(path):
    return pandas.read_hdf(path) if path.suffix == ".h5" else pandas.read_csv(path, index_col=0)


def tables_in(folder):
    """By name. The energies are a Series, which a CSV file does not say."""
    tables = {path.name.partition(".")[0]: read(path) for path in folder.iterdir()}
    return {**tables, "energy": pandas.DataFrame(tables["energy"]).iloc[:, 0]}


def span_of(power):
    return power.timestamps.iloc[0], power.timestamps.iloc[-1]


def check_steady(tables, watts):
    start_s, end_s = span_of(tables["power"])
    assert list(tables["power"]) == ["timestamps", *watts]
    assert tables["power"][list(watts)].median().to_dict() == pytest.approx(watts, rel=0.01)
    true_wh = {name: power_w * (end_s - start_s) / 3600 for name, power_w in watts.items()}
    assert tables["energy"].to_dict() == pytest.approx(true_wh, rel=0.02)


def structure(table):
    """All but the values and the number of readings."""
    frame = pandas.DataFrame(table)
    rows = list(frame.index)
    return (
        (type(table), getattr(table, "name", None), frame.index.name, frame.columns.name),
        (str(frame.index.dtype), str(frame.columns.dtype), frame.dtypes.astype(str).to_dict()),
        "numbered" if rows == list(range(len(rows))) else rows,
    )


def sections(stdout):
    """The lines that are not a table's rows, less their numbers."""
    lines = [line for line in stdout.splitlines() if line and not re.match(r"\d|\.\.|\[", line)]
    return [re.sub(r"[\d.]*\d", "N", " ".join(line.split())) for line in lines]


@pytest.mark.parametrize("filetype", ["csv", "h5"])
def test_output_and_files_are_like_those_of_real_jpwr(joules, gpus, tmp_path, filetype):
    words = ["--df-out", "out", "--df-filetype", filetype, "--", "sh", "-c", "echo 'it'; sleep 2"]
    (tmp_path / "real").mkdir()
    real = subprocess.run(
        [Path(sys.executable).with_name("jpwr"), *PYNVML[1:], *words],
        cwd=tmp_path / "real",
        capture_output=True,
        text=True,
        timeout=90,
        env={**os.environ, "PYTHONUNBUFFERED": "1"},
        check=True,
    )
    ours = joules(*PYNVML, *words)
    assert sections(ours.stdout) == sections(real.stdout)
    assert ours.stderr == ""
    for name in ("power", "energy"):
        (our_path,), (real_path,) = (
            (tmp_path / folder).glob(f"{name}.*") for folder in ("out", "real/out")
        )
        assert structure(read(our_path)) == structure(read(real_path))
    check_steady(tables_in(tmp_path / "out"), {"pynvml:0": 100, "pynvml:1": 200})
    if filetype == "csv":
        for folder in ("out", "real/out"):
            summary = joules.json("report", *(tmp_path / folder).glob("power.*"))
            assert summary["mean_power_w"] == pytest.approx(300, rel=0.01)


@pytest.mark.parametrize(("filetype", "methods"), [("csv", "rocm pynvml"), ("h5", "rocm")])
def test_files_are_like_jpwrs_own_from_amd(
    joules, gpus, node, test_data, tmp_path, filetype, methods
):
    node.amd(100)
    node.amd(200)
    words = ("--df-out", "out", "--df-filetype", filetype, "sleep", 1)
    joules("jpwr", "--methods", *methods.split(), *words)
    for name in ("power", "energy", "energy_from_counter"):
        (ours,) = (tmp_path / "out").glob(f"{name}.*")
        (real,) = (test_data / "jpwr").glob(f"{name}.*.{filetype}")
        assert structure(read(ours)) == structure(read(real))


@pytest.mark.clock_speed(2)
def test_the_first_command_line_of_jpwrs_readme(joules, node, tmp_path):
    """Its stress-ng loads a GPU, which a simulated one cannot stand in for."""
    node.amd(100)
    node.amd(200, MI100, counter_j=lambda _: 5000)
    stand_in = tmp_path / "stress-ng"
    stand_in.write_text('#!/bin/sh\necho "$@"; sleep "$4"\n')
    stand_in.chmod(0o755)
    line = "jpwr --methods rocm --df-out D --df-filetype csv stress-ng --gpu 8 -t 5"
    result = joules(*line.split(), env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert "\n--gpu 8 -t 5\n" in result.stdout
    assert "\nAdditional data:\nenergy_from_counter:\n" in result.stdout
    tables = tables_in(tmp_path / "D")
    check_steady(tables, {"rocm:0": 100, "rocm:1": 200})
    working_wh, stuck_wh = tables["energy_from_counter"].iloc[0]
    assert working_wh == pytest.approx(tables["energy"]["rocm:0"], rel=0.02)
    assert pandas.isna(stuck_wh)
    assert "rocm:1: The energy counter stood still" in result.stderr


@pytest.mark.heavy
def test_the_second_command_line_of_jpwrs_readme(joules, nvml, node, tmp_path):
    nvml(Gpu("GH200", 300))
    node.grace(0, module_w=400)
    line = "jpwr --methods pynvml gh --df-out D/ --interval 1000 stress-ng --cpu 24 -t 10"
    result = joules(*line.split(), preexec_fn=lambda: os.nice(19))
    assert "Writing power df to D/power." in result.stdout
    tables = tables_in(tmp_path / "D")
    rails = {"CPU": 50, "SysIO": 1, "Grace": 80, "Module": 400}
    watts = {f"gh:{rail} Power Socket 0": power_w for rail, power_w in rails.items()}
    check_steady(tables, {"pynvml:0": 300, **watts})


def test_ipus(joules, node, gc_inventory, tmp_path):
    node.ipu_board(100)
    result = joules("jpwr", "--methods", "gc", *TO_CSV, "sh", "-c", "echo $GCDA_MONITOR; sleep 3")
    assert "\n1\n" in result.stdout
    check_steady(tables_in(tmp_path / "out"), {"gc:0": 40, "gc:1": 40})


def test_the_tables_span_the_whole_run_with_no_pairs(joules, nvml, tmp_path):
    fake = nvml(Gpu("A100", steps(100, (1.1, 300))))
    stamp = ("sh", "-c", "date +%s.%N >&2; sleep 2.7; date +%s.%N >&2")
    began_s, ended_s = map(float, joules(*PYNVML, *TO_CSV, "--interval=250", *stamp).stderr.split())
    tables = tables_in(tmp_path / "out")
    start_s, end_s = span_of(tables["power"])
    assert start_s <= began_s < ended_s <= end_s
    assert tables["power"].timestamps.diff().min() > 0.05
    assert tables["power"].timestamps.diff().median() == pytest.approx(0.25, abs=0.05)
    true_wh = fake.energy_unix_j(start_s, end_s) / 3600
    assert tables["energy"]["pynvml:0"] == pytest.approx(true_wh, rel=0.05)


@pytest.mark.parametrize("visible", ["", "1", "1,0"])
def test_every_device_is_measured_whatever_is_visible(joules, gpus, tmp_path, visible):
    joules(*PYNVML, *TO_CSV, "sleep", 1, env={"CUDA_VISIBLE_DEVICES": visible})
    check_steady(tables_in(tmp_path / "out"), {"pynvml:0": 100, "pynvml:1": 200})


def test_a_link_named_jpwr_does_the_same(joules, gpus, tmp_path):
    (tmp_path / "jpwr").symlink_to(joules.path)
    command = [tmp_path / "jpwr", "--method", "pynvml", "--df-out", tmp_path / "a/b", "sleep", "1"]
    assert "Energy data:" in subprocess.check_output(command, text=True)
    check_steady(tables_in(tmp_path / "a/b"), {"pynvml:0": 100, "pynvml:1": 200})


@pytest.mark.parametrize(
    ("options", "suffix"),
    [
        ((), "node1.PID"),
        (("--df-suffix", "a%q{STEP}b%q{STEP}%q{c"), "a7b7%q{c.node1.PID"),
        (("--df-suffix=%q{UNSET}",), "None.node1.PID"),
        (("--use-mpi",), "3"),
        (("--use-mpi", "--df-suffix", "s"), "s.node1.PID"),
    ],
)
def test_the_files_names(joules, gpus, tmp_path, options, suffix):
    env = {**as_rank(3), "JOULES_HOST": "node1", "STEP": 7}
    process = joules.start(*PYNVML, "--df-out", "out", *options, "true", env=env)
    assert process.wait(60) == 0
    suffix = suffix.replace("PID", str(process.pid))
    assert sorted(os.listdir(tmp_path / "out")) == [f"energy.{suffix}.h5", f"power.{suffix}.h5"]


@pytest.mark.parametrize(("options", "ranks"), [((), "012"), (("--mpi-ranks", "0", "2"), "02")])
def test_ranks_under_a_real_launcher(joules, gpus, tmp_path, options, ranks):
    launcher = ("mpirun.mpich", "-iface", "lo", "-n", "3")
    command = [*launcher, "joules", *PYNVML, *TO_CSV, "--use-mpi", *options, "sleep", "2"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.count("Executing ['sleep', '2']\n") == 3 - len(ranks)
    assert result.stderr.count("each rank measures its whole node") == (not options)
    assert len(os.listdir(tmp_path / "out")) == 2 * len(ranks)
    for rank in ranks:
        power, energy = (read(tmp_path / f"out/{name}.{rank}.csv") for name in ("power", "energy"))
        check_steady({"power": power, "energy": energy["0"]}, {"pynvml:0": 100, "pynvml:1": 200})


def test_a_command_that_fails_gives_its_status_and_its_files(joules, gpus, tmp_path):
    joules(*PYNVML, *TO_CSV, "sh", "-c", "exit 7", status=7)
    assert set(tables_in(tmp_path / "out")) == {"power", "energy"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_gives_its_files(joules, gpus, tmp_path, number):
    process = joules.start(*PYNVML, "--df-out", "out", "sleep", 600)
    wait_until(lambda: gpus.calls(POWER, 0) > 15)
    os.killpg(process.pid, number)
    assert process.wait(60) == -number
    check_steady(tables_in(tmp_path / "out"), {"pynvml:0": 100, "pynvml:1": 200})


@pytest.mark.clock_speed(2)
def test_a_lost_gpu_and_a_wild_reading_leave_empty_cells_and_warnings(joules, nvml, tmp_path):
    fake = nvml(Gpu("A100", 100, wild_at_s=1), Gpu("A100", 200, rules=[lost(from_s=2)]))
    stderr = joules(*PYNVML, *TO_CSV, "sleep", 4).stderr
    tables = tables_in(tmp_path / "out")
    assert tables["power"]["pynvml:0"].max() == pytest.approx(100)
    assert pandas.isna(tables["power"]["pynvml:1"].iloc[-1])
    true_wh = fake.energy_unix_j(*span_of(tables["power"]), gpu=0) / 3600
    assert tables["energy"]["pynvml:0"] == pytest.approx(true_wh, rel=0.02)
    assert "pynvml:1: There is no usable reading for" in stderr


def test_a_missing_driver_is_refused_unless_errors_are_ignored(joules, node, tmp_path):
    assert "nvidia" in joules(*PYNVML, *TO_CSV, "touch", "ran", status=125).stderr
    assert os.listdir(tmp_path) == []
    result = joules(*PYNVML, *TO_CSV, "--ignore-measure-errors", "touch", "ran")
    assert (result.stdout, os.listdir(tmp_path)) == ("Executing ['touch', 'ran']\n", ["ran"])
    assert "unmeasured" in result.stderr
    node.amd(100)
    result = joules(*PYNVML, "rocm", *TO_CSV, "--ignore-measure-errors", "sleep", 1)
    assert "going on without pynvml" in result.stderr
    assert list(tables_in(tmp_path / "out")["energy"].index) == ["rocm:0"]


def test_a_build_without_libhdf5_refuses_h5_before_the_command_starts(joules, gpus, tmp_path):
    joules.path = shutil.copy(joules.path, tmp_path)
    stderr = joules(*PYNVML, "--df-out", "out", "touch", "ran", status=125).stderr
    assert "--df-filetype csv" in stderr
    assert "libhdf5-dev" in stderr
    assert os.listdir(tmp_path) == ["joules"]
    joules(*PYNVML, *TO_CSV, "true")
    joules(*PYNVML, "true")


def test_a_folder_that_cannot_be_used_is_refused_before_the_command_starts(joules, gpus, tmp_path):
    (tmp_path / "out").touch()
    assert "Not a directory" in joules(*PYNVML, *TO_CSV, "touch", "ran", status=125).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("true", 2, "--methods"),
        ("--methods nvml true", 2, "pynvml, rocm, gh or gc, not 'nvml'"),
        ("--methods pynvml", 2, "name a command"),
        ("--methods pynvml --interval", 2, "--interval needs a value"),
        ("--methods pynvml --interval 0 true", 2, "milliseconds"),
        ("--methods pynvml --df-filetype json true", 2, "h5 or csv"),
        ("--methods pynvml --mpi-ranks 0 1 true", 2, "--mpi-ranks requires --use-mpi"),
        ("--methods pynvml --df out true", 2, "could be --df-out or"),
        ("--methods pynvml --use-mpi=1 true", 2, "takes no value"),
        ("--methods pynvml -x true", 2, "unknown option '-x'"),
        ("--methods pynvml absent-program", 127, "command not found"),
    ],
)
def test_wrong_usage(joules, gpus, line, status, words):
    result = joules("jpwr", *line.split(), status=status)
    assert words in result.stderr
    assert result.stdout == ""


def test_the_command_is_shown_as_python_shows_it(joules, gpus):
    command = ["true", "it's", "a \"b\" 'c'", "back\\slash", "\n\t\x01", "é", ""]
    assert joules(*PYNVML, *command).stdout.startswith(
        f"Measuring Energy while executing {command}\n"
    )
