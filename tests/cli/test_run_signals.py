"""Signals from other processes, and from a real terminal."""

import fcntl
import os
import pty
import select
import signal
import sys
import termios

import pytest
from fake_nvml import Gpu

from waiting import state_of, wait_until

# Prints each signal and who sent it, until SIGRTMAX.
LISTENER = [
    sys.executable,
    "-uc",
    """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
print("ready", os.getpgrp())
while (info := signal.sigwaitinfo(signal.valid_signals())).si_signo != signal.SIGRTMAX:
    print("got", info.si_signo, "from", info.si_pid)
""",
]


class Terminal:
    def __init__(self, joules):
        self.joules = joules
        self.fd, self.inner = pty.openpty()
        self.screen = ""

    def start(self, *args, env=None):
        def take_terminal():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.inner)
        env = {"TERM": "xterm", **(env or {})}
        return self.joules.start(*args, env=env, preexec_fn=take_terminal, **streams)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, text):
        def is_shown():
            if select.select([self.fd], [], [], 0)[0]:
                self.screen += os.read(self.fd, 65536).decode(errors="replace")
            return text in self.screen

        wait_until(is_shown)

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            os.close(self.inner)
            self.fd = None


@pytest.fixture
def terminal(joules):
    terminal = Terminal(joules)
    yield terminal
    terminal.hang_up()


def test_every_signal_from_a_process_reaches_the_command_once(joules, nvml):
    nvml(Gpu())
    process = joules.start("run", *LISTENER)
    assert process.stdout.readline() == f"ready {process.pid}\n"
    uncatchable = {signal.SIGKILL, signal.SIGSTOP}
    for number in signal.valid_signals() - uncatchable - {signal.SIGCHLD, signal.SIGRTMAX}:
        os.kill(process.pid, number)
        assert process.stdout.readline() == f"got {int(number)} from {process.pid}\n"
    process.send_signal(signal.SIGRTMAX)
    assert process.stdout.read() == ""
    assert process.wait() == 0


def test_a_signal_from_the_command_is_not_sent_back(joules):
    script = "trap '' TERM; kill 0; trap - TERM; kill -USR1 $PPID; sleep 0.5; echo survived"
    assert joules("run", "sh", "-c", script).stdout == "survived\n"


def test_a_terminated_run_still_reports(joules):
    process = joules.start("run", "sh", "-c", "echo ready; exec sleep 60")
    process.stdout.readline()
    process.terminate()
    assert "(killed by signal 15)" in process.stderr.read()
    assert process.wait() == -signal.SIGTERM


def test_an_alarm_that_was_set_before_reaches_the_command(joules):
    summary = joules.json("run", "sleep", "60", preexec_fn=lambda: signal.alarm(3), status=-14)
    assert summary["signal"] == signal.SIGALRM


def test_the_command_outlives_a_killed_joules(joules, tmp_path):
    script = "echo ready; until [ -e go ]; do sleep 0.05; done; echo finished"
    process = joules.start("run", "sh", "-c", script)
    process.stdout.readline()
    process.kill()
    process.wait()
    (tmp_path / "go").touch()
    assert process.stdout.read() == "finished\n"


def test_a_command_that_is_stopped_and_continued_alone_still_ends(joules):
    process = joules.start("run", "sh", "-c", "echo $$; kill -STOP $$; exit 4")
    pid = int(process.stdout.readline())
    wait_until(lambda: state_of(pid) == "T")
    os.kill(pid, signal.SIGCONT)
    assert process.wait(30) == 4


def test_the_terminal_is_the_commands(terminal):
    script = "[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && read word </dev/tty && echo heard $word"
    process = terminal.start("run", "sh", "-c", script)
    terminal.type("hello\n")
    terminal.expect("heard hello")
    terminal.expect("\033[1mjoules:")
    assert process.wait(30) == 0


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colour_can_be_turned_off(terminal, env):
    terminal.start("run", "true", env=env)
    terminal.expect("Time")
    assert "\033" not in terminal.screen


@pytest.mark.parametrize(("key", "number"), [("\x03", 2), ("\x1c", 3), ("\x1a", 20)])
def test_a_key_signals_the_command_once(terminal, key, number):
    process = terminal.start("run", *LISTENER)
    terminal.expect("ready")
    # With joules stopped, a copy from it could not merge with the terminal's own.
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: state_of(process.pid) == "T")
    terminal.type(key)
    terminal.expect(f"got {number} from 0")
    process.send_signal(signal.SIGCONT)
    process.send_signal(signal.SIGRTMAX)
    terminal.expect("Time")
    assert terminal.screen.count(f"got {number} ") == 1
    assert process.wait(30) == 0


def test_ctrl_c_gives_the_summary(terminal):
    process = terminal.start("run", "sh", "-c", "echo ready; exec sleep 60")
    terminal.expect("ready")
    terminal.type("\x03")
    terminal.expect("killed by signal 2")
    assert process.wait(30) == -signal.SIGINT


def test_a_hang_up_reaches_the_command_though_joules_leads_the_session(terminal):
    process = terminal.start("run", "sh", "-c", "echo ready; exec sleep 60")
    terminal.expect("ready")
    terminal.hang_up()
    assert process.wait(30) == -signal.SIGHUP


def test_ctrl_z_and_fg_work_in_a_shell(joules, terminal):
    joules.path = "bash"
    shell = terminal.start("--norc", "-i", env={"HISTFILE": os.devnull})
    terminal.type("joules run sh -c 'echo ready $((1 + 1)); read word; exit 9'\n")
    terminal.expect("ready 2")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.screen = ""
    terminal.type("fg; exit\n")
    terminal.expect("read word")
    terminal.type("word\n")
    terminal.expect("(exit status 9)")
    assert shell.wait(30) == 9
