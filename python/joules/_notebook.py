"""Results and runs as HTML, which is how Jupyter shows them."""

from __future__ import annotations

from base64 import b64encode
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from joules._errors import Error
from joules._plot import png_of
from joules._result import short_number

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable

    from joules._result import Channel, Result

MOST_ROWS = 20  # about a screenful
# An hour of eight GPUs, which takes about a second to read again and draw.
MOST_CHARTED_CHANNEL_S = 8 * 3600


def _text(tag: str, text: str) -> str:
    # Jupyter takes what lies between two dollar signs for mathematics, except in these classes.
    return f'<{tag} class="tex2jax_ignore mathjax_ignore">{escape(text)}</{tag}>'


def _more(items: Collection[object], what: str) -> str:
    count = len(items) - MOST_ROWS
    return _text("p", f"And {count:,} more {what}.") if count > 0 else ""


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(_text("th", heading) for heading in headings)
    body = "".join(
        f"<tr>{''.join(_text('td', cell) for cell in row)}</tr>" for row in islice(rows, MOST_ROWS)
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>" if body else ""


def _figures(figures: Result | Channel) -> list[str]:
    if figures.energy_j != figures.energy_j:
        return ["unknown", "", ""]
    values = figures.energy_j, figures.uncertainty_j, figures.mean_power_w
    return list(map(short_number, values))


def _window_row(name: str, window: Result) -> list[str]:
    time = short_number(window.duration_s)
    rates = ", ".join(window._rates() + window._caveats())
    return [name, window.parent or "", f"{window.count:,}", time, *_figures(window), rates]


def _channel_row(key: str, channel: Channel) -> list[str]:
    return [key, channel.name, *_figures(channel), "yes" if channel.in_total else "no"]


def result_html(result: Result, chart: str = "") -> str:
    figures = ("Energy (J)", "± (J)", "Mean power (W)")
    notes = result.notes
    parts = [
        _text("b", f"{result._title() or 'Energy'} ({result.scope}): {result._headline()}"),
        *(_text("p", f"Note: {note}") for note in notes[:MOST_ROWS]),
        _more(notes, "notes"),
        _table(
            ("Window", "In", "Count", "Time (s)", *figures, ""),
            (_window_row(*each) for each in result.windows.items()),
        ),
        _more(result.windows, "window names"),
        chart,
        _table(
            ("Channel", "Device", *figures, "In the total"),
            (_channel_row(*each) for each in result.channels.items()),
        ),
        _more(result.channels, "channels"),
    ]
    return f"<div>{''.join(parts)}</div>"


def chart_html(result: Result, plot: Callable[[], object]) -> str:
    if len(result.channels) * result.duration_s > MOST_CHARTED_CHANNEL_S:
        return _text("p", "This is a long run, so its chart waits for plot().")
    try:
        image = b64encode(png_of(plot())).decode()
    except (ImportError, Error) as error:
        return _text("p", f"There is no chart: {error}")
    return f'<img alt="Power and windows over time" src="data:image/png;base64,{image}">'
