/* What the PCI bus says about the GPUs, with or without a driver. */
#include "sensors/nvidia/nvidia.h"

#include "base/text.h"
#include "sensors/sysfs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define DEVICES "bus/pci/devices/"
#define NVIDIA_VENDOR "0x10de"
#define DISPLAY_CLASS "0x03"

static bool file_starts_with(const char *folder, const char *file, const char *start)
{
    char text[32];
    return sysfs_read_text(folder, file, text, sizeof text) &&
           strncmp(text, start, strlen(start)) == 0;
}

/* One that is bound to vfio-pci belongs to a virtual machine. */
static bool is_gpu_of_this_host(const char *folder)
{
    return file_starts_with(folder, "vendor", NVIDIA_VENDOR) &&
           file_starts_with(folder, "class", DISPLAY_CLASS) &&
           !file_starts_with(folder, "uevent", "DRIVER=vfio-pci");
}

static double read_numa_node(const struct nvidia_gpu *gpu)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, DEVICES "%s", gpu->pci_address);
    glob_t folders;
    sysfs_find(pattern, &folders);
    double node = folders.gl_pathc ? sysfs_read_number(folders.gl_pathv[0], "numa_node") : NAN;
    globfree(&folders);
    return node;
}

size_t nvidia_scan_bus(struct nvidia_gpu *gpus)
{
    size_t count = 0;
    glob_t folders;
    sysfs_find(DEVICES "*", &folders);
    for (size_t i = 0; i < folders.gl_pathc && count < MAX_NVIDIA_GPUS; i++) {
        if (!is_gpu_of_this_host(folders.gl_pathv[i]))
            continue;
        if (gpus)
            COPY_STRING(gpus[count].pci_address, strrchr(folders.gl_pathv[i], '/') + 1);
        count++;
    }
    globfree(&folders);
    return count;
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

int nvidia_socket(const struct nvidia *nvidia, size_t index)
{
    double node = read_numa_node(&nvidia->gpus[index]);
    if (node >= 0 && node < MAX_NVIDIA_GPUS)
        return (int)node;
    /* A scheduler may hide GPUs from NVML, and then the order of the rest says nothing. */
    if (nvidia_scan_bus(NULL) > nvidia->gpu_count)
        return UNKNOWN_SOCKET;
    return (int)nvidia_pci_rank(nvidia, index);
}
