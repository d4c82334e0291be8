"""Windows that hold for all of a job's hosts: a batch script's, and those of --all-hosts."""

import pytest
from fake_nvml import Gpu

from made_jobs import true_j, union_j, write_marks, write_ranks, write_run, write_step
from summaries import codes, notes_of

STEPS = [("step", at, at + 1, "tokens=100") for at in (1, 3, 5)]
STEPS_J = sum(true_j(0, begin_s, end_s) for _, begin_s, end_s, _ in STEPS)


@pytest.fixture
def job(tmp_path):
    return tmp_path / "job"


def near(expected):
    return pytest.approx(expected, rel=0.002)


def test_a_name_that_only_rank_0_marked_is_noted_and_can_be_given_to_all(joules, job):
    write_ranks(job, 0, 0, 8, [STEPS, [], []])
    alone = joules.json("report", job)
    assert alone["windows"][0]["energy_j"] == near(STEPS_J)
    assert '2 of 3 hosts did not mark "step"' in notes_of(alone)["window_on_some_hosts"]
    summary = joules.json("report", job, "--all-hosts", "step")
    (step,) = summary["windows"]
    assert (step["count"], step["work"], summary["notes"]) == (3, {"tokens": 300}, [])
    assert (step["energy_j"], step["duration_s"]) == near((3 * STEPS_J, 3))
    assert "no host has ended" in joules("report", job, "--all-hosts", "stop", status=1).stderr


def test_only_the_first_five_such_names_are_noted(joules, job):
    write_ranks(job, 0, 0, 8, [[(f"layer{at}", at, at + 1) for at in range(7)], []])
    notes = joules.json("report", job)["notes"]
    named = [note["text"].split('"')[1] for note in notes if note["code"] == "window_on_some_hosts"]
    assert named == ["layer0", "layer1", "layer2", "layer3", "layer4"]


def test_the_library_gives_a_name_to_all_hosts_too(python, job):
    write_ranks(job, 0, 0, 8, [STEPS, []])
    result = "joules.load('job', all_hosts='step').result()"
    shown = python("-c", f"import joules; print({result}.windows['step'].energy_j)").stdout
    assert float(shown) == near(2 * STEPS_J)


def test_a_step_on_fewer_hosts_lacks_no_name(joules, job):
    write_step(job, 0, 0, 8, windows=STEPS)
    write_ranks(job, 1, 10, 12, [[], []])
    assert joules.json("report", job)["notes"] == []


def test_all_hosts_keeps_to_the_job_that_marked_the_name(joules, job):
    write_ranks(job, 0, 0, 8, [STEPS, []])
    write_run(job, 0, 8, host="node3", name=78)
    (step,) = joules.json("report", job, "--sum", "--all-hosts", "step")["windows"]
    assert step["energy_j"] == near(2 * STEPS_J)


def test_all_hosts_keeps_to_the_run_and_takes_in_the_marking_hosts_other_gpus(joules, job):
    for rank in range(4):
        place = {"job": "slurm 77 0", "rank": rank, "ranks": 4, "host": f"node{rank // 2}"}
        write_step(job, 0, 0, 8, [rank % 2], windows=[] if rank else STEPS, **place)
    write_step(job, 1, 0, 8, host="node3")
    summary = joules.json("report", job, "--all-hosts", "step")
    host_j = sum(true_j(gpu, *step[1:3]) for gpu in (0, 1) for step in STEPS)
    assert (summary["windows"][0]["energy_j"], summary["notes"]) == (near(2 * host_j), [])


def test_a_scripts_window_has_each_gpu_while_its_rank_ran(joules, job):
    stays = [(0, 0, 20), (1, 2, 10), (2, 14, 19)]
    for rank, begin_s, end_s in stays:
        write_step(job, 0, begin_s, end_s, [rank], job="slurm 77 0", rank=rank, ranks=3)
    write_marks(job, ("train", -1, 5), ("train", 8, 12))
    summary = joules.json("report", job)
    train_j = union_j([(0, 0, 5), (0, 8, 12), (1, 2, 5), (1, 8, 10)])
    assert (summary["windows"][0]["energy_j"], codes(summary)) == (near(train_j), {"slow_windows"})
    assert summary["outside_windows"]["energy_j"] == near(union_j(stays) - train_j)


def test_a_scripts_brief_windows_over_a_step_in_the_background(joules, job):
    write_step(job, 0, 0, 100)
    for step, begin_s in ((1, 10), (2, 80)):
        write_step(job, step, begin_s, begin_s + 2)
    write_marks(job, ("eval", 9, 13), ("eval", 79, 83))
    (window,) = joules.json("report", job)["windows"]
    assert window["energy_j"] == near(true_j(0, 9, 13) + true_j(0, 79, 83))
    assert (window["duration_s"], window["count"]) == (near(8), 2)


