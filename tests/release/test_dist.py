"""What scripts/dist made, used as those who download it would."""

import functools
import json
import os
import re
import sys
from importlib import metadata
from pathlib import Path

import pytest
from fake_nvml import Gpu, steps

from installed import build_project, output_of, pkg_config
from scraping import Metrics

HERE = Path(__file__).resolve().parent
DIST = Path(os.environ["JOULES_DIST_DIR"])
BINARIES = {"joules", "joules-serve", "joules-tokens", "libjoules", "libjoules-ranges"}
GLIBC_FILES = r"lib(c|m|pthread|dl)\.so|ld-linux"
WINDOW = """
import platform, time, joules
with joules.Monitor() as monitor:
    with monitor.window("sleep") as window:
        begin_s = time.monotonic()
        time.sleep(2)
        end_s = time.monotonic()
    print(platform.libc_ver()[1], begin_s, end_s, window.result().energy_j)
"""
FLAGS = """
from joules import get_include, get_library_dir
print(f"-I{get_include()} -L{get_library_dir()} -Wl,-rpath,{get_library_dir()} -ljoules")
"""
PROJECT = f"""
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(joules REQUIRED)
add_executable(user "{HERE}/window.c")
target_link_libraries(user joules::joules)
"""


@pytest.fixture
def gpus(nvml, driver_folder, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LD_LIBRARY_PATH")
    return functools.partial(nvml, build=driver_folder)


@pytest.fixture
def fake(gpus):
    return gpus(Gpu("H100", steps(300, (1, 400))), Gpu("H100", 200))


def python(system, wheel_prefix, program):
    (packages,) = wheel_prefix.glob("lib*/python*/site-packages")
    return system.run(system.python, "-c", program, PYTHONPATH=packages)


def check_window(system, fake, printed):
    glibc, *numbers = printed.split()
    begin_s, end_s, energy_j = map(float, numbers)
    assert glibc == system.glibc
    assert energy_j == pytest.approx(fake.energy_j(begin_s, end_s), rel=0.03)


@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_auditwheel_agrees_with_the_tag(processor):
    (wheel,) = DIST.glob(f"joules-*-py3-none-manylinux_2_28_{processor}.whl")
    verdict = " ".join(output_of(sys.executable, "-m", "auditwheel", "show", wheel).split())
    (minor,) = re.findall(rf'following platform tag: "manylinux_2_(\d+)_{processor}"', verdict)
    assert int(minor) <= 28


def test_every_binary_needs_only_glibc_2_28(system, prefix):
    files = [path for path in prefix.rglob("*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert {path.name.partition(".")[0] for path in binaries} == BINARIES
    for path in binaries:
        facts = output_of("readelf", "--wide", "--dynamic", "--version-info", "--segments", path)
        assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", facts))) <= 28
        assert all(re.match(GLIBC_FILES, name) for name in re.findall(r"NEEDED.*\[(.*)\]", facts))
        assert not re.search("RPATH|RUNPATH", facts)
        if system.processor == "aarch64":  # Grace and RHEL 8 have pages of 64 KiB
            assert set(re.findall(r"LOAD .* (\w+)", facts)) == {"0x10000"}


def test_a_job_gets_its_true_energy(system, prefix, fake):
    joules = prefix / "bin/joules"
    system.run(joules, "run", "-o", "job", "--json", "run.json", "--", "sleep", "2")
    summary = json.loads(Path("run.json").read_text())
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.03)
    replayed = json.loads(system.run(joules, "report", "job", "--json", "-"))
    assert replayed["energy_j"] == summary["energy_j"]


def test_a_range_gets_its_true_energy(system, prefix, gpus, tmp_path):
    gpus(Gpu("H100", 500))
    (header,) = [file for file in metadata.files("nvidia-nvtx-cu12") if file.name == "nvToolsExt.h"]
    include = f"-I{header.locate().parents[1]}"
    program = system.compile(tmp_path / "range", HERE / "range.c", include, "-ldl")
    words = ["run", "--nvtx", "--json", "run.json", "--", *system.launcher, program]
    system.run(prefix / "bin/joules", *words)
    (window,) = json.loads(Path("run.json").read_text())["windows"]
    assert window["name"] == "sleep"
    assert window["duration_s"] >= 2
    assert window["energy_j"] == pytest.approx(500 * window["duration_s"], rel=0.03)


def test_the_textfile(system, prefix, fake):
    system.run(prefix / "bin/joules", "serve", "--textfile", "joules.prom", "--duration", "2")
    metrics = Metrics(Path("joules.prom").read_text())
    true_j = 200 * metrics.one("sensor_measured_seconds_total", channel="nvidia:1")
    assert metrics.one("energy_joules_total", channel="nvidia:1") == pytest.approx(true_j, rel=0.03)


def test_a_python_window(system, wheel_prefix, fake):
    check_window(system, fake, python(system, wheel_prefix, WINDOW))


def test_a_c_program_with_the_wheel(system, wheel_prefix, fake, tmp_path):
    flags = python(system, wheel_prefix, FLAGS).split()
    program = system.compile(tmp_path / "window", HERE / "window.c", *flags)
    check_window(system, fake, system.run(program))


def test_a_c_program_by_pkg_config(system, prefix, fake, tmp_path):
    (folder,) = pkg_config(prefix, "--variable=libdir")
    flags = [*pkg_config(prefix, "--cflags", "--libs"), f"-Wl,-rpath,{folder}"]
    program = system.compile(tmp_path / "window", HERE / "window.c", *flags)
    check_window(system, fake, system.run(program))


@pytest.mark.parametrize("system", ["here"], indirect=True)
def test_a_c_program_by_find_package(system, prefix, fake, tmp_path):
    root = next(prefix.rglob("joules.h")).parents[1]
    check_window(system, fake, system.run(build_project(root, tmp_path, PROJECT) / "user"))


def test_the_archive_has_the_manual_and_the_administrators_files(archive_prefix):
    assert ".SS serve" in (archive_prefix / "share/man/man1/joules.1").read_text()
    assert os.access(archive_prefix / "share/joules/slurm/joules-prolog", os.X_OK)
    names = {path.name for path in archive_prefix.rglob("*")}
    assert names >= {"LICENSE", "joules.json", "joules-serve.service", "joules.hpp", "joules.f90"}
