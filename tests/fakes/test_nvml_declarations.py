"""joules and the fake share their declarations, so only NVIDIA's header can show them wrong."""

import os
import re
import subprocess
from importlib import metadata
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2] / "src"
API = (SOURCE / "sensors/nvidia/api.h").read_text()

STRUCTS = {
    ("nv_pci", "nvmlPciInfo_t"): {
        "legacy_bus_id": "busIdLegacy",
        "domain": "domain",
        "bus": "bus",
        "device": "device",
        "device_id": "pciDeviceId",
        "subsystem_id": "pciSubSystemId",
        "bus_id": "busId",
    },
    ("nv_field", "nvmlFieldValue_t"): {
        "id": "fieldId",
        "scope": "scopeId",
        "timestamp_us": "timestamp",
        "latency_us": "latencyUsec",
        "type": "valueType",
        "status": "nvmlReturn",
        "value.real": "value.dVal",
        "value.narrow": "value.uiVal",
        "value.wide": "value.ullVal",
    },
    ("nv_temperature", "nvmlTemperature_t"): {
        "version": "version",
        "sensor": "sensorType",
        "celsius": "temperature",
    },
    ("nv_utilisation", "nvmlUtilization_t"): {"gpu_percent": "gpu", "memory_percent": "memory"},
    ("nv_memory", "nvmlMemory_t"): {
        "total_bytes": "total",
        "free_bytes": "free",
        "used_bytes": "used",
    },
    ("nv_process_use", "nvmlProcessUtilizationSample_t"): {
        "pid": "pid",
        "timestamp_us": "timeStamp",
        "sm_percent": "smUtil",
        "memory_percent": "memUtil",
        "encoder_percent": "encUtil",
        "decoder_percent": "decUtil",
    },
    ("nv_process", "nvmlProcessInfo_t"): {
        "pid": "pid",
        "used_bytes": "usedGpuMemory",
        "gpu_instance": "gpuInstanceId",
        "compute_instance": "computeInstanceId",
    },
}
OTHER_CONSTANTS = {
    "NV_STRING_BYTES": ("NVML_DEVICE_UUID_V2_BUFFER_SIZE", "NVML_DEVICE_NAME_V2_BUFFER_SIZE"),
    "NV_TEMPERATURE_VERSION": ("nvmlTemperature_v1",),
    "BIT(THROTTLE_GPU_IDLE)": ("nvmlClocksEventReasonGpuIdle",),
    "BIT(THROTTLE_APPLICATIONS_CLOCKS_SETTING)": (
        "nvmlClocksEventReasonApplicationsClocksSetting",
    ),
    "BIT(THROTTLE_SW_POWER_CAP)": ("nvmlClocksEventReasonSwPowerCap",),
    "BIT(THROTTLE_HW_SLOWDOWN)": ("nvmlClocksThrottleReasonHwSlowdown",),
    "BIT(THROTTLE_SYNC_BOOST)": ("nvmlClocksEventReasonSyncBoost",),
    "BIT(THROTTLE_SW_THERMAL_SLOWDOWN)": ("nvmlClocksEventReasonSwThermalSlowdown",),
    "BIT(THROTTLE_HW_THERMAL_SLOWDOWN)": ("nvmlClocksThrottleReasonHwThermalSlowdown",),
    "BIT(THROTTLE_HW_POWER_BRAKE_SLOWDOWN)": ("nvmlClocksThrottleReasonHwPowerBrakeSlowdown",),
}
PRELUDE = """
#include <stddef.h>
#define NVML_NO_UNVERSIONED_FUNC_DEFS /* declares the older versions of calls too */
#include <nvml.h>
#include "model/sample.h"
#include "sensors/nvidia/api.h"
#define CHECK(...) _Static_assert((__VA_ARGS__), #__VA_ARGS__);
#define SAME_TYPE(a, b) __builtin_types_compatible_p(__typeof__(a), __typeof__(b))
"""


def compile_errors(lines):
    (header,) = [file for file in metadata.files("nvidia-nvml-dev") if file.name == "nvml.h"]
    includes = [f"-I{header.locate().parent}", f"-I{SOURCE}"]
    command = [os.environ.get("CC", "cc"), "-w", "-fsyntax-only", *includes, "-xc", "-"]
    source = PRELUDE + "\n".join(lines)
    return subprocess.run(command, input=source, text=True, capture_output=True).stderr


def test_constants():
    names = re.findall(r"^ +NV_(\w+) = ", API, re.MULTILINE)
    assert "ERROR_GPU_IS_LOST" in names
    pairs = [(f"NV_{name}", f"NVML_{name}") for name in names]
    pairs += [(ours, name) for ours, theirs in OTHER_CONSTANTS.items() for name in theirs]
    assert compile_errors(f"CHECK((long){ours} == (long){theirs})" for ours, theirs in pairs) == ""


def test_structs():
    assert {ours for ours, _ in STRUCTS} == set(re.findall(r"^struct (\w+) \{", API, re.MULTILINE))
    lines = []
    for (ours, theirs), members in STRUCTS.items():
        lines.append(f"CHECK(sizeof(struct {ours}) == sizeof({theirs}))")
        for our, their in members.items():
            lines.append(f"CHECK(offsetof(struct {ours}, {our}) == offsetof({theirs}, {their}))")
            lines.append(f"CHECK(SAME_TYPE(((struct {ours} *)0)->{our}, (({theirs} *)0)->{their}))")
    assert compile_errors(lines) == ""


@pytest.mark.parametrize(("extra", "agrees"), [("", True), ("X(_, nvmlInit_v2, int)", False)])
def test_functions(extra, agrees):
    # With the layouts known to agree, NVIDIA's types can stand in for ours.
    table = API[API.index("#define NV_FUNCTIONS") :].replace("nv_handle", "nvmlDevice_t")
    for ours, theirs in STRUCTS:
        table = table.replace(f"struct {ours}", theirs)
    check = "#define X(name, symbol, ...) CHECK(SAME_TYPE(&symbol, nv_status (*)(__VA_ARGS__)))"
    errors = compile_errors(["#undef NV_FUNCTIONS", table, check, "NV_FUNCTIONS(X)", extra])
    assert (errors == "") == agrees, errors