def test_a_script_under_a_run_of_its_own_with_steps_inside(joules, job):
    unmeasured = "note -1 other_nodes_unmeasured text"
    windows = [("train", 2, 8, "tokens=9"), ("step", 3, 4, "tokens=1")]
    write_run(job, 0, 10, id="a" * 16, windows=windows, lines=[unmeasured], command=("script",))
    place = {"job": "slurm 77 0", "ranks": 2, "step": 0, "windows": windows[1:]}
    write_run(job, 2, 8, rank=0, outer="." + "a" * 16, **place)
    unreachable = ["note -1 run_unreachable text"]
    write_run(job, 2, 8, rank=1, host="node2", unreached="." + "a" * 16, lines=unreachable, **place)
    summary = joules.json("report", job)
    assert summary["energy_j"] == near(true_j(0, 0, 10) + true_j(0, 2, 8))
    assert (summary["complete"], summary["command"]) == (True, ["script"])
    assert codes(summary) == {"parts_overlap", "window_on_some_hosts"}
    assert '"train"' in notes_of(summary)["window_on_some_hosts"]

    summary = joules.json("report", job, "--all-hosts", "train")
    assert {
        own["name"]: (own["energy_j"], own["count"], own["work"]) for own in summary["windows"]
    } == {
        "train": (near(2 * true_j(0, 2, 8)), 1, {"tokens": 9}),
        "step": (near(2 * true_j(0, 3, 4)), 2, {"tokens": 2}),
    }
    assert codes(summary) == {"parts_overlap"}


def test_a_scripts_window_has_its_steps_on_every_host_and_no_pause(joules, job):
    write_step(job, 0, 0, 2)
    write_ranks(job, 1, 10, 14, [[], []])
    write_ranks(job, 2, 20, 23, [[], []])
    write_run(job, 10, 14, host="node3", name=78)
    write_marks(job, ("train", 9, 24, "tokens=50"))
    summary = joules.json("report", job, "--sum")
    (train,) = summary["windows"]
    assert train["energy_j"] == near(2 * (true_j(0, 10, 14) + true_j(0, 20, 23)))
    assert (train["duration_s"], train["count"], train["work"]) == (near(7), 1, {"tokens": 50})
    assert summary["notes"] == []


def test_a_scripts_window_over_steps_side_by_side(joules, job):
    write_step(job, 0, 0, 10, [0, 1])
    write_step(job, 1, 2, 8, [1, 2])
    write_marks(job, ("all", -1, 11))
    summary = joules.json("report", job)
    (window,) = summary["windows"]
    assert (window["energy_j"], window["duration_s"]) == near((summary["energy_j"], 10))


def test_a_window_that_a_requeued_script_left_open_ends_at_the_restart(joules, job):
    write_step(job, 0, 0, 4)
    write_step(job, 0, 20, 24, restart=1)
    write_marks(job, ("train", -1, None), ("nothing", 10, 11))
    summary = joules.json("report", job)
    assert [window["energy_j"] for window in summary["windows"]] == near([true_j(0, 0, 4)])
    assert codes(summary) == {"window_unended", "windows_outside"}


def test_marks_with_no_recording(joules, job):
    write_run(job, 0, 2, name=78)
    write_marks(job, ("train", 0, 1))
    summary = joules.json("report", job)
    assert (summary["windows"], codes(summary)) == ([], {"file_left_out"})
    assert "holds only marks" in joules("report", job / "0-marks.joules", status=1).stderr


@pytest.mark.parametrize("env", [{"SLURM_JOB_ID": 9}, {}], ids=["batch", "plain"])
def test_mark_keeps_its_windows_in_a_folder(joules, nvml, tmp_path, env):
    nvml(Gpu(load_w=200))

    def mark(*words, **options):
        return joules("mark", "-o", "new/job", *words, env=env, **options)

    assert "no window is open" in mark("end", "all", status=1).stderr
    mark("begin", "all")
    mark("begin", "a b")
    mark("begin", "a b")
    mark("end", "a b")
    run = joules.json("run", "-o", "new/job", "sleep", 0.6, env=env)
    mark("end", "a b", "tokens=5", "--tag", "id=17")
    mark("end", "all")
    assert 'no window "a b" is open' in mark("end", "a b", status=1).stderr
    summary = joules.json("report", "new/job", "--windows-csv", "rows.csv")
    assert [(own["name"], own["energy_j"], own["work"]) for own in summary["windows"]] == [
        ("all", pytest.approx(run["energy_j"]), {}),
        ("a b", pytest.approx(run["energy_j"]), {"tokens": 5}),
    ]
    assert ",17" in (tmp_path / "rows.csv").read_text()


def test_a_scripts_background_jobs_may_mark_at_once(joules, tmp_path):
    script = 'for i in $(seq 20); do (m="joules mark -o job"; $m begin w; $m end w) & done; wait'
    assert joules("run", "-q", "sh", "-c", script).stderr == ""
    lines = next((tmp_path / "job").iterdir()).read_text().splitlines()
    begun, ended = (
        sorted(line.split()[3] for line in lines if line.startswith(word))
        for word in ("begin", "end")
    )
    assert (len(lines), begun) == (42, ended)
    assert lines[0] == "joules-recording 1"  # an earlier release may add to the file, or read it


def test_mark_can_do_nothing_outside_a_run(joules):
    assert "--if-measured" in joules("mark", "begin", "a", status=1).stderr
    script = "joules mark --if-measured begin a && joules mark --if-measured end a n=1"
    assert joules.json("run", "sh", "-c", script)["windows"][0]["work"] == {"n": 1}
    result = joules("mark", "--if-measured", "end", "a", "n=1")
    assert result.stdout + result.stderr == ""
    joules("mark", "--if-measured", "end", "a", "n=x", status=2)
