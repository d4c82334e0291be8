/* What the fold knows, shared by its steps. */
#pragma once

#include "timeline/anchor.h"
#include "timeline/counter_check.h"
#include "timeline/curve.h"
#include "timeline/findings.h"

struct counter_reading {
    double time_s, value_j;
    double power_w; /* the newest usual power reading at that time, or NaN */
};

enum reference {
    REFERENCE_NONE,
    REFERENCE_COUNTER,
    REFERENCE_AVERAGE, /* a long average, which corrects an aliased instant reading */
};

struct fold {
    const struct channel *channel;
    struct trace power, instant;
    LIST(struct counter_reading) waiting; /* for the power readings to catch up */
    struct counter_reading last;          /* where `row` ends, if `counting` */
    struct counter_reading held;          /* held back: a repeat, or one that came too soon */
    bool counting, counter_failing, counter_was_quick;
    double counter_read_s;
    double resumed_s; /* when power readings last began again */
    double newest_s, newest_j, newest_power_w, mean_power_w;

    struct counter_check check;
    struct anchor anchor;
    enum reference reference;
    double last_band_j; /* the staleness of `last` */
    bool was_blurred;   /* at `last` */
    int low_stretches;  /* in a row, while instant power was being read */
    double taken_j;     /* from the last few stretches, on the counter's word */

    struct shape shape;
    struct curve_row row;        /* the end of the final curve */
    LIST(struct curve_row) rows; /* new ones, for the caller to take */
    struct findings findings;
    bool out_of_memory;
};

/* The curve is final up to here. */
static inline double fold_done_s(const struct fold *fold)
{
    return fold->row.at[ROW_TIME_S];
}
