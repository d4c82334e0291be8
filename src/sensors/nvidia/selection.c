/* Which GPUs CUDA shows the job, and in what order. NVML itself ignores CUDA's variables. */
#include "sensors/nvidia/nvidia.h"

#include "sensors/visible.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SLICE_PREFIX "MIG-"
#define GPU_PREFIX "GPU-"

/* The GPUs as CUDA numbers them. It skips forbidden ones, so those come last. */
struct numbering {
    const struct nvidia_gpu *gpus[MAX_NVIDIA_GPUS];
    const char *uuids[MAX_NVIDIA_GPUS];
    bool chosen[MAX_NVIDIA_GPUS];
    size_t count, permitted_count;
    bool count_is_guess;
};

static bool starts_with(const char *string, const char *start)
{
    return strncasecmp(string, start, strlen(start)) == 0;
}

static bool is_forbidden(const struct nvidia_gpu *gpu)
{
    return !gpu->meter.handle && nv_is_refusal(gpu->status);
}

static void number_gpus(const struct nvidia *nvidia, struct numbering *numbering)
{
    const struct nvidia_gpu *by_address[MAX_NVIDIA_GPUS] = {0};
    for (size_t i = 0; i < nvidia->gpu_count; i++)
        by_address[nvidia_pci_rank(nvidia, i)] = &nvidia->gpus[i];
    for (size_t i = 0; i < nvidia->gpu_count; i++)
        if (!is_forbidden(by_address[i]))
            numbering->gpus[numbering->count++] = by_address[i];
    numbering->permitted_count = numbering->count;
    for (size_t i = 0; i < nvidia->gpu_count; i++)
        if (is_forbidden(by_address[i]))
            numbering->gpus[numbering->count++] = by_address[i];
    for (size_t i = 0; i < numbering->count; i++)
        numbering->uuids[i] = numbering->gpus[i]->uuid;
    numbering->count_is_guess = nvidia->count_is_guess;
}

static bool has_slice(const struct nvidia_gpu *gpu, const char *prefix)
{
    const struct nvml *nvml = gpu->meter.nvml;
    unsigned count = 0;
    if (!gpu->split || NV_CALL(nvml, slice_count, gpu->meter.handle, &count) != NV_SUCCESS)
        return false;
    for (unsigned i = 0; i < count; i++) {
        nv_handle slice = NULL;
        char uuid[NV_STRING_BYTES];
        if (NV_CALL(nvml, slice_handle, gpu->meter.handle, i, &slice) == NV_SUCCESS &&
            NV_CALL(nvml, uuid, slice, uuid, sizeof uuid) == NV_SUCCESS &&
            starts_with(uuid, prefix))
            return true;
    }
    return false;
}

/* MIG-<the slice's UUID>, or the older MIG-<the GPU's UUID>/<instance>/<compute instance>. */
static int find_slice_owner(const struct numbering *numbering, struct visible_entry entry)
{
    char *gpu_uuid = entry.text + strlen(SLICE_PREFIX);
    if (starts_with(gpu_uuid, GPU_PREFIX)) {
        gpu_uuid[strcspn(gpu_uuid, "/")] = '\0';
        return visible_uuid(gpu_uuid, numbering->uuids, numbering->count);
    }
    int owner = NO_DEVICE;
    for (size_t i = 0; i < numbering->count; i++) {
        if (!has_slice(numbering->gpus[i], entry.text))
            continue;
        if (owner != NO_DEVICE)
            return NO_DEVICE;
        owner = (int)i;
    }
    return owner;
}

/* A UUID that matches nothing may be that of a GPU which would not tell us its own. */
static int find_nameless(const struct numbering *numbering)
{
    int last = NO_DEVICE;
    for (size_t i = 0; i < numbering->count; i++) {
        if (numbering->uuids[i][0])
            continue;
        last = (int)i;
        if (!numbering->chosen[i])
            break;
    }
    return last;
}

