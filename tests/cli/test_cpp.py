"""joules.hpp, from an installed tree."""

import re
from pathlib import Path

import pytest
from fake_nvml import Gpu

from installed import compile_against, install, output_of

ROOT = Path(__file__).resolve().parents[2]
FLAGS = ("-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror")
ARGUMENT, OPEN, STATE = 1, 3, 5
PREAMBLE = """
#include <joules.hpp>

#include <iostream>
#include <type_traits>
#include <unistd.h>
#include <utility>

#define SHOW(name, value) std::cout << name << ' ' << (value) << '\\n'
"""


@pytest.fixture(autouse=True)
def fake(nvml):
    return nvml(Gpu(load_w=300), Gpu(load_w=100))


@pytest.fixture(params=["-std=c++11", "-std=c++20"])
def compile_text(request, build_dir, tmp_path):
    def compile_(text, *flags):
        (tmp_path / "user.cpp").write_text(text)
        command = ["g++", request.param, *FLAGS, *flags, "user.cpp"]
        return compile_against(install(build_dir, tmp_path), tmp_path, *command)

    return compile_


def main_of(body):
    return f"{PREAMBLE}\nint main()\n{{{body}}}\n"


def shown_by(program):
    return dict(line.split(" ", 1) for line in output_of(program).splitlines())


def test_the_example(compile_text):
    output = output_of(compile_text((ROOT / "examples/windows.cpp").read_text(), "-fno-exceptions"))
    energy_j, duration_s = re.match(r"(\S+) J in (\S+) s\n", output).groups()
    assert float(energy_j) == pytest.approx(400 * float(duration_s), rel=0.02)
    assert "400,000,000 terms" in output


def test_the_program_in_the_manual(examples, compile_text, joules):
    (step,) = joules.json("run", compile_text(*examples))["windows"]
    assert (step["name"], step["work"]) == ("step", {"tokens": 512})


def test_a_window_gives_the_true_figures(compile_text):
    body = """
        joules::Options options;
        joules_options_set_devices(options.get(), "nvidia:0");
        joules::Monitor monitor(options);
        joules::Window step(monitor, "step");
        usleep(500000);
        step.add_work("tokens", 50);
        step.end();
        joules::Result result = step.result();
        SHOW("energy_j", result.energy_j());
        SHOW("by_key_j", result.number("energy_j"));
        SHOW("uncertainty_j", result.uncertainty_j());
        SHOW("duration_s", result.duration_s());
        SHOW("mean_power_w", result.mean_power_w());
        SHOW("per_token_j", result.joules_per("tokens"));
        SHOW("complete", result.is_complete());
        SHOW("estimated", result.is_estimated());
        SHOW("final", joules_result_is_final(result.get()));
        SHOW("late_work", step.add_work("tokens", 1));
    """
    shown = {name: float(value) for name, value in shown_by(compile_text(main_of(body))).items()}
    duration_s = shown.pop("duration_s")
    true_j = 300 * duration_s
    assert duration_s >= 0.5
    assert 0 <= shown.pop("uncertainty_j") < true_j / 2
    figures = {"energy_j": true_j, "by_key_j": true_j, "per_token_j": true_j / 50}
    states = {"complete": 1, "estimated": 0, "final": 1, "late_work": STATE}
    assert shown == pytest.approx({**figures, "mean_power_w": 300, **states}, rel=0.02)


def test_a_window_ends_once_when_its_last_owner_goes(compile_text, joules):
    body = """
        static_assert(!std::is_copy_constructible<joules::Window>::value, "");
        static_assert(!std::is_copy_constructible<joules::Monitor>::value, "");
        static_assert(std::is_nothrow_move_assignable<joules::Window>::value, "");
        joules::Monitor first;
        joules::Monitor monitor = std::move(first);
        joules::Window whole(monitor, "whole");
        try {
            joules::Window kept(monitor, "replaced");
            {
                joules::Window moved(monitor, "thrown");
                kept = std::move(moved);
                moved.end();
            }
            usleep(300000);
            kept.add_work("cells", 7);
            throw 1;
        } catch (int) {
            usleep(300000);
        }
    """
    summary = joules.json("run", compile_text(main_of(body)))
    windows = {window["name"]: window for window in summary["windows"]}
    assert {name: (window["count"], window["work"]) for name, window in windows.items()} == {
        "whole": (1, {}),
        "replaced": (1, {}),
        "thrown": (1, {"cells": 7}),
    }
    assert 0.3 <= windows["thrown"]["duration_s"] <= windows["whole"]["duration_s"] - 0.3
    assert windows["replaced"]["duration_s"] <= windows["whole"]["duration_s"] - 0.6


def test_a_failure_harms_nothing_and_keeps_its_cause(compile_text):
    body = """
        joules::Monitor sound;
        SHOW("unnamed", joules::Window(sound, "").result().status());

        joules::Options options;
        joules_options_set_sources(options.get(), "abacus");
        joules::Monitor monitor(options);
        joules::Window step(monitor, "step");
        joules::Result result = step.result();
        SHOW("made", monitor || step || result || monitor.result());
        SHOW("result", result.status());
        SHOW("add_work", step.add_work("cells", 1));
        SHOW("end", step.end());
        SHOW("stop", monitor.stop());
        SHOW("energy_j", result.energy_j());
        SHOW("table", result.table());
        SHOW("message", joules_error_message());
    """
    shown = shown_by(compile_text(main_of(body)))
    assert "abacus" in shown.pop("message")
    assert shown == {
        "unnamed": str(ARGUMENT),
        "made": "0",
        **dict.fromkeys(["result", "add_work", "end", "stop"], str(OPEN)),
        "energy_j": "nan",
        "table": "",
    }
