"""run --tune from end to end. tests/unit/test_tuner.c has the seeded runs, on a driven clock."""

import json
import os
import signal
import time

import fake_training
import pytest
from fake_nvml import COUNTER, GPU_LOST, LOCK, Gpu, fails
from fake_training import KINDS

from ranks import as_rank
from summaries import codes, notes_of
from waiting import wait_until

pytestmark = [pytest.mark.calm, pytest.mark.clock_speed(8), pytest.mark.usefixtures("python")]

TUNE = ("run", "--tune", "energy", "--window", "step")


def job(*parts):
    return ["--", *fake_training.command(*parts)]


def check_near_best(tuning, kind, max_slowdown=0.05):
    energy, duration = KINDS[kind].against_default(tuning["clock_limit_mhz"], tuning["limit_w"])
    # A point more than the unit tests allow, for this machine's own delays on a fast clock.
    assert duration <= 1 + max_slowdown + 0.01
    assert energy <= 1.04 * KINDS[kind].least_energy(max_slowdown)
    assert tuning["saving_percent"] == pytest.approx(100 - 100 * energy, abs=3)
    assert tuning["slowdown_percent"] == pytest.approx(100 * duration - 100, abs=3)


def test_a_memory_bound_job(joules, nvml, tmp_path):
    fake = nvml(fake_training.gpu())
    files = ("-o", "job", "--json", "live.json", "--html", "page.html")
    done = joules(*TUNE, "--max-slowdown", "10%", *files, *job(("memory", 900)))
    summary = json.loads((tmp_path / "live.json").read_text())
    tuning = summary["tuning"]
    check_near_best(tuning, "memory", 0.1)
    assert fake.locks_mhz()[-2:] == [tuning["clock_limit_mhz"], None]
    assert codes(summary) <= {"windows_brief"}
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)
    for trial in tuning["trials"]:
        start_s = summary["start_unix_s"] + trial["start_s"]
        true_j = fake.energy_unix_j(start_s, start_s + trial["duration_s"])
        assert trial["energy_j"] == pytest.approx(true_j, rel=0.05)
    defaults = [trial["clock_limit_mhz"] is None for trial in tuning["trials"]]
    assert defaults == [index % 3 == 0 for index in range(len(defaults))]

    assert joules.json("report", "job") == summary
    chosen = f"{tuning['clock_limit_mhz']:.0f} MHz"
    for text in (" ".join(done.stderr.split()), (tmp_path / "page.html").read_text()):
        assert chosen in text
        assert f"uses {tuning['saving_percent']:.1f} ± " in text
        assert f"for {len(defaults)} trials" in text


def test_a_job_that_changes_midway(joules, nvml):
    nvml(fake_training.gpu())
    tuning = joules.json(*TUNE, *job(("compute", 650), ("memory", 900)))["tuning"]
    check_near_best(tuning, "memory")
    assert tuning["searches"] >= 2


def test_with_nothing_to_save_nothing_is_changed_for_good(joules, nvml):
    fake = nvml(fake_training.gpu())
    process = joules.start(*TUNE, "-o", "job", *job(("idle", 9000)))
    # On a busy machine the steps scatter, which makes the trials several times as long.
    wait_until(
        lambda: any("chosen_search" in path.read_text() for path in joules.folder.glob("job/*")),
        timeout_s=100,
    )
    assert fake.locks_mhz()[-1] is None
    process.terminate()
    assert "The default was kept" in process.communicate(timeout=30)[1]
    tuning = joules.json("report", "job")["tuning"]
    assert (tuning["clock_limit_mhz"], tuning["limit_w"], tuning["saving_percent"]) == (
        None,
        None,
        0,
    )


def test_a_gpu_that_locks_no_clock_gets_a_power_limit(joules, nvml):
    fake = nvml(fake_training.gpu(model="P100", max_limit_w=700, limit_w=700))
    done = joules(*TUNE, "--max-slowdown", 15, "-o", "job", *job(("compute", 800)))
    assert "does not support that; tuning the power limit instead" in done.stderr
    tuning = joules.json("report", "job")["tuning"]
    energy, duration = KINDS["compute"].against_default(limit_w=tuning["limit_w"])
    assert duration <= 1.16
    assert energy <= 1.06 * KINDS["compute"].least_energy(0.15)
    assert fake.limits_w()[-1] == 700


def test_a_held_limit_stays_while_the_clock_is_tuned(joules, nvml):
    fake = nvml(fake_training.gpu())
    summary = joules.json(*TUNE, "--power-limit", 400, *job(("memory", 200)))
    assert {trial["limit_w"] for trial in summary["tuning"]["trials"]} == {400}
    assert set(fake.limits_w()[2:-1]) == {400}
    assert "ended before tuning could decide" in notes_of(summary)["tuning_unfinished"]
    assert summary["tuning"]["saving_percent"] is None


def test_the_work_of_a_scripts_windows_is_counted(joules, nvml):
    nvml(Gpu())
    script = (
        "for _ in $(seq 150); do joules mark begin step; sleep 0.3; joules mark end step n=5; done"
    )
    tuning = joules.json(*TUNE, "sh", "-c", script)["tuning"]
    assert tuning["compared_per"] == "n"
    assert {trial["work"] / trial["steps"] for trial in tuning["trials"]} == {5}


