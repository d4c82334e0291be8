/* The processes that have a compute context on a GPU. */
#include "sensors/nvidia/nvidia.h"

#include "sensors/use.h"

#include <limits.h>
#include <string.h>

#define MAX_HOLDERS 256 /* a judgement: each context takes some 300 MiB of the GPU's memory */
#define MPS_SERVER "nvidia-cuda-mps-server"

/* Drivers 535.43 to 535.86 add a member to each row, under the same symbol. */
union listing {
    struct nv_process rows[MAX_HOLDERS];
    struct {
        struct nv_process row;
        unsigned long long protected_bytes;
    } wide[MAX_HOLDERS];
};

static nv_status list(const struct nvml *nvml, nv_handle handle, bool of_mps, unsigned *count,
                      struct nv_process *rows)
{
    if (of_mps)
        return nvml->mps_clients ? NV_CALL(nvml, mps_clients, handle, count, rows)
                                 : NV_CALL(nvml, old_mps_clients, handle, count, rows);
    return nvml->holders ? NV_CALL(nvml, holders, handle, count, rows)
                         : NV_CALL(nvml, old_holders, handle, count, rows);
}

/* Returns how many the driver lists, or -1. */
static int add_listed(const struct nvml *nvml, nv_handle handle, bool of_mps,
                      struct device_use *use)
{
    union listing listing = {.wide = {{{0}, 0}}};
    unsigned count = MAX_HOLDERS;
    if (list(nvml, handle, of_mps, &count, listing.rows) != NV_SUCCESS || count > MAX_HOLDERS)
        return -1;
    bool is_wide = count > 1 && !is_pid(listing.rows[1].pid);
    for (unsigned i = 0; i < count; i++) {
        unsigned pid = is_wide ? listing.wide[i].row.pid : listing.rows[i].pid;
        if (is_pid(pid) && !use_add_holder(use, (int32_t)pid))
            return -1;
    }
    return (int)count;
}

static bool add_from_handle(const struct nvml *nvml, nv_handle handle, struct device_use *use,
                            bool *has_mps_clients)
{
    int count = add_listed(nvml, handle, false, use);
    /* A server is in that list, so an empty one saves the second call. */
    if (count > 0 && add_listed(nvml, handle, true, use) > 0)
        *has_mps_clients = true;
    return count >= 0;
}

bool nvidia_add_holders(const struct nvidia_gpu *gpu, struct device_use *use, bool *has_mps_clients)
{
    const struct nvml *nvml = gpu->meter.nvml;
    if (add_from_handle(nvml, gpu->meter.handle, use, has_mps_clients))
        return true;
    /* Under MIG the whole GPU's list takes privilege, and a job may ask only its own slices. */
    unsigned count = 0;
    if (!gpu->split || NV_CALL(nvml, slice_count, gpu->meter.handle, &count) != NV_SUCCESS)
        return false;
    bool is_listed = false;
    for (unsigned i = 0; i < count; i++) {
        nv_handle slice = NULL;
        if (NV_CALL(nvml, slice_handle, gpu->meter.handle, i, &slice) == NV_SUCCESS)
            is_listed |= add_from_handle(nvml, slice, use, has_mps_clients);
    }
    return is_listed;
}

bool nvidia_is_mps_server(struct nvidia_gpu *gpu, int32_t pid)
{
    struct nvidia_use *state = &gpu->use;
    for (size_t i = 0; i < COUNT_OF(state->named); i++)
        if (state->named[i].pid == pid)
            return state->named[i].is_mps_server;
    char name[NAME_MAX + 1] = "";
    size_t slot = state->named_count++ % COUNT_OF(state->named);
    state->named[slot].pid = pid;
    state->named[slot].is_mps_server =
        NV_CALL(gpu->meter.nvml, process_name, (unsigned)pid, name, NAME_MAX) == NV_SUCCESS &&
        strstr(name, MPS_SERVER);
    return state->named[slot].is_mps_server;
}
