/* Power limits. A new one goes into the events file, so it outlasts the process that set it. */
#include "events.h"
#include "machine.h"

#include <math.h>

static unsigned to_mw(double watts)
{
    return (unsigned)llround(watts * 1000);
}

static unsigned current_limit_mw(const struct gpu *gpu)
{
    lock_machine();
    load_catch_up();
    double limit_w = load_limit_w(gpu, INFINITY);
    unlock_machine();
    return to_mw(limit_w);
}

nv_status nvmlDeviceGetPowerManagementLimit(nv_handle device, unsigned *limit_mw)
{
    BEGIN_DEVICE_CALL(device);
    *limit_mw = current_limit_mw(device->gpu);
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetEnforcedPowerLimit(nv_handle device, unsigned *limit_mw)
{
    BEGIN_DEVICE_CALL(device);
    *limit_mw = current_limit_mw(device->gpu);
    unsigned firmware_mw = to_mw(device->gpu->firmware_limit_w);
    if (firmware_mw > 0 && firmware_mw < *limit_mw)
        *limit_mw = firmware_mw;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetPowerManagementDefaultLimit(nv_handle device, unsigned *limit_mw)
{
    BEGIN_DEVICE_CALL(device);
    *limit_mw = to_mw(device->gpu->model.default_limit_w);
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetPowerManagementLimitConstraints(nv_handle device, unsigned *min_mw,
                                                       unsigned *max_mw)
{
    BEGIN_DEVICE_CALL(device);
    *min_mw = to_mw(device->gpu->model.min_limit_w);
    *max_mw = to_mw(device->gpu->model.default_limit_w);
    return NV_SUCCESS;
}

nv_status nvmlDeviceSetPowerManagementLimit(nv_handle device, unsigned limit_mw)
{
    BEGIN_DEVICE_CALL(device);
    const struct gpu *gpu = device->gpu;
    if (limit_mw < to_mw(gpu->model.min_limit_w) || limit_mw > to_mw(gpu->model.default_limit_w))
        return NV_ERROR_INVALID_ARGUMENT;
    if (gpu->limit_ignored == 0)
        append_event('L', gpu->index, limit_mw);
    return NV_SUCCESS;
}
