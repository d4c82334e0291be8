"""ZeusMonitor's calls, measured by joules: from joules.compat.zeus import ZeusMonitor."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from joules import Channel, Monitor, OpenError, Result, Window
from joules._errors import warn
from joules._sync import wait_for_gpus

__all__ = ["Measurement", "ZeusMonitor"]

_MAX_NAME_BYTES = 255
_PACKAGE = re.compile(r"rapl:package-[^:]+")


@dataclass
class Measurement:
    """Seconds, and joules by device index. An unknown figure is NaN."""

    time: float
    gpu_energy: dict[int, float]
    cpu_energy: dict[int, float] | None = None
    dram_energy: dict[int, float] | None = None
    soc_energy: None = None

    @property
    def total_energy(self) -> float:
        """Of the GPUs alone."""
        return sum(self.gpu_energy.values())


def _window_name(key: str) -> str:
    """Zeus takes any string."""
    encoded = str(key).replace("\0", "\\0").encode(errors="backslashreplace")
    return encoded[:_MAX_NAME_BYTES].decode(errors="ignore") or "(unnamed)"


def _energies(channels: dict[str, Channel], ids: dict[int, str]) -> dict[int, float] | None:
    return {index: channels[id].energy_j for index, id in ids.items() if id in channels} or None


def _gpu_energy_j(result: Result, index: int) -> float:
    """Zeus reads the GPU's counter, which on a GH200 covers the whole module."""
    if (gpu := result.gpus.get(index)) is None:  # a late driver turned out not to have it
        return float("nan")
    module = result.channels.get(f"{gpu.id}:module")
    return module.energy_j if module and not gpu.in_total else gpu.energy_j


class ZeusMonitor:
    """`approx_instant_energy` has no effect, since short windows always follow the power readings.

    Nor has `sync_execution_with`: windows wait for whichever framework uses the GPUs.
    `monitor` is the joules.Monitor underneath.
    """

    def __init__(
        self,
        gpu_indices: Iterable[int] | None = None,
        cpu_indices: Iterable[int] | None = None,
        approx_instant_energy: bool = False,
        log_file: str | os.PathLike[str] | None = None,
        sync_execution_with: str = "torch",
    ) -> None:
        gpus = None if gpu_indices is None else list(gpu_indices)
        self.monitor = Monitor(gpus=gpus, sync=False)  # each call says whether to wait
        self.approx_instant_energy = approx_instant_energy
        self.sync_with = sync_execution_with
        self._takes_all_gpus = gpus is None
        self.gpu_indices = list(self.monitor.gpus) if gpus is None else gpus
        if gpus is None and not self.gpu_indices:
            warn("There is no GPU to measure, so total_energy is 0. `joules list` says why.")

        packages = [id for id in self.monitor.channels if _PACKAGE.fullmatch(id)]
        packages.sort(key=lambda id: [int(number) for number in re.findall(r"\d+", id)])
        self.cpu_indices = list(range(len(packages)) if cpu_indices is None else cpu_indices)
        for index in self.cpu_indices:
            if not 0 <= index < len(packages):
                raise OpenError(f"RAPL shows no CPU {index}; `joules list` gives the reason")
        self._cpu_ids = {index: packages[index] for index in self.cpu_indices}
        self._dram_ids = {index: f"{id}:dram" for index, id in self._cpu_ids.items()}

        self._windows: dict[str, Window] = {}
        self._log_path = None if log_file is None else Path(log_file).absolute()
        if self._log_path:
            self._log_path.parent.mkdir(parents=True, exist_ok=True)
            energies = [f"gpu{index}_energy" for index in self.gpu_indices]
            self._log("w", "start_time", "window_name", "elapsed_time", *energies)

    def begin_window(self, key: str, sync_execution: bool = True, restart: bool = False) -> None:
        if key in self._windows:
            if not restart:
                raise ValueError(f"Measurement window '{key}' already exists")
            self._end(key)
        self._wait_if(sync_execution)
        self._windows[key] = self.monitor.window(_window_name(key)).__enter__()

    def end_window(
        self, key: str, sync_execution: bool = True, cancel: bool = False
    ) -> Measurement:
        """The best figures so far, at once. A cancelled window gives zeros and is not logged."""
        if key not in self._windows:
            raise ValueError(f"Measurement window '{key}' does not exist")
        self._wait_if(sync_execution and not cancel)
        window = self._end(key)
        if cancel:
            gpus, cpus = (dict.fromkeys(ids, 0.0) for ids in (self.gpu_indices, self.cpu_indices))
            return Measurement(0.0, gpus, cpus)
        result = window.result(wait=False)
        if self._takes_all_gpus:  # only once a late driver answers are they known
            self.gpu_indices = list(result.gpus)
        measurement = Measurement(
            result.duration_s,
            {index: _gpu_energy_j(result, index) for index in self.gpu_indices},
            _energies(result.channels, self._cpu_ids),
            _energies(result.channels, self._dram_ids),
        )
        for id in (*self._cpu_ids.values(), *self._dram_ids.values()):
            # The monitor warns only of the channels in its total, which beside GPUs these are not.
            if id in result.channels and 0 < result.channels[id].coverage < 1:
                warn(f"The energy of {id} is too low, because its readings have a gap.")
        try:
            self._log(
                "a", result.start_unix_s, key, measurement.time, *measurement.gpu_energy.values()
            )
        except OSError as error:
            warn(f"The log file lacks a window: {error}")
        return measurement

    def reset_windows(self) -> None:
        for key in list(self._windows):
            self._end(key)

    def _wait_if(self, wanted: bool) -> None:
        if wanted:
            wait_for_gpus(self.gpu_indices)

    def _end(self, key: str) -> Window:
        window = self._windows.pop(key)
        window.__exit__(None, None, None)
        return window

    def _log(self, mode: str, *cells: object) -> None:
        if self._log_path:
            with open(
                self._log_path, mode, encoding="utf-8", errors="backslashreplace", newline=""
            ) as file:
                csv.writer(file, lineterminator="\n").writerow(cells)
