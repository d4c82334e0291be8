"""However a sweep ends, the limits that it found come back, and its runs can be reported."""

import fcntl
import json
import os
import signal
import termios

import pytest
from fake_nvml import GPU_LOST, SET_LIMIT, Gpu, fails

from bench_tools import guardians_of, shell
from summaries import codes
from waiting import wait_until

# Each run after the first waits to be ended. The file go lets them all finish, and go2 the second.
STALL = (
    "echo >> runs; run=$(wc -l < runs); [ $run != 1 ] || exit 0; touch stalled$run\n"
    "for _ in $(seq 1500); do [ ! -e go ] && [ ! -e go$run ] || exit 0; sleep 0.02; done"
)


@pytest.fixture
def fake(nvml):
    """Neither is at its default limit, which is 700 W and 400 W."""
    return nvml(Gpu("H100", limit_w=400), Gpu("A100", limit_w=350.5))


@pytest.fixture
def stalled(joules, tmp_path):
    """Starts a sweep, and returns once its second run, at 200 W, has begun."""

    def start(*options, **more):
        words = ("bench", "--power-limits", "200,300", "--runs", 2, "-o", "sweep", *options)
        process = joules.start(*words, *shell(STALL), **more)
        wait_until((tmp_path / "stalled2").exists)
        return process

    yield start
    (tmp_path / "go").touch()


def limits_w(fake):
    return [fake.limits_w(gpu)[-1] for gpu in range(len(fake.gpus))]


@pytest.mark.parametrize(("command", "status"), [("true", 0), ("false", 1)])
def test_success_and_failure(joules, fake, command, status):
    joules("bench", "--power-limits", "200,300", "--runs", 1, command, status=status)
    assert 200 in fake.limits_w(1)
    assert limits_w(fake) == [400, 350.5]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal(joules, fake, stalled, tmp_path, number, send):
    process = stalled("--keep-going", "--json", "live.json")
    assert limits_w(fake) == [200, 200]
    send(process.pid, number)
    assert process.wait(30) == -number
    assert limits_w(fake) == [400, 350.5]
    live = json.loads((tmp_path / "live.json").read_text())
    assert [point["runs"] for point in live["points"]] == [0, 1]
    assert "sweep_incomplete" in codes(live)
    assert joules.json("report", "sweep") == live


def test_ctrl_c_at_a_terminal(fake, stalled):
    keyboard, terminal = os.openpty()
    try:
        process = stalled(
            stdin=terminal, stderr=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        )
        shown = b""
        while b"Run 2 of 4 at 200 W" not in shown:  # a terminal is told as each run begins
            shown += os.read(keyboard, 4096)
        os.write(keyboard, b"\x03")
        assert process.wait(30) == -signal.SIGINT
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert limits_w(fake) == [400, 350.5]


def test_a_signal_during_the_cooldown(joules, fake):
    process = joules.start("bench", "--power-limits", 200, "--cooldown", 600, "true")
    wait_until(lambda: limits_w(fake) == [200, 200])
    process.terminate()
    assert process.wait(30) == -signal.SIGTERM
    assert limits_w(fake) == [400, 350.5]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_sigkill(joules, fake, stalled, send):
    process = stalled()
    send(process.pid, signal.SIGKILL)
    assert "its guardian has put the power limits back" in process.communicate(timeout=30)[1]
    assert limits_w(fake) == [400, 350.5]
    saved = joules.json("report", "sweep")
    assert [point["runs"] for point in saved["points"]] == [0, 1]
    assert not saved["complete"]


def test_sigkill_on_amd(node, stalled):
    node.amd(200)
    cap = node.amd_limit(0, 280, 0, 300)
    process = stalled()
    assert cap.read_text() == "200000000\n"
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate(timeout=30)
    assert cap.read_text() == "280000000\n"


def test_nobody_reads_the_output(fake, stalled, tmp_path):
    process = stalled()
    process.stdout.close()
    process.stderr.close()
    (tmp_path / "go").touch()
    process.wait(30)
    assert limits_w(fake) == [400, 350.5]


def test_a_guardian_that_dies_is_replaced(fake, stalled, tmp_path):
    process = stalled()
    (first,) = guardians_of(process)
    assert os.getsid(first) == first
    os.kill(first, signal.SIGKILL)
    wait_until(lambda: not guardians_of(process))
    (tmp_path / "go2").touch()
    wait_until((tmp_path / "stalled3").exists)
    wait_until(lambda: guardians_of(process))
    assert limits_w(fake) != [400, 350.5]
    process.kill()
    process.communicate(timeout=30)
    assert limits_w(fake) == [400, 350.5]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_limit_that_cannot_be_put_back(nvml, stalled, number):
    fake = nvml(Gpu("A100", rules=[fails(SET_LIMIT, GPU_LOST, from_s=1000)]), Gpu("A100"))
    process = stalled()
    fake.skip_ahead(1000)
    os.killpg(process.pid, number)
    complaints = process.communicate(timeout=30)[1]
    assert "WARNING: THE POWER LIMIT OF nvidia:0 WAS NOT PUT BACK to 400 W" in complaints
    assert f"sudo nvidia-smi -i {fake.uuid(0)} -pl 400\n" in complaints
    assert limits_w(fake) == [200, 400]


def test_two_sweeps_cannot_share_a_gpu(joules, fake, stalled, tmp_path):
    process = stalled("--devices", "nvidia:1")
    second = ("bench", "--power-limits", 250, "--runs", 1)
    assert "another 'joules bench'" in joules(*second, "true", status=1).stderr
    assert limits_w(fake) == [400, 200]
    joules(*second, "--devices", "nvidia:0", "true")

    # The claim lasts until the guardian has done its work.
    (guardian,) = guardians_of(process)
    os.kill(guardian, signal.SIGSTOP)
    try:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        assert "another 'joules bench'" in joules(*second, "true", status=1).stderr
    finally:
        os.kill(guardian, signal.SIGCONT)
    process.communicate(timeout=30)
    joules(*second, "true")
    assert limits_w(fake) == [400, 350.5]
