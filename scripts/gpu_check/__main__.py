"""Builds joules, runs the steps, prints the table and writes the archive."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import sys
import tarfile
import tempfile
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path

from gpu_check.findings import FACT, FAIL, PASS, Finding, judge
from gpu_check.nvml import Gpu
from gpu_check.steps import STEPS, Session, StepError, execute

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT_S = 465  # with the archive, under eight minutes
DRIVER_TIMEOUT_S = 60  # without persistence mode, eight GPUs take longer than joules waits
NAME_COLUMNS = 26
CANNOT_START = 2


def parse_options() -> argparse.Namespace:
    def steps(text: str) -> list[str]:
        if not set(text.split(",")) <= set(STEPS):
            raise argparse.ArgumentTypeError(f"the steps are {', '.join(STEPS)}")
        return text.split(",")

    parser = argparse.ArgumentParser(
        prog="scripts/check-gpu",
        description="Proves joules on the first NVIDIA GPU that CUDA shows, which should be "
        "otherwise idle. The status is 1 if a check fails, and 2 if none could be made.",
    )
    add = parser.add_argument
    add(
        "--archive",
        type=Path,
        default=Path("gpu-check.tar.gz"),
        metavar="FILE",
        help="The recordings. The default is %(default)s.",
    )
    add("--build", type=Path, metavar="DIR", help="Use this build of joules, and make none.")
    add(
        "--only",
        type=steps,
        default=list(STEPS),
        metavar="STEP,...",
        help=f"Some of {', '.join(STEPS)}.",
    )
    return parser.parse_args()


def build(folder: Path, deadline_s: float) -> Path:
    print("Building joules", file=sys.stderr)
    execute(["cmake", "-S", ROOT, "-B", folder], deadline_s)
    jobs = len(os.sched_getaffinity(0))
    targets = ["--target", "joules_command", "joules"]
    execute(["cmake", "--build", folder, "--parallel", jobs, *targets], deadline_s)
    return folder


def open_session(build_folder: Path, folder: Path, deadline_s: float) -> tuple[Session, str]:
    """Also gives the GPU's name. From here on, every child sees that GPU alone."""
    command = build_folder.resolve() / "joules"
    os.environ.setdefault("JOULES_DRIVER_TIMEOUT_S", str(DRIVER_TIMEOUT_S))
    text = execute([command, "list", "--json", "-"], deadline_s)
    (folder / "list.json").write_text(text, encoding="utf-8")
    listing = json.loads(text)
    channels = {channel["id"]: channel for channel in listing["channels"]}
    gpus = [channels[name] for name in listing["gpus"] if name.startswith("nvidia:")]
    if not gpus or not gpus[0]["readable"]:
        notes = [note["text"] for holder in [*gpus[:1], listing] for note in holder["notes"]]
        source = listing["sources"][0]
        raise StepError(" ".join(notes) or f"{source['reason']}. {source['remedy']}")
    uuid = gpus[0]["uid"]
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "").partition(",")[0]
    os.environ["CUDA_VISIBLE_DEVICES"] = first if first.startswith("MIG-") else uuid
    os.environ["JOULES_LIBRARY"] = str(command.with_name("libjoules.so.0"))
    return Session(command, folder, uuid, Gpu(uuid), deadline_s), gpus[0]["name"]


def run_steps(session: Session, name: str, steps: list[str]) -> Iterator[Finding]:
    gpu = session.gpu
    limit_w = f"{gpu.limit_w():.0f} W"
    yield Finding(FACT, "GPU", f"{name}, driver {gpu.driver_version()}, limit {limit_w}")
    for step in steps:
        try:
            yield from STEPS[step](session)
        except StepError as error:
            yield Finding(FAIL, step, str(error))
    later_w = f"{gpu.limit_w():.0f} W"
    yield judge(later_w == limit_w, "power limit afterwards", later_w)


def format_row(finding: Finding) -> str:
    lead = f"{finding.verdict}  {finding.name:{NAME_COLUMNS}}  "
    return textwrap.fill(
        finding.detail, 110, initial_indent=lead, subsequent_indent=" " * len(lead)
    )


def keep(findings: list[Finding], folder: Path, archive: tarfile.TarFile) -> None:
    rows = [finding._asdict() for finding in findings]
    (folder / "findings.json").write_text(json.dumps(rows, indent=1), encoding="utf-8")
    archive.add(folder, "gpu-check")


def check(options: argparse.Namespace, scratch: Path, deadline_s: float) -> list[Finding]:
    if not importlib.util.find_spec("torch"):
        raise StepError(f"{sys.executable} has no PyTorch; name a Python that has in PYTHON")
    if not os.access(options.archive.absolute().parent, os.W_OK):
        raise StepError(f"{options.archive} cannot be written; name another with --archive")
    folder = scratch / "results"
    folder.mkdir()
    session, name = open_session(
        options.build or build(scratch / "build", deadline_s), folder, deadline_s
    )
    findings = []
    with tarfile.open(options.archive, "w:gz") as archive:
        try:
            for finding in run_steps(session, name, options.only):
                print(format_row(finding), flush=True)
                findings.append(finding)
        finally:
            keep(findings, folder, archive)
    return findings


def main() -> int:
    options, began_s = parse_options(), time.monotonic()
    try:
        with tempfile.TemporaryDirectory(prefix="joules-check-") as scratch:
            findings = check(options, Path(scratch), began_s + TIME_LIMIT_S)
    except (StepError, OSError) as error:
        print(f"check-gpu cannot start: {error}", file=sys.stderr)
        return CANNOT_START
    verdicts = [finding.verdict for finding in findings]
    print(
        f"\n{verdicts.count(PASS)} passed and {verdicts.count(FAIL)} failed, in "
        f"{time.monotonic() - began_s:.0f} s. The recordings are in {options.archive} "
        f"({options.archive.stat().st_size / 1000:.0f} kB)."
    )
    return int(FAIL in verdicts)


if __name__ == "__main__":
    sys.exit(main())
