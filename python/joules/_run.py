"""A run that is over, from its recordings or from another tool's log."""

from __future__ import annotations

import os
from ctypes import byref, c_void_p

from joules._errors import StateError, warn
from joules._held import HeldWindows
from joules._library import c_string, load_library
from joules._result import Result, doubt_about

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, SupportsFloat

    Settings = list[tuple[str, str | None]]  # the options of `joules report`

# The folders into which this process's monitors have recorded.
own_folders: set[str] = set()


class Run:
    """What load() returns. Its files are read again when the curves or the rows are first used."""

    def __init__(self, held: HeldWindows, source: tuple[str, Settings] | None) -> None:
        """Without a source to read again, `held` has the details already."""
        self._result = Result(held.summary(), True, {})
        self._source = source
        self._held = None if source else held

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_held": None}

    def __repr__(self) -> str:
        return f"<Run: {self._result._describe()}>"

    def _repr_html_(self) -> str:
        from joules._notebook import chart_html, result_html

        chart = chart_html(self._result, self.plot)  # first, since it may change the result
        return result_html(self._result, chart)

    def _details(self) -> HeldWindows:
        if self._held is None:
            if not self._source:
                raise StateError("a copy of a run from a pipe has only its result(); load a file")
            self._held = _read(*self._source, keep_details=True)
            result = Result(self._held.summary(), True, {})
            if _figures(result) != _figures(self._result):
                warn("The run's files have changed since it was loaded, and so has its result().")
            self._result = result
        return self._held

    def result(self) -> Result:
        """The whole run, with each name's totals in `windows`."""
        return self._result

    def power(self) -> Any:
        """The curves that the energy comes from, as a DataFrame with a row for each reading.

        `power_w` is the mean from `unix_s` on for `duration_s`, or NaN in a gap. A last row of no
        duration ends each `host`'s `channel`. Only the channels that are `in_total` add up.
        """
        from joules._frames import power_frame

        return power_frame(self._details())

    def windows(self) -> Any:
        """A DataFrame with a row for each window, and the columns of `--windows-csv`."""
        from joules._frames import window_frame

        return window_frame(self._details())

    def plot(self, figure: Any = None) -> Any:
        """Draws the power and the windows on a matplotlib Figure, by default a new one."""
        from joules._plot import draw

        return draw(self, figure)


def _figures(result: Result) -> str:
    """As text, in which NaN equals NaN."""
    return repr((result.start_unix_s, result.duration_s, result.energy_j))


def _read(path: str, settings: Settings, *, keep_details: bool) -> HeldWindows:
    library, options, result = load_library(), c_void_p(), c_void_p()
    calls, held = library.calls, HeldWindows(library.brief_calls, result)
    library.check(calls.joules_options_new(byref(options)))
    try:
        library.check(calls.joules_options_set_keep_details(options, keep_details))
        for name, value in settings:
            text = None if value is None else c_string(value, name)
            library.check(calls.joules_options_set_report_option(options, name.encode(), text))
        library.check(calls.joules_result_load(c_string(path, "a path"), options, byref(result)))
    finally:
        calls.joules_options_free(options)
    return held


def _can_read_again(path: str) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)


def load(
    path: str | os.PathLike[str],
    *,
    scope: str | None = None,
    idle_power_w: float | None = None,
    work: Mapping[str, SupportsFloat] | None = None,
    windows: str | os.PathLike[str] | None = None,
    sum: bool = False,
    by: str | None = None,
    last: bool | None = None,
    all_hosts: Iterable[str] = (),
    **log_options: object,
) -> Run:
    """Reads a recording, a job's folder or a log, as `joules report` does.

    scope: what the energy covers: "accelerators", "cpu" or "system".
    idle_power_w: what that scope draws when idle, for `above_idle_j`.
    work: that of the whole run, such as {"flop": 1e18}.
    windows: a CSV file of more windows, with the header name,start,end.
    sum, by: add up separate jobs; `by` groups them by "user", "job" or a label.
    last: take only the run that began last. That is the default, with a warning, for a
        folder into which this process has recorded, so that a notebook's cell can be run again.
    all_hosts: names of windows to apply to the hosts that did not mark them.
    log_options: the options of `joules report` for a log, such as log_step=100 or add_logs=True.
    """
    paths = [os.fsdecode(each) for each in (path, windows) if each is not None]
    is_lazy = all(map(_can_read_again, paths))
    if is_lazy:
        paths = [os.path.join(os.getcwd(), each) for each in paths]
    assumes_last = last is None and not (sum or by) and os.path.realpath(paths[0]) in own_folders
    given: list[tuple[str, object]] = [("scope", scope), ("by", by), ("sum", bool(sum))]
    given.append(("last", bool(last or assumes_last)))
    given.append(("idle-power", None if idle_power_w is None else float(idle_power_w)))
    given += [("windows", each) for each in paths[1:]]
    given += [("work", f"{unit}={float(amount)!r}") for unit, amount in (work or {}).items()]
    names = [all_hosts] if isinstance(all_hosts, str) else all_hosts
    given += [("all-hosts", name) for name in names]
    given += [(name.replace("_", "-"), value) for name, value in log_options.items()]
    settings = [
        (name, None if value is True else str(value))
        for name, value in given
        if value is not None and value is not False
    ]

    held = _read(paths[0], settings, keep_details=not is_lazy)
    run = Run(held, (paths[0], settings) if is_lazy else None)
    summary = run.result()._summary
    if warning := doubt_about(summary):
        warn(f"{warning} The result's notes give the cause.")
    for note in summary["notes"]:
        if assumes_last and note["code"] == "earlier_runs":
            warn(f"{note['text']} Pass last=True to say so, or sum=True to add them up.")
    return run
