/*
 * From readings to the curve, in one pass. It works in intervals: from one counter reading to the
 * next, or of a second or so where there is no counter. Times are seconds since the first reading.
 */
#pragma once

#include "timeline/counter_peak.h"
#include "timeline/curve.h"
#include "timeline/filter.h"
#include "timeline/findings.h"

enum reference {
    REFERENCE_NONE,
    REFERENCE_COUNTER,
    REFERENCE_AVERAGE, /* a long average, which corrects an aliased instant reading */
};

struct estimator {
    const struct channel *channel;
    double limit_w; /* the highest power limit that it has had, or 0 */
    struct trace power, instant;
    LIST(struct counter_reading) waiting; /* for the power readings to catch up */
    struct counter_reading last;          /* where `row` ends, if `counting` */
    struct counter_reading held;          /* held back: a repeat, or one that came too soon */
    bool counting, counter_failing, counter_repeated;
    double counter_read_s, moved_s;
    double resumed_s; /* when power readings last began again */
    double newest_s, newest_j, mean_power_w;

    struct counter_check check;
    struct counter_peak peak;
    struct filter filter;
    enum reference reference;
    double followed_j;   /* what the counter has added to the last few intervals */
    int short_intervals; /* in a row, while instant power was being read */

    struct shape shape;
    struct curve_row row;        /* the end of the final curve */
    LIST(struct curve_row) rows; /* new ones, for the caller to take */
    struct findings findings;
    bool out_of_memory;
};

void estimator_init(struct estimator *estimator, const struct channel *channel);
/* As in struct channel. */
void estimator_set_max_step(struct estimator *estimator, double max_step_s);
void estimator_free(struct estimator *estimator);
/* Makes `copy`, which is zeroed or an earlier copy, the same as `estimator`. */
void estimator_copy(struct estimator *copy, const struct estimator *estimator);

/* The curve is final up to here. */
static inline double estimator_done_s(const struct estimator *estimator)
{
    return estimator->row.at[ROW_TIME_S];
}
