#!/usr/bin/env python3
"""Replays real nvidia-smi logs through `joules report`, and compares with an external meter.

docs/reference/accuracy.md has four of its tables, and says where the traces come from. TRACES has a
folder per trace, such as a100-step, with three files on one clock: nvidia-smi.csv (read as UTC),
meter.csv (unix_s,power_w, in 1 ms bins) and phases.csv (on_unix_s,off_unix_s, a row per kernel).
The clocks agree to about 1 ms. The meter misses the slot's 3.3 V rail, which may carry 10 W, and
has no calibration of its own in this data.
"""

from __future__ import annotations

import argparse
import bisect
import csv
import io
import itertools
import json
import math
import os
import statistics
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/reference/accuracy.md"
ON_PAGE = (
    "Calibration",
    "Across a load change",
    "Within a square wave",
    "The phases of a square wave",
)

CARDS = {"a100": "A100", "rtx3090": "RTX 3090", "k40m": "K40m"}
SQUARE_CARDS = ("a100", "rtx3090")
LENGTHS_S = (1.0, 0.2)
SLIDE_S = 0.01
METER_BIN_S = 0.001
JPWR_INTERVAL_S = 0.1

Span = tuple[float, float]


def read_rows(path: Path) -> list[dict[str, str]]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file, skipinitialspace=True))


def unix_s(stamp: str) -> float:
    moment = datetime.strptime(stamp, "%Y/%m/%d %H:%M:%S.%f")
    return moment.replace(tzinfo=timezone.utc).timestamp()


class Trace:
    """One recording: the card's own log, the meter, and when each kernel ran."""

    def __init__(self, folder: Path) -> None:
        self.log = folder / "nvidia-smi.csv"
        self.rows = read_rows(self.log)
        self.times_s = [unix_s(row["timestamp"]) for row in self.rows]
        self.kernels = [
            (float(row["on_unix_s"]), float(row["off_unix_s"]))
            for row in read_rows(folder / "phases.csv")
        ]
        meter = read_rows(folder / "meter.csv")
        self._meter_start_s = float(meter[0]["unix_s"]) - METER_BIN_S / 2
        self._meter_j = [
            0.0,
            *itertools.accumulate(float(row["power_w"]) * METER_BIN_S for row in meter),
        ]

    def meter_j(self, span: Span) -> float:
        def since_start(time_s: float) -> float:
            whole, part = divmod((time_s - self._meter_start_s) / METER_BIN_S, 1)
            if not 0 <= whole < len(self._meter_j) - 1:
                raise ValueError(f"the meter beside {self.log} was not running at {time_s}")
            before, after = self._meter_j[int(whole) : int(whole) + 2]
            return before + part * (after - before)

        return since_start(span[1]) - since_start(span[0])

    def sensor_w(self, span: Span) -> float:
        """The mean of the sharpest power column."""
        column = "power.draw.instant [W]"
        column = column if column in self.rows[0] else "power.draw [W]"
        first, last = (bisect.bisect(self.times_s, time_s) for time_s in span)
        return statistics.fmean(float(row[column]) for row in self.rows[first:last])

    def jpwr_j(self, span: Span) -> float:
        """power.draw every 100 ms from the window's start, each held for the step before it."""
        energy_j, time_s = 0.0, span[0]
        while time_s < span[1]:
            step_s = min(JPWR_INTERVAL_S, span[1] - time_s)
            time_s += step_s
            row = self.rows[bisect.bisect(self.times_s, time_s) - 1]
            energy_j += float(row["power.draw [W]"]) * step_s
        return energy_j


@dataclass(frozen=True)
class Calibration:
    """In steady state, sensor = slope * meter + offset_w. The default leaves the meter as it is."""

    slope: float = 1
    offset_w: float = 0

    @staticmethod
    def of(step: Trace) -> Calibration:
        """The line through steady load and steady idle, both well away from any window."""
        ((on_s, off_s),) = step.kernels
        (load_w, load_meter_w), (idle_w, idle_meter_w) = (
            (step.sensor_w(span), step.meter_j(span) / (span[1] - span[0]))
            for span in ((on_s + 2, on_s + 5.5), (off_s + 3, off_s + 6))
        )
        slope = (load_w - idle_w) / (load_meter_w - idle_meter_w)
        return Calibration(slope, idle_w - slope * idle_meter_w)

    def truth_j(self, trace: Trace, span: Span) -> float:
        return self.slope * trace.meter_j(span) + self.offset_w * (span[1] - span[0])


