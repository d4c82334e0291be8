/* Power limits. One that is set outlasts the process, until the driver unloads. */
#include "sensors/nvidia/nvidia.h"

#include <math.h>
#include <string.h>

static bool explain(nv_status status, struct error *cause)
{
    if (status == NV_ERROR_NO_PERMISSION)
        return fail(cause, "the driver gives no permission; that needs root, so use sudo");
    if (nv_is_unsupported(status))
        return fail(cause, "this GPU or its driver does not support that");
    if (status == NV_ERROR_INVALID_ARGUMENT)
        return fail(cause, "the driver rejects that value");
    return fail(cause, "%s", nv_cause(status));
}

static bool get_limit(const struct sensor *gpu, struct power_limit *limit, struct error *cause)
{
    const struct nvidia_meter *meter = gpu->device;
    if (!meter->nvml)
        return fail(cause, "the GPU cannot be reached; 'joules list' says why");
    unsigned set_mw;
    unsigned enforced_mw;
    unsigned min_mw;
    unsigned max_mw;
    nv_status status = NV_CALL(meter->nvml, limit_mw, meter->handle, &set_mw);
    if (status == NV_SUCCESS)
        status = NV_CALL(meter->nvml, limit_range_mw, meter->handle, &min_mw, &max_mw);
    if (status != NV_SUCCESS)
        return explain(status, cause);
    if (NV_CALL(meter->nvml, enforced_limit_mw, meter->handle, &enforced_mw) != NV_SUCCESS)
        enforced_mw = set_mw;
    *limit = (struct power_limit){set_mw / 1e3, enforced_mw / 1e3, min_mw / 1e3, max_mw / 1e3, 0};
    return true;
}

static bool set_limit(const struct sensor *gpu, double limit_w, struct error *cause)
{
    const struct nvidia_meter *meter = gpu->device;
    nv_status status =
        NV_CALL(meter->nvml, set_limit_mw, meter->handle, (unsigned)llround(limit_w * 1e3));
    return status == NV_SUCCESS || explain(status, cause);
}

static void add_command(const struct sensor *gpu, double limit_w, struct text *out)
{
    /* Without a UUID, the uid is "nvidia:" and a PCI address or an index. nvidia-smi takes all. */
    const char *uid = gpu->channel.uid;
    text_printf(out, "sudo nvidia-smi -i %s -pl %.10g",
                strchr(uid, ':') ? strchr(uid, ':') + 1 : uid, limit_w);
}

const struct limit_control nvidia_limits = {get_limit, set_limit, add_command};
