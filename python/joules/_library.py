"""Finds libjoules and declares the functions of joules.h."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p

from joules import _errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

SONAME = "libjoules.so.0"
C_INT_LIMIT = 2**31

_OUT = POINTER(c_void_p)
_GPUS = (POINTER(c_int), c_size_t)
# The result and the arguments of each function. Those of windows are left out: they are given
# ctypes objects and return a status, and checking their arguments would only add to their cost.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "joules_error_message": (c_char_p,),
    "joules_options_new": (c_int, _OUT),
    "joules_options_free": (None, c_void_p),
    "joules_options_set_sources": (c_int, c_void_p, c_char_p),
    "joules_options_set_devices": (c_int, c_void_p, c_char_p),
    "joules_options_set_meter_command": (c_int, c_void_p, c_char_p),
    "joules_options_set_gpus": (c_int, c_void_p, *_GPUS),
    "joules_options_set_output": (c_int, c_void_p, c_char_p),
    "joules_options_set_windows_csv": (c_int, c_void_p, c_char_p),
    "joules_options_set_interval_ms": (c_int, c_void_p, c_double),
    "joules_options_set_keep_power": (c_int, c_void_p, c_bool),
    "joules_options_set_keep_details": (c_int, c_void_p, c_bool),
    "joules_options_set_poll": (c_int, c_void_p, c_bool),
    "joules_options_set_measured_only": (c_int, c_void_p, c_bool),
    "joules_options_set_scope": (c_int, c_void_p, c_char_p),
    "joules_options_set_idle_power_w": (c_int, c_void_p, c_double),
    "joules_options_set_idle_s": (c_int, c_void_p, c_double),
    "joules_options_set_label": (c_int, c_void_p, c_char_p, c_char_p),
    "joules_options_set_report_option": (c_int, c_void_p, c_char_p, c_char_p),
    "joules_monitor_open": (c_int, c_void_p, _OUT),
    "joules_monitor_stop": (c_int, c_void_p),
    "joules_monitor_close": (None, c_void_p),
    "joules_monitor_channel_count": (c_size_t, c_void_p),
    "joules_monitor_channel_id": (c_char_p, c_void_p, c_size_t),
    "joules_monitor_gpu_count": (c_size_t, c_void_p),
    "joules_monitor_gpu_channel": (c_int, c_void_p, c_int),
    "joules_monitor_elapsed_s": (c_double, c_void_p),
    "joules_monitor_result": (c_int, c_void_p, _OUT),
    "joules_monitor_result_between": (c_int, c_void_p, c_double, c_double, _OUT),
    "joules_monitor_power_rows": (c_int, c_void_p, _OUT, POINTER(c_size_t)),
    "joules_monitor_load": (c_int, c_void_p, _OUT),
    "joules_window_result": (c_int, c_void_p, c_bool, _OUT),
    "joules_result_load": (c_int, c_char_p, c_void_p, _OUT),
    "joules_result_free": (None, c_void_p),
    "joules_result_is_final": (c_bool, c_void_p),
    "joules_result_json": (c_char_p, c_void_p),
    "joules_result_table": (c_char_p, c_void_p),
}
# The same for those that read a result name by name, which keep the GIL.
BRIEF_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "joules_result_free": (None, c_void_p),
    "joules_result_window_count": (c_size_t, c_void_p),
    "joules_result_window_is_complete": (c_bool, c_void_p, c_size_t),
    "joules_result_run_json": (c_void_p, c_void_p),
    "joules_result_windows_json": (c_void_p, c_void_p, c_size_t, c_size_t, c_bool),
    "joules_result_power_curve": (c_size_t, c_void_p, c_size_t, c_void_p),
    "joules_result_windows_csv": (c_char_p, c_void_p),
    "joules_string_free": (None, c_void_p),
}
# By joules_status.
ERRORS: dict[int, type[Exception]] = {
    1: _errors.ArgumentError,
    2: MemoryError,
    3: _errors.OpenError,
    4: _errors.UnknownWindowError,
    5: _errors.StateError,
    6: _errors.ForkedError,
}


class Library:
    def __init__(self, path: str) -> None:
        self.calls = ctypes.CDLL(path)
        # These keep the GIL. Winning it back from a busy thread takes 5 ms, far longer than a
        # call that only takes a timestamp.
        self.brief_calls = ctypes.PyDLL(path)
        for calls, signatures in ((self.calls, SIGNATURES), (self.brief_calls, BRIEF_SIGNATURES)):
            for name, (returned, *arguments) in signatures.items():
                function = getattr(calls, name)
                function.restype, function.argtypes = returned, arguments
        self.calls.joules_window_free.restype = self.brief_calls.joules_window_free.restype = None

    def check(self, status: int) -> None:
        if status:
            message = self.calls.joules_error_message().decode(errors="replace")
            raise ERRORS.get(status, _errors.Error)(message)


_loaded: Library | None = None


def find_library() -> str:
    """The wheel's own library, else the one in JOULES_LIBRARY, else the system's."""
    for folder in sys.modules["joules"].__path__:
        if os.path.exists(path := os.path.join(folder, "lib", SONAME)):
            return path
    return os.environ.get("JOULES_LIBRARY") or SONAME


def load_library() -> Library:
    global _loaded
    if _loaded is None:
        try:
            _loaded = Library(find_library())
        except (OSError, AttributeError) as error:
            raise _errors.OpenError(
                f"cannot load libjoules ({error}); install joules with pip, "
                f"or set JOULES_LIBRARY to the path of {SONAME}"
            ) from None
    return _loaded


def c_string(text: str, what: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a string, not {type(text).__name__}")
    if "\0" in text:
        raise _errors.ArgumentError(f"{what} cannot hold a NUL character: {text!r}")
    return text.encode("utf-8", "surrogateescape")


def c_gpus(gpus: Iterable[int]) -> ctypes.Array[c_int]:
    try:
        numbers = [gpu.__index__() for gpu in gpus]
    except (TypeError, AttributeError):
        raise TypeError(f"gpus must be a list of numbers, such as [0], not {gpus!r}") from None
    for gpu in numbers:
        if not 0 <= gpu < C_INT_LIMIT:
            raise _errors.ArgumentError(f"there is no GPU {gpu}: they are numbered from 0")
    return (c_int * len(numbers))(*numbers)
