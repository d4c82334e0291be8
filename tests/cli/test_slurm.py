"""The manual's batch script, and the prolog and epilog, under a real Slurm where that is needed."""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from fake_nvml import Gpu, hangs, square

from ranks import span_s
from summaries import codes
from waiting import wait_until

ROOT = Path(__file__).resolve().parents[2]
PROLOG, EPILOG = (ROOT / "share/slurm" / name for name in ("joules-prolog", "joules-epilog"))
TEST_NUMBERS = itertools.count()
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")


def write_program(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def cluster(joules):
    """A folder that every user can reach. cluster.run(script) runs that beside a Slurm."""
    with tempfile.TemporaryDirectory() as name:
        runner = type(joules)(ROOT / "tests/fakes/slurm/one-node", Path(name))
        runner.folder.chmod(0o755)
        runner.run = lambda script: runner(name, "sh", "-ec", script, timeout=180)
        yield runner
        runner.close()


@pytest.fixture
def settings(joules, tmp_path):
    return {
        "JOULES_SLURM_PROGRAM": joules.path,
        "JOULES_SLURM_DIR": tmp_path / "all",
        "JOULES_SLURM_LOG": tmp_path / "log",
        "JOULES_SLURM_MAX_TIME": 120,
    }


@pytest.fixture
def job_id():
    """One that no other test has, since an epilog acts a moment after it has returned."""
    return f"{os.getpid()}{next(TEST_NUMBERS):02}"


@pytest.fixture
def hooks(joules, tmp_path, settings, job_id):
    """hooks(PROLOG, env) runs one as Slurm would, which then kills its process group."""
    runner = type(joules)(shutil.which("env"), tmp_path)

    def run(script, **env):
        process = runner.start(script, env={**settings, "SLURM_JOB_ID": job_id, **env})
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        os.killpg(process.pid, signal.SIGKILL)
        assert process.communicate(timeout=20) == ("", "")
        assert process.returncode == 0

    yield run
    run(EPILOG)


def await_line(folder, word):
    def recordings():
        return [path for path in folder.glob("*/*.joules") if f"\n{word} " in path.read_text()]

    return wait_until(recordings, 60)[0]


@pytest.mark.heavy
@needs_root
def test_the_manuals_batch_script_gives_the_true_total(examples, joules, nvml, cluster):
    gpus = nvml(Gpu("A100", square(300, 350, period_s=1.3)), Gpu("A100", 150))
    (text,) = examples
    (cluster.folder / "job.sh").write_text(text.replace("\nsrun", "\nsleep 1; srun"))
    for name, seconds in (("prepare", 2), ("train", 4), ("evaluate", 2)):
        write_program(cluster.folder / name, f"sleep {seconds}")
    cluster.run("sbatch --wait --nodes=1 --ntasks-per-node=2 --output=out job.sh || cat out")

    summary = json.loads((cluster.folder / "energy/1.json").read_text())
    files = list((cluster.folder / "energy/1").iterdir())
    steps = [[path for path in files if f" step={n} " in path.read_text()] for n in range(3)]
    steps_j = [gpus.energy_j(*span_s(step)) for step in steps]
    assert [len(step) for step in steps] == [1, 2, 2]
    assert summary["energy_j"] == pytest.approx(sum(steps_j), rel=0.02)
    assert [part["energy_j"] for part in summary["parts"]] == pytest.approx(steps_j, rel=0.02)
    assert [part["command"] for part in summary["parts"]] == [
        ["./prepare"],
        ["./train"],
        ["./evaluate"],
    ]
    (train,) = summary["windows"]
    assert (train["energy_j"], train["count"]) == (pytest.approx(steps_j[1], rel=0.02), 1)
    assert (summary["job"], summary["labels"]) == ("1", {"precision": "bf16"})
    assert (summary["complete"], summary["notes"]) == (True, [])


@pytest.mark.heavy
@needs_root
def test_the_prolog_and_epilog_account_for_two_users(
    examples, joules, nvml, cluster, settings, tmp_path
):
    gpus = nvml(Gpu("A100", 300), Gpu("A100", 150))
    # Slurm gives its scripts no environment, so these carry the way to the fake GPUs.
    kept = {**gpus.env, "JOULES_SYSFS_ROOT": os.environ["JOULES_SYSFS_ROOT"], **settings}
    env = " ".join(f"{name}={value}" for name, value in kept.items())
    prolog = write_program(cluster.folder / "prolog", f"exec /usr/bin/env {env} {PROLOG}")
    (cluster.folder / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
    lines = examples[0].replace("/usr/local/share/joules/slurm", str(PROLOG.parent))
    (cluster.folder / "more.conf").write_text(
        f"{lines.replace(str(PROLOG), str(prolog))}SelectType=select/cons_tres\n"
        "SelectTypeParameters=CR_CPU\nGresTypes=gpu\nNodeName=DEFAULT Gres=gpu:2\n"
    )
    cluster.run(f"""
        submit() {{ sbatch --wait --uid=$1 --output=/dev/null --gres=gpu:$2 --wrap "sleep $3"; }}
        submit daemon 1 6 & first=$!
        submit nobody 1 5
        wait $first
        submit nobody 2 3
        until [ "$(cat {tmp_path}/all/*/* | grep -c '^stop ')" = 3 ]; do sleep 0.1; done
        sinfo --noheader --format=%E >drain_reason
    """)
    assert (cluster.folder / "drain_reason").read_text() == "none\n"
    assert (tmp_path / "log").read_text() == ""

    true_j, gpu_counts, spans_s = {"daemon": 0, "nobody": 0}, [], []
    for path in (tmp_path / "all").glob("*/*"):
        text, (start_s, end_s) = path.read_text(), span_s([path])
        own = [gpu for gpu in (0, 1) if gpus.uuid(gpu) in text]
        gpu_counts.append(len(own))
        spans_s.append((start_s, end_s))
        true_j[re.search(r" user=(\w+)", text)[1]] += sum(
            gpus.energy_j(start_s, end_s, n) for n in own
        )
    summary = joules.json("report", "--by", "user", *(tmp_path / "all").iterdir())
    parts = {part["name"]: part for part in summary["parts"]}
    assert sorted(gpu_counts) == [1, 1, 2]
    first_s, second_s, _ = sorted(spans_s)
    assert second_s[0] < first_s[1], "the first two jobs ran side by side"
    assert {user: part["energy_j"] for user, part in parts.items()} == pytest.approx(
        true_j, rel=0.02
    )
    assert summary["energy_j"] == pytest.approx(sum(true_j.values()), rel=0.02)
    assert (parts["daemon"]["runs"], parts["nobody"]["runs"]) == (1, 2)
    assert parts["daemon"]["duration_s"] > 4
    assert (summary["labels"], summary["complete"]) == ({"partition": "all"}, True)
    assert "parts_overlap" not in codes(summary)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"JOULES_SLURM_PROGRAM": "/absent"}, "/absent"),
        ({"JOULES_SLURM_DIR": "/dev/null/all"}, "Not a directory"),
        ({"JOULES_SLURM_OPTIONS": "--unheard-of"}, "unknown option"),
    ],
)
def test_a_broken_recorder_fails_no_job_and_is_logged(hooks, tmp_path, setting, cause):
    hooks(PROLOG, **setting)
    wait_until(lambda: (tmp_path / "log").exists() and cause in (tmp_path / "log").read_text())


