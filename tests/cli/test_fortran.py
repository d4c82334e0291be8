"""The Fortran module, from an installed tree."""

import csv
import re
from pathlib import Path

import pytest
from fake_nvml import Gpu

from installed import build_project, compile_against, install, output_of, pkg_config

ROOT = Path(__file__).resolve().parents[2]
FLAGS = ("-std=f2008", "-Wall", "-Wextra", "-Werror", "-fcheck=all")
PROGRAM = """
program user
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use joules
    implicit none
    character(*), parameter :: show = '(a, 1x, g0)'
    type(joules_monitor) :: monitor
    type(joules_window) :: step
    type(joules_result) :: result
    integer :: stat
{body}
    call joules_result_free(result)
    call joules_window_free(step)
    call joules_monitor_close(monitor)
end program
"""


@pytest.fixture(autouse=True)
def fake(nvml):
    return nvml(Gpu(load_w=300), Gpu(load_w=100))


@pytest.fixture
def prefix(build_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return install(build_dir, tmp_path)


@pytest.fixture
def compile_text(prefix, tmp_path):
    def compile_(text, *flags):
        (tmp_path / "user.f90").write_text(text)
        sources = [*pkg_config(prefix, "--variable=fortran_source"), "user.f90"]
        return compile_against(prefix, tmp_path, "gfortran", *FLAGS, *flags, *sources)

    return compile_


@pytest.fixture
def shown_by(compile_text):
    """Runs those statements, and returns what they print by each line's first word."""

    def run(body, *flags):
        output = output_of(compile_text(PROGRAM.format(body=body), *flags))
        return dict(line.split(" ", 1) for line in output.splitlines())

    return run


def test_the_example(compile_text):
    output = output_of(compile_text((ROOT / "examples/windows.f90").read_text(), "-O2"))
    energy_j, duration_s = re.match(r"(\S+) J in (\S+) s\n", output).groups()
    assert float(energy_j) == pytest.approx(400 * float(duration_s), rel=0.02)
    assert "400,000,000 terms" in output


def test_the_program_in_the_manual_builds_by_find_package(examples, prefix, joules, fake, tmp_path):
    program, lines = examples
    (tmp_path / "program.f90").write_text(program)
    project = f"cmake_minimum_required(VERSION 3.16)\nproject(user Fortran)\n{lines}"
    output = output_of(build_project(prefix, tmp_path, project) / "program")
    summary = joules.json("report", "job")
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)
    assert summary["windows"][0]["work"] == {"cells": 512}
    assert float(output.split()[0]) > 0


def test_a_window_gives_the_true_figures(shown_by):
    body = """
    interface
        logical(c_bool) function is_final(handle) bind(c, name='joules_result_is_final')
            use, intrinsic :: iso_c_binding
            type(c_ptr), value :: handle
        end function
    end interface
    call joules_monitor_open(monitor, gpus=[0], idle_power_w=50.0_real64, stat=stat)
    call joules_window_begin(monitor, 'step', step)
    call execute_command_line('sleep 0.5')
    call joules_window_add_work(step, 'cells', 50)
    call joules_window_end(step)
    call joules_window_result(step, result)
    print show, 'energy_j', joules_result_energy_j(result)
    print show, 'uncertainty_j', joules_result_uncertainty_j(result)
    print show, 'duration_s', joules_result_duration_s(result)
    print show, 'mean_power_w', joules_result_mean_power_w(result)
    print show, 'per_cell_j', joules_result_joules_per(result, 'cells  ')
    print show, 'above_idle_j', joules_result_number(result, 'above_idle_j  ')
    print show, 'complete', merge(1, 0, joules_result_is_complete(result))
    print show, 'estimated', merge(1, 0, joules_result_is_estimated(result))
    print show, 'final', merge(1, 0, logical(is_final(result%handle)))
    print show, 'stat', stat
    """
    shown = {name: float(value) for name, value in shown_by(body).items()}
    duration_s = shown.pop("duration_s")
    true_j = 300 * duration_s
    assert duration_s >= 0.5
    assert 0 <= shown.pop("uncertainty_j") < true_j / 2
    figures = {"energy_j": true_j, "per_cell_j": true_j / 50, "above_idle_j": 250 * duration_s}
    states = {"complete": 1, "estimated": 0, "final": 1, "stat": 0}
    assert shown == pytest.approx({**figures, "mean_power_w": 300, **states}, rel=0.02)


