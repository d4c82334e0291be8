"""Prints the table of docs/reference/performance.md. bench/run sets it up."""

import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import recording_size
from fake_nvml import COUNTER, LIBRARY_FOLDER, FakeNvml, Gpu, slow, square
from measure import Command, numbers, output, peak_mib, steady_cpu_percent, wall_s, walls_in_turn_s

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ["JOULES_BUILD_DIR"])
JOULES = BUILD / "joules"
GPUS = 8
SAMPLING_S = 60

# The work, joules' figure, the peer's, and how they compare.
Row = tuple[str, str, str, str]


def use_fake_gpus(folder: Path, counter_read_s: float = 0) -> None:
    rules = [slow(COUNTER, counter_read_s)] if counter_read_s else []
    gpus = [Gpu("H100", square(100, 500, period_s=3)) for _ in range(GPUS)]
    os.environ.update(FakeNvml(Path(tempfile.mkdtemp(dir=folder)), *gpus, rules=rules).env)


def compared(work: str, ours: float, peer: str, theirs: float, unit: str) -> Row:
    def show(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    factor, way = (theirs / ours, "less") if ours <= theirs else (ours / theirs, "more")
    ratio = f"{show(factor)} times {way}"
    return work, f"{show(ours)} {unit}", f"{peer}: {show(theirs)} {unit}", ratio


def wrap(folder: Path) -> Iterator[Row]:
    ours: Command = [JOULES, "run", "true"]
    theirs: Command = ["jpwr", "--methods", "pynvml", "--", "true"]
    yield compared("Wrap `true`", 1e3 * wall_s(ours, 101), "jpwr", 1e3 * wall_s(theirs, 7), "ms")
    yield compared("Its peak memory", peak_mib(ours), "jpwr", peak_mib(theirs), "MiB")


def python_cost(tool: str, window_count: int) -> Command:
    return [sys.executable, HERE / "python_cost.py", tool, window_count]


def windows(folder: Path) -> Iterator[Row]:
    for work, counter_read_s, peer_count in (
        ("A Python window, driver calls free", 0, 20_000),
        ("A Python window, 3 ms per counter read", 0.003, 30),
    ):
        use_fake_gpus(folder, counter_read_s)
        ours_us = 1e6 * numbers(python_cost("joules", 1_000_000), 5)[1]
        theirs_us = 1e6 * numbers(python_cost("zeus", peer_count), 3)[1]
        yield compared(work, ours_us, "Zeus", theirs_us, "µs")

    use_fake_gpus(folder)
    program = folder / "window_cost"
    link = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ljoules", "-pthread"]
    output(["cc", "-O2", f"-I{ROOT}/include", HERE / "window_cost.c", "-o", program, *link])
    for work, threads in (("A C window", 1), ("A C window, from 2 threads at once", 2)):
        window_ns, clocks_ns = numbers([program, threads], 5)
        peer = f"Two `clock_gettime` calls: {clocks_ns:.0f} ns"
        yield work, f"{window_ns:.0f} ns", peer, f"{window_ns / clocks_ns:.1f} times more"


def importing(folder: Path) -> Iterator[Row]:
    ours, theirs = python_cost("joules", 0), python_cost("zeus", 0)
    ours_ms, theirs_ms = 1e3 * numbers(ours, 21)[0], 1e3 * numbers(theirs, 5)[0]
    yield compared("Import and open in Python", ours_ms, "Zeus", theirs_ms, "ms")
    yield compared("Its peak memory", peak_mib(ours), "Zeus", peak_mib(theirs), "MiB")


def sampling(folder: Path) -> Iterator[Row]:
    files: Command = ["--df-out", folder / "jpwr", "--df-filetype", "csv"]
    ours = steady_cpu_percent([JOULES, "run", "-o", folder / "run"], SAMPLING_S)
    theirs = steady_cpu_percent(["jpwr", "--methods", "pynvml", *files, "--"], SAMPLING_S)
    yield compared("Sampling and recording at 100 ms", ours, "jpwr", theirs, "% of a core")

    program = folder / "bare_loop"
    layers = [BUILD / f"src/libjoules_{name}.a" for name in ("sensors", "formats", "model", "base")]
    sources = [f"-I{ROOT}/src", HERE / "bare_loop.c", *layers, "-ldl"]
    output(["cc", "-O2", *sources, "-o", program])
    waking, calling = numbers([program], 1)
    floor = f"A bare loop: {calling:.3f}%, of which waking is {waking:.3f}%"
    yield "Its wake-ups and driver calls alone", "", floor, f"{ours / calling:.1f} times more"
    _, calling = numbers([program, "use"], 1)
    floor = f"A bare loop: {calling:.3f}%"
    yield "With the calls for each process's use", "", floor, f"{ours / calling:.1f} times more"


def write_log(path: Path, rows: int) -> None:
    noise = random.Random(1)
    with path.open("w") as log:
        log.write("timestamp, index, power.draw [W], utilization.gpu [%], temperature.gpu\n")
        for tick in range(rows // GPUS):
            second = time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(1.7e9 + tick // 10))
            level_w, busy = (400, 99) if tick // 50 % 2 else (100, 0)
            for gpu in range(GPUS):
                power_w = level_w + 20 * noise.random()
                log.write(f"{second}.{tick % 10}00, {gpu}, {power_w:.2f}, {busy}, 55\n")


def report_on_log(folder: Path, millions: int) -> Command:
    log = folder / f"nvidia-smi-{millions}.csv"
    write_log(log, millions * 1_000_000)
    return [JOULES, "report", "--json", "-", log]


def peer_report(peer: str, ours: Command) -> Command:
    """Its command for the same log, once it has shown that it finds the same energy."""
    theirs: Command = [sys.executable, HERE / f"{peer.lower()}_report.py", ours[-1]]
    if abs(json.loads(output(ours))["energy_j"] / float(output(theirs)) - 1) > 0.001:
        raise SystemExit(f"joules and {peer} disagree about the log")
    return theirs


def report(folder: Path) -> Iterator[Row]:
    small, medium, large = (report_on_log(folder, millions) for millions in (2, 8, 20))
    pandas, polars = peer_report("pandas", small), peer_report("Polars", medium)
    small_s, pandas_s, medium_s, polars_s, large_s = walls_in_turn_s(
        [small, pandas, medium, polars, large], 9
    )
    yield compared("Report on 2 million log rows", small_s, "pandas", pandas_s, "s")
    yield compared("Its peak memory", peak_mib(small), "pandas", peak_mib(pandas), "MiB")
    yield compared("Report on 8 million", medium_s, "Polars", polars_s, "s")
    yield compared("Its peak memory", peak_mib(medium), "Polars", peak_mib(polars), "MiB")
    growth = f"{large_s / small_s:.1f} times the time of 2 million"
    yield "Report on 20 million", f"{large_s:.3g} s, {peak_mib(large):.3g} MiB", "", growth


WORKS = {
    "wrap": wrap,
    "windows": windows,
    "import": importing,
    "sampling": sampling,
    "size": recording_size.rows,
    "report": report,
}


def main(names: list[str]) -> None:
    if not set(names) <= set(WORKS):
        raise SystemExit(f"choose from {', '.join(WORKS)}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("CUDA_VISIBLE_DEVICES", None)
        os.environ.update(
            LD_LIBRARY_PATH=str(LIBRARY_FOLDER),
            JOULES_SYSFS_ROOT=folder,
            JOULES_LIBRARY=str(BUILD / "libjoules.so"),
            PYTHONPATH=str(ROOT / "python"),
            TZ="UTC",
        )
        print("| Work | joules | Peer | Ratio |\n|---|---|---|---|")
        for name in names or WORKS:
            use_fake_gpus(Path(folder))
            for row in WORKS[name](Path(folder)):
                print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
