/* Tells GPUs apart in a log that does not name them, by the turns that their rows take. */
#pragma once

#include "formats/logs/survey.h"

struct turns {
    int count;        /* of GPUs */
    int first;        /* whose turn the first row is */
    int64_t pause_ns; /* a longer step than this begins a burst; -1 if bursts cannot be seen */

    /* Zero it to begin a pass over the rows. */
    struct turn_position {
        int next;
        bool started, lost;
        int64_t previous_ns;
        int64_t pause_before_ns, longest_within_ns;
        int rounds_out_of_step;
    } at;
};

/*
 * From `given_count` if it is not 0, or else from the head, with notes on what was assumed. Fails
 * where there are signs of several GPUs but no clear pattern.
 */
bool find_turns(struct scanner *scanner, struct layout *layout, int given_count,
                struct turns *turns);

#define TURN_UNKNOWN (-1)

/* Whose turn the row is. TURN_UNKNOWN from a damaged line to the next burst, and on failure. */
int take_turn(struct turns *turns, const struct rows *rows);
