/* Who uses an AMD GPU. ROCm's work shows only in KFD's files, and other work only in fdinfo. */
#include "sensors/amd/gpu.h"

#include "base/clock.h"
#include "sensors/pci.h"
#include "sensors/sysfs.h"
#include "sensors/use.h"

#include <math.h>
#include <stdio.h>

/*
 * A judgement. Occupancy is one moment's count of waves in flight, so it misses pauses, and a
 * kernel with few waves keeps the GPU busy at a low one.
 */
#define OCCUPANCY_ERROR_PERCENT 50

#define HIDDEN_OBSTACLE "some of the card's dies or partitions are hidden from this process"

/* KFD lists a process under every GPU that it may use. A compute queue always has some VRAM. */
static bool holds(const char *processes, int32_t pid, unsigned gpu_id)
{
    char file[48];
    char bytes[24];
    snprintf(file, sizeof file, "%d/vram_%u", pid, gpu_id);
    return sysfs_read_text(processes, file, bytes, sizeof bytes) && strcmp(bytes, "0") != 0;
}

/* NaN where the driver has no such file, as on RDNA. */
static double occupied_units(const char *processes, int32_t pid, unsigned gpu_id)
{
    char file[64];
    snprintf(file, sizeof file, "%d/stats_%u/cu_occupancy", pid, gpu_id);
    double units = sysfs_read_number(processes, file);
    return units >= 0 ? units : NAN;
}

static void add_process(const struct amd_gpu *gpu, int32_t pid, struct device_use *use)
{
    const struct kfd_nodes *nodes = &gpu->kfd_nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        if (!holds(gpu->kfd_processes, pid, nodes->gpu_ids[i]))
            continue;
        double units = occupied_units(gpu->kfd_processes, pid, nodes->gpu_ids[i]);
        /* It has exited between the two reads. */
        if (isnan(units) && !holds(gpu->kfd_processes, pid, nodes->gpu_ids[i]))
            continue;
        struct process_use *row = use_row(use, pid);
        if (!row)
            return;
        row->holds = true;
        use->busy_unknown |= isnan(units) || nodes->unit_count == 0;
        use->error_percent = fmax(use->error_percent, OCCUPANCY_ERROR_PERCENT);
        if (!use->busy_unknown)
            row->busy_percent = fmin(row->busy_percent + 100 * units / nodes->unit_count, 100);
    }
}

struct kfd_listing {
    const struct amd_gpu *gpu;
    struct device_use *use;
};

static void add_listed_process(void *self, const struct numbered_entry *entry)
{
    const struct kfd_listing *listing = self;
    if (is_pid(entry->number))
        add_process(listing->gpu, entry->number, listing->use);
}

static bool add_kfd_use(const struct amd_gpu *gpu, struct device_use *use)
{
    return gpu->kfd_nodes.count > 0 && sysfs_each_number(gpu->kfd_processes, add_listed_process,
                                                         &(struct kfd_listing){gpu, use});
}

bool amd_gpu_read_use(void *device, struct device_use *use)
{
    struct amd_gpu *gpu = device;
    if (pci_is_suspended(gpu->folder))
        return false;
    bool has_drm = drm_clients_add_use(&gpu->drm_clients, monotonic_ns(), use);
    bool has_kfd = add_kfd_use(gpu, use);
    if (has_kfd && gpu->kfd_nodes.count < gpu->part_count)
        use_set_unknown(use, HIDDEN_OBSTACLE);
    else if (use->busy_unknown)
        use_set_unknown(use, NULL);
    return has_drm || has_kfd;
}
