"""`joules run` around a command that only waits, and what tests ask of its summary."""

import ctypes
import json
import subprocess

import pytest

from summaries import codes


def by_id(summary):
    return {channel["id"]: channel for channel in summary["channels"]}


def measure(joules, *options, seconds=3, **settings):
    summary = joules.json("run", *options, "--", "sleep", seconds, **settings)
    return summary, by_id(summary)


def measure_around(joules, event, *options, seconds):
    """The same, with event(pid) called once the command runs, and `seconds` before it ends."""
    script = f"echo $$; read line; sleep {seconds}"
    run = joules.start(
        "run", *options, "--json", "out.json", "sh", "-c", script, stdin=subprocess.PIPE
    )
    event(int(run.stdout.readline()))
    run.communicate("\n", timeout=30)
    assert run.returncode == 0
    summary = json.loads((joules.folder / "out.json").read_text())
    return summary, by_id(summary)


def near(truth_j):
    return pytest.approx(truth_j, rel=0.02)


def in_total(channels, total="in_total"):
    return {name for name, channel in channels.items() if channel[total]}


def all_codes(summary):
    """Of the run's notes and its channels'."""
    return codes(summary).union(*map(codes, summary["channels"]))


def obey_file_modes():
    """Takes from root, at the next exec, its right to read every file."""
    drop_capability, dac_override, dac_read_search = 24, 1, 2
    for capability in (dac_override, dac_read_search):
        ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0)
