#include "sensors/amd/kfd.h"

#include "base/text.h"
#include "sensors/sysfs.h"
#include "sensors/visible.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A whole GPU, a die or a partition. */
struct gpus {
    size_t count;
    struct gpu {
        size_t device;
        char uuid[24];
    } items[AMD_MAX_GPUS];
};

/* `properties` starts with a newline, and has a "name value" line for each. */
static uint64_t property(const char *properties, const char *name)
{
    char key[32];
    snprintf(key, sizeof key, "\n%s ", name);
    const char *line = strstr(properties, key);
    return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

static void add_gpu(struct gpus *gpus, size_t device, uint64_t unique_id)
{
    if (gpus->count == AMD_MAX_GPUS)
        return;
    struct gpu *gpu = &gpus->items[gpus->count++];
    *gpu = (struct gpu){.device = device};
    if (unique_id)
        snprintf(gpu->uuid, sizeof gpu->uuid, "GPU-%016" PRIx64, unique_id);
}

/* False if it is a CPU, or a GPU that cannot be matched. One that a cgroup denies is skipped. */
static bool add_node(const char *folder, const struct amd_devices *devices, struct gpus *gpus)
{
    char properties[4096] = "\n";
    if (!sysfs_read_text(folder, "properties", properties + 1, sizeof properties - 1))
        return errno == EPERM || errno == EACCES;
    int64_t address = amd_address((int64_t)(property(properties, "domain") & INT32_MAX),
                                  (int64_t)(property(properties, "location_id") & UINT16_MAX));
    for (size_t i = 0; address != 0 && i < devices->list.count; i++) {
        if (devices->list.items[i].address == address) {
            add_gpu(gpus, i, property(properties, "unique_id"));
            return true;
        }
    }
    return false;
}

static bool list_in_kfd_order(const struct amd_devices *devices, struct gpus *gpus)
{
    bool known = false;
    glob_t nodes;
    sysfs_find("class/kfd/kfd/topology/nodes/*", &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++)
        known |= add_node(nodes.gl_pathv[i], devices, gpus);
    globfree(&nodes);
    return known;
}

static void list_in_pci_order(const struct amd_devices *devices, struct gpus *gpus)
{
    for (size_t i = 0; i < devices->list.count; i++) {
        const struct amd_device *device = &devices->list.items[i];
        char serial[24];
        sysfs_read_text(device->folder, "unique_id", serial, sizeof serial);
        unsigned parts = device->family == AMD_MI250 ? 1 : device->gpu_count;
        for (unsigned part = 0; part < parts; part++)
            add_gpu(gpus, i, part == 0 ? strtoull(serial, NULL, 16) : 0);
    }
}

static void apply_list(const char *list, bool ends_at_repeat, struct gpus *gpus)
{
    const struct gpus before = *gpus;
    const char *uuids[AMD_MAX_GPUS];
    size_t chosen[AMD_MAX_GPUS];
    for (size_t i = 0; i < before.count; i++)
        uuids[i] = before.items[i].uuid;
    gpus->count = visible_select(list, ends_at_repeat, uuids, before.count, chosen);
    for (size_t i = 0; i < gpus->count; i++)
        gpus->items[i] = before.items[chosen[i]];
}

size_t amd_visible_gpus(const struct amd_devices *devices, size_t visible[AMD_MAX_GPUS],
                        struct notes *notes)
{
    const char *rocr_list = getenv("ROCR_VISIBLE_DEVICES");
    const char *hip_list = getenv("HIP_VISIBLE_DEVICES");
    if (!hip_list)
        hip_list = getenv("CUDA_VISIBLE_DEVICES");

    struct gpus gpus = {0};
    if (!list_in_kfd_order(devices, &gpus)) {
        list_in_pci_order(devices, &gpus);
        if (devices->list.count > 1 && ((rocr_list && *rocr_list) || (hip_list && *hip_list)))
            notes_add(notes, "device_order",
                      "/sys/class/kfd does not give HIP's order of the AMD GPUs, so PCI order is "
                      "assumed. Check that the right ones were measured, or name them with "
                      "--devices.");
    }
    /* ROCr ends its list at a repeat, where HIP passes over one. */
    apply_list(rocr_list, true, &gpus);
    apply_list(hip_list, false, &gpus);
    for (size_t i = 0; i < gpus.count; i++)
        visible[i] = gpus.items[i].device;
    return gpus.count;
}
