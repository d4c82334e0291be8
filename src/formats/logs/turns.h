/* Tells GPUs apart in a log that does not name them, by the turns that their rows take. */
#pragma once

#include "formats/logs/survey.h"

struct turns {
    int count;        /* of GPUs */
    int first;        /* whose turn the first row is */
    bool in_doubt;    /* it was read as one GPU, but more could hide in it */
    int64_t pause_ns; /* a longer step than this begins a burst; -1 if bursts cannot be seen */
};

/* From the rows of the head. Fails where there are signs of several GPUs but no clear pattern. */
bool find_turns(struct scanner *scanner, const struct layout *layout, struct turns *turns);

/* Follows the turns through a log. Zero it and set `turns` to begin. */
struct turn_keeper {
    struct turns turns;
    int next;
    bool started, lost;
    int64_t previous_ns;
    int64_t pause_before_ns, longest_within_ns;
    int rounds_out_of_step;
};

#define TURN_UNKNOWN (-1)

/* Whose turn the row is. TURN_UNKNOWN from a damaged line to the next burst, and on failure. */
int take_turn(struct turn_keeper *keeper, const struct rows *rows);
