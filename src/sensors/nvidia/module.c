/* A superchip module is one Grace CPU and its GPUs: one Hopper, or two Blackwells. */
#include "sensors/nvidia/nvidia.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define BLACKWELL 100
/* Less than Grace draws at rest. A driver that ignores the scope gives the GPU's power twice. */
#define LEAST_REST_OF_MODULE_W 10
/* The limits of a GH200, GB200 and GB300 module are this far above their GPUs' together. */
#define LIMIT_ABOVE_GPUS_W 100
#define GH200_MODULE_RATED_W 1000

static unsigned gpus_per_module(const struct nvidia_gpu *gpu)
{
    return gpu->capability >= BLACKWELL ? 2 : 1;
}

static bool gives_module_power(struct nvidia_gpu *gpu)
{
    double module_w;
    double gpu_w;
    if (nvidia_measure(&gpu->module_meter, POWER_W, &module_w) != NV_SUCCESS)
        return false;
    nvidia_measure(&gpu->meter, POWER_W, &gpu_w);
    return !means_unknown(module_w) && module_w >= fmax(gpu_w, 0) + LEAST_REST_OF_MODULE_W;
}

bool nvidia_is_in_module(struct nvidia_gpu *gpu)
{
    if (gives_module_power(gpu))
        return true;
    gpu->module_meter.unsupported |= BIT(POWER_W);
    gpu->module_meter.answered = 0;
    /* With no answer, the name is the only sign that the counter is not the GPU's alone. */
    return strstr(gpu->name, "GH200") != NULL;
}

/* So it is reported of the GH200. With two GPUs, each is checked against its own power. */
bool nvidia_counts_module(const struct nvidia_gpu *gpu)
{
    return gpu->in_module && gpus_per_module(gpu) == 1;
}

/* A virtual machine may put every GPU on one node. */
static bool numa_tells_sockets(const struct nvidia *nvidia, const struct nvidia_gpu *gpu)
{
    int node = nvidia_numa_node(nvidia, gpu);
    size_t on_node = 0;
    for (size_t i = 0; i < nvidia->gpu_count; i++)
        on_node += nvidia->gpus[i].in_module && nvidia_numa_node(nvidia, &nvidia->gpus[i]) == node;
    return node != UNKNOWN_SOCKET && on_node <= gpus_per_module(gpu);
}

/* A scheduler may hide GPUs from NVML, but not from the bus. */
static bool has_hidden_gpus(const struct nvidia *nvidia)
{
    return nvidia->bus.list.count > nvidia->gpu_count;
}

/* The same for the GPUs of one module, whichever of them a process can see. */
static int module_number(const struct nvidia *nvidia, size_t index)
{
    const struct nvidia_gpu *gpu = &nvidia->gpus[index];
    if (numa_tells_sockets(nvidia, gpu))
        return nvidia_numa_node(nvidia, gpu);
    const struct pci_device *device = nvidia_on_bus(nvidia, gpu);
    size_t rank = device && has_hidden_gpus(nvidia) ? (size_t)(device - nvidia->bus.list.items)
                                                    : nvidia_pci_rank(nvidia, index);
    return (int)(rank / gpus_per_module(gpu));
}

static struct channel describe_module(const struct channel *inner, const struct nvidia_gpu *gpu,
                                      int number)
{
    double rated_w = gpus_per_module(gpu) * inner->rated_power_w + LIMIT_ABOVE_GPUS_W;
    struct channel channel = {
        .kind = KIND_MODULE,
        .shared = inner->shared,
        .power = inner->power,
        .instant = inner->instant,
        .rated_power_w = fmax(rated_w, GH200_MODULE_RATED_W),
    };
    snprintf(channel.id, sizeof channel.id, "%.32s:module", inner->id);
    snprintf(channel.name, sizeof channel.name, "%.80s module", inner->name);
    if (gpus_per_module(gpu) == 1)
        snprintf(channel.uid, sizeof channel.uid, "%.96s:module", inner->uid);
    else
        snprintf(channel.uid, sizeof channel.uid, "nvidia:module:%d", number);
    return channel;
}

static bool is_listed(const struct discovery *found, const char *uid)
{
    for (size_t i = 0; i < found->sensors.count; i++)
        if (strcmp(found->sensors.items[i].channel.uid, uid) == 0)
            return true;
    return false;
}

bool nvidia_add_module(struct nvidia *nvidia, size_t index, struct discovery *found)
{
    struct nvidia_gpu *gpu = &nvidia->gpus[index];
    struct sensor *inner = &found->sensors.items[gpu->sensor_index];
    int number = module_number(nvidia, index);
    bool is_socket = numa_tells_sockets(nvidia, gpu) || !has_hidden_gpus(nvidia);
    inner->socket = is_socket ? number : UNKNOWN_SOCKET;
    struct sensor module = {
        .channel = describe_module(&inner->channel, gpu, number),
        .device = &gpu->module_meter,
        .socket = inner->socket,
        .holds_several = gpus_per_module(gpu) > 1,
    };
    module.channel.shared |= module.holds_several && has_hidden_gpus(nvidia);
    if (nvidia_probe_energy(&module.channel, &gpu->module_meter, nvidia_counts_module(gpu)) !=
        NV_SUCCESS)
        return true;
    COPY_STRING(inner->channel.parent_uid, module.channel.uid);
    gpu->status = NV_SUCCESS;
    return is_listed(found, module.channel.uid) || LIST_APPEND(&found->sensors, module);
}
