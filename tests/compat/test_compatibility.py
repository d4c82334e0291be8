import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from fake_nvml import Gpu

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
RELEASES = sorted(HERE.glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def output_of(*command, **env):
    return subprocess.check_output(command, text=True, env={**os.environ, **env})


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if isinstance(value, dict):
        return {path for key in value for path in key_paths(value[key], f"{prefix}.{key}")}
    return {prefix}


@pytest.mark.parametrize(
    "folder", [*RELEASES, *sorted(HERE.glob("format-*"))], ids=lambda folder: folder.name
)
def test_its_recordings_open_whole(joules, folder):
    summary = json.loads(joules("report", "--json", "-", folder).stdout)
    assert summary["complete"]
    assert [round(channel["mean_power_w"]) for channel in summary["channels"]] == [300, 100]
    (step,) = summary["windows"]
    assert (step["name"], step["count"], step["work"]) == ("a step", 2, {"tokens": 1000})
    assert step["energy_j"] == pytest.approx(400 * step["duration_s"], rel=0.001)


def test_its_keys_are_still_there(joules, release):
    summary = json.loads(joules("report", "--json", "-", release).stdout)
    assert set((release / "keys.txt").read_text().split()) <= key_paths(summary)


def test_its_options_are_still_there(joules, release):
    for line in (release / "commands.txt").read_text().splitlines():
        command, *options = line.split()
        assert set(options) <= set(re.findall(r"--[-a-z]+", joules(command, "--help").stdout))


def test_its_c_program_runs_and_its_abi_holds(nvml, build_dir, tmp_path, release):
    nvml(Gpu("H100", 300), Gpu("H100", 100))
    source = release / "program.c"
    # Beside today's header, a declaration or a constant that has changed does not compile.
    output_of("cc", "-fsyntax-only", "-Werror", "-include", ROOT / "include/joules.h", source)
    output_of("cc", source, "-o", tmp_path / "program", build_dir / "libjoules.so.0")
    path = f"{build_dir}:{os.environ['LD_LIBRARY_PATH']}"
    assert output_of(tmp_path / "program", LD_LIBRARY_PATH=path) == "400 100\n"
    exported = output_of("nm", "-D", "--defined-only", build_dir / "libjoules.so.0")
    for function in set(re.findall(r"\b(joules_\w+)\(", source.read_text())):
        assert re.search(rf" {function}@@?JOULES_", exported)


def test_its_python_script_runs(nvml, python, release):
    nvml(Gpu("H100", 300), Gpu("H100", 100))
    assert python(release / "script.py").stdout == "100 300\n"


def test_its_librarys_windows_reach_a_run(joules, nvml, python, release):
    def send_as_if_just_made(lines):
        import os
        import re
        import socket
        import time

        time.sleep(0.5)
        shift_ns = time.monotonic_ns() - int(re.search(r"^stop (\d+)", lines, re.M)[1])
        times = re.compile(r"^(start|stop|begin \S+ \S+|end \S+ \S+) (\d+)", re.M)
        lines = times.sub(lambda found: f"{found[1]} {int(found[2]) + shift_ns}", lines)
        with socket.socket(socket.AF_UNIX) as relay:
            relay.connect("\0joules-" + os.environ["JOULES_RUN"].partition(".")[0])
            relay.sendall(lines.encode())

    nvml(Gpu("H100", 300), Gpu("H100", 100))
    uids = (channel["uid"] for channel in joules.json("list")["channels"])
    lines = re.sub(r"GPU-\S+", lambda _: next(uids), (release / "relay.txt").read_text())
    script = python.script(send_as_if_just_made, lines)
    summary = joules.json("run", python.path, script)
    (step,) = summary["windows"]
    assert (step["name"], step["count"], step["work"]) == ("a step", 2, {"tokens": 1000})
    assert step["energy_j"] == pytest.approx(100 * 0.4, rel=0.02)
    assert summary["notes"] == []
