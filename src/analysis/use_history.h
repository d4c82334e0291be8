/* One channel's energy, divided in each short interval by who used its device. */
#pragma once

#include "model/event.h"
#include "timeline/timeline.h"

/* Empty when zeroed. */
struct use_history {
    LIST(struct use) waiting; /* for the curve to become final */
    struct use newest;
    struct history sums; /* over the earlier ones */
    int64_t first_ns, summed_until_ns;
};

/*
 * Whose a channel's energy was, as fractions of it. The first four add up to 1. The idle draw goes
 * with use too, so a job alone on a quiet node has nearly all of its CPUs' energy.
 */
struct use_split {
    double own, other;
    double undecided;  /* the device had users, who could not be told apart */
    double unobserved; /* nothing is known of its users */
    double contested;  /* the part of `undecided` in which one of them was surely another's */
    double error;      /* the standard error of `own`, from that of the percentages */
    double others_busy_percent; /* the mean use by all but the job's own processes */
};

void use_history_free(struct use_history *history);
/* False when memory runs out. The curve is final up to settled_ns, or as good as it will get. */
bool use_history_add(struct use_history *history, const struct use *use, struct timeline *timeline,
                     int64_t settled_ns);
struct use_split use_history_split(const struct use_history *history, struct timeline *timeline,
                                   struct interval time);

/* Whether others had 1% or more. Less is within the uncertainty of most runs: a judgement. */
static inline bool split_has_neighbour(const struct use_split *split)
{
    return split->other + split->contested >= 0.01;
}
