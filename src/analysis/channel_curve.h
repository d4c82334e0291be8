/* One channel's timeline as a series: the power that was added up, kept within what was read. */
#pragma once

#include "analysis/read_range.h"
#include "model/event.h"
#include "model/series.h"

struct timeline;

/* Start with the timeline, which it borrows, and the rest zeroed. The caller frees the series. */
struct channel_curve {
    struct timeline *timeline;
    struct series series;
    struct read_range range;
    int64_t done_ns; /* since the start */
    int64_t sample_count, newest_ns, sample_step_ns;
};

/*
 * Call the first whenever the timeline has taken a sample. Both fail when memory runs out. `run`'s
 * times are INT64_MAX until they are known.
 */
bool channel_curve_extend(struct channel_curve *curve, int64_t sample_ns, struct interval run);
bool channel_curve_finish(struct channel_curve *curve, struct interval run);
