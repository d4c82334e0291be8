"""The steps of the check. To add one, write a function here and list it in STEPS."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpu_check.findings import Finding, check_notes, compare, counter_channel, judge
from gpu_check.nvml import Gpu

IDLE_S = 5
LONGEST_PROCESS_S = 120


class StepError(Exception):
    """A process failed or ran out of time. `output` is what it had printed."""

    def __init__(self, cause: str, output: str = "") -> None:
        super().__init__(cause)
        self.output = output


def execute(words: list[object], deadline_s: float) -> str:
    """Its standard output. At the deadline it is killed, with all that it has started."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [str(word) for word in words], stdout=pipe, stderr=pipe, text=True, start_new_session=True
    ) as process:
        try:
            output, errors = process.communicate(timeout=max(deadline_s - time.monotonic(), 0))
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as interruption:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            if isinstance(interruption, KeyboardInterrupt):
                raise
            raise StepError("it ran out of time", process.communicate()[0]) from None
    if process.returncode:
        last_lines = " ".join((errors or output).strip().splitlines()[-3:])
        raise StepError(f"status {process.returncode}: {last_lines}", output)
    return output


@dataclass
class Session:
    command: Path
    folder: Path  # becomes the archive
    uuid: str
    gpu: Gpu
    deadline_s: float

    def execute(self, *words: object) -> str:
        return execute([*words], min(self.deadline_s, time.monotonic() + LONGEST_PROCESS_S))

    def joules(self, name: str, verb: str, *words: object) -> Any:
        """What the command writes with --json, which is kept under that name."""
        path = self.folder / f"{name}.json"
        self.execute(self.command, verb, "--json", path, *words)
        return json.loads(path.read_text(encoding="utf-8"))

    def worker(self, task: str) -> list[object]:
        return [
            sys.executable,
            "-m",
            "gpu_check.worker",
            task,
            self.uuid,
            self.folder,
            self.command,
        ]


def check_doctor(session: Session) -> Iterator[Finding]:
    """Its rapid reads may disturb a counter, so the node's other GPUs are left alone."""
    options = ["--devices", session.uuid, "-o", session.folder / "doctor"]
    doctor = session.joules("doctor", "doctor", *options)
    channel = counter_channel(doctor["channels"], session.uuid)
    texts = [note["text"] for note in channel["faults"] + channel["notes"]]
    yield judge(
        channel["verdict"] == "good", "doctor", " ".join([f"{channel['verdict']}.", *texts])
    )


def check_run(session: Session, name: str, command: list[object]) -> Iterator[Finding]:
    """The plain reads lie outside the run, and the GPU is idle between them and it."""
    gpu, recording = session.gpu, session.folder / f"run-{name}"

    def read() -> tuple[float, float, float]:
        module_w = gpu.module_power_w() if counts_module else 0
        return max(gpu.power_w(), module_w), gpu.counter_j(), time.time()

    channels = json.loads((session.folder / "list.json").read_text(encoding="utf-8"))["channels"]
    counts_module = counter_channel(channels, session.uuid)["kind"] == "module"
    before_w, before_j, before_s = read()
    summary = session.joules(f"run-{name}", "run", "-o", recording, "--", *command)
    after_w, after_j, after_s = read()
    start_s = summary["start_unix_s"]
    outside_j = before_w * (start_s - before_s)
    outside_j += after_w * (after_s - start_s - summary["duration_s"])
    channel = counter_channel(summary["channels"], session.uuid)
    yield compare(f"run, {name}", channel, after_j - before_j - outside_j, 0.02)
    yield check_notes(f"run, {name}: notes", summary, session.uuid)
    replayed = json.loads(session.execute(session.command, "report", "--json", "-", recording))
    if replayed["channels"] != summary["channels"]:
        yield judge(False, f"run, {name}: recording", "it does not give the live figures")


def check_runs(session: Session) -> Iterator[Finding]:
    yield from check_run(session, "idle", ["sleep", IDLE_S])
    for name in ("steady", "stepped", "phased"):
        yield from check_run(session, name, session.worker(name))


def in_worker(task: str) -> Callable[[Session], Iterator[Finding]]:
    def parse(output: str) -> Iterator[Finding]:
        return (Finding(*json.loads(line)) for line in output.splitlines() if line.startswith('["'))

    def step(session: Session) -> Iterator[Finding]:
        try:
            yield from parse(session.execute(*session.worker(task)))
        except StepError as error:
            yield from parse(error.output)
            raise

    return step


STEPS: dict[str, Callable[[Session], Iterator[Finding]]] = {
    "doctor": check_doctor,
    "run": check_runs,
    "sensors": in_worker("sensors"),
    "windows": in_worker("windows"),
    "slowdown": in_worker("slowdown"),
}
