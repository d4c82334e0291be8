/*
 * Divides a name's energy among its windows. At each moment, a channel's power goes in equal parts
 * to the windows that are open on it. One that never ends has no row, so its part is in no share.
 */
#pragma once

#include "analysis/mark_queue.h"
#include "analysis/window_totals.h"

/* Of one name. Empty when zeroed. */
struct overlaps {
    int64_t until_ns; /* the time of the newest mark */
    bool has_lone;    /* one window is open, and none has overlapped it */
    int64_t lone_begin_ns;
    struct channel_set lone_channels;
    struct overlap_group *group; /* from when a second one opens until none is open */
};

/* Of a window. Each is NaN where it is unknown. */
struct window_share {
    double share_j, concurrency;
};

#define UNKNOWN_SHARE ((struct window_share){NAN, NAN})

/* The channels that a window's total adds, and that total. */
struct window_energy {
    struct channel_set channels;
    double energy_j;
};

void overlaps_free(struct overlaps *overlaps);
/* Marks come in time order. This returns false when memory runs out. */
bool overlaps_begin(struct overlaps *overlaps, const struct mark *mark,
                    const struct timelines *timelines);
/* For an END or a BIN. */
struct window_share overlaps_end(struct overlaps *overlaps, const struct mark *mark,
                                 const struct window_energy *energy,
                                 const struct timelines *timelines);
/* Whether overlaps_end() would now say that the window had all its energy to itself. */
bool overlaps_is_lone(const struct overlaps *overlaps, const struct mark *mark);
/* What overlaps_end() will say, once the name's marks in a sorted queue have come. */
struct window_share overlaps_preview(const struct overlaps *overlaps, const struct mark *mark,
                                     const struct window_energy *energy,
                                     const struct timelines *timelines,
                                     const struct mark_queue *queue, size_t name_index);