def test_both_outlive_the_end_of_their_process_group(hooks, tmp_path, job_id):
    """It is a race, which a script that returns too soon loses about one time in three."""
    recorder = write_program(
        tmp_path / "recorder", "trap 'echo end; exit' TERM; echo begin; sleep 60 & wait"
    )
    log = tmp_path / "log"
    log.touch()
    jobs = [f"{job_id}{number:02}" for number in range(20)]
    for script, word in ((PROLOG, "begin"), (EPILOG, "end")):
        for job in jobs:
            hooks(script, SLURM_JOB_ID=job, JOULES_SLURM_PROGRAM=recorder)
        wait_until(lambda word=word: log.read_text().count(word) == len(jobs))


def test_neither_script_waits_for_a_driver_that_hangs(hooks, nvml, tmp_path):
    fake = nvml(Gpu(), rules=[hangs(function="nvmlInit")])
    hooks(PROLOG, JOULES_DRIVER_TIMEOUT_S=3)
    wait_until(fake.calls)
    hooks(EPILOG)
    assert await_line(tmp_path / "all", "stop").stat().st_mode & 0o007 == 0


@pytest.mark.parametrize(
    ("conf", "env", "scope"),
    [
        ("GresTypes=mps,gpu", {}, "cpu"),
        ("#GresTypes=gpu", {}, "accelerators"),
        ("GresTypes=gpu", {"SLURM_JOB_GPUS": 0, "CUDA_VISIBLE_DEVICES": 0}, "accelerators"),
    ],
)
def test_a_job_that_slurm_gave_no_gpu_has_none(
    joules, hooks, nvml, node, tmp_path, conf, env, scope
):
    nvml(Gpu())
    node.rapl("intel-rapl:0", "package-0", 50)
    (tmp_path / "slurm.conf").write_text(conf)
    hooks(PROLOG, SLURM_CONF=tmp_path / "slurm.conf", SLURM_JOB_ACCOUNT="a b", **env)
    await_line(tmp_path / "all", "start")
    hooks(EPILOG)
    summary = joules.json("report", await_line(tmp_path / "all", "stop"))
    assert (summary["scope"], summary["labels"]) == (scope, {"account": "a b"})


