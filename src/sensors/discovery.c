#include "sensors/source.h"

#include "base/text.h"

#include <stdlib.h>

struct sensor *discovery_add_sensor(struct discovery *found, enum kind kind)
{
    struct sensor *sensor = LIST_ADD(&found->sensors);
    if (sensor) {
        sensor->channel.kind = kind;
        sensor->socket = UNKNOWN_SOCKET;
    }
    return sensor;
}

struct sensor *discovery_add_device(struct discovery *found, enum kind kind, size_t device_bytes)
{
    void *device = calloc(1, device_bytes);
    struct sensor *sensor = device ? discovery_add_sensor(found, kind) : NULL;
    if (sensor)
        sensor->device = device;
    else
        free(device);
    return sensor;
}

void discovery_free_devices(struct discovery *found)
{
    for (size_t i = 0; i < found->sensors.count; i++)
        free(found->sensors.items[i].device);
}

void discovery_add_visible(struct discovery *found, size_t sensor_index)
{
    size_t *slot = LIST_ADD(&found->visible);
    if (slot)
        *slot = sensor_index;
}

bool discovery_is_readable(const struct discovery *found)
{
    for (size_t i = 0; i < found->sensors.count; i++)
        if (found->sensors.items[i].channel.quantities & ENERGY_QUANTITIES)
            return true;
    return false;
}

void discovery_set_absent(struct discovery *found, const char *reason, const char *remedy)
{
    COPY_STRING(found->reason.message, reason);
    COPY_STRING(found->remedy.message, remedy);
}

void discovery_close(struct discovery *found, const struct source *source)
{
    source->close(found);
    discovery_free(found);
}

void discovery_free(struct discovery *found)
{
    for (size_t i = 0; i < found->sensors.count; i++)
        notes_free(&found->sensors.items[i].notes);
    free(found->sensors.items);
    free(found->visible.items);
    notes_free(&found->notes);
    *found = (struct discovery){0};
}