@dataclass(frozen=True)
class Window:
    truth_j: float
    energy_j: float
    uncertainty_j: float
    jpwr_j: float


def percentile(values: Sequence[float], share: float) -> float:
    """By nearest rank."""
    return sorted(values)[math.ceil(share * len(values)) - 1]


@dataclass(frozen=True)
class Score:
    """Errors and the uncertainty are shares of the energy."""

    count: int
    median: float
    p95: float
    jpwr_median: float
    jpwr_p95: float
    covered: float
    uncertainty: float

    @staticmethod
    def of(windows: Sequence[Window]) -> Score:
        ours = [abs(each.energy_j / each.truth_j - 1) for each in windows]
        jpwr = [abs(each.jpwr_j / each.truth_j - 1) for each in windows]
        return Score(
            len(windows),
            statistics.median(ours),
            percentile(ours, 0.95),
            statistics.median(jpwr),
            percentile(jpwr, 0.95),
            statistics.fmean(
                abs(each.energy_j - each.truth_j) <= each.uncertainty_j for each in windows
            ),
            statistics.median(each.uncertainty_j / each.energy_j for each in windows),
        )


def report(joules: Path, trace: Trace, windows: Iterable[tuple[str, Span]], *output: str) -> str:
    """joules gets the log and the windows, and nothing else."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "windows.csv")
        lines = (f"{name},{start_s:.6f},{end_s:.6f}\n" for name, (start_s, end_s) in windows)
        path.write_text("name,start,end\n" + "".join(lines))
        return subprocess.check_output(
            [joules, "report", trace.log, "--windows", path, *output, "--quiet"],
            env={**os.environ, "TZ": "UTC"},
            text=True,
        )


def measure(
    joules: Path, trace: Trace, spans: Sequence[Span], calibration: Calibration
) -> list[Window]:
    named = ((str(i), span) for i, span in enumerate(spans))
    output = report(joules, trace, named, "--windows-csv", "-")
    rows = {int(row["name"]): row for row in csv.DictReader(io.StringIO(output))}
    return [
        Window(
            calibration.truth_j(trace, span),
            float(rows[i]["energy_j"]),
            float(rows[i]["uncertainty_j"]),
            trace.jpwr_j(span),
        )
        for i, span in enumerate(spans)
    ]


@dataclass(frozen=True)
class Phase:
    truth_j: float
    energy_j: float
    uncertainty_j: float
    method: str


def measure_phases(joules: Path, square: Trace, calibration: Calibration) -> dict[str, Phase]:
    """The kernels of a square wave under one name, and the pauses between them under another."""
    pauses = [(one[1], other[0]) for one, other in zip(square.kernels, square.kernels[1:])]
    spans = {"on": square.kernels, "off": pauses}
    named = ((name, span) for name in spans for span in spans[name])
    return {
        window["name"]: Phase(
            sum(calibration.truth_j(square, span) for span in spans[window["name"]]),
            window["energy_j"],
            window["uncertainty_j"],
            window["method"],
        )
        for window in json.loads(report(joules, square, named, "--json", "-"))["windows"]
    }


def across_changes(step: Trace, length_s: float) -> list[Span]:
    """Every window on a 10 ms grid that has the kernel's start or its end inside it."""
    return [
        (edge_s - i * SLIDE_S, edge_s - i * SLIDE_S + length_s)
        for edge_s in step.kernels[0]
        for i in range(1, round(length_s / SLIDE_S))
    ]


def within_load(square: Trace, length_s: float) -> list[Span]:
    first_s, last_s = square.kernels[0][0], square.kernels[-1][1]
    count = int((last_s - first_s - length_s) / SLIDE_S) + 1
    return [(first_s + i * SLIDE_S, first_s + i * SLIDE_S + length_s) for i in range(count)]


