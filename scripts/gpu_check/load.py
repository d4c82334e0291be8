"""Work for the GPU, through PyTorch."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator

import torch

# A product takes from 2 ms on an H100 to 40 ms on a T4, and the three matrices take 200 MB.
MATRIX_ROWS = 4096
BATCH_S = 0.02


class Load:
    def __init__(self, device: str = "cuda", rows: int = MATRIX_ROWS) -> None:
        self._left, self._right = (torch.randn(rows, rows, device=device) for _ in range(2))
        self._product = torch.empty(rows, rows, device=device)
        self._tiny = torch.zeros(1, device=device)
        for _ in range(2):  # the first time loads the kernels
            began_s = time.monotonic()
            self._multiply(10)
            self.wait()
            self._product_s = (time.monotonic() - began_s) / 10

    def queue(self, work_s: float) -> None:
        """Returns before the GPU has done it."""
        self._multiply(max(1, round(work_s / self._product_s)))

    def wait(self) -> None:
        torch.cuda.synchronize()

    def keep_busy(self, busy_s: float) -> None:
        end_s = time.monotonic() + busy_s
        while time.monotonic() < end_s:
            self.queue(BATCH_S)
            self.wait()

    def launch(self, count: int) -> None:
        """Kernels so small that launching them is all that takes time."""
        for _ in range(count):
            self._tiny.add_(1)

    @contextlib.contextmanager
    def in_background(self, busy_s: float, rest_s: float = 0) -> Iterator[None]:
        """Busy and resting in turn."""
        stopping = threading.Event()

        def work() -> None:
            while not stopping.wait(rest_s):
                self.keep_busy(busy_s)

        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    def _multiply(self, count: int) -> None:
        for _ in range(count):
            torch.mm(self._left, self._right, out=self._product)
