"""Live ranks on fake GPUs. The tests play the launcher, to choose when each starts and ends."""

import csv
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from fake_nvml import POWER, FakeNvml, Gpu, square

from ranks import as_rank, lifetime_s, span_s
from summaries import notes_of
from waiting import wait_until

pytestmark = pytest.mark.clock_speed(2)


class Job:
    """Each rank runs until it is told to end."""

    def __init__(self, joules, count, name="job"):
        self.joules = joules
        self.count = count
        self.folder = joules.folder / name
        self.ranks = {}

    def start(self, rank, env=None):
        env = {**as_rank(rank, self.count, job=self.folder), **(env or {})}
        command = ("run", "-o", self.folder, "sh", "-c", "echo ready; exec cat")
        self.ranks[rank] = self.joules.start(*command, env=env, stdin=subprocess.PIPE)
        assert self.ranks[rank].stdout.readline() == "ready\n"
        return self.ranks[rank]

    def start_all(self):
        return [self.start(rank) for rank in range(self.count)]

    def end(self, *ranks):
        """Returns what they printed."""
        processes = [self.ranks.pop(rank) for rank in ranks or list(self.ranks)]
        for process in processes:
            process.stdin.close()
        assert [process.wait(60) for process in processes] == [0] * len(processes)
        return [process.stderr.read() for process in processes]

    def recording(self, rank):
        (path,) = self.folder.glob(f"*-rank{rank}-*")
        return path

    def report(self, *options):
        return self.joules.json("report", *options, self.folder)

    def true_j(self, fake):
        return fake.energy_j(*span_s(self.folder.iterdir()))


def await_polls(fake, count):
    before = fake.calls(POWER, 0)
    wait_until(lambda: fake.calls(POWER, 0) >= before + count)


def shared_memory_of(process):
    maps = Path(f"/proc/{process.pid}/maps").read_text()
    (path,) = set(re.findall(r"/dev/shm/\S+", maps))
    return Path(path)


def test_six_ranks_call_the_driver_about_as_often_as_one(joules, nvml, tmp_path):
    fakes = [FakeNvml(tmp_path / f"machine{count}", Gpu(), Gpu()) for count in (1, 6)]
    jobs = [Job(joules, count, f"job{count}") for count in (1, 6)]
    for job, fake in zip(jobs, fakes):
        for rank in range(job.count):
            job.start(rank, fake.env)
    before = [fake.calls() for fake in fakes]
    await_polls(fakes[0], 50)
    one, six = (fake.calls() - calls for fake, calls in zip(fakes, before))
    assert six == pytest.approx(one, rel=0.2)


def test_one_total_one_message_and_nothing_left_behind(joules, nvml):
    fake = nvml(Gpu("H100", square(300, 400, period_s=1.3)), Gpu("H100", 200))
    job = Job(joules, 6)
    (memory,) = {shared_memory_of(process) for process in job.start_all()}
    assert memory.stat().st_mode & 0o777 == 0o600
    await_polls(fake, 40)
    first, *others = job.end()
    assert len(first.splitlines()) <= 6
    assert others == [""] * 5
    assert not memory.exists()
    summary = job.report()
    assert summary["energy_j"] == pytest.approx(job.true_j(fake), rel=0.02)
    assert [channel["uid"] for channel in summary["channels"]] == [fake.uuid(0), fake.uuid(1)]
    assert (summary["complete"], summary["notes"]) == (True, [])


def test_what_killed_ranks_leave_is_removed_by_the_next_run(joules, nvml):
    nvml(Gpu())
    processes = Job(joules, 2).start_all()
    memory = shared_memory_of(processes[0])
    for process in processes:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    joules("run", "true")
    assert not memory.exists()


