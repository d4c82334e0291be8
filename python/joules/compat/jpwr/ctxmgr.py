"""get_power, which measures a `with` block."""

from __future__ import annotations

import array
import ctypes
from collections.abc import Iterable
from typing import Any

from joules._errors import ArgumentError, OpenError, StateError, warn
from joules._monitor import Monitor
from joules._result import NAN, Channel
from joules.compat.jpwr._method import Method

JOULES_PER_WH = 3600


class _PowerMonitor(Monitor):
    _keeps_power = True

    def power_columns(self) -> dict[str, array.array[float]]:
        """The Unix times, then the watts of each channel."""
        start, row_count = ctypes.c_void_p(), ctypes.c_size_t()
        self._handle.library.check(
            self._calls.joules_monitor_power_rows(
                self._handle.pointer, ctypes.byref(start), ctypes.byref(row_count)
            )
        )
        names, cells = ("timestamps", *self.channels), array.array("d")
        if start.value:
            size = row_count.value * len(names) * cells.itemsize
            cells.frombytes(bytes((ctypes.c_char * size).from_address(start.value)))
        return {name: cells[index :: len(names)] for index, name in enumerate(names)}


def _import_pandas() -> Any:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("get_power needs pandas: pip install 'joules[jpwr]'") from error
    return pandas


def _counter_j(channel: Channel) -> float:
    """A counter that stood still or jumped has measured nothing, which is not 0."""
    failed = any(note.code in ("counter_stuck", "counter_reset") for note in channel.notes)
    return NAN if failed or channel.counter_j == 0 else channel.counter_j


class get_power:
    """Measures every device of each method, reading power every `interval` milliseconds.

    `options` is accepted and unused. A failed read never ends the measurement.
    """

    def __init__(
        self, power_methods: Iterable[Method], interval: float = 100, options: object = None
    ) -> None:
        self._pandas = _import_pandas()
        self._methods = list(power_methods)
        if not self._methods or not all(isinstance(each, Method) for each in self._methods):
            raise ArgumentError(
                "get_power takes a list such as [power()], with power imported from "
                "joules.compat.jpwr.gpu.pynvml, .gpu.rocm, .sys.gh or .ipu.gc"
            )
        self._interval_ms = interval
        self._df: Any = None
        self._channels: dict[str, Channel] = {}
        self._counted: list[str] = []

    def __enter__(self) -> get_power:
        self._df = None
        sources = [method.source for method in self._methods]
        self._monitor = _PowerMonitor(sources=sources, devices="all", interval_ms=self._interval_ms)
        found = {channel.partition(":")[0] for channel in self._monitor.channels if ":" in channel}
        for method in self._methods:
            if method.source not in found:
                self._monitor.close()
                raise OpenError(f"the method {method.name} finds no device; `joules list` says why")
        return self

    def __exit__(self, *exception: object) -> None:
        self._monitor.close()
        channels = self._monitor.result().channels.values()
        self._channels, self._counted = {}, []
        for method in self._methods:
            own = method.columns_of(channels)
            self._channels.update(own)
            self._counted += own if method.has_counter_table else ()
        watts = self._monitor.power_columns()
        columns = {name: watts[channel.id] for name, channel in self._channels.items()}
        self._df = self._pandas.DataFrame({"timestamps": watts["timestamps"], **columns})
        del self._monitor
        for name, channel in self._channels.items():
            for note in channel.notes:
                warn(f"{name}: {note.text}")

    def _check_ended(self) -> None:
        if self._df is None:
            raise StateError("the figures are ready once the `with` block has ended")

    @property
    def df(self) -> Any:
        """A DataFrame of Unix times in `timestamps`, and watts in a column for each device."""
        self._check_ended()
        return self._df

    @df.setter
    def df(self, table: Any) -> None:
        self._df = table

    def energy(self) -> tuple[Any, dict[str, Any]]:
        """A Series of watt-hours by device, and further tables by name."""
        self._check_ended()
        energy_wh = {name: each.energy_j / JOULES_PER_WH for name, each in self._channels.items()}
        counter_wh = {
            name: [_counter_j(self._channels[name]) / JOULES_PER_WH] for name in self._counted
        }
        more = {"energy_from_counter": self._pandas.DataFrame(counter_wh)} if counter_wh else {}
        return self._pandas.Series(energy_wh), more
