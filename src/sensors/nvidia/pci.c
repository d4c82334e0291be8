/* What the PCI bus says about the GPUs, with or without a driver. */
#include "sensors/nvidia/nvidia.h"

#include "sensors/sysfs.h"

#include <string.h>

void nvidia_scan_bus(struct nvidia *nvidia)
{
    struct pci_devices *bus = &nvidia->bus;
    pci_find_accelerators(PCI_VENDOR_NVIDIA, bus);
    if (bus->list.count > MAX_NVIDIA_GPUS)
        bus->list.count = MAX_NVIDIA_GPUS;
}

const struct pci_device *nvidia_on_bus(const struct nvidia *nvidia, const struct nvidia_gpu *gpu)
{
    for (size_t i = 0; i < nvidia->bus.list.count; i++)
        if (strcmp(nvidia->bus.list.items[i].address, gpu->pci_address) == 0)
            return &nvidia->bus.list.items[i];
    return NULL;
}

int nvidia_numa_node(const struct nvidia *nvidia, const struct nvidia_gpu *gpu)
{
    const struct pci_device *device = nvidia_on_bus(nvidia, gpu);
    double node = device ? sysfs_read_number(device->folder, "numa_node") : NAN;
    return node >= 0 && node < MAX_NVIDIA_GPUS ? (int)node : UNKNOWN_SOCKET;
}

size_t nvidia_pci_rank(const struct nvidia *nvidia, size_t index)
{
    size_t rank = 0;
    for (size_t i = 0; i < nvidia->gpu_count; i++) {
        /* Without every address, NVML's own order is the best guide. */
        if (!nvidia->gpus[i].pci_address[0])
            return index;
        int order = strcmp(nvidia->gpus[i].pci_address, nvidia->gpus[index].pci_address);
        rank += order < 0 || (order == 0 && i < index);
    }
    return rank;
}