@pytest.mark.parametrize("fate", ["ends", "is killed", "is stopped"])
def test_another_rank_takes_over_when_the_poller(joules, nvml, fate):
    """A P100 has no counter to bridge a gap."""
    fake = nvml(Gpu("P100", 100), Gpu("H100", 300))
    job = Job(joules, 3)
    poller = job.start_all()[0]
    await_polls(fake, 15)
    if fate == "ends":
        job.end(0)
    else:
        os.killpg(poller.pid, signal.SIGKILL if fate == "is killed" else signal.SIGSTOP)
    await_polls(fake, 20)
    if fate == "is stopped":
        os.killpg(poller.pid, signal.SIGCONT)
        await_polls(fake, 10)
    elif fate == "is killed":
        del job.ranks[0]
    job.end()
    summary = job.report()
    assert summary["energy_j"] == pytest.approx(job.true_j(fake), rel=0.02)
    assert [channel["coverage"] for channel in summary["channels"]] == [1, 1]
    assert summary["complete"] == (fate != "is killed")
    if fate == "is killed":
        assert job.recording(0).name in notes_of(summary)["cut_short"]


def test_the_energy_outlives_the_loss_of_the_pollers_file(joules, nvml):
    fake = nvml(Gpu("P100", 100), Gpu("H100", 300))
    job = Job(joules, 2)
    job.start_all()
    await_polls(fake, 30)
    job.end(1)
    job.end(0)
    job.recording(0).unlink()
    summary = job.report()
    assert summary["energy_j"] == pytest.approx(job.true_j(fake), rel=0.02)
    assert "rank 0." in notes_of(summary)["missing_ranks"]


def test_the_record_runs_from_the_first_start_to_the_last_end(joules, nvml, tmp_path):
    fake = nvml(Gpu("H100", square(350, 400, period_s=1.7)))
    job = Job(joules, 3)
    for step, rank in [(job.start, 2), (job.start, 0), (job.end, 2), (job.start, 1), (job.end, 0)]:
        step(rank)
        await_polls(fake, 8)
    job.end()
    summary = job.report("--csv", "readings.csv")
    start_s, end_s = lifetime_s(job.recording(2))[0], lifetime_s(job.recording(1))[1]
    assert summary["duration_s"] == pytest.approx(end_s - start_s, abs=1e-3)
    assert summary["energy_j"] == pytest.approx(fake.energy_j(start_s, end_s), rel=0.02)
    assert summary["complete"]
    with open(tmp_path / "readings.csv") as file:
        assert sum(bool(row["power_w"]) for row in csv.DictReader(file)) <= fake.calls(POWER)


def test_a_gpu_counts_while_a_rank_that_was_given_it_runs(joules, nvml):
    fake = nvml(*(Gpu("A100", watts) for watts in (100, 200, 300, 400)))
    job = Job(joules, 3)
    for rank, gpu in enumerate((0, 2, 2)):
        job.start(rank, {"CUDA_VISIBLE_DEVICES": gpu})
    await_polls(fake, 15)
    job.end(1, 2)
    await_polls(fake, 15)
    job.end()
    summary = job.report()
    assert {channel["id"]: channel["energy_j"] for channel in summary["channels"]} == {
        "nvidia:0": pytest.approx(fake.energy_j(*lifetime_s(job.recording(0)), 0), rel=0.02),
        "nvidia:2": pytest.approx(fake.energy_j(*span_s(map(job.recording, (1, 2))), 2), rel=0.02),
    }
    assert summary["complete"]


def test_ranks_that_each_call_their_own_gpu_the_first_are_told_apart(joules, tmp_path):
    fakes = [FakeNvml(tmp_path / f"cgroup{rank}", Gpu("A100", 100 + rank)) for rank in range(3)]
    job = Job(joules, 3)
    for rank, fake in enumerate(fakes):
        job.start(rank, fake.env)
    await_polls(fakes[2], 15)
    job.end()
    assert {channel["id"]: channel["uid"] for channel in job.report()["channels"]} == {
        name: fake.uuid(0) for name, fake in zip(("nvidia:0", "nvidia:0#2", "nvidia:0#3"), fakes)
    }


