"""Waits for the work that a framework has queued on GPUs, so that it falls in the right window.

It only looks at frameworks that the program has imported, and at GPUs that they already use.
Nothing here may import a framework, start a GPU context, or synchronise during graph capture.
"""

from __future__ import annotations

import os
import sys

from joules import _cuda
from joules._errors import warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any


def _loaded(name: str) -> Any:
    """The module, unless it is absent or still being imported."""
    module = sys.modules.get(name)
    return None if getattr(getattr(module, "__spec__", None), "_initializing", False) else module


def _torch_in_use() -> Any:
    torch = _loaded("torch")
    return torch if torch and torch.cuda.is_initialized() else None


def _torch_is_capturing() -> bool:
    torch = _torch_in_use()
    return bool(torch and torch.cuda.is_current_stream_capturing())


def _wait_for_torch(gpus: Collection[int]) -> None:
    if torch := _torch_in_use():
        count = torch.cuda.device_count()
        for gpu in gpus:
            if gpu < count and torch._C._cuda_hasPrimaryContext(gpu):
                torch.cuda.synchronize(gpu)


def _wait_for_torch_on_intel(gpus: Collection[int]) -> None:
    xpu = getattr(_loaded("torch"), "xpu", None)
    if xpu and xpu.is_initialized():
        count = xpu.device_count()
        for gpu in gpus:
            if gpu < count:
                xpu.synchronize(gpu)


def _jax_backends() -> dict[str, object]:
    # Every public way to ask starts the backends.
    return getattr(_loaded("jax._src.xla_bridge"), "_backends", {})


def _wait_for_jax(gpus: Collection[int]) -> None:
    """JAX has no call that waits for a device, so this waits for the arrays on it."""
    if jax := _loaded("jax"):
        for platform in _jax_backends().keys() & {"cuda", "rocm"}:
            for array in jax.live_arrays(platform):
                devices = () if array.is_deleted() else array.sharding.addressable_devices
                if any(device.local_hardware_id in gpus for device in devices):
                    array.block_until_ready()


def _cupy_is_capturing() -> bool:
    cupy = _loaded("cupy")
    streams = map(cupy.cuda.get_current_stream, _cuda.active_gpus()) if cupy else ()
    # The null stream cannot be captured, and asking it would start a context.
    return any(stream.ptr and stream.is_capturing() for stream in streams)


def _wait_for_cupy(gpus: Collection[int]) -> None:
    if _loaded("cupy"):
        for gpu in _cuda.active_gpus():
            if gpu in gpus:
                _cuda.synchronise(gpu)


_waits: dict[str, Callable[[Collection[int]], None]] = {
    "torch": _wait_for_torch,
    "torch.xpu": _wait_for_torch_on_intel,
    "jax": _wait_for_jax,
    "cupy": _wait_for_cupy,
}
_warned = False


def wait_for_gpus(gpus: Collection[int]) -> None:
    modules = sys.modules
    if "torch" not in modules and "jax" not in modules and "cupy" not in modules:
        return
    try:
        # One framework's wait would break another's capture, too.
        if not (_torch_is_capturing() or _cupy_is_capturing()):
            for wait in _waits.values():
                wait(gpus)
    except Exception as error:
        # A fault on the GPU lasts, so the program's own next call will raise it where it belongs.
        global _warned
        if not _warned:
            _warned = True
            warn(f"Could not wait for the GPU, so work may fall in the wrong window: {error!r}")


def _forget_started_jax() -> None:
    """Its threads do not survive a fork, so a wait in the child would never end."""
    if _jax_backends():
        _waits.pop("jax", None)


os.register_at_fork(after_in_child=_forget_started_jax)
