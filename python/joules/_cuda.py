"""The CUDA driver, if the program has loaded it.

CuPy starts a context on any GPU that it is asked about. The driver can be asked without that.
"""

from __future__ import annotations

import os
from ctypes import CDLL, byref, c_int, c_uint, c_void_p

_driver: CDLL | None = None


def _loaded_driver() -> CDLL:
    global _driver
    _driver = _driver or CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    return _driver


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_loaded_driver(), name)(*arguments):
        raise RuntimeError(f"{name} failed with CUDA error {status}")


def _device(gpu: int) -> c_int:
    device = c_int()
    _call("cuDeviceGet", byref(device), gpu)
    return device


def _is_active(gpu: int) -> bool:
    flags, active = c_uint(), c_int()
    _call("cuDevicePrimaryCtxGetState", _device(gpu), byref(flags), byref(active))
    return bool(active)


def active_gpus() -> list[int]:
    """Those on which this process has a context."""
    count = c_int()
    try:
        _call("cuDeviceGetCount", byref(count))
    except (OSError, RuntimeError):  # the driver is not loaded, or not initialised
        return []
    return [gpu for gpu in range(count.value) if _is_active(gpu)]


def synchronise(gpu: int) -> None:
    """Waits for an active GPU, and leaves the thread's current context as it was."""
    device, context = _device(gpu), c_void_p()
    _call("cuDevicePrimaryCtxRetain", byref(context), device)
    try:
        _call("cuCtxPushCurrent_v2", context)
        try:
            _call("cuCtxSynchronize")
        finally:
            _call("cuCtxPopCurrent_v2", byref(context))
    finally:
        _call("cuDevicePrimaryCtxRelease_v2", device)
