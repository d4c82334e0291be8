"""Help, the version, and what a slip on the command line gets."""

import re
import shutil

import pytest

from installed import copy_without
from manual import whole_text

COMMANDS = ["run", "report", "bench", "compare", "list", "doctor", "mark", "watch", "serve"]


def test_version(joules):
    assert re.fullmatch(r"joules \d+\.\d+\.\d+\n", joules("--version").stdout)


def test_the_overview_names_every_command(joules):
    overview = joules("--help").stdout
    assert all(f"\n  {command} " in overview for command in COMMANDS)
    assert joules(status=2).stderr == overview


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_the_terminal_and_the_manual_has_every_option(joules, command):
    text = joules(command, "--help").stdout
    assert text.startswith(f"Usage: joules {command} ")
    assert text == joules("help", command).stdout == joules(command, "-h").stdout
    assert max(map(len, text.splitlines())) <= 80
    manual = whole_text()
    assert [name for name in re.findall(r"--\w[\w-]+", text) if name not in manual] == []


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("reprot x", 2, "did you mean 'report'?"),
        ("python train.py", 2, "joules run -- python"),
        ("--json x run true", 2, "options go after the command"),
        ("run", 125, "name a command"),
        ("run --", 125, "name a command"),
        ("run --jsno x touch ran", 125, "did you mean --json?"),
        ("run -json x touch ran", 125, "did you mean --json?"),
        ("run -output x touch ran", 125, "did you mean --output?"),
        ("run --measured touch ran", 125, "did you mean --measured-only?"),
        ("run --json -- touch ran", 125, "--json needs a value"),
        ("run --json= touch ran", 125, "--json needs a value"),
        ("run -o", 125, "-o needs a value"),
        ("run --quiet=no touch ran", 125, "--quiet takes no value"),
        ("run --interval 0 touch ran", 125, "milliseconds from 1 to 60000, not '0'"),
        ("run --interval -5 touch ran", 125, "milliseconds"),
        ("run --interval 1s touch ran", 125, "milliseconds"),
        ("run --interval nan touch ran", 125, "milliseconds"),
        ("run --sources nvidai touch ran", 125, "nvidai"),
        ("run --sources nvidia touch ran", 125, "nvidia"),
        ("run --devices nvidia:7 touch ran", 125, "nvidia:7"),
        ("run --measured-only touch ran", 125, "no sensor can be read"),
        ("list extra", 2, "not 'extra'"),
        ("list --sources nvidia", 1, "nvidia"),
        ("report", 2, "name a recording"),
        ("report x --sensor-timing 100", 2, "such as 100/1000"),
        ("report x --log-step 0", 2, "milliseconds"),
        ("watch python x", 2, "joules run -- python"),
        ("watch --every 0", 2, "seconds from 0.1"),
        ("watch --sources nvidia", 1, "nvidia"),
        ("serve --duration soon", 2, "seconds from 0.1"),
        ("serve --listen localhost", 2, "HOST:PORT"),
        ("serve --listen 127.0.0.1:65536", 2, "HOST:PORT"),
        ("serve --listen ::1:9956", 2, "[::1]:9956"),
        ("mark", 2, "'begin' or 'end'"),
        ("mark start x", 2, "'begin' or 'end'"),
        ("mark begin", 2, "name the window"),
        ("mark begin x tokens=1", 2, "count work with 'end'"),
        ("mark end x tokens", 2, "tokens=512"),
        ("mark end x tokens=-1", 2, "tokens=512"),
        ("mark end x =1", 2, "a unit must have"),
        ("mark end x a=1 b=1 c=1 d=1 e=1 f=1 g=1 h=1 i=1", 2, "at most 8"),
    ],
)
def test_a_slip_is_explained_and_nothing_happens(joules, tmp_path, line, status, message):
    result = joules(*line.split(), status=status)
    assert message in result.stderr
    assert result.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_an_optional_command_is_the_program_beside_joules(joules, tmp_path):
    joules.path = shutil.copy(joules.path, tmp_path)
    assert "install joules with pip" in joules("wandb", status=1).stderr
    program = tmp_path / "joules-wandb"
    program.write_text('#!/bin/sh\necho "$@"\nexit 7\n')
    program.chmod(0o755)
    assert joules("wandb", "--wbproj", "x", status=7).stdout == "--wbproj x\n"


def test_a_missing_library_gets_a_remedy(joules, build_dir, tmp_path):
    joules.path = shutil.copy(joules.path, tmp_path)
    copy_without(build_dir / "joules-jpwr", "libhdf5", tmp_path)
    words = ["jpwr", "--methods", "pynvml", "--df-out", "out", "true"]
    loader, ours = joules(*words, status=125).stderr.splitlines()
    assert "LIBHDF5" in loader
    assert "libhdf5; install it" in ours
