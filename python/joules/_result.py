"""The figures of a window or of a run, as views of the summary that the library wrote."""

from __future__ import annotations

from joules._extras import import_extra
from joules._held import HeldChannels, HeldWindows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from functools import cached_property
    from typing import Any
else:

    class cached_property:
        """That of functools is slow to import, and before 3.12 has a lock that a fork can keep."""

        def __init__(self, make):
            self._make, self.__doc__ = make, make.__doc__

        def __get__(self, owner, kind=None):
            if owner is None:
                return self
            return vars(owner).setdefault(self._make.__name__, self._make(owner))


NAN = float("nan")
FIGURES = ("duration_s", "energy_j", "uncertainty_j", "mean_power_w")


def _number(value: float | None) -> float:
    return NAN if value is None else value


def _numbers(values: dict[str, float | None]) -> dict[str, float]:
    return {key: _number(value) for key, value in values.items()}


def short_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _data_frame(rows: Iterable[dict[str, object]], index: str, columns: Iterable[str]) -> Any:
    pandas = import_extra("pandas", "to_pandas()")
    return pandas.DataFrame(list(rows) or None, columns=[index, *columns]).set_index(index)


def _is_complete(summary: dict[str, Any], entry: dict[str, Any]) -> bool:
    """A counter can bridge a long gap in the run's total, too late for the windows within it."""
    if isinstance(entry["channels"], HeldChannels):
        return entry["channels"].are_complete()
    counted = (each for each in entry["channels"] if each["in_total"] and each["duration_s"])
    return bool(summary["complete"]) and all(each["coverage"] == 1 for each in counted)


def _windows_are_complete(summary: dict[str, Any]) -> bool:
    if isinstance(summary["windows"], HeldWindows):
        return summary["windows"].are_complete()
    return all(_is_complete(summary, window) for window in summary["windows"])


def doubt_about(summary: dict[str, Any]) -> str | None:
    """Why its energy is not a whole measurement, if it is not."""
    if summary["energy_j"] is None:
        return "The energy is unknown, because no sensor gave a reading."
    if summary["estimated"]:
        return "The energy is an estimate from a model of the CPU, not a measurement."
    if not summary["complete"]:
        return "The energy is too low, because a sensor's readings have a gap or part is missing."
    if not _windows_are_complete(summary):
        return "Some windows' energy is too low, because a sensor's readings have a gap."
    return None


class Note:
    """Something that bears on a figure. `code` is for programs and `text` for people."""

    def __init__(self, code: str, text: str, channel: str | None = None) -> None:
        self.code = code
        self.text = text
        self.channel = channel

    def __str__(self) -> str:
        return f"{self.channel}: {self.text}" if self.channel else self.text

    def __repr__(self) -> str:
        return f"<Note {self.code}: {self}>"


class _Figures:
    def __init__(self, entry: dict[str, Any]) -> None:
        self.duration_s = _number(entry["duration_s"])
        self.energy_j = _number(entry["energy_j"])
        self.uncertainty_j = _number(entry["uncertainty_j"])
        self.mean_power_w = _number(entry["mean_power_w"])

    def _describe(self) -> str:
        time = f"in {short_number(self.duration_s)} s"
        if self.energy_j != self.energy_j:
            return f"unknown energy {time}"
        energy = f"{short_number(self.energy_j)} ± {short_number(self.uncertainty_j)} J"
        return f"{energy} {time}, {short_number(self.mean_power_w)} W"


class Total(_Figures):
    """The figures of some time that is no window. An unknown figure is NaN."""

    def __repr__(self) -> str:
        return f"<Total: {self._describe()}>"


class Channel(_Figures):
    """One sensor's share of a result. An unknown figure is NaN."""

    def __init__(self, entry: dict[str, Any]) -> None:
        super().__init__(entry)
        self.id: str = entry["id"]
        self.host: str = entry["host"]
        self.uid: str = entry["uid"]
        self.name: str = entry["name"]
        self.kind: str = entry["kind"]
        self.parent: str | None = entry["parent"]
        self.in_total: bool = entry["in_total"]
        self.shared: bool = entry["shared"]
        self.method: str | None = entry["method"]
        self.coverage = _number(entry["coverage"])
        self.attributed_energy_j = _number(entry["attributed_energy_j"])
        self.attributed_uncertainty_j = _number(entry["attributed_uncertainty_j"])
        self.peak_power_w = _number(entry["peak_power_w"])
        self.counter_j = _number(entry["counter_j"])
        self.integrated_power_j = _number(entry["integrated_power_j"])
        self.clock_mhz = _number(entry["clock_mhz"])
        self.temperature_c = _number(entry["temperature_c"])
        self.utilisation_percent = _number(entry["utilisation_percent"])
        self.throttle = _numbers(entry["throttle"])
        self.notes = [Note(note["code"], note["text"], self.id) for note in entry["notes"]]

    def __repr__(self) -> str:
        estimated = ", estimated" if self.method == "estimate" else ""
        return f"<Channel {self.id}: {self._describe()}{estimated}>"


