/* The devices that a log's rows are about, and the channels of each. */
#pragma once

#include "base/names.h"
#include "formats/logs/rows/channel_builder.h"
#include "formats/logs/rows/round_robin.h"

/* Zero it and set `round_robin` to begin. */
struct devices {
    struct round_robin round_robin;
    struct names keys;                        /* what tells each device's rows from the others' */
    LIST(size_t) builder_of;                  /* by device, then by the layout's sensor */
    LIST(struct channel_builder) builders;    /* in the order of their channels */
    size_t current, first_sensor;             /* the row's device, and its place in builder_of */
    int64_t round, last_rounds[MAX_CHANNELS]; /* for a log with no times */
};

void devices_free(struct devices *devices);

/* Begins a pass over the rows. */
void devices_restart(struct devices *devices);

/* Makes the row's device the current one, added if it is new. False if that cannot be told. */
bool devices_find(struct devices *devices, const struct row_reader *rows);

/* Counts the rounds of rows: one ends when a device has its second row. */
int64_t devices_count_round(struct devices *devices);

/* Of one of the layout's sensors, on the current device. */
static inline struct channel_builder *devices_builder(const struct devices *devices, size_t sensor)
{
    return &devices->builders.items[devices->builder_of.items[devices->first_sensor + sensor]];
}

/* Gives ids, uids and parents to the channels from `first` on. */
void devices_name_channels(struct devices *devices, size_t first);

/* The host that every channel is of, or "". */
const char *devices_common_host(const struct devices *devices);
