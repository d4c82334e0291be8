"""Both callbacks under the real trainers, against what the fake GPU truly used."""

import csv
import json
import socket

import pytest
from fake_nvml import Gpu

pytestmark = pytest.mark.heavy
both = pytest.mark.parametrize("library", ["HuggingFace", "Lightning"])
TIMEOUT_S = 300
# Its sensor watches all the time, so even a training of a second is measured to a few percent.
GPU = Gpu("RTX3090", load_w=60, limit_w=700, max_limit_w=700)
STEP_PARTS = ("forward", "backward", "optimizer")


@pytest.fixture
def fake(nvml):
    return nvml(GPU)


def check_run_energy(fake, report, carried_j=0, key="run_energy_j"):
    """In every log, and in what the trainer stored of the last. Returns the last true figure."""
    assert report["logs"]
    for log in report["logs"]:
        assert [each for each in log if each.endswith("run_energy_j")] == [key]
        true_j = carried_j + fake.energy_unix_j(report["begin_s"], log["unix_s"])
        uncertainty_j = log[key.replace("_j", "_uncertainty_j")]
        # The callback's ends lie a little before the reporter's, while the GPU idles.
        assert log[key] == pytest.approx(true_j, abs=uncertainty_j + 30)
    assert log[key] == pytest.approx(true_j, rel=0.05)
    assert report["stored"][-1][key] == log[key]
    return true_j


def check_windows(path, spans):
    """Each part ran in a window of its name, and only those of a step ran in one."""
    with open(path) as file:
        rows = list(csv.DictReader(file))
    for part, begin_s, end_s in spans:
        middle_s = (begin_s + end_s) / 2
        names = {
            row["name"]
            for row in rows
            if 0 < middle_s - float(row["start"]) < float(row["duration_s"])
        }
        if names != {"step", "accumulation_data"} or part != "data":
            assert names == {part} | ({"step"} if part in STEP_PARTS else set())


def layout(summary):
    return {each["name"]: (each["count"], each["parent"]) for each in summary["windows"]}


@both
def test_the_run_covers_every_part_and_each_has_its_windows(torch_python, fake, tmp_path, library):
    def program(library):
        import time
        import warnings

        import fake_trainers
        from fake_nvml import set_load

        import joules

        kind = getattr(fake_trainers, library)
        with joules.Monitor(windows_csv="windows.csv") as monitor:
            set_load(700)  # no part of the training
            time.sleep(1)
            set_load(None)
            training = kind("out", kind.callback(monitor, phases=True))
            kind.callback(monitor, phases=True).add_to(training.trainer)  # a cell is run again
            report = training.run()
            training.evaluate()
            spans = list(fake_trainers.spans)
        with warnings.catch_warnings(record=True) as caught:
            training.evaluate()  # the monitor has closed, which is no fault
        assert joules.JoulesWarning not in [each.category for each in caught]
        return report, spans, monitor.summary()

    report, spans, summary = torch_python.call(program, library, timeout=TIMEOUT_S)
    assert report["warnings"] == []
    assert len(report["logs"]) == 4 + 1
    check_run_energy(fake, report)
    check_windows(tmp_path / "windows.csv", spans)
    # Lightning fetches a step's later batches in the midst of it.
    inner = {"accumulation_data": (4, "step")} if library == "Lightning" else {}
    assert layout(summary) == {
        "step": (4, None),
        "forward": (8, "step"),
        "backward": (8, "step"),
        "optimizer": (4, "step"),
        "data": (4, None),
        "evaluation": (2 + 1, None),
        "checkpoint": (2, None),
        **inner,
    }
    last = report["logs"][-1]
    assert last["energy_j"] < last["run_energy_j"]
    assert last["joules_per_token"] == pytest.approx(last["energy_j"] / (8 * 6))


