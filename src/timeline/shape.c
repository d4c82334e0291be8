#include "timeline/shape.h"

#include "base/extremes.h"

#include <math.h>

/* A cell whose power rises or falls by more than this share is cut into parts. */
#define NOTABLE_SLOPE 0.04
#define SLOPED_PARTS 4
#define SHORTEST_PEAK_S 0.1
#define SHORTEST_PIECE_S 1e-9
/* Unseen power is taken to vary by this many typical changes, within the range of the readings. */
#define UNSEEN_CHANGES 20

static inline void add_piece(struct shape *shape, struct piece piece)
{
    piece.read_j = piece.energy_j;
    if (!LIST_APPEND(&shape->pieces, piece)) {
        shape->out_of_memory = true;
        return;
    }
    shape->energy_j += piece.energy_j;
    shape->doubt_j += piece.doubt_j;
    shape->unseen_j += piece.unseen_j;
    shape->variance_j2 += piece.variance_j2;
    shape->gap_s += piece.read ? 0 : piece.length_s;
}

static void add_gap(struct shape *shape, double begin_s, double end_s)
{
    if (end_s - begin_s > SHORTEST_PIECE_S)
        add_piece(shape, (struct piece){.end_s = end_s, .length_s = end_s - begin_s});
}

/* The rise across a cell: as steep as its neighbours allow without overshooting either. */
static double rise_within_w(double from_before_w, double to_after_w)
{
    if (from_before_w * to_after_w <= 0)
        return 0;
    return copysign(2 * lesser(fabs(from_before_w), fabs(to_after_w)), to_after_w);
}

/* Adds the part of one cell that lies between two times. Its parts keep the cell's mean. */
static void add_cell(struct shape *shape, const struct trace *trace, size_t index, double begin_s,
                     double end_s, double unseen_range_w)
{
    const struct cell *cell = &trace->cells.items[index];
    double from_before_w = index > 0 ? cell->power_w - cell[-1].power_w : 0;
    double to_after_w = index + 1 < trace->cells.count ? cell[1].power_w - cell->power_w : 0;
    double change_w = fabs(from_before_w) + fabs(to_after_w);
    double rise_w = trace_is_smeared(trace) ? 0 : rise_within_w(from_before_w, to_after_w);
    rise_w = copysign(lesser(fabs(rise_w), 2 * cell->power_w), rise_w);
    int parts = fabs(rise_w) > NOTABLE_SLOPE * cell->power_w ? SLOPED_PARTS : 1;
    double part_share = parts > 1 ? 1.0 / SLOPED_PARTS : 1;
    double cell_s = cell->end_s - cell->begin_s;
    double between_s = greater(trace->timing.period_s, cell->step_s);
    /* A change came at any time between two updates, and two cells share that doubt. */
    double doubt_j = change_w * between_s / 4;
    double unseen_share = 1 - trace_observed_share(trace, cell->step_s);
    double range_w = change_w;
    if (trace_is_smeared(trace))
        range_w = greater(range_w, trace_survey(trace, cell->begin_s - trace->timing.window_s / 2,
                                                cell->end_s + trace->timing.window_s / 2)
                                       .range_w);

    for (int part = 0; part < parts; part++) {
        double from_s = greater(begin_s, cell->begin_s + cell_s * part * part_share);
        double to_s = lesser(end_s, cell->begin_s + cell_s * (part + 1) * part_share);
        double length_s = to_s - from_s;
        if (length_s <= SHORTEST_PIECE_S)
            continue;
        double power_w = cell->power_w + rise_w * ((part + 0.5) * part_share - 0.5);
        double own_doubt_j = doubt_j * length_s / cell_s;
        add_piece(shape, (struct piece){
                             .end_s = to_s,
                             .length_s = length_s,
                             .known = true,
                             .read = true,
                             .energy_j = length_s * power_w,
                             .peak_w = cell->power_w,
                             .range_w = range_w,
                             .blur_s = greater(between_s, trace->timing.window_s) / 2,
                             .doubt_j = own_doubt_j,
                             .variance_j2 = doubt_j * own_doubt_j,
                             .unseen_j = unseen_share * length_s * unseen_range_w,
                         });
    }
}

