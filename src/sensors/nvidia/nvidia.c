/* NVIDIA GPUs: finding them, through NVML or, where that fails, on the PCI bus. */
#include "sensors/nvidia/nvidia.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

static bool make_gpus(struct nvidia *nvidia, size_t count)
{
    nvidia->gpus = calloc(count, sizeof *nvidia->gpus);
    return nvidia->gpus != NULL;
}

static void identify(struct nvidia_gpu *gpu, const struct nvml *nvml, unsigned index)
{
    nv_handle handle = NULL;
    gpu->status = NV_CALL(nvml, handle, index, &handle);
    if (gpu->status != NV_SUCCESS)
        return;
    gpu->meter = (struct nvidia_meter){nvml, handle, NV_POWER_SCOPE_GPU, 0, 0};
    gpu->module_meter = (struct nvidia_meter){nvml, handle, NV_POWER_SCOPE_MODULE, 0, 0};
    if (NV_CALL(nvml, uuid, handle, gpu->uuid, sizeof gpu->uuid) != NV_SUCCESS)
        gpu->uuid[0] = '\0';
    if (NV_CALL(nvml, name, handle, gpu->name, sizeof gpu->name) != NV_SUCCESS)
        gpu->name[0] = '\0';
    struct nv_pci pci;
    if (NV_CALL(nvml, pci, handle, &pci) == NV_SUCCESS)
        snprintf(gpu->pci_address, sizeof gpu->pci_address, "%04x:%02x:%02x.0", pci.domain, pci.bus,
                 pci.device);
    unsigned mode;
    unsigned pending_mode;
    gpu->split = NV_CALL(nvml, mig_mode, handle, &mode, &pending_mode) == NV_SUCCESS &&
                 mode == NV_DEVICE_MIG_ENABLE;
}

static nv_status find_through_driver(struct nvidia *nvidia)
{
    unsigned count = 0;
    nv_status status = nvml_open(&nvidia->nvml);
    if (status == NV_SUCCESS)
        status = NV_CALL(&nvidia->nvml, count, &count);
    if (status != NV_SUCCESS)
        return status;
    if (count == 0)
        return NV_NO_DEVICES;
    if (count > MAX_NVIDIA_GPUS || !make_gpus(nvidia, count))
        return NV_ERROR_UNKNOWN;
    for (nvidia->gpu_count = 0; nvidia->gpu_count < count; nvidia->gpu_count++)
        identify(&nvidia->gpus[nvidia->gpu_count], &nvidia->nvml, nvidia->gpu_count);
    return NV_SUCCESS;
}

static bool shows_a_driver(nv_status failure)
{
    return failure != NV_NO_LIBRARY && failure != NV_ERROR_DRIVER_NOT_LOADED &&
           failure != NV_NO_DEVICES;
}

/* A GPU that is there but cannot be read must give null, not vanish from the total. */
static void find_unreadable(struct nvidia *nvidia, nv_status failure)
{
    if (!make_gpus(nvidia, MAX_NVIDIA_GPUS))
        return;
    nvidia->gpu_count = nvidia_scan_bus(nvidia->gpus);
    if (nvidia->gpu_count == 0 && shows_a_driver(failure)) {
        nvidia->gpu_count = 1;
        nvidia->count_is_guess = true;
    }
    for (size_t i = 0; i < nvidia->gpu_count; i++)
        nvidia->gpus[i].status = failure;
}

/* NV_SUCCESS if any GPU is readable, or else why the first is not. */
static nv_status best_status(const struct nvidia *nvidia)
{
    for (size_t i = 0; i < nvidia->gpu_count; i++)
        if (nvidia->gpus[i].status == NV_SUCCESS)
            return NV_SUCCESS;
    return nvidia->gpus[0].status;
}

static void open_nvidia(struct discovery *found)
{
    struct nvidia *nvidia = found->state = calloc(1, sizeof *nvidia);
    if (!nvidia) {
        fail_out_of_memory(&found->reason);
        return;
    }
    nv_status status = find_through_driver(nvidia);
    if (status != NV_SUCCESS)
        find_unreadable(nvidia, status);
    if (nvidia->gpu_count > 0) {
        if (!nvidia_describe(nvidia, found)) {
            fail_out_of_memory(&found->reason);
            return;
        }
        nvidia_choose_visible(nvidia, found);
        status = best_status(nvidia);
    }
    if (status == NV_SUCCESS)
        return;
    fail(&found->reason, "no NVIDIA GPU can be read: %s", nv_cause(status));
    COPY_STRING(found->remedy.message, nv_remedy(status));
}

static void close_nvidia(struct discovery *found)
{
    struct nvidia *nvidia = found->state;
    if (!nvidia)
        return;
    nvml_close(&nvidia->nvml);
    free(nvidia->gpus);
    free(nvidia);
}

const struct source nvidia_source = {
    .name = "nvidia",
    .open = open_nvidia,
    .read = nvidia_read,
    .close = close_nvidia,
    .limits = &nvidia_limits,
};
