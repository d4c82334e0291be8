/* What the files of the NVIDIA source share. */
#pragma once

#include "sensors/nvidia/driver.h"
#include "sensors/source.h"

#define MAX_NVIDIA_GPUS 128 /* each may have two of the MAX_CHANNELS */

/* The device behind one channel: a GPU, or the Grace-Hopper module around it. */
struct nvidia_meter {
    const struct nvml *nvml;
    nv_handle handle;
    unsigned scope;
    unsigned answered, unsupported; /* BIT(quantity), as the reads have found */
};

struct nvidia_gpu {
    struct nvidia_meter meter, module_meter;
    nv_status status;           /* why it cannot be read, if it cannot */
    char uuid[NV_STRING_BYTES]; /* "" where unknown */
    char name[NV_STRING_BYTES];
    char pci_address[32];
    bool split; /* by MIG */
    size_t sensor_index;
};

struct nvidia {
    struct nvml nvml;
    struct nvidia_gpu *gpus; /* in nvidia-smi's order */
    size_t gpu_count;
    bool count_is_guess;
};

extern const struct source nvidia_source;

/* read.c */
nv_status nvidia_measure(struct nvidia_meter *meter, enum quantity quantity, double *value);
const char *nvidia_read(void *device, unsigned wanted, struct sample *sample);

/* describe.c: adds the sensors of every GPU. False when memory runs out. */
bool nvidia_describe(struct nvidia *nvidia, struct discovery *found);

/* limit.c */
extern const struct limit_control nvidia_limits;

/* pci.c: counts the GPUs on the bus. `gpus` is NULL, or gets the addresses of MAX_NVIDIA_GPUS. */
size_t nvidia_scan_bus(struct nvidia_gpu *gpus);
/* The Grace socket whose module holds this GH200, or UNKNOWN_SOCKET. */
int nvidia_socket(const struct nvidia *nvidia, size_t index);
/* How many GPUs come before this one in PCI order. */
size_t nvidia_pci_rank(const struct nvidia *nvidia, size_t index);

/* selection.c: applies CUDA_VISIBLE_DEVICES. */
void nvidia_choose_visible(const struct nvidia *nvidia, struct discovery *found);
