"""`joules run --pid` and `--cgroup`, on real processes and made-up cgroups."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from fake_nvml import Gpu

from running import near, obey_file_modes
from summaries import codes, notes_of
from waiting import state_of, wait_until

ALL = [0, 1, 2, 3]
ECHO = "import sys; print(flush=True); sys.stdin.read()"
# As setproctitle does it. Fields 48 and 51 of stat bound the arguments and the environment.
RETITLE = f"""
import ctypes
fields = open("/proc/self/stat").read().rpartition(")")[2].split()
begin, end = int(fields[48 - 3]), int(fields[51 - 3])
ctypes.memset(begin, 0, end - begin)
ctypes.memmove(begin, b"worker", 6)
{ECHO}
"""
PRIVATE = f"import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); {ECHO}"  # PR_SET_DUMPABLE


def unprivileged():
    """Takes from root, at the next exec, every right over other processes."""
    for capability in range(64):
        ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP


@pytest.fixture(autouse=True)
def dev(node):
    """Hides this machine's device files."""
    node.root.mkdir(exist_ok=True)
    node.dev.mkdir(exist_ok=True)
    return node.dev


@pytest.fixture
def four(nvml):
    return nvml(*(Gpu(load_w=100 + 10 * index) for index in ALL))


@pytest.fixture
def job():
    """job(NAME=value) starts a process that lasts until its input is closed."""
    started = []

    def start(*command, **env):
        process = subprocess.Popen(
            command or ["cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | env,
            preexec_fn=None if "unshare" in command else unprivileged,
        )
        started.append(process)
        os.write(process.stdin.fileno(), b"\n")
        assert process.stdout.readline() == b"\n"
        return process

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def cgroup(node):
    """cgroup(path, process, ...) makes one below fs/cgroup, or changes what is in it."""

    def make(path, *processes):
        pids = "".join(f"{process.pid}\n" for process in processes)
        node.write(f"fs/cgroup/{path}/cgroup.procs", pids)
        return (node.root / "fs/cgroup" / path).resolve()

    return make


def attach(joules, *options, **settings):
    """Returns once it is measuring."""
    readings = joules.folder / "readings.csv"
    readings.unlink(missing_ok=True)
    run = joules.start("run", *options, "--csv", readings, "--json", "out.json", **settings)
    wait_until(lambda: run.poll() is not None or reading_count(joules) > 1)
    assert run.returncode is None, run.stderr.read()
    return run


def reading_count(joules):
    return sum(len(path.read_bytes().splitlines()) for path in joules.folder.glob("readings*.csv"))


def assert_goes_on(joules, run):
    """The readings are written a few times a second, and the end is looked for more often."""
    for _ in range(3):
        before = reading_count(joules)
        wait_until(lambda before=before: reading_count(joules) > before or run.poll() is not None)
    assert run.poll() is None


def finish(joules, run, number=None, name="out.json"):
    if number:
        run.send_signal(number)
    _, errors = run.communicate(timeout=30)
    assert run.returncode == 0, errors
    return json.loads((joules.folder / name).read_text())


def glance(joules, *options, **settings):
    return finish(joules, attach(joules, *options, **settings), signal.SIGTERM)


def gpus_of(summary):
    channels = [each for each in summary["channels"] if each["kind"] == "gpu" and each["in_total"]]
    return sorted(int(each["id"].partition(":")[2]) for each in channels)


def assert_sure_of(summary, gpus):
    assert gpus_of(summary) == gpus
    assert not {"gpus_assumed", "visible_devices"} & codes(summary)


def assert_assumed(summary, gpus, cause):
    assert gpus_of(summary) == gpus
    assert cause in notes_of(summary)["gpus_assumed"]
    assert "--devices" in notes_of(summary)["gpus_assumed"]


def refusal(joules, *options, **settings):
    return " ".join(joules("run", *options, status=125, **settings).stderr.split())


# Ends


@pytest.mark.parametrize("reaped", [True, False])
def test_a_process_is_measured_until_it_ends(joules, four, job, reaped):
    target = job("cat", "-u", "-", CUDA_VISIBLE_DEVICES="2")
    run = attach(joules, "--pid", target.pid)
    assert_goes_on(joules, run)
    target.stdin.close()
    if reaped:
        target.wait()
    summary = finish(joules, run)
    assert state_of(target.pid) == (None if reaped else "Z")
    assert summary["command"] == ["cat", "-u", "-"]
    assert summary["energy_j"] == near(four.true_j(summary, 2))
    assert "end_unseen" not in codes(summary)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("action", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_signal_ends_joules_and_not_the_job(joules, four, job, number, action):
    target = job()
    run = attach(joules, "--pid", target.pid, preexec_fn=lambda: signal.signal(number, action))
    assert finish(joules, run, number)["mean_power_w"] == near(460)
    assert target.communicate(b"alive") == (b"alive", None)
    assert target.returncode == 0


def test_it_outlasts_a_hang_up_under_nohup(joules, four, job):
    run = attach(
        joules, "--pid", job().pid, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    )
    run.send_signal(signal.SIGHUP)
    assert_goes_on(joules, run)


def test_a_process_lasts_as_long_as_any_of_its_threads(joules, four, job):
    program = (
        "import ctypes, os, threading\n"
        "def work(): print(flush=True); open(0).read(); os._exit(0)\n"
        "threading.Thread(target=work).start(); ctypes.CDLL(None).pthread_exit(None)"
    )
    target = job(sys.executable, "-c", program)
    wait_until(lambda: state_of(target.pid) == "Z")
    run = attach(joules, "--pid", target.pid)
    assert_goes_on(joules, run)
    target.stdin.close()
    assert finish(joules, run)["command"] == ["pid", str(target.pid)]


def test_an_end_while_joules_was_stopped_is_noted(joules, four, job):
    target = job()
    run = attach(joules, "--pid", target.pid)
    run.send_signal(signal.SIGSTOP)
    wait_until(lambda: state_of(run.pid) == "T")
    target.communicate()
    time.sleep(1.1)
    assert "end_unseen" in codes(finish(joules, run, signal.SIGCONT))


@pytest.mark.parametrize("end", ["emptied", "removed", "only joules"])
def test_a_cgroup_is_measured_until_nothing_is_left_in_or_below_it(joules, four, job, cgroup, end):
    folder = cgroup("job", job())
    cgroup("job/step/task", job())
    cgroup("job/step")
    run = attach(joules, "--cgroup", folder)
    cgroup("job")
    assert_goes_on(joules, run)
    if end == "removed":
        shutil.rmtree(folder)
    else:
        cgroup("job/step/task", *([run] if end == "only joules" else []))
    summary = finish(joules, run)
    assert summary["command"] == ["cgroup", str(folder)]
    assert summary["mean_power_w"] == near(460)


# Finding the target


def test_a_pid_that_is_no_running_process_is_refused(joules, job):
    past_the_last = Path("/proc/sys/kernel/pid_max").read_text().strip()
    assert f"there is no process {past_the_last}; " in refusal(joules, "--pid", past_the_last)
    zombie = job()
    zombie.stdin.close()
    wait_until(lambda: state_of(zombie.pid) == "Z")
    assert "has already ended" in refusal(joules, "--pid", zombie.pid)


def test_a_thread_is_refused_with_its_process(joules, job):
    program = f"import threading; threading.Timer(99, print).start(); {ECHO}"
    pid = job(sys.executable, "-c", program).pid
    (thread,) = set(os.listdir(f"/proc/{pid}/task")) - {str(pid)}
    assert f"is a thread; to measure its process, use --pid {pid}" in refusal(
        joules, "--pid", thread
    )


def test_joules_does_not_wait_for_itself(joules):
    done = subprocess.run(
        ["sh", "-c", "exec joules run --pid $$"], capture_output=True, text=True, timeout=30
    )
    assert done.returncode == 125
    assert "joules itself" in done.stderr


def test_a_path_with_nothing_to_measure_is_refused(joules, cgroup, tmp_path):
    cgroup(".")
    cgroup("idle")
    assert 'there is no cgroup "/absent"; ' in refusal(joules, "--cgroup", "/absent")
    assert "is not a cgroup" in refusal(joules, "--cgroup", tmp_path)
    assert "has no process to measure" in refusal(joules, "--cgroup", "/idle")
    (cgroup("private") / "cgroup.procs").chmod(0)
    assert "or as root" in refusal(joules, "--cgroup", "/private", preexec_fn=obey_file_modes)


@pytest.mark.parametrize(
    "path", ["/a.slice/b.service", "0::/a.slice/b.service", "a.slice/b.service"]
)
def test_a_version_2_path(joules, four, job, cgroup, path):
    cgroup(".")
    folder = cgroup("a.slice/b.service", job())
    assert glance(joules, "--cgroup", path)["command"] == ["cgroup", str(folder)]


@pytest.mark.parametrize(
    ("prefix", "hierarchy"),
    [
        ("", "cpu,cpuacct"),
        ("4:memory:", "memory"),
        ("1:name=systemd:", "systemd"),
        ("0::", "unified"),
    ],
)
def test_a_version_1_path(joules, four, job, cgroup, prefix, hierarchy):
    target = job()
    names = ("blkio", "cpu,cpuacct", "memory", "systemd", "unified")
    folders = {name: cgroup(f"{name}/docker/abc", target) for name in names}
    (folders["cpu,cpuacct"] / "cpuacct.usage").write_text("1000\n")
    summary = glance(joules, "--cgroup", f"{prefix}/docker/abc")
    assert summary["command"] == ["cgroup", str(folders[hierarchy])]


# Its GPUs


def variables(text):
    """CUDA=1 STEP=2,3 and the like, in full."""
    names = {"STEP": "SLURM_STEP_GPUS", "JOB": "SLURM_JOB_GPUS"}
    pairs = (word.split("=", 1) for word in text.split())
    return {names.get(name, f"{name}_VISIBLE_DEVICES"): value for name, value in pairs}


@pytest.mark.parametrize(
    ("text", "gpus"),
    [
        ("", ALL),
        ("CUDA=3,1", [1, 3]),
        ("CUDA=", []),
        ("CUDA=2,-1,1", [2]),
        ("JOB=2,3 CUDA=0,1", [2, 3]),
        ("JOB=2,3 CUDA=1", [3]),
        ("JOB=1,2 CUDA=1,2", [1, 2]),
        ("JOB=2,3 CUDA=2", [2]),
        ("JOB=2,3", [2, 3]),
        ("JOB=0,1 STEP=3 CUDA=0", [3]),
        ("NVIDIA=3,1", [1, 3]),
        ("NVIDIA=3,1 CUDA=0", [1]),
        ("NVIDIA=nvidia.com/gpu=2", [2]),
        ("NVIDIA=all CUDA=1", [1]),
        ("NVIDIA=void", ALL),
        ("NVIDIA=none", []),
    ],
)
def test_the_gpus_are_the_jobs_and_not_joules_own(joules, four, job, text, gpus):
    target = job(**variables(text))
    assert_sure_of(glance(joules, "--pid", target.pid, env=variables("CUDA=0 NVIDIA=2")), gpus)


def test_a_container_with_uuids(joules, four, job):
    def seen(cuda):
        target = job(**variables(f"NVIDIA={four.uuid(3)},{four.uuid(1)} {cuda}"))
        return glance(joules, "--pid", target.pid)

    assert_sure_of(seen(""), [1, 3])
    assert_sure_of(seen("CUDA=0,1"), [1, 3])
    assert_sure_of(seen(f"CUDA={four.uuid(3)}"), [3])
    assert_assumed(seen("CUDA=0"), [1, 3], "all that it was given")


def test_a_number_that_may_be_the_jobs_or_the_nodes(joules, four, job):
    target = job(**variables("JOB=1,2 CUDA=1"))
    assert_assumed(glance(joules, "--pid", target.pid), [1, 2], "all that it was given")


def test_from_the_same_job(joules, nvml, job):
    nvml(Gpu(), Gpu())
    target = job(**variables("JOB=4,6 CUDA=1"))
    assert_sure_of(glance(joules, "--pid", target.pid, env=variables("JOB=4,6 CUDA=0,1")), [1])


@pytest.mark.parametrize("own", ["", "STEP=4,6 CUDA=0,1"], ids=["ssh", "srun"])
def test_from_within_the_jobs_device_cgroup(joules, nvml, job, dev, own):
    nvml(Gpu(), Gpu())
    for minor in range(8):
        (dev / f"nvidia{minor}").touch(0o666 if minor in (4, 6) else 0)

    def seen(text):
        target = job(**variables(text))
        return glance(joules, "--pid", target.pid, env=variables(own), preexec_fn=obey_file_modes)

    assert_sure_of(seen("STEP=6 CUDA=0"), [1])
    assert_assumed(seen("STEP=1 CUDA=0"), [0, 1], "joules is itself confined")


def test_from_a_job_that_has_no_device_cgroup(joules, four, job, dev):
    for minor in ALL:
        (dev / f"nvidia{minor}").touch()
    target = job(**variables("STEP=3 CUDA=3"))
    assert_sure_of(glance(joules, "--pid", target.pid, env=variables("JOB=2,3 CUDA=2,3")), [3])


@pytest.mark.parametrize("text", ["NVIDIA=6", "NVIDIA=4,6 CUDA=1"])
def test_from_a_container(joules, nvml, job, dev, text):
    nvml(Gpu(), Gpu())
    for minor in (4, 6):
        (dev / f"nvidia{minor}").touch()
    target = job(**variables(text))
    assert_sure_of(glance(joules, "--pid", target.pid, env=variables("NVIDIA=4,6")), [1])


def test_a_container_that_does_not_name_its_gpus(joules, four, job, dev):
    if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
        pytest.skip("a mount namespace cannot be made here")
    for minor in ALL:
        (dev / f"nvidia{minor}").touch()
    script = f"mount -t tmpfs none {dev} && touch {dev}/nvidia2 && exec cat"
    target = job("unshare", "-rm", "sh", "-c", script, **variables("NVIDIA=void CUDA=0"))
    assert_assumed(glance(joules, "--pid", target.pid), ALL, "does not say which")


@pytest.mark.parametrize(
    ("text", "gpus"), [("", [0, 1, 2]), ("ROCR=2,1 HIP=0", [2]), ("JOB=1,2 ROCR=0,1 CUDA=0", [1])]
)
def test_amd(joules, node, job, text, gpus):
    for _ in range(3):
        node.amd(200)
    target = job(**variables(text))
    assert_sure_of(glance(joules, "--pid", target.pid, env=variables("ROCR=0 HIP=0")), gpus)


@pytest.mark.parametrize(
    "env",
    [
        {"ZE_AFFINITY_MASK": "2,3"},
        {"ZE_AFFINITY_MASK": "1", "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"},
        {"ZE_AFFINITY_MASK": "0", "SLURM_STEP_GPUS": "1"},
    ],
)
def test_intel(joules, node, job, env):
    for _ in range(3):
        node.intel(400, tiles_w=(150, 150))
    assert_sure_of(glance(joules, "--pid", job(**env).pid, env={"ZE_AFFINITY_MASK": "0"}), [1])


def test_an_environment_that_cannot_be_read(joules, four, job):
    pid = job(sys.executable, "-c", PRIVATE, CUDA_VISIBLE_DEVICES="1").pid
    settings = {"env": variables("CUDA=0"), "preexec_fn": unprivileged}
    assert_assumed(glance(joules, "--pid", pid, **settings), ALL, "as root")
    assert_sure_of(glance(joules, "--pid", pid, "--devices", "nvidia:2", **settings), [2])


def test_with_no_gpu_nothing_is_assumed(joules, job):
    pid = job(sys.executable, "-c", PRIVATE).pid
    assert "gpus_assumed" not in codes(glance(joules, "--pid", pid, preexec_fn=unprivileged))


def test_an_environment_that_a_title_has_erased(joules, four, job, cgroup):
    worker = job(sys.executable, "-c", RETITLE, CUDA_VISIBLE_DEVICES="1")
    summary = glance(joules, "--pid", worker.pid)
    assert_assumed(summary, ALL, "title")
    assert summary["command"] == ["worker"]
    folder = cgroup("server", job(CUDA_VISIBLE_DEVICES="1"), worker)
    assert_sure_of(glance(joules, "--cgroup", folder), [1])


@pytest.mark.parametrize(
    ("texts", "gpus"),
    [
        (["CUDA=3", "CUDA=-1", "CUDA=1,3"], [1, 3]),
        (["CUDA=3", "", "CUDA=1"], ALL),
        (["", "STEP=1 CUDA=0", "STEP=2 CUDA=0"], [1, 2]),
    ],
)
def test_a_cgroup_has_the_gpus_of_all_its_processes(joules, four, job, cgroup, texts, gpus):
    for index, text in enumerate(texts):
        cgroup(f"job/{index}", job(**variables(text)))
    assert_sure_of(glance(joules, "--cgroup", cgroup("job")), gpus)


@pytest.mark.parametrize(("text", "gpus"), [("CUDA=1", None), ("", ALL), ("JOB=1 CUDA=0", [1])])
def test_a_cgroup_with_another_users_process(joules, four, job, cgroup, text, gpus):
    folder = cgroup("job", job(sys.executable, "-c", PRIVATE), job(**variables(text)))
    summary = glance(joules, "--cgroup", folder, preexec_fn=unprivileged)
    if gpus:
        assert_sure_of(summary, gpus)
    else:
        assert_assumed(summary, ALL, "as root")


def test_only_so_many_processes_are_looked_at(joules, four, job, cgroup):
    target = job(CUDA_VISIBLE_DEVICES="1")
    assert_sure_of(glance(joules, "--cgroup", cgroup("job", *[target] * 1024)), [1])
    assert_assumed(glance(joules, "--cgroup", cgroup("job", *[target] * 1025)), ALL, "too many")


# Ranks


def step(rank):
    names = ("SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID")
    return dict(zip(names, ("7", "1", "2", str(rank))))


@pytest.mark.parametrize("env", [step(1), {"RANK": "1", "WORLD_SIZE": "2"}])
def test_a_shells_rank_is_not_joules_own(joules, four, job, env):
    script = f"joules run --pid {job().pid} --csv readings.csv --json out.json & echo $!; wait $!"
    with subprocess.Popen(
        ["sh", "-c", script], cwd=joules.folder, env=os.environ | env, stdout=subprocess.PIPE
    ) as shell:
        pid = int(shell.stdout.readline())
        wait_until(lambda: reading_count(joules) > 1)
        os.kill(pid, signal.SIGINT)
    assert shell.returncode == 0
    assert [path.name for path in joules.folder.glob("*.json")] == ["out.json"]


def test_one_on_each_node_adds_up(joules, four, job, cgroup):
    for rank in range(2):
        folder = cgroup(f"node{rank}", job(**variables(f"STEP={rank + 1} CUDA=0")))
        env = {**step(rank), "JOULES_HOST": f"node{rank}"}
        run = joules.start("run", "--cgroup", folder, "-o", "job", "--csv", "readings.csv", env=env)
        wait_until((joules.folder / f"readings.{rank}.csv").exists)
        assert_goes_on(joules, run)
        cgroup(f"node{rank}")
        assert run.wait(30) == 0
    summary = joules.json("report", "job")
    assert gpus_of(summary) == [1, 2]
    assert summary["complete"]
    assert "assumed_one_job" not in codes(summary)