def test_two_hosts_with_skewed_clocks_give_the_true_total(joules, tmp_path):
    loads = [square(400, 500, period_s=1.1), 250]
    fakes = [FakeNvml(tmp_path / f"node{n}", Gpu("H100", loads[n]), Gpu("A100")) for n in (0, 1)]
    job = Job(joules, 4)
    for rank in range(4):
        job.start(rank, {**fakes[rank // 2].env, "JOULES_HOST": f"node{rank // 2}"})
    await_polls(fakes[1], 40)
    job.end()
    true_j = [fakes[n].energy_j(*span_s(job.folder.glob(f"*-node{n}-*"))) for n in (0, 1)]
    for path in job.folder.glob("*-node1-*"):
        hour_ago_ns = time.time_ns() - time.monotonic_ns() - 3600 * 10**9
        path.write_text(re.sub(r"(?<=unix_offset_ns=)\d+", str(hour_ago_ns), path.read_text()))
    summary = job.report()
    assert [host["energy_j"] for host in summary["hosts"]] == pytest.approx(true_j, rel=0.02)
    assert summary["energy_j"] == pytest.approx(sum(true_j), rel=0.02)
    assert summary["duration_s"] < 600


def test_another_job_on_the_node_is_neither_blocked_nor_mixed_in(joules, nvml):
    fake = nvml(Gpu("A100", 100), Gpu("A100", 300))
    ours, theirs = Job(joules, 2, "ours"), Job(joules, 2, "theirs")
    stopped = theirs.start_all()
    for process in stopped:
        os.killpg(process.pid, signal.SIGSTOP)
    processes = [ours.start(rank, {"CUDA_VISIBLE_DEVICES": 0}) for rank in (0, 1)]
    assert shared_memory_of(processes[0]) != shared_memory_of(stopped[0])
    await_polls(fake, 20)
    ours.end()
    true_j = fake.energy_j(*span_s(ours.folder.iterdir()), gpu=0)
    assert ours.report()["energy_j"] == pytest.approx(true_j, rel=0.02)
    refusal = joules("report", "ours", "theirs", status=1).stderr
    assert "2 different jobs" in refusal
    assert "\\n" not in refusal


BATCH = {"SLURM_JOB_ID": 7, "SLURM_PROCID": 0, "SLURM_NTASKS": 8}
STEP = {**BATCH, "SLURM_STEP_ID": 1, "SLURM_PROCID": 2, "SLURM_STEP_NUM_TASKS": 4}
TORCH = {"RANK": 5, "WORLD_SIZE": 16, "LOCAL_RANK": 1}


@pytest.mark.parametrize(
    ("env", "place"),
    [
        pytest.param(BATCH, (-1, 0), id="batch script"),
        pytest.param({**STEP, "SLURM_STEP_ID": 4294967290}, (-1, 0), id="interactive step"),
        pytest.param(STEP, (2, 4), id="srun"),
        pytest.param({**STEP, "PMIX_RANK": 2}, (2, 4), id="srun with PMIx"),
        pytest.param({**STEP, **TORCH}, (5, 16), id="torchrun under srun"),
        pytest.param({**STEP, "RANK": 0, "WORLD_SIZE": 4}, (2, 4), id="RANK from the batch script"),
        pytest.param({**STEP, **as_rank(9, 12)}, (9, 12), id="Open MPI under Slurm"),
        pytest.param({**STEP, **as_rank(0, 1), "PMIX_RANK": 0}, (-1, 0), id="a job of one"),
        pytest.param({**STEP, "PMI_RANK": 6, "PMI_SIZE": 7}, (6, 7), id="MPICH under Slurm"),
        pytest.param({"PALS_RANKID": 3, "PALS_APID": "a"}, (3, 0), id="PALS"),
        pytest.param({"RANK": 1, "WORLD_SIZE": 2}, (1, 2), id="a pod for each node"),
        pytest.param({"RANK": 1}, (-1, 0), id="RANK alone"),
        pytest.param(as_rank("first", 2), (-1, 0), id="not a number"),
    ],
)
def test_the_innermost_launcher_gives_the_rank(joules, tmp_path, env, place):
    joules("run", "-o", "job", "true", env=env)
    (recording,) = (tmp_path / "job").iterdir()
    assert " rank={} ranks={} ".format(*place) in recording.read_text()