static int find_gpu(const struct numbering *numbering, const struct visible_entry *entry)
{
    int index = visible_index(entry->text);
    if (index != NO_DEVICE && numbering->count_is_guess)
        index = 0;
    if (index != NO_DEVICE)
        return (size_t)index < numbering->count ? index : NO_DEVICE;
    if (starts_with(entry->text, SLICE_PREFIX))
        index = find_slice_owner(numbering, *entry);
    else if (starts_with(entry->text, GPU_PREFIX))
        index = visible_uuid(entry->text, numbering->uuids, numbering->count);
    else
        return NO_DEVICE;
    return index == NO_DEVICE ? find_nameless(numbering) : index;
}

/* Returns whether any GPU was named by its index. */
static bool choose_listed(struct numbering *numbering, const char *list, struct discovery *found)
{
    bool by_index = false;
    struct visible_entry entry;
    while (visible_next(&list, &entry)) {
        int index = find_gpu(numbering, &entry);
        if (index == NO_DEVICE) {
            /* These two are how people and Slurm ask for no GPU. */
            if (strcmp(entry.text, "-1") != 0 && strcmp(entry.text, "NoDevFiles") != 0)
                notes_add(&found->notes, NOTE_VISIBLE_DEVICES,
                          "'%s' in CUDA_VISIBLE_DEVICES does not name one NVIDIA GPU, so it and "
                          "the entries after it are left out, as CUDA does. nvidia-smi -L lists "
                          "the GPUs.",
                          entry.text);
            break;
        }
        by_index = by_index || visible_index(entry.text) != NO_DEVICE;
        if (!numbering->chosen[index] || starts_with(entry.text, SLICE_PREFIX))
            discovery_add_visible(found, numbering->gpus[index]->sensor_index);
        numbering->chosen[index] = true;
    }
    return by_index;
}

static void choose_all(const struct numbering *numbering, struct discovery *found)
{
    for (size_t i = 0; i < numbering->count; i++) {
        const struct nvidia_gpu *gpu = numbering->gpus[i];
        if (!is_forbidden(gpu) || numbering->permitted_count == 0)
            discovery_add_visible(found, gpu->sensor_index);
        else
            notes_add(&found->notes, NOTE_FORBIDDEN_GPU, "%s is left out: %s. %s",
                      found->sensors.items[gpu->sensor_index].channel.id, nv_cause(gpu->status),
                      nv_remedy(gpu->status));
    }
}

/* Why CUDA may not number the GPUs in PCI order, or NULL. */
static const char *why_order_may_differ(const struct numbering *numbering)
{
    const char *order = getenv("CUDA_DEVICE_ORDER");
    bool fastest_first = !order || strcmp(order, "PCI_BUS_ID") != 0;
    size_t named_count = 0;
    for (size_t i = 0; i < numbering->permitted_count; i++) {
        if (numbering->gpus[i]->status == NV_SUSPENDED)
            return NULL; /* asked again when it wakes */
        named_count += numbering->uuids[i][0] != '\0';
    }
    if (named_count == 0 || numbering->permitted_count < 2)
        return NULL;
    if (named_count < numbering->permitted_count)
        return "CUDA may skip a GPU that has failed. Put UUIDs in CUDA_VISIBLE_DEVICES";
    for (size_t i = 0; i < numbering->permitted_count; i++)
        if (numbering->gpus[i]->split)
            return "under MIG, CUDA numbers the slices. Put UUIDs in CUDA_VISIBLE_DEVICES";
    for (size_t i = 1; fastest_first && i < numbering->permitted_count; i++)
        if (strcmp(numbering->gpus[i]->name, numbering->gpus[0]->name) != 0)
            return "they are of different models, and CUDA puts the fastest first. Set "
                   "CUDA_DEVICE_ORDER=PCI_BUS_ID, or put UUIDs in CUDA_VISIBLE_DEVICES";
    return NULL;
}

void nvidia_choose_visible(const struct nvidia *nvidia, struct discovery *found)
{
    struct numbering numbering = {0};
    number_gpus(nvidia, &numbering);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (list)
        found->hidden_by = "CUDA_VISIBLE_DEVICES";
    else
        choose_all(&numbering, found);
    bool by_index = !list || choose_listed(&numbering, list, found);
    const char *cause = by_index ? why_order_may_differ(&numbering) : NULL;
    if (cause)
        notes_add(&found->notes, NOTE_DEVICE_ORDER,
                  "The GPUs are numbered in PCI order, which may not be CUDA's: %s.", cause);
}
