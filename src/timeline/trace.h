/*
 * One power sensor's recent readings, each put at the time that it describes.
 *
 * A sensor that updates every P, averaging over W, gives readings that are (P + W) / 2 old on
 * average. Each update becomes a cell: a stretch of time with one mean power. Time with no cell
 * is a gap.
 */
#pragma once

#include "base/array.h"
#include "base/extremes.h"
#include "model/channel.h"

/* A board's capacitors average over about this long, whatever its sensor does. */
#define SHORTEST_WINDOW_S 0.002

struct cell {
    double begin_s, end_s, power_w;
    double step_s; /* between the readings that it was made from */
};

struct trace {
    struct timing timing;
    double max_step_s;
    double lead_s; /* the first reading speaks for at least this much time before it */
    LIST(struct cell) cells;
    bool started; /* it has been read, well or not */
    bool open;    /* the last cell is still growing */
    double last_read_s;
};

/* The trace over a stretch of time. */
struct survey {
    double covered_s, energy_j;
    double range_w;  /* the highest reading less the lowest */
    double change_w; /* all the changes between readings, added up */
    double step_s;   /* the longest time between readings */
};

/* A reading of NaN is a failed one. False when memory runs out. */
bool trace_add(struct trace *trace, double time_s, double power_w);
/* Ends the last cell if no reading has come for too long. */
void trace_expire(struct trace *trace, double now_s);
/* Ends the last cell, holding its power up to until_s if that is near enough. */
void trace_finish(struct trace *trace, double until_s);
/* Drops the cells that end before this. */
void trace_forget(struct trace *trace, double before_s);

/* Up to here, further readings change nothing. */
double trace_settled_s(const struct trace *trace, double now_s);
/* The index of the first cell that ends after time_s. */
size_t trace_cell_after(const struct trace *trace, double time_s);
struct survey trace_survey(const struct trace *trace, double begin_s, double end_s);
/* The median change between consecutive cells. */
double trace_typical_change_w(const struct trace *trace, double begin_s, double end_s);

/* Whether each reading averages over several updates, which smears every change of load. */
static inline bool trace_is_smeared(const struct trace *trace)
{
    return trace->timing.window_s > 2 * trace->timing.period_s;
}

/* The share of time that readings this far apart have seen. */
static inline double trace_observed_share(const struct trace *trace, double step_s)
{
    double between_s = greater(trace->timing.period_s, step_s);
    double window_s = greater(trace->timing.window_s, SHORTEST_WINDOW_S);
    return window_s < between_s ? window_s / between_s : 1;
}

/* How far smearing may have moved energy across time_s. */
double trace_smear_j(const struct trace *trace, double time_s);
/* How much more it may have moved if the load comes in bursts. */
double trace_burst_smear_j(const struct trace *trace, double time_s);