@both
def test_a_new_process_goes_on_from_the_checkpoint(torch_python, fake, library):
    def first(library):
        import fake_trainers

        kind = getattr(fake_trainers, library)
        kind("bare", None, epochs=1).run()
        training = kind("out", kind.callback(), epochs=3)
        training.model.batches_until_failure = 10
        return training.run()

    def second(library):
        import fake_trainers

        kind = getattr(fake_trainers, library)

        def resume(source, done, folder, callback, **settings):
            training = kind(folder, callback, epochs=done + 1, **settings)
            return training.run(kind.checkpoint(source, done))

        # With this, Trainer makes anew the callbacks whose state it knows of.
        restore = {"restore_callback_states_from_checkpoint": True}
        resume("out", 1, "unmeasured", None)
        return [
            resume("out", 2, "on", kind.callback(), **restore if library == "HuggingFace" else {}),
            resume("on", 3, "on", kind.callback()),
            resume("bare", 1, "part", kind.callback()),
            resume("part", 2, "part", kind.callback()),
            resume("unmeasured", 2, "unmeasured", kind.callback()),
        ]

    def saved_j(report):
        return fake.energy_unix_j(report["begin_s"], report["saved_s"][-1])

    failed = torch_python.call(first, library, timeout=TIMEOUT_S)
    once, twice, part, still_part, with_gap = torch_python.call(second, library, timeout=TIMEOUT_S)
    assert failed["failed"]
    assert failed["warnings"] == once["warnings"] == twice["warnings"] == []
    check_run_energy(fake, once, saved_j(failed))
    check_run_energy(fake, twice, saved_j(failed) + saved_j(once))
    check_run_energy(fake, still_part, saved_j(part), "partial_run_energy_j")
    for report in (part, still_part, with_gap):
        (warning,) = report["warnings"]
        assert "earlier training" in warning
        assert "partial_run_energy_j" in report["logs"][-1]
        assert not any("run_energy_j" in log for log in report["logs"])


@both
def test_a_failure_leaves_nothing_behind_and_training_can_be_repeated(torch_python, fake, library):
    def program(library):
        import fake_trainers

        kind = getattr(fake_trainers, library)
        callback = kind.callback(phases=True)
        training = kind("failed", callback)
        training.model.batches_until_failure = 4
        assert training.run()["failed"]
        assert callback.monitor.closed
        assert not training.model._forward_pre_hooks
        assert not any(hasattr(each, "__wrapped__") for each in vars(training.trainer).values())
        failed = callback.monitor.summary()

        training = kind("out", callback)
        first = training.run()
        if library == "Lightning":
            training.trainer.fit_loop.max_epochs += 2
        again = training.run()
        monitor = callback.monitor
        training.evaluate()
        assert callback.monitor is monitor
        return failed, first, again

    failed, first, again = torch_python.call(program, library, timeout=TIMEOUT_S)
    assert layout(failed)["step"] == (2, None)
    assert "window_unended" not in [note["code"] for note in failed["notes"]]
    assert first["warnings"] == again["warnings"] == []
    first_j = check_run_energy(fake, first)
    # As with their counts of steps, fit() goes on and train() starts again.
    check_run_energy(fake, again, first_j if library == "Lightning" else 0)


def test_lightnings_other_name_sanity_check_and_manual_optimisation(torch_python, fake, tmp_path):
    def program():
        from fake_trainers import PytorchLightning as kind

        import joules

        with joules.Monitor(windows_csv="windows.csv") as monitor:
            callback = kind.callback(monitor, phases=True)
            training = kind("out", callback, epochs=1, manual=True, num_sanity_val_steps=1)
            report = training.run()
        return report, monitor.summary(), training.trainer.callback_metrics["run_energy_j"].item()

    report, summary, last_j = torch_python.call(program, timeout=TIMEOUT_S)
    assert report["warnings"] == []
    check_run_energy(fake, report)
    check_windows(tmp_path / "windows.csv", report["spans"])
    assert last_j == report["logs"][-1]["run_energy_j"]
    windows = layout(summary)
    assert [windows[name][0] for name in ("step", "optimizer", "evaluation")] == [4, 8, 2]


@both
def test_the_first_rank_counts_the_node_once_and_waits_for_no_other(
    torch_python, nvml, tmp_path, library
):
    def program(library):
        import json
        import os
        from pathlib import Path

        import fake_trainers
        import torch

        kind, rank = getattr(fake_trainers, library), os.environ["RANK"]
        reports = [kind("out", kind.callback(), epochs=3).run()]
        torch.distributed.barrier()  # until the checkpoint is written
        callback = kind.callback() if rank == "0" else None
        reports.append(kind("more", callback, epochs=4).run(kind.checkpoint("out", 3)))
        Path(f"rank{rank}.json").write_text(json.dumps(reports))
        # Gloo aborts if Python ends while one of its threads still holds a tensor.
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()

    fake = nvml(GPU, GPU)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torch_python(
        *("-m", "torch.distributed.run", "--nproc-per-node=2"),
        *("--master-addr=127.0.0.1", f"--master-port={port}"),
        torch_python.script(program, library),
        env={"GLOO_SOCKET_IFNAME": "lo"},
        timeout=TIMEOUT_S,
    )
    (first, resumed), (other, _) = (
        json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1)
    )
    assert first["warnings"] == resumed["warnings"] == other["warnings"] == []
    check_run_energy(fake, first)
    check_run_energy(fake, resumed, fake.energy_unix_j(first["begin_s"], first["saved_s"][-1]))
    assert not any("run_energy_j" in log for log in other["logs"])
