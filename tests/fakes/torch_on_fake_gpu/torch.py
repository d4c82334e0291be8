"""The little of PyTorch that scripts/check-gpu uses. Its queued work loads the first fake GPU."""

import threading
import time
from types import SimpleNamespace

from fake_nvml import set_load

__version__ = "0 (simulated)"
PRODUCT_S = 0.004
LAUNCH_S = 5e-6
BUSY_W = 500

_changed = threading.Condition()
_busy_until_s = None


def _has_work():
    return _busy_until_s


def _launch(amount):
    end_s = time.perf_counter() + LAUNCH_S
    while time.perf_counter() < end_s:
        pass


def _drain():
    global _busy_until_s
    with _changed:
        while _changed.wait_for(_has_work):
            if (left_s := _busy_until_s - time.monotonic()) > 0:
                _changed.wait(left_s)
            else:
                set_load(None, 0)
                _busy_until_s = None
                _changed.notify_all()


def mm(left, right, *, out):
    global _busy_until_s
    with _changed:
        if not _busy_until_s:
            set_load(BUSY_W, 0)
        _busy_until_s = (_busy_until_s or time.monotonic()) + PRODUCT_S
        _changed.notify_all()


def _synchronize(device=0):
    with _changed:
        _changed.wait_for(lambda: not _busy_until_s)


def _tensor(*shape, device):
    return SimpleNamespace(add_=_launch)


randn = empty = zeros = _tensor
cuda = SimpleNamespace(
    synchronize=_synchronize,
    is_initialized=lambda: True,
    is_current_stream_capturing=lambda: False,
    device_count=lambda: 1,
    get_device_name=lambda: "a simulated GPU",
)
_C = SimpleNamespace(_cuda_hasPrimaryContext=lambda device: True)
threading.Thread(target=_drain, daemon=True).start()