def table(*rows: Sequence[object]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


SCORE_HEADER = (
    *("Card", "Window", "Count", "Median error", "95th percentile"),
    *("jpwr's median", "jpwr's 95th", "Within ±", "Median ±"),
)


def score_row(card: str, length_s: float, windows: Sequence[Window]) -> list[object]:
    count, *shares = vars(Score.of(windows)).values()
    return [CARDS[card], f"{length_s:g} s", count, *(f"{share:.1%}" for share in shares)]


def whole_row(joules: Path, name: str, trace: Trace, calibration: Calibration) -> list[object]:
    span = (trace.kernels[0][0], trace.kernels[-1][1])
    (window,) = measure(joules, trace, [span], calibration)
    meter_j = trace.meter_j(span)
    return [
        name,
        f"{meter_j:.0f} J",
        f"{window.energy_j:.0f} ± {window.uncertainty_j:.0f} J",
        *(
            f"{energy_j / reference_j - 1:+.1%}"
            for reference_j in (window.truth_j, meter_j)
            for energy_j in (window.energy_j, window.jpwr_j)
        ),
    ]


def tables(joules: Path, traces: Path) -> Iterator[tuple[str, str]]:
    """Each table, in Markdown, with its title."""
    steps = {card: Trace(traces / f"{card}-step") for card in CARDS}
    squares = {card: Trace(traces / f"{card}-square") for card in SQUARE_CARDS}
    steady = {card: Calibration.of(step) for card, step in steps.items()}
    raw = dict.fromkeys(CARDS, Calibration())

    for title, calibrations in (("Across a load change", steady), ("The same, raw", raw)):
        rows = [
            score_row(
                card,
                length_s,
                measure(joules, step, across_changes(step, length_s), calibrations[card]),
            )
            for card, step in steps.items()
            for length_s in LENGTHS_S
        ]
        yield title, table(SCORE_HEADER, *rows)

    rows = [
        score_row(card, 1, measure(joules, square, within_load(square, 1), steady[card]))
        for card, square in squares.items()
    ]
    yield "Within a square wave", table(SCORE_HEADER, *rows)

    rows = [
        [
            *(CARDS[card], name, f"{phase.truth_j:.0f} J"),
            f"{phase.energy_j:.0f} ± {phase.uncertainty_j:.0f} J",
            f"{phase.energy_j / phase.truth_j - 1:+.1%}",
            f"`{phase.method}`",
        ]
        for card, square in squares.items()
        for name, phase in measure_phases(joules, square, steady[card]).items()
    ]
    header: Sequence[str] = ("Card", "Phase", "Calibrated meter", "joules", "Error", "Method")
    yield "The phases of a square wave", table(header, *rows)

    rows = [
        whole_row(joules, f"{CARDS[card]}, {load}", trace, steady[card])
        for load, group in (("step", steps), ("square wave", squares))
        for card, trace in group.items()
    ]
    header = ("Trace", "Meter", "joules", "Error", "jpwr's error", "Raw error", "jpwr's raw error")
    yield "The whole load", table(header, *rows)

    rows = [
        [CARDS[card], f"{line.slope:.3f}", f"{line.offset_w:+.1f} W"]
        for card, line in steady.items()
    ]
    yield "Calibration", table(("Card", "Slope", "Offset"), *rows)


def with_tables(page: str, texts: Iterable[str]) -> str:
    """Puts each table in place of the page's next one that has the same header."""
    start = 0
    for text in texts:
        start = page.index(text.splitlines()[0], start)
        end = page.index("\n\n", start)
        page = page[:start] + text + page[end:]
        start += len(text)
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, help="the folder that holds a100-step and the others")
    parser.add_argument("--joules", type=Path, default=ROOT / "build/joules", help="the command")
    parser.add_argument("--write", action="store_true", help="update the manual too")
    arguments = parser.parse_args()
    made = dict(tables(arguments.joules, arguments.traces))
    for title, text in made.items():
        print(f"{title}\n\n{text}\n")
    if arguments.write:
        texts = (made[title] for title in ON_PAGE)
        PAGE.write_text(with_tables(PAGE.read_text("utf-8"), texts), "utf-8")


if __name__ == "__main__":
    main()