@pytest.mark.clock_speed(2)
@pytest.mark.parametrize(
    "cgroup", [None, "system.slice/slurmstepd.scope", "cpu,cpuacct/slurm/uid_1"]
)
def test_a_slurm_jobs_processes_are_its_own(joules, nvml, node, tmp_path, job_id, cgroup):
    fake = nvml(Gpu(load_w=399, busy_w=1), Gpu(load_w=399, busy_w=1)).start()
    node.rapl("intel-rapl:0", "package-0", 50)
    # The worker has lost its variables, as one does that sets its title.
    script = "env -i sh -c 'echo $$; exec cat'; true"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = {**os.environ, "SLURM_JOB_ID": job_id}
    with subprocess.Popen(["sh", "-c", script], env=env, **pipes) as job:
        worker = int(job.stdout.readline())
        if cgroup:
            node.write(f"fs/cgroup/{cgroup}/job_{job_id}/cgroup.procs", f"{worker}\n")
            node.write(f"fs/cgroup/{cgroup}/job_{job_id}/cpu.stat", "usage_usec 0\n")
        fake.set_busy(worker, 100, gpu=0)
        fake.set_busy(os.getpid(), 100, gpu=1)
        run = joules.start("run", "--slurm-job", job_id, "-o", "all/month", "--json", "out.json")
        recording = await_line(tmp_path / "all", "start")
        wait_until(lambda: recording.read_text().count("\nuse 1 ") >= 3, 60)
        run.send_signal(signal.SIGTERM)
        assert run.wait() == 0
    own, other, cpu = json.loads((tmp_path / "out.json").read_text())["channels"]
    assert (own["attributed_energy_j"], other["attributed_energy_j"]) == (own["energy_j"], 0)
    assert (cpu["attributed_energy_j"] is None) == (cgroup is None)


def test_they_are_installed(build_dir, tmp_path):
    command = ["cmake", "--install", build_dir, "--prefix", tmp_path, "--component", "service"]
    subprocess.run(command, check=True)
    for script in (PROLOG, EPILOG):
        assert os.access(tmp_path / "share/joules/slurm" / script.name, os.X_OK)
