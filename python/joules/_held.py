"""A run's windows, left in the library until they are asked for.

As Python objects, a name's channels take ten times the memory, and few programs look at them.
"""

from __future__ import annotations

from ctypes import string_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from ctypes import CDLL, c_void_p
    from typing import Any

NAMES_AT_ONCE = 100  # spreads the cost of a call


class HeldWindows:
    """Owns a joules_result, and stands for the list of its summary's "windows"."""

    def __init__(self, calls: CDLL, result: c_void_p) -> None:
        self._calls = calls
        self._result = result

    def __del__(self) -> None:
        # Another finaliser in the same cycle may yet use it. It will find NULL.
        result, self._result.value = self._result.value, None
        self._calls.joules_result_free(result)

    def __len__(self) -> int:
        return int(self._calls.joules_result_window_count(self._result))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for first in range(0, len(self), NAMES_AT_ONCE):
            string = self._calls.joules_result_windows_json(
                self._result, first, NAMES_AT_ONCE, False
            )
            for index, entry in enumerate(self._parse(string), first):
                entry["channels"] = HeldChannels(self, index)
                yield entry

    def summary(self) -> dict[str, Any]:
        return {**self._parse(self._calls.joules_result_run_json(self._result)), "windows": self}

    def channels_of(self, index: int) -> list[dict[str, Any]]:
        (entry,) = self._parse(self._calls.joules_result_windows_json(self._result, index, 1, True))
        return list(entry["channels"])

    def entry_of(self, index: int) -> Any:
        return self._parse(self._calls.joules_result_windows_json(self._result, index, 1, False))[0]

    def is_complete(self, index: int) -> bool:
        return bool(self._calls.joules_result_window_is_complete(self._result, index))

    def are_complete(self) -> bool:
        return all(map(self.is_complete, range(len(self))))

    def power_curve(self, channel: int, points: object) -> int:
        """Points `points` at the library's own array, and returns its length."""
        return int(self._calls.joules_result_power_curve(self._result, channel, points))

    def windows_csv(self) -> bytes:
        return bytes(self._calls.joules_result_windows_csv(self._result))

    def _parse(self, string: int | None) -> Any:
        import json

        if not string:
            raise MemoryError
        try:
            return json.loads(string_at(string).decode(errors="replace"))
        finally:
            self._calls.joules_string_free(string)


class HeldChannels:
    """Stands for the list of one window name's "channels"."""

    __slots__ = ("_index", "_windows")

    def __init__(self, windows: HeldWindows, index: int) -> None:
        self._windows = windows
        self._index = index

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self._windows.channels_of(self._index))

    def window_entry(self) -> Any:
        """That of the name itself, without them."""
        return self._windows.entry_of(self._index)

    def are_complete(self) -> bool:
        return self._windows.is_complete(self._index)