@pytest.mark.parametrize("kinds", [(), ("-fdefault-integer-8", "-fdefault-real-8")], ids=["4", "8"])
def test_padded_strings_and_every_kind_of_amount(shown_by, joules, kinds):
    body = """
    character(300) :: name = 'a step'
    call joules_monitor_open(monitor, output='job  ', windows_csv='steps.csv  ', &
                             sources='nvidia  ', devices='nvidia:1  ', scope='accelerators  ')
    call joules_monitor_begin(monitor, name)
    call joules_monitor_take(monitor, 'a step', step)
    call joules_window_add_work(step, 'cells  ', 3)
    call joules_window_add_work(step, 'cells', 2_int64**40)
    call joules_window_add_work(step, 'flop', 0.5)
    call joules_window_add_work(step, 'flop', 16777217.0_real64)
    call joules_window_free(step)
    call joules_monitor_begin(monitor, 'a step')
    call joules_monitor_end(monitor, name, stat)
    print show, 'stat', stat
    call joules_monitor_stop(monitor)
    call joules_monitor_result(monitor, result)
    print show, 'names', joules_result_window_count(result)
    print show, 'name', joules_result_window_text(result, 1, 'name  ')
    print show, 'count', nint(joules_result_window_number(result, 1, 'count  '))
    print show, 'before', joules_result_window_number(result, 0, 'count')
    """
    shown = shown_by(body, *kinds)
    assert shown == {"stat": "0", "names": "1", "name": "a step", "count": "2", "before": "NaN"}
    summary = joules.json("report", "job")
    (step,) = summary["windows"]
    assert (step["name"], step["count"]) == ("a step", 2)
    assert step["work"] == {"cells": 2**40 + 3, "flop": 16777217.5}
    assert [channel["id"] for channel in summary["channels"]] == ["nvidia:1"]
    with open("steps.csv") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {"a step"}


def test_a_failure_never_stops_the_program(shown_by):
    body = """
    call joules_monitor_open(monitor, sources='estimate', measured_only=.true., stat=stat)
    print show, 'estimate_refused', stat == JOULES_ERROR_OPEN
    call joules_monitor_open(monitor)
    call joules_monitor_end(monitor, 'never begun', stat)
    print show, 'unknown_refused', stat == JOULES_ERROR_UNKNOWN_WINDOW
    call joules_monitor_close(monitor)
    call joules_monitor_stop(monitor, stat)
    print show, 'closed_refused', stat == JOULES_ERROR_ARGUMENT

    call joules_monitor_open(monitor, interval_ms=0.0_real64, measured_only=.false.)
    print show, 'message', joules_error_message()
    call joules_window_begin(monitor, 'step', step)
    call joules_window_add_work(step, 'cells', 1)
    call joules_window_end(step)
    call joules_window_result(step, result, wait=.false.)
    call joules_monitor_result(monitor, result)
    print show, 'energy_j', joules_result_energy_j(result)
    print show, 'table', joules_result_table(result)
    """
    assert shown_by(body) == {
        **dict.fromkeys(["estimate_refused", "unknown_refused", "closed_refused"], "T"),
        "message": "the interval must be 1 to 60000 ms, not 0",
        "energy_j": "NaN",
        "table": "",
    }


@pytest.mark.parametrize("gpus", [(), (Gpu(),)], ids=["unread", "read"])
def test_a_program_that_traps_invalid_operations_keeps_its_traps_and_lives(shown_by, nvml, gpus):
    nvml(*gpus)
    body = """
    type(joules_monitor) :: left_open
    interface
        integer(c_int) function fegetexcept() bind(c)
            use, intrinsic :: iso_c_binding
        end function
    end interface
    stat = fegetexcept()
    call joules_monitor_open(left_open, output='job')
    call joules_monitor_open(monitor, windows_csv='steps.csv')
    call joules_window_begin(monitor, 'step', step)
    call joules_window_add_work(step, 'cells', 0)
    call joules_window_end(step)
    call joules_window_result(step, result, wait=.false.)
    print show, 'per_cell_j', joules_result_joules_per(result, 'cells')
    call joules_result_free(result)
    call joules_monitor_stop(monitor)
    call joules_monitor_result(monitor, result)
    print show, 'cost', joules_result_number(result, 'cost')
    print show, 'has_table', len(joules_result_table(result)) > 0
    print show, 'same_traps', fegetexcept() == stat
    """
    shown = shown_by(body, "-ffpe-trap=invalid,zero,overflow")
    assert shown == {"per_cell_j": "NaN", "cost": "NaN", "has_table": "T", "same_traps": "T"}


def test_the_statuses_are_those_of_the_header(prefix):
    header, module = (
        re.findall(r"(JOULES_\w+) = (\d+)", (prefix / "include" / name).read_text())
        for name in ("joules.h", "joules.f90")
    )
    assert ("JOULES_OK", "0") in header
    assert module == header
