/*
 * Turns one channel's readings into a series. They pass through a timeline, as they do for the
 * totals, so a chart shows the power that was added up: screened, in its true place, and from the
 * counter where there is one.
 */
#pragma once

#include "model/series.h"

struct timeline;

/* Start with the timeline, and the rest zeroed. */
struct tracer {
    struct timeline *timeline;
    struct series series;
    int64_t traced_ns; /* since the start */
    int64_t sample_count, newest_ns;
};

void tracer_free(struct tracer *tracer);

/* These fail when memory runs out. `run`'s times are INT64_MAX until they are known. */
bool tracer_add(struct tracer *tracer, const struct sample *sample, struct interval run);
bool tracer_finish(struct tracer *tracer, struct interval run);
