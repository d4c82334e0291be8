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

/* The module that NVML tells of. */
static bool is_drivers_module(const struct sensor *sensor)
{
    return sensor->channel.kind == KIND_MODULE && sensor->reach == REACH_OWN;
}

static bool is_socket_rail(const struct sensor *sensor)
{
    return sensor->reach == REACH_SOCKET && sensor->channel.kind == KIND_CPU;
}

/*
 * A sensor can only be inside a wider one, so there are no loops. NVIDIA withdrew the Module rail
 * because it disagreed with NVML's module power, so the rail is the wider only where that is
 * absent.
 */
static int width(const struct sensor *sensor)
{
    if (is_drivers_module(sensor))
        return 2 * REACH_MODULE + (sensor->channel.quantities & BIT(POWER_W) ? 1 : -1);
    return 2 * (int)sensor->reach;
}

static bool covers(const struct sensor *outer, const struct sensor *inner)
{
    bool same_socket = outer->socket != UNKNOWN_SOCKET && outer->socket == inner->socket;
    if (outer->reach == REACH_PLATFORM)
        return (is_cpu_or_memory(inner) || inner->reach >= REACH_SOCKET) &&
               (outer->socket <= inner->socket || outer->socket <= 0);
    if (outer->reach == REACH_SOC)
        return inner->integrated;
    if ((is_module_rail(outer) && is_nvidia_root(inner)) ||
        (is_drivers_module(outer) && is_module_rail(inner)))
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

/* Each platform zone is named for the first of its sockets, so the later of two is the closer. */
static bool is_closer(const struct sensor *one, const struct sensor *other)
{
    return width(one) < width(other) || (width(one) == width(other) && one->socket > other->socket);
}

/* The narrowest sensor, short of a node meter, that contains this one. */
static const struct sensor *find_container(struct sensor *const *sensors, size_t count,
                                           const struct sensor *inner)
{
    const struct sensor *closest = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct sensor *outer = sensors[i];
        bool usable = outer->channel.quantities || outer->reach == REACH_PLATFORM;
        if (usable && width(outer) > width(inner) && covers(outer, inner) &&
            (!closest || is_closer(outer, closest)))
            closest = outer;
    }
    return closest;
}

typedef bool sensor_test(const struct sensor *sensor);

static size_t count_where(struct sensor *const *sensors, size_t count, sensor_test *matches,
                          int below_socket)
{
    size_t matching = 0;
    for (size_t i = 0; i < count; i++)
        matching += matches(sensors[i]) && (below_socket < 0 || sensors[i]->socket < below_socket);
    return matching;
}

/* The socket of the rail that has `rank` others before it. */
static int socket_of_rank(struct sensor *const *sensors, size_t count, sensor_test *is_rail,
                          size_t rank)
{
    for (size_t i = 0; i < count; i++)
        if (is_rail(sensors[i]) && count_where(sensors, count, is_rail, sensors[i]->socket) == rank)
            return sensors[i]->socket;
    return UNKNOWN_SOCKET;
}

static bool is_nvidia_module(const struct sensor *sensor)
{
    return is_nvidia_root(sensor) && is_drivers_module(sensor);
}

/* Where the kernel does not give a GPU's socket, PCI order does, provided every GPU is in sight. */
static void infer_sockets(struct sensor *const *sensors, size_t count)
{
    bool has_module_rails = count_where(sensors, count, is_module_rail, -1) > 0;
    sensor_test *is_rail = has_module_rails ? is_module_rail : is_socket_rail;
    sensor_test *overlaps = has_module_rails ? is_nvidia_root : is_nvidia_module;
    size_t rail_count = count_where(sensors, count, is_rail, -1);
    size_t gpu_count = count_where(sensors, count, overlaps, -1);
    size_t rank = 0;
    for (size_t i = 0; rail_count > 0 && rank < gpu_count && i < count; i++) {
        struct sensor *gpu = sensors[i];
        if (!overlaps(gpu))
            continue;
        if (gpu->socket == UNKNOWN_SOCKET && gpu_count % rail_count == 0)
            gpu->socket = socket_of_rank(sensors, count, is_rail, rank * rail_count / gpu_count);
        else if (gpu->socket == UNKNOWN_SOCKET)
            notes_add(&gpu->notes, NOTE_UNKNOWN_SOCKET,
                      "joules cannot tell which Grace socket this GPU belongs to, so the system's "
                      "total counts a part twice. Leave one view out with --sources.");
        rank++;
    }
}

static bool has_better(struct sensor *const *sensors, size_t count, const struct sensor *sensor)
{
    for (size_t i = 0; i < count; i++) {
        const struct channel *other = &sensors[i]->channel;
        if (other->kind == sensor->channel.kind && other->quantities && !other->fallback &&
            !sensors[i]->second_choice)
            return true;
    }
    return false;
}

void link_sensors(struct sensor *const *sensors, size_t count)
{
    infer_sockets(sensors, count);
    const struct sensor *node = best_node_meter(sensors, count);
    for (size_t i = 0; i < count; i++) {
        struct sensor *sensor = sensors[i];
        if (sensor->second_choice)
            sensor->channel.fallback = has_better(sensors, count, sensor);
        if (!is_root(sensor) || sensor == node || sensor->channel.remote)
            continue;
        const struct sensor *container = find_container(sensors, count, sensor);
        sensor->superseded = container && container->reach == REACH_SOC;
        if (container || node)
            COPY_STRING(sensor->channel.parent_uid, (container ? container : node)->channel.uid);
    }
}
