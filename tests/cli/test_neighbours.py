"""Other processes on the job's GPUs and CPUs, and the job's share of the energy."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from fake_nvml import NO_PROCESS_USE, PROCESS_USE, Gpu, hangs, slow

from ranks import as_rank
from running import all_codes, by_id, measure, measure_around
from summaries import codes, notes_of
from waiting import wait_until

HOST_OFFSET = 4_000_000 - os.getpid()  # to pids that are possible, but not in use
HAS_HOST_PIDS = Path("/proc/self/ns/pid").stat().st_ino == 0xEFFFFFFC
pytestmark = pytest.mark.clock_speed(2)


@pytest.fixture
def stranger():
    """The pid of a process that is no part of any job."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process.pid


def share_of(figures):
    return figures["attributed_energy_j"] / figures["energy_j"]


def shell(*commands):
    return "sh", "-c", "; ".join(commands)


def test_a_job_that_only_sleeps_beside_a_neighbour_has_none_of_its_energy(joules, nvml, stranger):
    # The neighbour's load is there from long before, so the sensor has caught up with it.
    fake = nvml(Gpu(load_w=399, busy_w=1), Gpu(load_w=60, busy_w=1)).start()
    fake.set_busy(stranger, 100, gpu=0)
    summary, channels = measure(joules)
    assert channels["nvidia:0"]["mean_power_w"] == pytest.approx(400, rel=0.02)
    assert [channel["shared"] for channel in channels.values()] == [True, False]
    assert [share_of(channel) for channel in channels.values()] == [0, 1]
    assert summary["attributed_energy_j"] == channels["nvidia:1"]["energy_j"]
    assert "nvidia:0 on" in notes_of(summary)["other_processes"]


@pytest.mark.parametrize("rows", [{}, {"row_per_sample": True}])
def test_two_jobs_shares_follow_their_use_and_add_up(joules, nvml, tmp_path, rows):
    fake = nvml(Gpu(load_w=60, busy_w=340, **rows)).start()
    # Both are under way before either workload is, as in two jobs of one length.
    jobs = [
        joules.start(
            *("run", "-o", name, "--json", f"{name}.json"),
            *shell("echo", "read line", shlex.join(fake.busy_workload((percent, 10)))),
            stdin=subprocess.PIPE,
        )
        for name, percent in (("light", 25), ("heavy", 75))
    ]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        job.stdin.write("\n")
        job.stdin.flush()
    tables = [job.communicate()[1] for job in jobs]
    light, heavy = (json.loads((tmp_path / f"{n}.json").read_text()) for n in ("light", "heavy"))
    assert (share_of(light), share_of(heavy)) == pytest.approx((0.25, 0.75), abs=0.05)
    assert light["attributed_energy_j"] + heavy["attributed_energy_j"] == pytest.approx(
        fake.true_j(heavy), rel=0.01 + abs(light["duration_s"] - heavy["duration_s"]) / 10
    )
    for name, summary, table in zip(("light", "heavy"), (light, heavy), tables):
        assert "other_processes" in codes(summary)
        assert "is the job's by its use, for 1 GPU" in table
        replayed = joules.json("report", name)
        for key in ("attributed_energy_j", "attributed_uncertainty_j"):
            assert replayed[key] == pytest.approx(summary[key], rel=1e-9)


@pytest.mark.parametrize("seconds", [0.6, 3])
def test_a_job_alone_has_it_all_and_no_note(joules, nvml, seconds):
    fake = nvml(Gpu(busy_w=300))
    script = shell(shlex.join(fake.busy_workload((80, seconds))), "true")
    summary = joules.json("run", *script)
    assert (share_of(summary), all_codes(summary)) == (1, set())
    assert summary["attributed_uncertainty_j"] == summary["uncertainty_j"]
    assert not summary["channels"][0]["shared"]


def test_a_process_that_the_job_leaves_behind_is_still_its_own(joules, nvml):
    fake = nvml(Gpu(busy_w=300))
    orphan = f"({shlex.join(fake.busy_workload((80, 3)))} &)"
    summary = joules.json("run", *shell(orphan, "sleep 3"))
    assert (share_of(summary), all_codes(summary)) == (1, set())


@pytest.mark.parametrize(
    "offsets",
    [
        {"list_pid_offset": HOST_OFFSET, "use_pid_offset": HOST_OFFSET},
        {"use_pid_offset": HOST_OFFSET},
    ],
    ids=["host-ids", "mixed-ids"],
)
def test_a_job_alone_in_a_container_is_told_of_no_neighbour(joules, nvml, offsets):
    fake = nvml(Gpu(busy_w=300, **offsets))
    summary = joules.json("run", *fake.busy_workload((80, 5)))
    (gpu,) = summary["channels"]
    assert all_codes(summary) == {"share_unknown"}
    assert (gpu["shared"], gpu["attributed_energy_j"]) == (False, None)
    assert (summary["attributed_energy_j"], summary["attributed_uncertainty_j"]) == (None, None)


