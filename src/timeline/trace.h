/* One power sensor's recent readings, each held over the time that it describes: equation 1. */
#pragma once

#include "base/array.h"
#include "base/extremes.h"
#include "model/channel.h"

/* A board's capacitors average over about this long, whatever its sensor does. */
#define SHORTEST_WINDOW_S 0.002

/* Of the estimator's steps, and of a GPU's long average. Readings are kept for as long again. */
#define INTERVAL_S 1.0
/* Long enough to span the pauses between bursts that come every few seconds. */
#define MEMORY_S 10.0

/* Time with no held reading is a gap. */
struct held_reading {
    double begin_s, end_s, power_w;
    double step_s; /* between the reads that it was made from */
};

/* A mean that forgets. Zero when zeroed. */
struct fading_mean {
    double value, weight;
};

struct trace {
    struct timing timing;
    double lag_s; /* as power_lag_s in struct channel */
    double max_step_s;
    double lead_s; /* the first reading speaks for at least this much time before it */
    LIST(struct held_reading) readings;
    bool started; /* it has been read, well or not */
    bool open;    /* the last reading is still held */
    double last_read_s;
    struct fading_mean scatter_w2;           /* of readings that turn back */
    struct fading_mean trend_share, trend_w; /* how often and how far they carry on instead */
};

/* The trace between two times. */
struct survey {
    double covered_s, energy_j;
    double range_w;          /* the highest reading less the lowest */
    double rise_w;           /* from the reading before the first to the last */
    double steepest_w_per_s; /* from one reading to the next */
    double step_s;           /* the longest time between reads */
};

/* A reading of NaN is a failed one. False when memory runs out. */
bool trace_add(struct trace *trace, double time_s, double power_w);
/* Stops holding the last reading if no other has come for too long. */
void trace_expire(struct trace *trace, double now_s);
/* Holds the last reading up to until_s, if that is near enough, and no further. */
void trace_finish(struct trace *trace, double until_s);
void trace_forget(struct trace *trace, double before_s);

/* Up to here, further readings change nothing. */
double trace_settled_s(const struct trace *trace, double now_s);
/* The index of the first reading that ends after time_s. */
size_t trace_index_after(const struct trace *trace, double time_s);
struct survey trace_survey(const struct trace *trace, double begin_s, double end_s);

/* The smaller of two changes in a row, which a lone step leaves at 0. Below 0 if they turn back. */
static inline double bend_w(double first_w, double second_w)
{
    return copysign(lesser(fabs(first_w), fabs(second_w)), first_w * second_w);
}

/* Whether each reading averages over several updates, which smears every change of load. */
static inline bool trace_is_smeared(const struct trace *trace)
{
    return trace->timing.window_s > 2 * trace->timing.period_s;
}

/* The share of time that reads this far apart have not seen. */
static inline double trace_unseen_share(const struct trace *trace, double step_s)
{
    double between_s = greater(trace->timing.period_s, step_s);
    double window_s = greater(trace->timing.window_s, SHORTEST_WINDOW_S);
    return window_s < between_s ? 1 - window_s / between_s : 0;
}

/* Of the error in one held reading's energy: equation 2. */
double trace_variance_j2(const struct trace *trace, size_t index);
/* How far the readings up to end_s may be from the mean power, if they are an alias of it. */
double trace_alias_w(const struct trace *trace, double begin_s, double end_s);
/* How much energy a long average may have moved across time_s. */
double trace_smear_j(const struct trace *trace, double time_s);
