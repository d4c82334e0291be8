/* The readings in a log's head, and the statistics that are taken from them. */
#pragma once

#include "base/array.h"
#include "import/rows.h"

#define MAX_TRACE_POINTS 4096

struct point {
    int64_t time_ns;
    double power_w, average_w, instant_w, counter_j; /* NaN where there is none */
};

/* Empty when zeroed. */
struct trace {
    LIST(struct point) points;
};

/* Keeps the first MAX_TRACE_POINTS. False when memory runs out. */
bool trace_add(struct trace *trace, int64_t time_ns, const struct reading *reading);
void trace_free(struct trace *trace);

/* The sharpest power that the point has, or NaN. */
double point_power_w(const struct point *point);

/* The time from the point before to this one. */
static inline double trace_step_s(const struct trace *trace, size_t index)
{
    return (double)(trace->points.items[index].time_ns - trace->points.items[index - 1].time_ns) /
           1e9;
}

/* Sorts the values. 0 if there are none. */
double quantile(double *values, size_t count, double share);

/* How a trace was sampled. */
struct pace {
    double step_s;     /* the usual time between readings */
    double max_step_s; /* anything longer is a hole, not slow sampling */
};

struct pace find_pace(const struct trace *trace);