def test_in_a_container_one_that_was_there_before_the_job_is_a_neighbour(joules, nvml, stranger):
    fake = nvml(Gpu(busy_w=300, list_pid_offset=HOST_OFFSET, use_pid_offset=HOST_OFFSET)).start()
    fake.set_busy(stranger, 50)
    summary = joules.json("run", *fake.busy_workload((50, 3)))
    assert all_codes(summary) == {"other_processes", "share_unknown"}
    assert summary["channels"][0]["shared"]


def test_a_hidden_process_is_a_neighbour_once_the_driver_has_named_the_job(joules, nvml):
    """As under hidepid, where other users' processes are not in /proc."""
    fake = nvml(Gpu(busy_w=300)).start()

    def begin(pid):
        fake.set_busy(pid, 25)
        fake.set_busy(HOST_OFFSET + pid, 75)

    summary, _ = measure_around(joules, begin, seconds=5)
    assert share_of(summary) == pytest.approx(0.25, abs=0.05)
    assert all_codes(summary) == {"other_processes"}


def test_a_neighbour_that_comes_later_is_known_by_the_hosts_ids(joules, nvml, stranger):
    fake = nvml(Gpu(busy_w=300)).start()
    summary, _ = measure_around(joules, lambda _: fake.set_busy(stranger, 100), seconds=3)
    assert all_codes(summary) == {"other_processes" if HAS_HOST_PIDS else "share_unknown"}


def test_what_the_job_has_a_daemon_start_is_no_neighbour(joules, nvml, stranger, tmp_path):
    fake = nvml(Gpu(busy_w=300)).start()
    docker = shutil.copy(shutil.which("sh"), tmp_path / "docker")
    run = joules.start("run", "--json", "out.json", docker, "-c", "echo; sleep 3; true")
    run.stdout.readline()
    fake.set_busy(stranger, 100)
    run.communicate()
    assert all_codes(json.loads((tmp_path / "out.json").read_text())) == {"share_unknown"}


def test_a_desktop_that_barely_uses_the_gpu_is_no_neighbour(joules, nvml, stranger):
    nvml(Gpu(busy_w=300)).start().set_busy(stranger, 2, listed=False)
    summary, _ = measure(joules)
    assert (share_of(summary), all_codes(summary)) == (1, set())


def test_an_idle_gpu_is_divided_among_those_who_hold_it(joules, nvml, stranger):
    fake = nvml(Gpu(busy_w=300)).start()
    fake.set_busy(stranger, 0)
    summary = joules.json("run", *fake.busy_workload((0, 3)))
    assert share_of(summary) == pytest.approx(0.5, abs=0.02)
    assert codes(summary) == {"other_processes"}


def test_under_mps_the_share_is_unknown_but_a_neighbour_is_seen(joules, nvml, stranger):
    fake = nvml(Gpu(busy_w=300, mps_server_pid=HOST_OFFSET)).start()
    alone = joules.json("run", *fake.busy_workload((50, 3)))
    assert (alone["attributed_energy_j"], all_codes(alone)) == (None, {"share_unknown"})
    assert "MPS" in notes_of(alone["channels"][0])["share_unknown"]
    fake.set_busy(stranger, 50)
    beside = joules.json("run", *fake.busy_workload((50, 3)))
    assert all_codes(beside) == {"share_unknown", "other_processes"}
    assert beside["attributed_energy_j"] is None


def test_a_driver_that_names_only_holders_gives_a_lone_job_its_share(joules, nvml, stranger):
    fake = nvml(Gpu(busy_w=300, rules=[NO_PROCESS_USE])).start()
    alone = joules.json("run", *fake.busy_workload((50, 3)))
    assert (share_of(alone), all_codes(alone)) == (1, set())
    fake.set_busy(stranger, 50)
    beside = joules.json("run", *fake.busy_workload((50, 3)))
    assert all_codes(beside) == {"share_unknown", "other_processes"}


def test_a_call_for_use_that_hangs_costs_only_the_share(joules, nvml):
    fake = nvml(Gpu(load_w=200, rules=[hangs(PROCESS_USE)]))
    summary, _ = measure(joules)
    assert summary["energy_j"] == pytest.approx(fake.true_j(summary), rel=0.02)
    assert (summary["complete"], summary["attributed_energy_j"]) == (True, None)