class Result(_Figures):
    """The figures of a window, of all the windows of one name, or of a part of the run.

    An unknown figure is NaN. `uncertainty_j` is a half-width meant to cover the truth 95% of the
    time. `final` is False while later readings may still change the figures.
    """

    def __init__(
        self,
        summary: dict[str, Any],
        final: bool,
        gpu_channels: dict[int, str],
        window: dict[str, Any] | None = None,
    ) -> None:
        entry = window or summary
        super().__init__(entry)
        self._summary = summary
        self.final = final
        self.complete = _is_complete(summary, entry)
        self.estimated: bool = summary["estimated"]
        self.scope: str = summary["scope"]
        self.start_unix_s = _number(summary["start_unix_s"])
        self.name: str | None = entry.get("name")
        self.count: int = entry.get("count", 1)
        self.parent: str | None = entry.get("parent")
        self.method: str | None = entry.get("method")
        self.work = _numbers(entry.get("work", {}))
        self.joules_per = _numbers(entry.get("joules_per", {}))
        self.joules_per_uncertainty = _numbers(entry.get("joules_per_uncertainty", {}))
        self.per_second = _numbers(entry.get("per_second", {}))
        if not isinstance(entry["channels"], HeldChannels):
            self._entry = {**entry, "channels": (), "windows": ()}
        outside = entry.get("outside_windows")
        self.outside_windows: Total | None = Total(outside) if outside else None
        self._gpu_channels = gpu_channels
        self._channel_entries = entry["channels"]
        self._window_entries = entry.get("windows", ())

    @cached_property
    def _entry(self) -> dict[str, Any]:
        """For the figures below. A run's names leave them in the library, to save 2 kB each."""
        return dict(self._channel_entries.window_entry())

    @property
    def attributed_energy_j(self) -> float:
        return _number(self._entry.get("attributed_energy_j"))

    @property
    def attributed_uncertainty_j(self) -> float:
        return _number(self._entry.get("attributed_uncertainty_j"))

    @property
    def above_idle_j(self) -> float:
        return _number(self._entry.get("above_idle_j"))

    @property
    def above_idle_uncertainty_j(self) -> float:
        return _number(self._entry.get("above_idle_uncertainty_j"))

    @property
    def share_j(self) -> float:
        return _number(self._entry.get("share_j"))

    @property
    def concurrency(self) -> float:
        return _number(self._entry.get("concurrency"))

    @property
    def per_joule(self) -> dict[str, float]:
        return _numbers(self._entry.get("per_joule", {}))

    @property
    def above_idle_joules_per(self) -> dict[str, float]:
        return _numbers(self._entry.get("above_idle_joules_per", {}))

    @property
    def idle_power_w(self) -> float:
        return _number(self._summary["idle_power_w"])

    @cached_property
    def tags(self) -> dict[str, object]:
        """Of one window, as they were given."""
        return {}

    @cached_property
    def channels(self) -> dict[str, Channel]:
        """By id, or as "host/id" where there are several hosts, whose ids repeat."""
        channels = map(Channel, self._channel_entries)
        if len(self._summary["hosts"]) > 1:
            return {f"{channel.host}/{channel.id}": channel for channel in channels}
        return {channel.id: channel for channel in channels}

    @cached_property
    def gpus(self) -> dict[int, Channel]:
        channels = self.channels
        return {gpu: channels[id] for gpu, id in self._gpu_channels.items() if id in channels}

    @cached_property
    def windows(self) -> dict[str, Result]:
        return {
            named["name"]: Result(self._summary, self.final, self._gpu_channels, named)
            for named in self._window_entries
        }

    def __getstate__(self) -> dict[str, Any]:
        """A copy has all its parts, and needs no library."""
        return {
            **{name: getattr(self, name) for name in ("channels", "gpus", "windows", "_entry")},
            **vars(self),
            "_summary": {**self._summary, "windows": ()},
            "_channel_entries": (),
            "_window_entries": (),
        }

    @property
    def notes(self) -> list[Note]:
        """The run's notes, then those of its channels."""
        own = [Note(note["code"], note["text"]) for note in self._summary["notes"]]
        return own + [note for channel in self.channels.values() for note in channel.notes]

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each channel. Only those `in_total` add up to `energy_j`."""
        columns = ("name", "kind", "in_total", "method", "coverage", *FIGURES, "peak_power_w")
        return _data_frame(map(vars, self.channels.values()), "id", columns)

    def _rates(self) -> list[str]:
        return [f"{short_number(rate)} J/{unit}" for unit, rate in self.joules_per.items()]

    def _caveats(self) -> list[str]:
        words = ["estimated"] * self.estimated + ["unresolved"] * (self.method == "unresolved")
        return words + ["incomplete"] * (not self.complete) + ["provisional"] * (not self.final)

    def _title(self) -> str:
        name = "" if self.name is None else repr(self.name)
        return name if self.count == 1 else f"{name} × {self.count:,}"

    def _headline(self) -> str:
        return ", ".join([self._describe(), *self._rates(), *self._caveats()])

    def __repr__(self) -> str:
        return f"<{f'Result {self._title()}'.strip()}: {self._headline()}>"

    def _repr_html_(self) -> str:
        from joules._notebook import result_html

        return result_html(self)


def windows_frame(result: Result) -> Any:
    """A DataFrame with a row for each window name."""
    rows = []
    for window in result.windows.values():
        row = {key: getattr(window, key) for key in ("name", "count", *FIGURES, "estimated")}
        for unit, amount in window.work.items():
            row[f"work_{unit}"] = amount
            row[f"joules_per_{unit}"] = window.joules_per[unit]
            row[f"{unit}_per_second"] = window.per_second[unit]
        rows.append(row)
    columns = dict.fromkeys(("count", *FIGURES, "estimated"))
    columns.update((key, None) for row in rows for key in row if key != "name")
    # These come last, so that the other columns keep their places.
    columns.update(parent=None, method=None)
    for row, window in zip(rows, result.windows.values()):
        row.update(parent=window.parent, method=window.method)
        for unit, uncertainty in window.joules_per_uncertainty.items():
            row[f"joules_per_{unit}_uncertainty"] = uncertainty
            columns[f"joules_per_{unit}_uncertainty"] = None
    return _data_frame(rows, "name", columns)
