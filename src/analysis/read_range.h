/*
 * The least and the most power that a channel's sensors read. A counter's correction goes to the
 * moments that are least sure, such as edges, and can push the curve far beyond both.
 */
#pragma once

#include "timeline/tally.h"

/* Empty when zeroed. */
struct read_range {
    bool has_low;
    double low_w, high_w;
    double counted_j, counted_s; /* of the counter's span that is not long enough yet */
};

/* Takes the run's short steps, in order, with the time between the samples around them. */
void read_range_add(struct read_range *range, const struct tally *step,
                    const struct channel *channel, double sample_step_s);
/* False if nothing was read. */
bool read_range_finish(struct read_range *range);
