/* AMD's cards, and the GPUs that HIP sees in them. A card has one sensor, however it is divided. */
#pragma once

#include "base/array.h"
#include "sensors/amd/family.h"
#include "sensors/amd/kfd_nodes.h"

#include <limits.h>
#include <stdint.h>

#define NO_ADDRESS (-1)

/* One PCI device, or all the functions of one. */
struct amd_device {
    char folder[PATH_MAX]; /* class/drm/cardN/device */
    char uid[32], name[64];
    int64_t address; /* domain, bus and device, as amd_address() packs them */
    enum amd_family family;
    size_t card;        /* the device whose sensor covers it: itself, or an MI250's first die */
    unsigned gpu_count; /* of a card: its dies or partitions */
    struct kfd_nodes kfd_nodes; /* of a card */
    bool has_partition_per_die; /* CPX mode, where only KFD's topology tells how many there are */
};

struct amd_devices {
    LIST(struct amd_device) list;
};

/* The function is left out, since a partition's number may stand there. */
static inline int64_t amd_address(int64_t domain, int64_t bus_device_function)
{
    return domain << 16 | (bus_device_function & 0xfff8);
}

/* In PCI order, as AMD's tools number them. */
void amd_find_devices(struct amd_devices *devices);

/* The CPU socket that an APU is, or else its PCI domain: each MI300A of a node has its own. */
int amd_apu_socket(const struct amd_device *device);
