/* The devices that a log's rows are about, and the channels of each. */
#pragma once

#include "base/names.h"
#include "formats/logs/rows/channel_builder.h"
#include "formats/logs/rows/round_robin.h"

/* Zero it and set `round_robin` to begin. */
struct devices {
    struct round_robin round_robin;
    struct names keys; /* what tells each device's rows from the others' */
    struct channel_builder builders[MAX_CHANNELS]; /* in the order of their channels */
    size_t builder_count;
    /* By device, the one too many included, and then by the layout's sensor. */
    struct channel_builder *builder_of[MAX_CHANNELS + 1][MAX_MEASURES];
    size_t current;    /* the row's device */
    size_t own_sensor; /* one that is each device's own, rather than its host's */
};

void devices_free(struct devices *devices);

/* Makes the row's device the current one, added if it is new. False if that cannot be told. */
bool devices_find(struct devices *devices, const struct row_reader *rows);

/* Of one of the layout's sensors, on the current device. */
static inline struct channel_builder *devices_builder(const struct devices *devices, size_t sensor)
{
    return devices->builder_of[devices->current][sensor];
}

/* Gives ids, uids and parents to the channels from `first` on. */
void devices_name_channels(struct devices *devices, size_t first);

/* The host that every channel is of, or "". */
const char *devices_common_host(const struct devices *devices);
