#include "timeline/trace.h"

#include "base/extremes.h"

#include <math.h>
#include <string.h>

/* Equal readings share a cell until it must hold a second update. */
#define CELL_PERIODS 1.4
#define MIN_CELL_S 0.02
#define MAX_CHANGES 32
#define HELD_SMEAR 0.65

static double lag_s(const struct trace *trace)
{
    return (trace->timing.period_s + trace->timing.window_s) / 2;
}

static struct cell *last_cell(const struct trace *trace)
{
    return &trace->cells.items[trace->cells.count - 1];
}

static bool open_cell(struct trace *trace, double begin_s, double power_w, double step_s)
{
    trace->open = LIST_APPEND(&trace->cells, (struct cell){begin_s, begin_s, power_w, step_s});
    return trace->open;
}

/* No later reading describes the end of a trace, so its last one is held, unshifted. */
static void close_cell(struct trace *trace, double end_s)
{
    last_cell(trace)->end_s = end_s;
    trace->open = false;
}

static bool continue_cells(struct trace *trace, double boundary_s, double power_w, double step_s)
{
    struct cell *cell = last_cell(trace);
    double length_s = boundary_s - cell->begin_s;
    if (step_s > cell->step_s)
        cell->step_s = step_s;
    if (length_s <= 0) {
        cell->power_w = power_w;
        return true;
    }
    if (power_w == cell->power_w &&
        (length_s < CELL_PERIODS * trace->timing.period_s || length_s < MIN_CELL_S))
        return true;
    cell->end_s = boundary_s;
    return open_cell(trace, boundary_s, power_w, step_s);
}

/* The first reading after a gap is as late as any, so it speaks for the gap's last moments. */
static double gap_end_s(const struct trace *trace, double time_s)
{
    double step_s = time_s - trace->last_read_s;
    double end_s = step_s > trace->max_step_s ? time_s : time_s - step_s / 2;
    if (trace->cells.count == 0)
        return end_s;
    return greater(lesser(end_s, time_s - lag_s(trace)), last_cell(trace)->end_s);
}

bool trace_add(struct trace *trace, double time_s, double power_w)
{
    trace_expire(trace, time_s);
    double step_s = time_s - trace->last_read_s;
    double midway_s = time_s - step_s / 2;
    bool stored = true;
    if (isnan(power_w)) {
        if (trace->open)
            close_cell(trace, midway_s);
    } else if (trace->open) {
        stored = continue_cells(trace, midway_s - lag_s(trace), power_w, step_s);
    } else if (trace->started) {
        stored = open_cell(trace, gap_end_s(trace, time_s), power_w, 0);
    } else {
        stored = open_cell(trace, time_s - greater(lag_s(trace), trace->lead_s), power_w, 0);
    }
    if (trace->open && time_s - lag_s(trace) > last_cell(trace)->end_s)
        last_cell(trace)->end_s = time_s - lag_s(trace);
    trace->started = true;
    trace->last_read_s = time_s;
    return stored;
}

void trace_expire(struct trace *trace, double now_s)
{
    if (trace->open && now_s - trace->last_read_s > trace->max_step_s)
        close_cell(trace, trace->last_read_s);
}

void trace_finish(struct trace *trace, double until_s)
{
    trace_expire(trace, until_s);
    if (trace->open)
        close_cell(trace, greater(until_s, trace->last_read_s));
}

void trace_forget(struct trace *trace, double before_s)
{
    size_t old = trace_cell_after(trace, before_s);
    if (old <= 1)
        return;
    old--; /* the next cell's slope needs its neighbour */
    trace->cells.count -= old;
    memmove(trace->cells.items, trace->cells.items + old, trace->cells.count * sizeof(struct cell));
}

double trace_settled_s(const struct trace *trace, double now_s)
{
    if (!trace->open)
        return now_s;
    /* A sharp cell's slope depends on the cell after it. */
    return trace_is_smeared(trace) ? last_cell(trace)->end_s : last_cell(trace)->begin_s;
}

size_t trace_cell_after(const struct trace *trace, double time_s)
{
    size_t low = 0;
    size_t high = trace->cells.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (trace->cells.items[middle].end_s > time_s)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct survey trace_survey(const struct trace *trace, double begin_s, double end_s)
{
    struct survey survey = {0};
    double low_w = INFINITY;
    double high_w = 0;
    for (size_t i = trace_cell_after(trace, begin_s); i < trace->cells.count; i++) {
        const struct cell *cell = &trace->cells.items[i];
        if (cell->begin_s >= end_s)
            break;
        double length_s = lesser(cell->end_s, end_s) - greater(cell->begin_s, begin_s);
        survey.covered_s += length_s;
        survey.energy_j += length_s * cell->power_w;
        survey.step_s = greater(survey.step_s, cell->step_s);
        if (i > 0)
            survey.change_w += fabs(cell->power_w - cell[-1].power_w);
        low_w = lesser(low_w, cell->power_w);
        high_w = greater(high_w, cell->power_w);
    }
    survey.range_w = greater(high_w - low_w, 0);
    return survey;
}

/* The value with `rank` others before it in order. It spoils the list, and hardly branches. */
static double select_by_rank(double *values, size_t count, size_t rank)
{
    double above[MAX_CHANGES] = {0};
    for (;;) {
        double pivot = values[count / 2];
        size_t below_count = 0;
        size_t above_count = 0;
        for (size_t i = 0; i < count; i++) {
            double value = values[below_count] = above[above_count] = values[i];
            below_count += value < pivot;
            above_count += value > pivot;
        }
        if (rank < below_count) {
            count = below_count;
        } else if (rank < count - above_count) {
            return pivot;
        } else {
            rank -= count - above_count;
            count = above_count;
            memcpy(values, above, count * sizeof *values);
        }
    }
}

double trace_typical_change_w(const struct trace *trace, double begin_s, double end_s)
{
    double changes_w[MAX_CHANGES] = {0};
    size_t count = 0;
    size_t first = trace_cell_after(trace, begin_s);
    for (size_t i = first > 0 ? first : 1; i < trace->cells.count && count < MAX_CHANGES; i++) {
        const struct cell *cell = &trace->cells.items[i];
        if (cell->begin_s >= end_s)
            break;
        changes_w[count++] = fabs(cell->power_w - cell[-1].power_w);
    }
    return count ? select_by_rank(changes_w, count, count / 2) : 0;
}

double trace_smear_j(const struct trace *trace, double time_s)
{
    if (!trace_is_smeared(trace))
        return 0;
    /* A step of R at time_s moves R * W / 8 across it, and half of R shows in the W / 2 before. */
    double window_s = trace->timing.window_s;
    double range_w = trace_survey(trace, time_s - window_s / 2, time_s + 1e-6).range_w;
    /* Where the readings end, less of it has shown yet. */
    bool held = time_s > trace->last_read_s - window_s / 2;
    return range_w * window_s * (held ? HELD_SMEAR : 0.25);
}

double trace_burst_smear_j(const struct trace *trace, double time_s)
{
    if (!trace_is_smeared(trace))
        return 0;
    /* A burst of E shows as a plateau of E / W, which began up to W before, and half can cross. */
    double window_s = trace->timing.window_s;
    double range_w = trace_survey(trace, time_s - window_s, time_s + 1e-6).range_w;
    return greater(range_w * window_s / 2 - trace_smear_j(trace, time_s), 0);
}