def test_a_window_that_never_comes(joules, nvml):
    fake = nvml(Gpu())
    summary = joules.json(*TUNE, "sleep", 5)
    assert 'No window named "step" ended' in notes_of(summary)["tuning_unfinished"]
    assert fake.calls(LOCK) == 0


@pytest.mark.parametrize(
    ("gpu", "cause"),
    [
        (fake_training.gpu(rules=[fails(LOCK, GPU_LOST, from_s=12)]), "cannot lock the clock"),
        (fake_training.gpu(lock_ignored=True), "did not hold: nvidia:0 ran at 1980 MHz"),
    ],
)
def test_a_failure_later_does_not_harm_the_job(joules, nvml, gpu, cause):
    fake = nvml(gpu)
    summary = joules.json(*TUNE, *job(("memory", 300)))
    assert cause in notes_of(summary)["tuning_stopped"]
    assert (summary["exit_code"], summary["windows"][0]["count"]) == (0, 300)
    assert fake.locks_mhz()[-1] is None


def test_a_neighbour_that_comes_later_ends_the_tuning(joules, nvml):
    fake = nvml(fake_training.gpu())
    process = joules.start(*TUNE, "-o", "job", *job(("memory", 9000)))
    wait_until(lambda: fake.locks_mhz()[-1])
    fake.set_busy(1, 30)
    (recording,) = (joules.folder / "job").iterdir()
    wait_until(lambda: "tuning_stopped" in recording.read_text() and not fake.locks_mhz()[-1])
    assert process.poll() is None
    assert "another process" in notes_of(joules.json("report", "job"))["tuning_stopped"]


def test_a_job_in_a_container_is_not_its_own_neighbour(joules, nvml):
    nvml(fake_training.gpu(list_pid_offset=100000, use_pid_offset=100000))
    summary = joules.json(*TUNE, *job(("memory", 200)))
    assert "tuning_stopped" not in codes(summary)
    assert len(summary["tuning"]["trials"]) >= 3


def test_a_brief_visitor_does_not_end_the_tuning(joules, nvml):
    fake = nvml(fake_training.gpu())
    process = joules.start(*TUNE, "--json", "out.json", *job(("memory", 300)))
    wait_until(lambda: fake.locks_mhz()[-1])
    fake.set_busy(1, 30, gpu=0)
    time.sleep(1.5)
    fake.leave(1, gpu=0)
    assert process.wait(60) == 0
    summary = json.loads((joules.folder / "out.json").read_text())
    assert codes(summary) & {"other_processes", "tuning_stopped"} == {"other_processes"}


def test_a_counter_that_reads_disturb_is_not_polled(joules, nvml):
    fake = nvml(fake_training.gpu(read_loss_s=0.01))
    summary = joules.json(*TUNE, *job(("memory", 300)))
    assert len(summary["tuning"]["trials"]) > 5
    assert fake.calls(COUNTER) < 1.5 * summary["duration_s"]


def test_sigkill_during_a_trial(joules, nvml):
    fake = nvml(fake_training.gpu())
    process = joules.start(*TUNE, *job(("memory", 9000)))
    wait_until(lambda: fake.locks_mhz()[-1])
    os.killpg(process.pid, signal.SIGKILL)
    assert "its guardian has put the clocks back" in process.communicate(timeout=30)[1]
    assert fake.locks_mhz()[-1] is None


def test_several_nodes_and_neighbours_are_refused(joules, nvml, tmp_path):
    fake = nvml(Gpu(), Gpu(), Gpu(slices=2))
    fake.start().set_busy(1, 0, gpu=1)
    (tmp_path / "torchrun").symlink_to("/bin/true")
    for words, env, remedy in [
        (("--devices", "nvidia:0", "true"), as_rank(0), "joules run --clock MHZ"),
        (("--devices", "nvidia:0", "./torchrun", "--nnodes=2", "x"), {}, "joules run --clock MHZ"),
        (("--devices", "nvidia:1", "true"), {}, "in use by another process, 1"),
        (("--devices", "nvidia:2", "true"), {}, "is divided"),
    ]:
        assert remedy in joules(*TUNE, *words, env=env, status=125).stderr
    assert {tuple(fake.locks_mhz(gpu)) for gpu in range(3)} == {(None,)}
    joules(*TUNE, "--devices", "nvidia:0", "./torchrun", "--nnodes=1", "x")


def test_a_launcher_that_a_script_starts_ends_the_tuning(joules, nvml, tmp_path):
    nvml(Gpu())
    (tmp_path / "torchrun").write_text("#!/bin/sh\nsleep 6\n")
    (tmp_path / "torchrun").chmod(0o755)
    summary = joules.json(*TUNE, "sh", "-c", "./torchrun --nnodes=2 x; true")
    assert "several nodes" in notes_of(summary)["tuning_stopped"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("--tune", "speed", "true"), "energy or energy-delay"),
        (("--tune", "energy", "true"), "--window step"),
        (("--window", "step", "true"), "add --tune"),
        (("--max-slowdown", 5, "true"), "add --tune"),
        ((*TUNE[1:], "--clock", 900, "--power-limit", 300, "true"), "leave nothing to --tune"),
        ((*TUNE[1:], "--pid", 1), "a running job can take --clock"),
        ((*TUNE[1:], "true"), "needs an NVIDIA or AMD GPU"),
    ],
)
def test_wrong_usage(joules, words, complaint):
    assert complaint in joules("run", *words, status=125).stderr
