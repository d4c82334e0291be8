"""The command cannot tell that it is being measured, and nor can whoever waits for it."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from fake_nvml import Gpu


def without_joules(command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def test_input_and_output_are_the_commands(joules):
    data = bytes(range(256)) * 1000
    result = joules("run", "sh", "-c", "cat; printf own >&2", input=data, text=False)
    assert result.stdout == data
    assert result.stderr.startswith(b"own\njoules: sh -c ")
    assert b"\033" not in result.stderr


def test_options_end_at_the_command(joules):
    words = ["--json", "--", "", "a b", "-h"]
    result = joules("run", "-q", "printf", "[%s]", *words)
    assert (result.stdout, result.stderr) == ("[--json][--][][a b][-h]", "")


def test_the_environment_only_gains_joules_own_variables(joules):
    def variables(text):
        return {line for line in text.split("\0") if not line.startswith(("JOULES_", "GCDA_"))}

    assert variables(joules("run", "env", "-0").stdout) == variables(
        without_joules(["env", "-0"], env=os.environ)
    )


@pytest.mark.parametrize("status", [0, 1, 42, 125, 127, 255])
def test_the_exit_status_is_the_commands(joules, status):
    summary = joules.json("run", "sh", "-c", f"exit {status}", status=status)
    assert (summary["exit_code"], summary["signal"]) == (status, None)


@pytest.mark.parametrize("name", ["TERM", "INT", "KILL", "SEGV", "PIPE", "XFSZ", "USR1"])
def test_it_ends_by_the_commands_signal_and_dumps_no_core(joules, name):
    def allow_cores():
        hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))

    number = signal.Signals[f"SIG{name}"]
    script = f"ulimit -c 0; kill -{name} $$"
    process = joules.start("run", "sh", "-c", script, preexec_fn=allow_cores)
    assert f"(killed by signal {number.value})" in process.stderr.read()
    ending = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert (ending.si_code, ending.si_status) == (os.CLD_KILLED, number)


@pytest.mark.parametrize(
    ("ignored", "blocked"),
    [
        ([], []),
        ([signal.SIGCHLD, signal.SIGPIPE, signal.SIGHUP, signal.SIGINT], [signal.SIGUSR1]),
        ([signal.SIGXFSZ], [signal.SIGCHLD, signal.SIGPIPE, signal.SIGTERM]),
    ],
)
def test_the_signal_mask_and_dispositions_are_inherited(joules, nvml, ignored, blocked):
    def set_up():
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    nvml(Gpu())
    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    expected = without_joules(command, preexec_fn=set_up)
    assert joules("run", *command, preexec_fn=set_up).stdout == expected
    joules("run", "sh", "-c", "exit 3", preexec_fn=set_up, status=3)


@pytest.mark.parametrize("closed", [[], [0], [1], [2], [0, 1, 2]])
def test_the_command_has_just_the_descriptors_that_it_was_given(joules, nvml, tmp_path, closed):
    def close():
        for fd in closed:
            os.close(fd)

    nvml(Gpu())
    script = 'for n in $(seq 0 99); do [ -e /dev/fd/$n ] && open="$open $n"; done; echo $open >fds'
    options = ["-o", "recording", "--csv", "readings.csv"]
    with open(os.devnull) as extra:
        summary = joules.json(
            "run", *options, "sh", "-c", script, preexec_fn=close, pass_fds=[extra.fileno()]
        )
        expected = {0, 1, 2, extra.fileno()} - set(closed)
    assert set(map(int, (tmp_path / "fds").read_text().split())) == expected
    assert summary["exit_code"] == 0


def test_a_script_needs_no_shebang(joules, tmp_path):
    (tmp_path / "job").write_text('echo "got $1"; exit\n\0 and an archive')
    (tmp_path / "job").chmod(0o755)
    assert joules("run", "./job", "this").stdout == "got this\n"


@pytest.mark.parametrize(
    ("program", "status", "message"),
    [
        ("no-such-program", 127, "command not found"),
        ("", 127, "command not found"),
        ("./missing", 127, "command not found"),
        ("plain", 127, "put ./ before"),
        ("sleep 1", 127, "sh -c"),
        ("A=1", 127, "put env before"),
        ("./plain", 126, "chmod +x"),
        ("/", 126, "directory"),
    ],
)
def test_a_command_that_cannot_run_leaves_nothing(joules, tmp_path, program, status, message):
    (tmp_path / "plain").write_text("precious")
    result = joules("run", "-o", "recording", "--json", "plain", program, status=status)
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert os.listdir(tmp_path) == ["plain"]
    assert (tmp_path / "plain").read_text() == "precious"


@pytest.mark.parametrize("program", ["./job", "job"])
@pytest.mark.parametrize(
    ("line", "status"),
    [
        (b"#!/no/such/shell", 127),
        (b"#! /no/such/shell -e\n", 127),
        (b"#!/bin/sh\r\n", 127),
        (b"#!/\n", 126),
    ],
)
def test_a_bad_interpreter_is_named_and_costs_no_file(joules, tmp_path, program, line, status):
    (tmp_path / "job").write_bytes(line)
    (tmp_path / "job").chmod(0o755)
    (tmp_path / "old.csv").write_text("precious")
    options = ("-o", "recording", "--json", "out.json", "--csv", "old.csv")
    result = joules("run", *options, program, status=status, env={"PATH": tmp_path})
    assert "#! line" in result.stderr
    assert sorted(os.listdir(tmp_path)) == ["job", "old.csv"]
    assert (tmp_path / "old.csv").read_text() == "precious"


def script_of_a_broken_script(path):
    inner = path.with_name("inner")
    inner.write_text("#!/no/such/shell\n")
    inner.chmod(0o755)
    path.write_text(f"#!{inner}\n")


def binary_with_no_loader(path):
    built = Path(shutil.which("true")).read_bytes()
    path.write_bytes(built.replace(b"/ld", b"/no", 1))


def binary_for_no_machine(path):
    shutil.copy(shutil.which("true"), path)
    with open(path, "r+b") as file:
        file.seek(18)  # ELF's e_machine
        file.write(b"\xfe\xfe")


@pytest.mark.parametrize("program", ["./job", "job"])
@pytest.mark.parametrize(
    ("make", "status", "message"),
    [
        (script_of_a_broken_script, 127, "#! line"),
        (binary_with_no_loader, 127, "its loader was not found"),
        (binary_for_no_machine, 126, "another kind of machine"),
    ],
)
def test_a_failure_that_only_exec_reveals_changes_no_file(
    joules, tmp_path, program, make, status, message
):
    make(tmp_path / "job")
    (tmp_path / "job").chmod(0o755)
    for name in ("old.json", "old.html", "old.csv"):
        (tmp_path / name).write_text("precious")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    options = ("--json=old.json", "--html=old.html", "--csv=old.csv", "--windows-csv=new.csv")
    result = joules("run", *options, program, status=status, env={"PATH": tmp_path})
    assert message in result.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_command_that_never_ran_leaves_no_recording(joules, tmp_path):
    binary_for_no_machine(tmp_path / "job")
    joules("run", "-o", "recording", "./job", status=126)
    assert os.listdir(tmp_path / "recording") == []


def test_the_search_of_path_goes_on_past_a_missing_interpreter(joules, tmp_path):
    for folder, line in (("a", "#!/no/such/shell"), ("b", "#! /bin/sh -e")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "job").write_text(f"{line}\necho {folder}\n")
        (tmp_path / folder / "job").chmod(0o755)
    assert joules("run", "job", env={"PATH": "a:b"}).stdout == "b\n"


def test_it_does_not_wait_for_what_the_command_left_running(joules):
    process = joules.start("run", "sh", "-c", "exec 3<&0; cat <&3 &", stdin=subprocess.PIPE)
    assert process.wait(30) == 0
