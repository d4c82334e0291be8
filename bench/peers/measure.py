"""What a command costs."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from live_cost import START_UP_S, cpu_s

Command = list[object]


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def output(command: Command) -> str:
    result = subprocess.run(words(command), capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(f"{' '.join(words(command))} failed:\n{result.stderr}")
    return result.stdout


def numbers(command: Command, runs: int) -> list[float]:
    """The median of each number on the last line that the command prints."""
    rows = [map(float, output(command).splitlines()[-1].split()) for _ in range(runs)]
    return [statistics.median(column) for column in zip(*rows)]


def wall_once_s(command: Command) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    arguments = words(command)
    began = time.perf_counter()
    child = os.posix_spawnp(arguments[0], arguments, os.environ, file_actions=silence)
    _, status = os.waitpid(child, 0)
    if status:
        raise SystemExit(f"{' '.join(arguments)} failed")
    return time.perf_counter() - began


def wall_s(command: Command, runs: int) -> float:
    return statistics.median(wall_once_s(command) for _ in range(runs))


def walls_in_turn_s(commands: list[Command], rounds: int) -> list[float]:
    """Each one's median. They take turns, so that a machine's slow spell slows them all."""
    rows = [[wall_once_s(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*rows)]


def steady_cpu_percent(wrapper: Command, duration_s: float) -> float:
    """Of a core, as it wraps `sleep`. Start-up is left out, since it varies by more than this."""
    command = words([*wrapper, "sleep", START_UP_S + duration_s + 1])
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(START_UP_S)
        before_s = cpu_s(process.pid)
        time.sleep(duration_s)
        used_s = cpu_s(process.pid) - before_s
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed")
    return 100 * used_s / duration_s


def peak_mib(command: Command) -> float:
    """Through time(1), because a child of Python starts with Python's peak."""
    with tempfile.NamedTemporaryFile() as report:
        output(["/usr/bin/time", "--format=%M", "--output", report.name, *command])
        return int(Path(report.name).read_text()) / 1024
