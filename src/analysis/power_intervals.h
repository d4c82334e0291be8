/*
 * Passes on one host's curves in full, before they are thinned. All its channels are cut at the
 * same times, so that they can be added up or set side by side.
 */
#pragma once

#include "analysis/aggregator_state.h"

struct interval_cursor {
    size_t done_count; /* of the edges, counting those that were dropped */
    int64_t sample_ns; /* the channel's newest */
};

/* Empty when zeroed. */
struct power_intervals {
    LIST(int64_t) edges_ns; /* from the oldest that some channel has yet to begin at */
    size_t dropped_count;
    LIST(struct interval_cursor) channels;
};

/* Call it once the aggregator has taken that sample. Both fail when memory runs out. */
bool power_intervals_take(struct power_intervals *intervals, const struct aggregator *aggregator,
                          unsigned channel_index, int64_t sample_ns);
/* Passes on the rest, and leaves it empty. */
bool power_intervals_finish(struct power_intervals *intervals, const struct aggregator *aggregator);
void power_intervals_free(struct power_intervals *intervals);
