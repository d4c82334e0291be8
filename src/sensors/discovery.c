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

void discovery_add_visible(struct discovery *found, size_t sensor_index)
{
    size_t *slot = LIST_ADD(&found->visible);
    if (slot)
        *slot = sensor_index;
}

void discovery_set_absent(struct discovery *found, const char *reason, const char *remedy)
{
    COPY_STRING(found->reason.message, reason);
    COPY_STRING(found->remedy.message, remedy);
}

void discovery_close(struct discovery *found, const struct source *source)
{
    source->close(found);
    for (size_t i = 0; i < found->sensors.count; i++)
        notes_free(&found->sensors.items[i].notes);
    free(found->sensors.items);
    free(found->visible.items);
    notes_free(&found->notes);
    *found = (struct discovery){0};
}
