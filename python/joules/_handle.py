"""Owns a joules_monitor.

A Monitor and its windows share one Handle, and the C object is freed only when the last of them
has gone. So no thread can use it after it is freed, and a window's result outlives its Monitor.
"""

from __future__ import annotations

import sys
from ctypes import byref, c_void_p

from joules._errors import StateError, warn
from joules._held import HeldWindows
from joules._library import Library
from joules._result import doubt_about

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Handle:
    def __init__(self, library: Library, options: c_void_p, *, poll: bool) -> None:
        self.library = library
        self.pointer = c_void_p()
        self._warned: set[str] = set()
        # Without polling, a window's edge calls the driver, and other threads should run meanwhile.
        edges = library.brief_calls if poll else library.calls
        self.begin_window = edges.joules_window_begin
        self.begin_window_on = edges.joules_window_begin_on
        self.end_window = edges.joules_window_end
        self.add_work = library.brief_calls.joules_window_add_work
        self.free_window = library.brief_calls.joules_window_free

        self.channels: tuple[str, ...] = ()
        self.gpu_channels: dict[int, str] = {}
        self.gpus: tuple[int, ...] = ()
        library.check(library.calls.joules_monitor_open(options, byref(self.pointer)))
        self.refresh_channels()
        _stop_when_worker_ends(self)

    def __del__(self) -> None:
        # Another finaliser in the same cycle may yet use this handle. It will find NULL.
        pointer, self.pointer.value = self.pointer.value, None
        self.library.calls.joules_monitor_close(pointer)

    def refresh_channels(self) -> Handle:
        """A driver that answers late, or a GPU that wakes, changes them."""
        calls, pointer = self.library.calls, self.pointer
        if not pointer:
            return self
        gpus = range(calls.joules_monitor_gpu_count(pointer))
        indices = {gpu: calls.joules_monitor_gpu_channel(pointer, gpu) for gpu in gpus}
        self.channels = channels = tuple(
            calls.joules_monitor_channel_id(pointer, index).decode(errors="replace")
            for index in range(calls.joules_monitor_channel_count(pointer))
        )
        self.gpu_channels = {gpu: channels[index] for gpu, index in indices.items() if index >= 0}
        self.gpus = tuple(self.gpu_channels)
        return self

    def check_alive(self) -> None:
        if not self.pointer:
            raise StateError("the monitor has been freed as garbage; use it before finalisers run")

    def stop(self) -> None:
        if self.pointer:
            self.library.check(self.library.calls.joules_monitor_stop(self.pointer))

    def summary(self, call: Callable[..., int], *arguments: object) -> tuple[dict[str, Any], bool]:
        """The joules_result that `call` gives, and whether it is final."""
        import json

        text, final = self.render(self.library.calls.joules_result_json, call, *arguments)
        return self._take_notice(json.loads(text)), final

    def run_summary(self) -> tuple[dict[str, Any], bool]:
        """The same for the whole run so far, with its windows left in the library."""
        self.check_alive()
        calls, result = self.library.calls, c_void_p()
        windows = HeldWindows(self.library.brief_calls, result)
        self.library.check(calls.joules_monitor_result(self.pointer, byref(result)))
        return self._take_notice(windows.summary()), calls.joules_result_is_final(result)

    def load_recording(self) -> HeldWindows:
        self.check_alive()
        result = c_void_p()
        held = HeldWindows(self.library.brief_calls, result)
        self.library.check(self.library.calls.joules_monitor_load(self.pointer, byref(result)))
        return held

    def _take_notice(self, summary: dict[str, Any]) -> dict[str, Any]:
        if any(channel["id"] not in self.channels for channel in summary["channels"]):
            self.refresh_channels()
        if (warning := doubt_about(summary)) and warning not in self._warned:
            self._warned.add(warning)
            warn(f"{warning} The result's notes and `joules list` give the cause and the remedy.")
        return summary

    def render(
        self, form: Callable[[c_void_p], bytes | None], call: Callable[..., int], *arguments: object
    ) -> tuple[str, bool]:
        """The same as text, in the form of joules_result_json or joules_result_table."""
        self.check_alive()
        calls, result = self.library.calls, c_void_p()
        try:
            self.library.check(call(*arguments, byref(result)))
            if (text := form(result)) is None:
                raise MemoryError
            return text.decode(errors="replace"), calls.joules_result_is_final(result)
        finally:
            calls.joules_result_free(result)


def _stop_when_worker_ends(handle: Handle) -> None:
    """A multiprocessing worker leaves by os._exit, which runs no exit handler but these."""
    util: Any = sys.modules.get("multiprocessing.util")
    if util is None:
        return
    import weakref

    reference = weakref.ref(handle)

    def stop() -> None:
        if (alive := reference()) and sys.modules["multiprocessing"].parent_process():
            alive.stop()

    def register(owner: Handle) -> None:
        util.Finalize(owner, stop, exitpriority=0)

    register(handle)
    # A fork server's worker imports the main module first, and then forgets its finalisers.
    util.register_after_fork(handle, register)
