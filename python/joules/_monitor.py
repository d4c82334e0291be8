"""The Monitor."""

from __future__ import annotations

import os
from ctypes import byref, c_void_p

from joules._begun import BegunWindows
from joules._handle import Handle
from joules._library import c_gpus, c_string, load_library
from joules._result import Result, windows_frame
from joules._run import Run, own_folders
from joules._window import TaggedWindow, Window

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, SupportsFloat

    from joules._iterations import Item, Iterations, Work


def _c_list(items: str | Iterable[str], what: str) -> bytes:
    if isinstance(items, str):
        return c_string(items, what)
    return b",".join(c_string(item, f"each of {what}") for item in items)


class Monitor:
    """Measures from now until it is closed. Any thread may use it.

    gpus: only these GPUs, as PyTorch, JAX and CuPy number them. By default, all that are visible.
    sources: only these, such as ["nvidia", "rapl"]. `joules list` names them all.
    devices: channel ids, UUID prefixes or "all", in place of `gpus`.
    meter_command: a shell command that prints the whole node's watts, run about once a second.
    output: a folder in which to keep a recording, for `joules report`.
    labels: kept in the recording and the summary, such as {"precision": "bf16"}.
    windows_csv: a file that gets a row for every window.
    interval_ms: the sampling period, 100 by default.
    poll: with False, the sensors are read only when windows begin and end.
    measured_only: with True, it raises OpenError where the figure would be an estimate.
    scope: what the energy covers: "accelerators", "cpu" or "system".
    idle_power_w: what that scope draws when idle, for `above_idle_j`.
    idle_s: in place of that, it first measures the idle draw for so many seconds.
    sync: whether windows wait for the work that a framework has queued on the measured GPUs.
    """

    _keeps_power = False

    def __init__(
        self,
        *,
        gpus: Iterable[int] | None = None,
        sources: str | Iterable[str] | None = None,
        devices: str | Iterable[str] | None = None,
        meter_command: str | None = None,
        output: str | os.PathLike[str] | None = None,
        labels: Mapping[str, object] | None = None,
        windows_csv: str | os.PathLike[str] | None = None,
        interval_ms: float | None = None,
        poll: bool = True,
        measured_only: bool = False,
        scope: str | None = None,
        idle_power_w: float | None = None,
        idle_s: float | None = None,
        sync: bool = True,
    ) -> None:
        settings: dict[str, tuple[object, ...]] = {
            "poll": (poll,),
            "keep_power": (self._keeps_power,),
            "measured_only": (measured_only,),
        }
        if gpus is not None:
            numbers = c_gpus(gpus)
            settings["gpus"] = (numbers, len(numbers))
        amounts = {"interval_ms": interval_ms, "idle_power_w": idle_power_w, "idle_s": idle_s}
        for name, amount in amounts.items():
            if amount is not None:
                settings[name] = (float(amount),)
        for name, items in (("sources", sources), ("devices", devices)):
            if items is not None:
                settings[name] = (_c_list(items, name),)
        for name, text in (("meter_command", meter_command), ("scope", scope)):
            if text is not None:
                settings[name] = (c_string(text, name),)
        for name, path in (("output", output), ("windows_csv", windows_csv)):
            if path is not None:
                settings[name] = (c_string(os.fsdecode(path), name),)

        library, options = load_library(), c_void_p()
        self._calls = library.calls
        library.check(self._calls.joules_options_new(byref(options)))
        try:
            for name, values in settings.items():
                library.check(getattr(self._calls, f"joules_options_set_{name}")(options, *values))
            for key, value in (labels or {}).items():
                label = c_string(key, "a label's key"), c_string(str(value), "a label")
                library.check(self._calls.joules_options_set_label(options, *label))
            self._handle = Handle(library, options, poll=poll)
        finally:
            self._calls.joules_options_free(options)
        self._sync = sync
        self._begun = BegunWindows()
        self._closed = False
        self._run: Run | None = None
        self._is_recorded = output is not None
        if output is not None:
            own_folders.add(os.path.realpath(os.fsdecode(output)))

    def __enter__(self) -> Monitor:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        channels = ", ".join(self.channels) or "nothing"
        state = "closed after" if self._closed else "open for"
        return f"<Monitor of {channels}: {state} {self.elapsed_s:.1f} s>"

    def _repr_html_(self) -> str:
        from joules._notebook import chart_html, result_html

        result = self.result()
        has_chart = self._closed and self._is_recorded
        return result_html(result, chart_html(result, self.plot) if has_chart else "")

    def __reduce__(self) -> str:
        raise TypeError("a Monitor cannot be copied or pickled; open one in each process")

    def close(self) -> None:
        """Ends the measurement and the recording, in 0.25 s or so. Results stay available."""
        self._closed = True
        self._handle.stop()

    @property
    def closed(self) -> bool:
        return self._closed

    @property
    def channels(self) -> tuple[str, ...]:
        """The ids of the measured channels, such as "nvidia:0"."""
        return self._handle.refresh_channels().channels

    @property
    def gpus(self) -> dict[int, str]:
        """The channel id of each measured GPU, by the framework's number for it."""
        return dict(self._handle.refresh_channels().gpu_channels)

    @property
    def elapsed_s(self) -> float:
        """Seconds since it opened, up to when it was closed."""
        return float(self._calls.joules_monitor_elapsed_s(self._handle.pointer))

    def window(
        self,
        name: str,
        *,
        gpus: Iterable[int] | None = None,
        sync: bool | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> Window:
        """A window for `with`, or a decorator. `gpus` and `sync` replace the monitor's own.

        `tags`, such as {"id": 17}, reach its row and the recording as text.
        """
        # c_string() gives the same for a plain name, but a call is dear here.
        plain = type(name) is str and name.isascii() and "\0" not in name
        encoded = name.encode() if plain else c_string(name, "a window's name")
        if sync is None:
            sync = self._sync
        if gpus is None and tags is None:
            return Window(self._handle, encoded, None, self._handle.gpus if sync else ())
        numbers = None if gpus is None else c_gpus(gpus)
        sync_gpus = tuple(self._handle.gpus if numbers is None else numbers) if sync else ()
        if tags is None:
            return Window(self._handle, encoded, numbers, sync_gpus)
        return TaggedWindow(self._handle, encoded, numbers, sync_gpus, tags)

    def begin(
        self,
        name: str,
        *,
        gpus: Iterable[int] | None = None,
        sync: bool | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> Window:
        """Opens a window that end() will end."""
        window = self.window(name, gpus=gpus, sync=sync, tags=tags).__enter__()
        self._begun.put(name, window)
        return window

    def end(self, name: str, /, **work: SupportsFloat) -> Window:
        """Adds the work to the newest window begun under that name, ends it and returns it.

        This thread's windows come before any other's.
        """
        window = self._begun.take(name)
        try:
            window.add(**work)
        finally:
            window.__exit__(None, None, None)
        return window

    def iterate(
        self,
        items: Iterable[Item],
        name: str,
        *,
        work: Work | Callable[[Item], Work] | None = None,
        gpus: Iterable[int] | None = None,
        sync: bool | None = None,
    ) -> Iterations[Item]:
        """Makes a window of each iteration, from one item's arrival to the next one's.

        `work` is each item's work, such as {"samples": 32}, or a function that gives it.
        """
        from joules._iterations import Iterations

        return Iterations(items, self.window(name, gpus=gpus, sync=sync)._another, work)

    def result(self) -> Result:
        """The whole run so far, with each name's totals in `windows`. It does not wait."""
        summary, final = self._handle.run_summary()
        return Result(summary, final, self._handle.gpu_channels)

    def result_between(self, begin_s: float, end_s: float) -> Result:
        """The time between two values of `elapsed_s`. It does not wait."""
        handle, call = self._handle, self._calls.joules_monitor_result_between
        summary, final = handle.summary(call, handle.pointer, float(begin_s), float(end_s))
        return Result(summary, final, handle.gpu_channels)

    def summary(self) -> dict[str, Any]:
        """The whole run so far, in the form of `joules run --json`. An unknown figure is None."""
        return self._handle.summary(self._calls.joules_monitor_result, self._handle.pointer)[0]

    def table(self) -> str:
        """The whole run so far, as the table that `joules run` prints."""
        calls, handle = self._calls, self._handle
        return handle.render(
            calls.joules_result_table, calls.joules_monitor_result, handle.pointer
        )[0]

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each window name."""
        return windows_frame(self.result())

    def power(self) -> Any:
        """As Run.power(). Like the next two, it needs a closed monitor that had an `output`.

        They read the recordings of its run, and so include any other ranks'.
        """
        return self._recorded_run().power()

    def windows(self) -> Any:
        """As Run.windows(): a DataFrame with a row for each window."""
        return self._recorded_run().windows()

    def plot(self, figure: Any = None) -> Any:
        """As Run.plot(): the power and the windows on a matplotlib Figure."""
        return self._recorded_run().plot(figure)

    def _recorded_run(self) -> Run:
        if self._run is None:
            self._run = Run(self._handle.load_recording(), None)
        return self._run
