"""Plain reads of NVML, which share no code with joules. Nothing here sets anything."""

from __future__ import annotations

import ctypes
import struct
from ctypes import byref, c_uint, c_ulonglong, c_void_p

NAN = float("nan")
NO_ACTIVITY = 6  # NVML_ERROR_NOT_FOUND, which the utilisation call gives for an idle GPU
POWER_AVERAGE, POWER_INSTANT = 185, 186
MODULE_SCOPE = 1
MAX_PROCESSES = 1024

# As in nvml.h: nvmlFieldValue_t with an unsigned value, nvmlProcessInfo_t and
# nvmlProcessUtilizationSample_t.
FIELD = struct.Struct("IIqqIII4x")
PROCESS = struct.Struct("IQII")
PROCESS_USE = struct.Struct("IQIIII")


class Gpu:
    """A reading that the GPU or its driver lacks is NaN, or None."""

    def __init__(self, uuid: str) -> None:
        self._library = ctypes.CDLL("libnvidia-ml.so.1")
        if status := self._library.nvmlInit_v2():
            raise OSError(f"nvmlInit failed with status {status}")
        count = c_uint()
        self._library.nvmlDeviceGetCount_v2(byref(count))
        for index in range(count.value):
            self._handle = c_void_p()
            if self._library.nvmlDeviceGetHandleByIndex_v2(index, byref(self._handle)) == 0:
                own_uuid = ctypes.create_string_buffer(96)
                if self._call("GetUUID", own_uuid, 96) == 0 and own_uuid.value.decode() == uuid:
                    return
        raise OSError(f"NVML has no GPU {uuid}")

    def driver_version(self) -> str:
        version = ctypes.create_string_buffer(80)
        self._library.nvmlSystemGetDriverVersion(version, 80)
        return version.value.decode()

    def counter_j(self) -> float:
        return self._thousandths("GetTotalEnergyConsumption", c_ulonglong())

    def power_w(self) -> float:
        return self._thousandths("GetPowerUsage", c_uint())

    def limit_w(self) -> float:
        return self._thousandths("GetPowerManagementLimit", c_uint())

    def instant_power_w(self) -> float:
        return self._field_w(POWER_INSTANT, 0)

    def module_power_w(self) -> float:
        return self._field_w(POWER_AVERAGE, MODULE_SCOPE)

    def reasons(self) -> float:
        bits = c_ulonglong()
        names = ("GetCurrentClocksEventReasons", "GetCurrentClocksThrottleReasons")
        return bits.value if any(self._call(name, byref(bits)) == 0 for name in names) else NAN

    def process_ids(self) -> list[int] | None:
        rows, count = self._table(PROCESS)
        if self._call("GetComputeRunningProcesses_v3", byref(count), rows):
            return None
        return [row[0] for row in PROCESS.iter_unpack(rows.raw[: count.value * PROCESS.size])]

    def process_use(self, since_s: float) -> list[tuple[int, int, int]] | None:
        """The process id, the Unix time in microseconds and the SM's percentage of each row."""
        rows, count = self._table(PROCESS_USE)
        since_us = c_ulonglong(round(since_s * 1e6))
        status = self._call("GetProcessUtilization", rows, byref(count), since_us)
        if status:
            return [] if status == NO_ACTIVITY else None
        samples = PROCESS_USE.iter_unpack(rows.raw[: count.value * PROCESS_USE.size])
        return [(pid, time_us, percent) for pid, time_us, percent, *_ in samples if pid]

    def _call(self, name: str, *arguments: object) -> int:
        function = getattr(self._library, f"nvmlDevice{name}", None)
        return int(function(self._handle, *arguments)) if function else -1

    def _thousandths(self, name: str, value: c_uint | c_ulonglong) -> float:
        return NAN if self._call(name, byref(value)) else value.value / 1000

    def _field_w(self, field_id: int, scope: int) -> float:
        field = ctypes.create_string_buffer(FIELD.pack(field_id, scope, 0, 0, 0, 0, 0), FIELD.size)
        failed = self._call("GetFieldValues", 1, field)
        *_, status, power_mw = FIELD.unpack(field.raw)
        return NAN if failed or status else float(power_mw) / 1000

    @staticmethod
    def _table(row: struct.Struct) -> tuple[ctypes.Array[ctypes.c_char], c_uint]:
        return ctypes.create_string_buffer(MAX_PROCESSES * row.size), c_uint(MAX_PROCESSES)