static double unseen_range_w(const struct trace *trace, double begin_s, double end_s)
{
    struct survey survey = trace_survey(trace, begin_s - 1, end_s);
    if (trace_observed_share(trace, survey.step_s) == 1)
        return 0;
    return lesser(UNSEEN_CHANGES * trace_typical_change_w(trace, begin_s - 1, end_s),
                  survey.range_w);
}

/* Adds the trace's cells from *time_s on, up to its first gap or end_s, and moves *time_s. */
static void add_unbroken(struct shape *shape, const struct trace *trace, double *time_s,
                         double end_s)
{
    double range_w = NAN;
    for (size_t i = trace_cell_after(trace, *time_s); i < trace->cells.count; i++) {
        const struct cell *cell = &trace->cells.items[i];
        if (cell->begin_s > *time_s || *time_s >= end_s)
            break;
        if (isnan(range_w))
            range_w = unseen_range_w(trace, *time_s, end_s);
        add_cell(shape, trace, i, *time_s, end_s, range_w);
        *time_s = lesser(cell->end_s, end_s);
    }
}

/* When the trace next has a cell, or limit_s. */
static double next_cell_s(const struct trace *trace, double time_s, double limit_s)
{
    size_t index = trace_cell_after(trace, time_s);
    if (index == trace->cells.count)
        return limit_s;
    return greater(time_s, lesser(trace->cells.items[index].begin_s, limit_s));
}

void shape_build(struct shape *shape, const struct trace *instant, const struct trace *power,
                 double begin_s, double end_s)
{
    shape->pieces.count = 0;
    *shape = (struct shape){.pieces = shape->pieces, .length_s = end_s - begin_s};
    for (double time_s = begin_s; time_s < end_s;) {
        double from_s = time_s;
        add_unbroken(shape, instant, &time_s, end_s);
        shape->sharp_s += time_s - from_s;
        double instant_resumes_s = next_cell_s(instant, time_s, end_s);
        add_unbroken(shape, power, &time_s, instant_resumes_s);
        from_s = time_s;
        time_s = next_cell_s(power, time_s, instant_resumes_s);
        add_gap(shape, from_s, time_s);
    }
}

void shape_bridge(struct shape *shape, double power_w, double stale_s)
{
    for (size_t i = 0; i < shape->pieces.count; i++) {
        struct piece *piece = &shape->pieces.items[i];
        if (piece->read)
            continue;
        piece->known = true;
        piece->range_w = power_w;
        /* A brief stretch can hold a whole update of the counter, which is no peak. */
        piece->peak_w =
            power_w * shape->length_s / greater(shape->length_s + stale_s, SHORTEST_PEAK_S);
        piece->energy_j = piece->doubt_j = power_w * piece->length_s;
        shape->energy_j += piece->energy_j;
        shape->doubt_j += piece->doubt_j;
    }
}

void shape_admit_burst(struct shape *shape, double energy_j)
{
    for (size_t i = 0; i < shape->pieces.count; i++) {
        struct piece *piece = &shape->pieces.items[i];
        /* An edge's doubt is its range times half its blur. */
        if (piece->blur_s > 0)
            piece->range_w = greater(piece->range_w, 2 * energy_j / piece->blur_s);
    }
}

double shape_correct(struct shape *shape, double correction_j)
{
    double before_j = shape->energy_j;
    double doubt_share =
        shape->doubt_j > 0 ? greater(-1, lesser(1, correction_j / shape->doubt_j)) : 0;
    double sum_j = 0;
    for (size_t i = 0; i < shape->pieces.count; i++) {
        struct piece *piece = &shape->pieces.items[i];
        piece->energy_j += greater(doubt_share * piece->doubt_j, -piece->energy_j / 2);
        sum_j += piece->energy_j;
    }
    /* What the doubtful pieces could not take scales them all. */
    double scale = sum_j > 0 ? greater(before_j + correction_j, 0) / sum_j : 0;
    for (size_t i = 0; i < shape->pieces.count; i++)
        shape->pieces.items[i].energy_j *= scale;
    shape->energy_j = sum_j * scale;
    return shape->energy_j - before_j;
}
