/* Tells GPUs apart in a log that does not name them, by the fixed order of their rows. */
#pragma once

#include "formats/logs/rows/head_readings.h"

struct round_robin {
    int count;        /* of GPUs */
    int first;        /* which GPU the first row is of */
    int64_t pause_ns; /* a longer step than this begins a burst; -1 if bursts cannot be seen */

    /* Zero it to begin a pass over the rows. */
    struct round_robin_state {
        int next;
        bool started, lost;
        int64_t previous_ns;
        int64_t pause_before_ns, longest_within_ns;
        int rounds_out_of_step;
    } at;
};

/*
 * From `given_count` if it is not 0, or else from the head's rows, with notes on what was
 * assumed. Fails where there are signs of several GPUs but no clear pattern.
 */
bool find_round_robin(struct row_reader *rows, struct log_layout *layout, int given_count,
                      struct round_robin *gpus);

#define UNKNOWN_GPU (-1)

/* Which GPU the row is of. UNKNOWN_GPU from a damaged line to the next burst, and on failure. */
int round_robin_next(struct round_robin *gpus, const struct row_reader *rows);