def test_ranks_are_no_neighbours_of_each_other_and_merge_to_one_share(joules, nvml, stranger):
    fake = nvml(Gpu(busy_w=300), Gpu(busy_w=300)).start()
    fake.set_busy(stranger, 60, gpu=1)
    ranks = [
        shlex.join(
            [
                *("env", *(f"{name}={value}" for name, value in as_rank(rank, 2).items())),
                *("joules", "run", "-o", "job", *fake.busy_workload((20, 6))),
            ]
        )
        for rank in range(2)
    ]
    launcher = shell(f"{ranks[0]} & {ranks[1]}", "wait")
    subprocess.run(launcher, cwd=joules.folder, check=True, capture_output=True)
    summary = joules.json("report", "job")
    channels = by_id(summary)
    assert (share_of(channels["nvidia:0"]), channels["nvidia:0"]["shared"]) == (1, False)
    assert share_of(channels["nvidia:1"]) == pytest.approx(0.4, abs=0.05)
    assert "nvidia:1 on" in notes_of(summary)["other_processes"]


def test_a_module_is_divided_as_its_parts_are(joules, nvml, node, stranger):
    node.grace(0, module_w=500, grace_w=100)
    nvml(Gpu("GH200", load_w=300, busy_w=1)).start().set_busy(stranger, 100)
    summary, channels = measure(joules)
    gpu, cpu, module = (channels[name] for name in ("nvidia:0", "grace:0", "nvidia:0:module"))
    assert (module["in_total"], module["shared"], share_of(gpu)) == (True, True, 0)
    assert share_of(summary) == pytest.approx(
        cpu["attributed_energy_j"] / (gpu["energy_j"] + cpu["energy_j"])
    )


@pytest.mark.clock_speed(1)
@pytest.mark.parametrize(
    "script", ['"$@"', '(LINGER_S=2 "$@" 2>&- &) | head -n 1'], ids=["child", "orphan"]
)
def test_cpu_and_memory_are_divided_by_cpu_time(joules, node, script):
    """The machine's other work is not the test's to choose, so the command reads the truth."""
    node.rapl("intel-rapl:0", "package-0", 100)
    node.rapl("intel-rapl:0:0", "dram", 20)
    program = """if 1:
        import os, time
        def busy_s():
            ticks = [int(word) for word in open("/proc/stat").readline().split()[1:8]]
            return (sum(ticks) - ticks[3] - ticks[4]) / os.sysconf("SC_CLK_TCK")
        before_s, own_s = busy_s(), time.process_time()
        children = [os.fork() or os._exit(any(iter(lambda: time.process_time() > 0.5, True)))
                    for _ in range(2)]
        for child in children:
            os.waitpid(child, 0)
        print(sum(os.times()[:4]) - own_s, busy_s() - before_s, flush=True)
        time.sleep(float(os.environ.get("LINGER_S", 0)))
    """
    run = joules("run", "--json", "out.json", *shell(script), "sh", sys.executable, "-Sc", program)
    own_s, busy_s = map(float, run.stdout.split())
    summary = json.loads((joules.folder / "out.json").read_text())
    assert [channel["kind"] for channel in summary["channels"]] == ["cpu", "memory"]
    for figures in (summary, *summary["channels"]):
        assert share_of(figures) == pytest.approx(own_s / busy_s, abs=0.15)
    assert "other_processes" not in codes(summary)


def test_an_attached_process_has_its_own_share(joules, nvml, stranger):
    fake = nvml(Gpu(busy_w=300)).start()
    fake.set_busy(os.getpid(), 60)
    with subprocess.Popen(fake.busy_workload((20, 8))) as server:
        summary = joules.json("run", "--pid", server.pid)
    assert share_of(summary) == pytest.approx(0.25, abs=0.05)
    assert codes(summary) == {"other_processes"}


def test_the_uncertainty_covers_a_driver_that_books_each_sample_to_one_process(
    joules, nvml, stranger
):
    fake = nvml(Gpu(busy_w=300, one_per_sample=True)).start()
    fake.set_busy(stranger, 75)
    summary = joules.json("run", *fake.busy_workload((25, 12)))
    error_j = abs(summary["attributed_energy_j"] - 0.25 * summary["energy_j"])
    assert error_j < 1.5 * summary["attributed_uncertainty_j"] < 0.3 * summary["energy_j"]


