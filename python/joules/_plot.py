"""A loaded run's power and windows, drawn by matplotlib."""

from __future__ import annotations

from io import BytesIO
from itertools import islice
from typing import TYPE_CHECKING, Any

from joules._extras import import_extra

if TYPE_CHECKING:
    from joules._run import Run

MOST_LINES = 10  # matplotlib has ten colours
MOST_WINDOW_NAMES = 10  # as on the HTML page


def png_of(figure: Any) -> bytes:
    image = BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()


def _literal(text: str) -> str:
    """matplotlib takes what lies between two dollar signs for mathematics."""
    return text.replace("$", r"\$")


def _draw_power(axes: Any, power: Any, start_s: float) -> None:
    counted = power[power.in_total] if power.in_total.any() else power
    curves = counted.groupby(["host", "channel"], sort=False)
    has_hosts = counted.host.nunique() > 1
    labels = []
    for (host, channel), curve in islice(curves, MOST_LINES):
        axes.plot(curve.unix_s - start_s, curve.power_w, drawstyle="steps-post", linewidth=1)
        labels.append(_literal(f"{host}/{channel}" if has_hosts else channel))
    if labels:
        title = f"{len(labels)} of {len(curves):,} channels" if len(curves) > len(labels) else None
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        axes.legend(list(axes.lines), labels, title=title, frameon=False, **place)
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])  # or a steady line would lie under the frame
    axes.set_ylabel("Power (W)")


def _draw_windows(axes: Any, windows: Any, start_s: float) -> None:
    by_name = windows.sort_values("start", kind="stable").groupby("name", sort=False)
    labels = []
    for row, (name, own) in enumerate(islice(by_name, MOST_WINDOW_NAMES)):
        bars = list(zip(own.start - start_s, own.end - own.start))
        # Neighbours differ in shade, or steps that follow each other would look like one.
        # The outline shows a window that is narrower than a pixel.
        axes.broken_barh(bars, (row - 0.35, 0.7), color=("0.45", "0.65"), linewidth=0.5)
        labels.append(_literal(name))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    if len(by_name) > len(labels):
        axes.set_title(f"{len(labels)} of {len(by_name):,} window names", loc="left", size="small")


def draw(run: Run, figure: Any) -> Any:
    if figure is None:
        # One of pyplot's would show twice in a notebook, and stay in memory until it is closed.
        base = import_extra("matplotlib.figure", "plot()").Figure
        figure = type("Figure", (base,), {"_repr_png_": png_of})((9, 4), layout="constrained")
    power, windows = run.power(), run.windows().dropna(subset="start")
    start_s = power.unix_s.min()
    if name_count := min(windows.name.nunique(), MOST_WINDOW_NAMES):
        top, bottom = figure.subplots(2, sharex=True, height_ratios=(10, name_count))
        _draw_windows(bottom, windows, start_s)
    else:
        top = bottom = figure.subplots()
    _draw_power(top, power, start_s)
    result = run.result()
    top.set_title(", ".join([result._describe(), *result._caveats()]), loc="left")
    bottom.set_xlabel("Time (s)")
    return figure
