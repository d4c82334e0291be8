/* The devices that a log's rows speak of, and the series of each. */
#pragma once

#include "base/names.h"
#include "formats/logs/series.h"
#include "formats/logs/turns.h"

/* Zero it and set `turns` to begin. */
struct devices {
    struct turns turns;
    struct names keys;                        /* what tells each device's rows from the others' */
    LIST(size_t) series_of;                   /* by device, then by the layout's sensor */
    LIST(struct series) series;               /* in the order of their channels */
    size_t latest;                            /* the device of the row before */
    int64_t round, last_rounds[MAX_CHANNELS]; /* for a log with no times */
};

void devices_free(struct devices *devices);

/* Begins a pass over the rows. */
void devices_restart(struct devices *devices);

/* The current row's device, added if it is new. -1 if that cannot be told, and on failure. */
int devices_find(struct devices *devices, const struct rows *rows);

/* Counts the rounds of rows: one ends when a device speaks again. */
int64_t devices_count_round(struct devices *devices, int device);

static inline struct series *devices_series(const struct devices *devices, const struct rows *rows,
                                            int device, size_t sensor)
{
    size_t place = (size_t)device * rows->layout->sensors.count + sensor;
    return &devices->series.items[devices->series_of.items[place]];
}

/* Gives ids, uids and parents to the series from `first` on. */
void devices_name_channels(struct devices *devices, size_t first);

/* The host that every series is of, or "". */
const char *devices_common_host(const struct devices *devices);