def test_a_cgroup_has_the_use_of_its_processes_and_the_cpu_time_that_it_counts(
    joules, nvml, node, stranger
):
    fake = nvml(Gpu(busy_w=300)).start()
    fake.set_busy(stranger, 20)
    fake.set_busy(os.getpid(), 60)
    node.rapl("intel-rapl:0", "package-0", 100)
    node.write("fs/cgroup/cgroup.procs", "")
    node.write("fs/cgroup/job/cgroup.procs", f"{stranger}\n")
    node.write("fs/cgroup/job/cpu.stat", "usage_usec 5000000\n")
    run = joules.start("run", "--cgroup", "/job", "--json", "out.json")
    wait_until(lambda: fake.calls(PROCESS_USE) >= 3)
    run.terminate()
    assert run.wait() == 0
    gpu, cpu = json.loads((joules.folder / "out.json").read_text())["channels"]
    assert (share_of(gpu), share_of(cpu)) == pytest.approx((0.25, 0), abs=0.05)


def test_a_slow_driver_is_asked_for_use_less_often(joules, nvml):
    fake = nvml(Gpu(busy_w=300, rules=[slow(PROCESS_USE, 0.15)]))
    joules("run", *fake.busy_workload((50, 5)))
    assert fake.calls(PROCESS_USE) == 2


def test_a_lone_jobs_readings_are_joined_in_its_recording(joules, nvml, tmp_path):
    fake = nvml(Gpu(busy_w=300))
    joules("run", "-o", "run", *fake.busy_workload((50, 9)))
    (recording,) = (tmp_path / "run").iterdir()
    assert 2 <= recording.read_text().count("\nuse 0 ") <= 4


def test_a_library_under_run_shares_its_readings_and_its_job(joules, python, nvml, stranger):
    def program():
        import time

        import joules

        with joules.Monitor() as monitor:
            time.sleep(6)
        return monitor.result().attributed_energy_j / monitor.result().energy_j

    fake = nvml(Gpu(busy_w=300)).start()
    fake.set_busy(stranger, 75)
    script = python.script(program)
    workload = shlex.join(fake.busy_workload((25, 600)))
    joules("run", *shell(f"{workload} & {python.path} {script}", "kill $!"))
    assert json.loads(script.with_suffix(".json").read_text()) == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize(
    "wrapper",
    [
        "env OMPI_COMM_WORLD_RANK=$r OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=$$ sh -c "
        '\'export RANK=$0 LOCAL_RANK=$0 WORLD_SIZE=2; "$@"; true\' $r "$@"',
        '(RANK=$r LOCAL_RANK=$r WORLD_SIZE=2 MASTER_PORT=$$ "$@"; true)',
    ],
    ids=["script", "subshell"],
)
def test_ranks_with_a_shell_each_are_still_one_job(joules, nvml, wrapper):
    fake = nvml(Gpu(busy_w=300))
    rank = ("joules", "run", "-o", "job", *fake.busy_workload((40, 4)))
    launcher = (*shell(f"for r in 0 1; do {wrapper} & done", "wait"), "sh", *rank)
    subprocess.run(launcher, cwd=joules.folder, check=True, capture_output=True)
    summary = joules.json("report", "job")
    assert (share_of(summary), all_codes(summary)) == (pytest.approx(1), set())


def test_runs_that_count_different_processes_merge_to_no_cpu_share(joules, node):
    node.rapl("intel-rapl:0", "package-0", 100)
    busy = shell("timeout 1.5 sh -c 'while :; do :; done'")
    env = {"JOULES_JOB": f"pair{os.getpid()}"}
    for run in [joules.start("run", "-o", "job", *job, env=env) for job in (("sleep", 3), busy)]:
        run.wait()
    summary = joules.json("report", "job")
    assert summary["energy_j"] > 0
    assert summary["attributed_energy_j"] is None or share_of(summary) > 0.8


def test_a_jobs_brief_processes_are_no_neighbours(joules, nvml):
    fake = nvml(Gpu(busy_w=300, rules=[slow(PROCESS_USE, 0.015)]))
    brief = shlex.join(fake.busy_workload((90, 0.05)))
    summary = joules.json("run", *shell(f"for i in $(seq 100); do {brief}; done"))
    assert "other_processes" not in codes(summary)


@pytest.mark.clock_speed(4)
def test_a_suspended_job_is_not_charged_what_the_driver_has_forgotten(joules, nvml, stranger):
    fake = nvml(Gpu(load_w=60, busy_w=340)).start()
    clock = ("-c", "import sys, time; time.sleep(float(sys.argv[1]))")

    def suspend(pid):
        run = int(Path(f"/proc/{pid}/stat").read_text().split()[3])
        wait_until(lambda: fake.calls(PROCESS_USE) >= 2)
        os.kill(run, signal.SIGSTOP)
        for percent, seconds in ((100, 6), (0, 11)):
            fake.set_busy(stranger, percent, listed=False)
            subprocess.run([sys.executable, *clock, str(seconds)], check=True)
        os.kill(run, signal.SIGCONT)

    summary, _ = measure_around(joules, suspend, seconds=1)
    assert summary["attributed_energy_j"] is None
