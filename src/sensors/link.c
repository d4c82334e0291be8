/* Containment between sources. Each source has already placed its own channels. */
#include "sensors/source.h"

#include "base/text.h"

#include <string.h>

static bool is_root(const struct sensor *sensor)
{
    return !sensor->channel.parent_uid[0];
}

static bool is_cpu_or_memory(const struct sensor *sensor)
{
    return sensor->channel.kind == KIND_CPU || sensor->channel.kind == KIND_MEMORY;
}

/* NVML's GPU, or NVML's view of the module around it. No other vendor's GPU is in a superchip. */
static bool is_nvidia_root(const struct sensor *sensor)
{
    return is_root(sensor) && strncmp(sensor->channel.id, "nvidia:", strlen("nvidia:")) == 0;
}

static bool is_module_rail(const struct sensor *sensor)
{
    return sensor->reach == REACH_MODULE;
}

/*
 * A sensor can only be inside a wider one, so there are no loops. NVML's view of a module comes
 * between a socket and the Module rail.
 */
static int width(const struct sensor *sensor)
{
    if (sensor->channel.kind == KIND_MODULE && !is_module_rail(sensor))
        return 2 * REACH_MODULE - 1;
    return 2 * (int)sensor->reach;
}

static bool covers(const struct sensor *outer, const struct sensor *inner)
{
    bool same_socket = outer->socket != UNKNOWN_SOCKET && outer->socket == inner->socket;
    if (outer->reach == REACH_PLATFORM)
        return is_cpu_or_memory(inner) || inner->reach >= REACH_SOCKET;
    if (is_module_rail(outer) && is_nvidia_root(inner))
        return same_socket;
    bool covers_socket = outer->reach >= REACH_SOCKET || outer->channel.kind == KIND_MODULE;
    return covers_socket && same_socket && is_cpu_or_memory(inner);
}

/* Of several meters for the whole node, the best stands for it and holds the others. */
static const struct sensor *best_node_meter(struct sensor *const *sensors, size_t count)
{
    const struct sensor *best = NULL;
    for (size_t i = 0; i < count; i++)
        if (sensors[i]->reach >= REACH_SUPPLY && (!best || sensors[i]->reach > best->reach))
            best = sensors[i];
    return best;
}

/* Of two platform meters, the second goes under the first. */
static bool is_wider(struct sensor *const *sensors, size_t outer, size_t inner)
{
    int excess = width(sensors[outer]) - width(sensors[inner]);
    return excess > 0 || (excess == 0 && outer < inner && sensors[outer]->reach == REACH_PLATFORM);
}

/* The narrowest sensor, short of a node meter, that contains this one. */
static const struct sensor *find_container(struct sensor *const *sensors, size_t count,
                                           size_t inner)
{
    const struct sensor *narrowest = NULL;
    for (size_t outer = 0; outer < count; outer++) {
        const struct sensor *candidate = sensors[outer];
        if (candidate->channel.quantities && is_wider(sensors, outer, inner) &&
            covers(candidate, sensors[inner]) &&
            (!narrowest || width(candidate) < width(narrowest)))
            narrowest = candidate;
    }
    return narrowest;
}

static size_t count_where(struct sensor *const *sensors, size_t count,
                          bool (*matches)(const struct sensor *), int below_socket)
{
    size_t matching = 0;
    for (size_t i = 0; i < count; i++)
        matching += matches(sensors[i]) && (below_socket < 0 || sensors[i]->socket < below_socket);
    return matching;
}

/* The socket of the Module rail that has `rank` others before it. */
static int socket_of_rank(struct sensor *const *sensors, size_t count, size_t rank)
{
    for (size_t i = 0; i < count; i++)
        if (is_module_rail(sensors[i]) &&
            count_where(sensors, count, is_module_rail, sensors[i]->socket) == rank)
            return sensors[i]->socket;
    return UNKNOWN_SOCKET;
}

/* Where the kernel does not give a GPU's socket, PCI order does, provided every GPU is in sight. */
static void infer_sockets(struct sensor *const *sensors, size_t count)
{
    size_t rail_count = count_where(sensors, count, is_module_rail, -1);
    size_t gpu_count = count_where(sensors, count, is_nvidia_root, -1);
    size_t rank = 0;
    for (size_t i = 0; rail_count > 0 && rank < gpu_count && i < count; i++) {
        struct sensor *gpu = sensors[i];
        if (!is_nvidia_root(gpu))
            continue;
        if (gpu->socket == UNKNOWN_SOCKET && gpu_count % rail_count == 0)
            gpu->socket = socket_of_rank(sensors, count, rank * rail_count / gpu_count);
        else if (gpu->socket == UNKNOWN_SOCKET)
            notes_add(&gpu->notes, "unknown_socket",
                      "joules cannot tell which Grace module holds this GPU, so the system's total "
                      "counts it twice. Leave one view out with --sources.");
        rank++;
    }
}

void link_sensors(struct sensor *const *sensors, size_t count)
{
    infer_sockets(sensors, count);
    const struct sensor *node = best_node_meter(sensors, count);
    for (size_t i = 0; i < count; i++) {
        if (!is_root(sensors[i]) || sensors[i] == node || sensors[i]->channel.remote)
            continue;
        const struct sensor *container = find_container(sensors, count, i);
        if (container || node)
            COPY_STRING(sensors[i]->channel.parent_uid,
                        (container ? container : node)->channel.uid);
    }
}
