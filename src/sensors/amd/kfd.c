#include "sensors/amd/kfd.h"

#include "base/text.h"
#include "sensors/render_node.h"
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
        bool withheld; /* its render node is not this process's */
    } items[AMD_MAX_GPUS];
    size_t denied_count; /* of the nodes that a device cgroup does not let us read */
};

/* `properties` starts with a newline, and has a "name value" line for each. */
static uint64_t property(const char *properties, const char *name)
{
    char key[32];
    snprintf(key, sizeof key, "\n%s ", name);
    const char *line = strstr(properties, key);
    return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

static void add_gpu(struct gpus *gpus, size_t device, uint64_t unique_id, bool withheld)
{
    if (gpus->count == AMD_MAX_GPUS)
        return;
    struct gpu *gpu = &gpus->items[gpus->count++];
    *gpu = (struct gpu){.device = device, .withheld = withheld};
    if (unique_id)
        snprintf(gpu->uuid, sizeof gpu->uuid, "GPU-%016" PRIx64, unique_id);
}

static void add_to_card(struct kfd_nodes *nodes, const char *folder, const char *properties)
{
    double gpu_id = sysfs_read_number(folder, "gpu_id");
    uint64_t simds_per_unit = property(properties, "simd_per_cu");
    if (!(gpu_id > 0 && gpu_id <= UINT_MAX) || nodes->count == COUNT_OF(nodes->gpu_ids))
        return;
    nodes->gpu_ids[nodes->count++] = (unsigned)gpu_id;
    if (simds_per_unit > 0)
        nodes->unit_count += (unsigned)(property(properties, "simd_count") / simds_per_unit);
}

/* A CPU's node matches no device. */
static void add_node(const char *folder, struct amd_devices *devices, struct gpus *gpus)
{
    char properties[4096] = "\n";
    if (!sysfs_read_text(folder, "properties", properties + 1, sizeof properties - 1)) {
        gpus->denied_count += errno == EPERM || errno == EACCES;
        return;
    }
    int64_t address = amd_address((int64_t)(property(properties, "domain") & INT32_MAX),
                                  (int64_t)(property(properties, "location_id") & UINT16_MAX));
    long minor = (long)(property(properties, "drm_render_minor") & INT32_MAX);
    struct amd_device *items = devices->list.items;
    for (size_t i = 0; address != 0 && i < devices->list.count; i++) {
        if (items[i].address != address)
            continue;
        add_gpu(gpus, i, property(properties, "unique_id"), render_node_is_withheld(minor));
        add_to_card(&items[items[i].card].kfd_nodes, folder, properties);
    }
}

static bool list_in_kfd_order(struct amd_devices *devices, struct gpus *gpus)
{
    glob_t nodes;
    sysfs_find("class/kfd/kfd/topology/nodes/*", &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++)
        add_node(nodes.gl_pathv[i], devices, gpus);
    globfree(&nodes);
    return gpus->count + gpus->denied_count > 0;
}

/* A denied node does not say whose it is, but a machine's cards are divided alike. */
static void count_partitions(struct amd_devices *devices, const struct gpus *gpus)
{
    size_t card_count = devices->list.count;
    for (size_t i = 0; i < card_count; i++) {
        struct amd_device *device = &devices->list.items[i];
        size_t count = 0;
        for (size_t node = 0; node < gpus->count; node++)
            count += gpus->items[node].device == i;
        size_t each = (gpus->count + gpus->denied_count + card_count - 1) / card_count;
        if (device->has_partition_per_die && gpus->denied_count > 0 && each > count)
            count = each;
        if (device->has_partition_per_die || count > device->gpu_count)
            device->gpu_count = (unsigned)count;
    }
}

static void drop_withheld(struct gpus *gpus)
{
    size_t kept = 0;
    for (size_t i = 0; i < gpus->count; i++)
        if (!gpus->items[i].withheld)
            gpus->items[kept++] = gpus->items[i];
    gpus->count = kept;
}

static void list_in_pci_order(const struct amd_devices *devices, struct gpus *gpus)
{
    for (size_t i = 0; i < devices->list.count; i++) {
        const struct amd_device *device = &devices->list.items[i];
        char serial[24];
        sysfs_read_text(device->folder, "unique_id", serial, sizeof serial);
        unsigned parts = device->family == AMD_MI250 ? 1 : device->gpu_count;
        for (unsigned part = 0; part < parts; part++)
            add_gpu(gpus, i, part == 0 ? strtoull(serial, NULL, 16) : 0, false);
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

static void apply_variable(const char *name, bool ends_at_repeat, struct gpus *gpus,
                           struct discovery *found)
{
    if (gpus->count > 0 && getenv(name))
        found->hidden_by = name;
    apply_list(getenv(name), ends_at_repeat, gpus);
}

static bool names_some(const char *variable)
{
    const char *list = getenv(variable);
    return list && *list;
}

size_t amd_visible_gpus(struct amd_devices *devices, size_t visible[AMD_MAX_GPUS],
                        struct discovery *found)
{
    const char *rocr = "ROCR_VISIBLE_DEVICES";
    const char *hip =
        getenv("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
    struct gpus gpus = {0};
    if (list_in_kfd_order(devices, &gpus)) {
        count_partitions(devices, &gpus);
        drop_withheld(&gpus);
    } else {
        list_in_pci_order(devices, &gpus);
        if (devices->list.count > 1 && (names_some(rocr) || names_some(hip)))
            notes_add(&found->notes, NOTE_DEVICE_ORDER,
                      "/sys/class/kfd does not give HIP's order of the AMD GPUs, so PCI order is "
                      "assumed. Check that the right ones were measured, or name them with "
                      "--devices.");
    }
    /* ROCr ends its list at a repeat, where HIP passes over one. */
    apply_variable(rocr, true, &gpus, found);
    apply_variable(hip, false, &gpus, found);
    for (size_t i = 0; i < gpus.count; i++)
        visible[i] = gpus.items[i].device;
    return gpus.count;
}
