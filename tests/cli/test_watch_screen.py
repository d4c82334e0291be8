"""`joules watch` in a real terminal: a tmux server of the test's own, with a shell in it."""

import os
import re
import signal
import subprocess
import tempfile

import pytest
from fake_nvml import HOT, Gpu

from waiting import wait_until


class Terminal:
    def __init__(self, socket, folder):
        self.socket = socket
        self.folder = folder

    def open(self):
        # Unlike bash, dash never mends the terminal's settings after a command.
        self.tmux(
            "new-session", "-d", "-x", 80, "-y", 24, "-c", self.folder, "env", "PS1=$ ", "dash"
        )
        self.wait_for(r"^\$")
        self.type("echo earlier output; stty -g > before")
        self.wait_for(r"^earlier output")

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *map(str, words)]
        return subprocess.check_output(command, encoding="utf-8", errors="replace")

    def type(self, line):
        self.tmux("send-keys", line, "Enter")

    def wait_for(self, pattern):
        """Returns the screen, once it matches."""
        return wait_until(lambda: re.search(pattern, self.tmux("capture-pane", "-p"), re.M)).string

    def modes(self):
        return self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}").split()

    def assert_as_found(self):
        wait_until(lambda: self.modes() == ["0", "1", "1"])
        self.type("stty -g > after; echo checked")
        self.wait_for(r"^(\$ )?checked$")
        assert (self.folder / "after").read_text() == (self.folder / "before").read_text()
        assert "\nearlier output\n" in self.tmux("capture-pane", "-p", "-S", "-").replace("$ ", "")


@pytest.fixture
def terminal(joules, nvml, tmp_path, monkeypatch):
    """On a machine of 16 GPUs."""
    nvml(Gpu("H100", 900), Gpu("A100", 200, throttle=HOT), *[Gpu("A100", 100)] * 14)
    monkeypatch.delenv("TMUX", raising=False)
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        made = Terminal(f"{folder}/tmux", tmp_path)
        try:
            made.open()
            yield made
        finally:
            made.tmux("kill-server")


def test_sixteen_gpus_fit_and_it_follows_a_resize(terminal):
    # With a frame a minute, only the resize can cause a new one.
    terminal.type("joules watch --every 60")
    screen = terminal.wait_for("Press q")
    assert re.findall(r"^nvidia:(\d+) ", screen, re.M) == [str(gpu) for gpu in range(16)]
    assert terminal.modes() == ["1", "0", "0"]

    terminal.tmux("resize-window", "-x", 50, "-y", 10)
    assert "Throttle" in terminal.wait_for("and 9 more")
    terminal.tmux("resize-window", "-x", 140, "-y", 30)
    terminal.wait_for(r"^nvidia:15 +NVIDIA A100")


def test_it_shows_what_the_gpus_do(terminal):
    terminal.type("joules watch --every 0.2")
    terminal.wait_for(r"^nvidia:0 +(69\d|70\d)/700 W +█{5,} +[\d.]+ k?J +1410 +55 +80% +power$")
    terminal.wait_for(r"^nvidia:1 +(19\d|20\d)/400 W +▄{5,} .* thermal$")


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM])
def test_it_leaves_the_terminal_as_it_was_and_a_summary(terminal, tmp_path, ending):
    terminal.type("sh -c 'echo $$ > pid; exec joules watch'; echo $? > status")
    terminal.wait_for("Press q")
    if isinstance(ending, str):
        terminal.tmux("send-keys", ending)
    else:
        os.kill(int((tmp_path / "pid").read_text()), ending)
    terminal.wait_for(r"nvidia:0 on \S+ was throttled")
    terminal.assert_as_found()
    assert (tmp_path / "status").read_text() == "0\n"


def test_ctrl_z_gives_the_terminal_back_and_fg_takes_it_again(terminal):
    terminal.type("joules watch")
    terminal.wait_for("Press q")
    terminal.tmux("send-keys", "C-z")
    terminal.assert_as_found()
    terminal.type("fg")
    terminal.wait_for("Press q")
    terminal.tmux("send-keys", "q")
    terminal.wait_for("was throttled")
