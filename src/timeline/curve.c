#include "timeline/curve.h"

/* A load that repeats this often, as GPU sensors update, can keep step with the readings. */
#define IN_STEP_S 0.1
/* A step within a reading moves up to a quarter of its height times the reading's length. */
#define EDGE_SHARE 0.29

static void extend_over(const double *before, const struct segment *segment,
                        const struct shape *shape, const struct derivation *derivation,
                        double *restrict at)
{
    double share = shape->energy_j > 0 ? segment->energy_j / shape->energy_j
                                       : segment->length_s / shape->length_s;
    double known_s = segment->known ? segment->length_s : 0;
    bool has_counter = !isnan(derivation->counter_j);
    bool is_limited = derivation->tied && !derivation->in_dispute;
    at[ROW_TIME_S] = segment->end_s;
    at[ROW_PEAK] = segment->peak_w;
    at[CURVE_ENERGY_J] = before[CURVE_ENERGY_J] + segment->energy_j;
    at[CURVE_KNOWN_S] = before[CURVE_KNOWN_S] + known_s;
    at[CURVE_ANCHORED_S] = before[CURVE_ANCHORED_S] + (derivation->by_counter ? known_s : 0);
    at[CURVE_COUNTER_J] =
        before[CURVE_COUNTER_J] + (has_counter ? share * derivation->counter_j : 0);
    at[CURVE_COUNTER_S] = before[CURVE_COUNTER_S] + (has_counter ? segment->length_s : 0);
    at[CURVE_POWER_J] = before[CURVE_POWER_J] + (segment->read ? segment->read_j : 0);
    at[CURVE_POWER_S] = before[CURVE_POWER_S] + (segment->read ? segment->length_s : 0);

    at[CURVE_VARIANCE_J2] = before[CURVE_VARIANCE_J2] + segment->variance_j2;
    at[CURVE_UNTIED_VARIANCE_J2] =
        before[CURVE_UNTIED_VARIANCE_J2] + (is_limited ? 0 : segment->variance_j2);
    at[CURVE_ALIAS_J] = before[CURVE_ALIAS_J] + derivation->alias_w * known_s;
    at[CURVE_DISPUTED_J] = before[CURVE_DISPUTED_J] + (share * derivation->disputed_j -
                                                       (derivation->tied ? 0 : segment->lagged_j));
    at[CURVE_RANGE_W] = segment->range_w;
    at[CURVE_RESOLUTION_S] = segment->resolution_s;
    at[CURVE_UNPLACED_J] = derivation->unplaced_j;
    at[CURVE_BAND_J] = 0;
    at[CURVE_TIED_S] = -INFINITY;
    at[CURVE_RETIED_S] = INFINITY;
    if (!derivation->tied)
        return;
    double end_s = shape->segments.items[shape->segments.count - 1].end_s;
    double left = (end_s - segment->end_s + segment->length_s / 2) / shape->length_s;
    double band_j = left * derivation->begin_band_j + (1 - left) * derivation->end_band_j;
    double between_j2 = segment->read ? shape->variance_j2 * left * (1 - left) : 0;
    at[CURVE_BAND_J] = sqrt(band_j * band_j + 4 * between_j2);
    at[CURVE_TIED_S] = end_s - shape->length_s - derivation->stale_s;
    at[CURVE_RETIED_S] = end_s + derivation->stale_s;
    at[CURVE_RESOLUTION_S] = lesser(segment->resolution_s, shape->length_s + derivation->stale_s);
}

void curve_extend(struct curve_row *last, const struct shape *shape,
                  const struct derivation *derivation, struct curve_row *rows)
{
    /* Each row is made where it stays, since a copy would wait for all of its stores. */
    const struct curve_row *before = last;
    for (size_t i = 0; i < shape->segments.count; before = &rows[i++])
        extend_over(before->at, &shape->segments.items[i], shape, derivation, rows[i].at);
    *last = *before;
}

static double both(double one, double other)
{
    return sqrt(one * one + other * other);
}

struct curve_point curve_at(struct bracket bracket, double time_s, double most_w)
{
    const double *after = bracket.after;
    struct curve_point point = {.resolution_s = after[CURVE_RESOLUTION_S],
                                .band_j = after[CURVE_BAND_J]};
    bracket_blend(bracket, time_s, CURVE_SUMS_END, point.at);
    point.at[ROW_TIME_S] = time_s;
    double to_tie_s =
        greater(lesser(time_s - after[CURVE_TIED_S], after[CURVE_RETIED_S] - time_s), 0);
    point.edge_j =
        lesser(after[CURVE_RANGE_W] * point.resolution_s * EDGE_SHARE, most_w * to_tie_s);
    point.unplaced_j = lesser(after[CURVE_UNPLACED_J], most_w * to_tie_s);
    if (bracket.thinned) {
        point.unplaced_j +=
            most_w * lesser(time_s - bracket.before[ROW_TIME_S], after[ROW_TIME_S] - time_s);
    }
    return point;
}

static double rise(const struct curve_point *begin, const struct curve_point *end, int column)
{
    return greater(end->at[column] - begin->at[column], 0);
}

/* Readings say nothing of how energy is spread within each period_s, and a load may repeat that. */
static double in_step_j(double length_s, double period_s, double mean_w, double most_w)
{
    double part_s = fmod(length_s, period_s);
    double spare_w = greater(most_w - mean_w, 0);
    return greater(lesser(spare_w * part_s, mean_w * (period_s - part_s)),
                   lesser(mean_w * part_s, spare_w * (period_s - part_s)));
}

double curve_uncertainty_j(const struct curve_point *begin, const struct curve_point *end,
                           double most_w)
{
    double known_s = rise(begin, end, CURVE_KNOWN_S);
    if (known_s == 0)
        return 0;
    double mean_w = rise(begin, end, CURVE_ENERGY_J) / known_s;
    double edges_j =
        both(both(begin->edge_j, end->edge_j), both(begin->unplaced_j, end->unplaced_j));
    double by_power_j = 2 * sqrt(rise(begin, end, CURVE_VARIANCE_J2));
    double by_reference_j =
        both(begin->band_j + end->band_j, 2 * sqrt(rise(begin, end, CURVE_UNTIED_VARIANCE_J2)));

    double resolution_s = greater(begin->resolution_s, end->resolution_s);
    double period_s = known_s < resolution_s ? resolution_s : lesser(resolution_s, IN_STEP_S);
    double hidden_j = known_s < resolution_s || resolution_s > 0.9 * IN_STEP_S
                          ? in_step_j(known_s, period_s, mean_w, most_w)
                          : 0;

    double random_j = both(lesser(by_power_j, by_reference_j), both(edges_j, hidden_j));
    double bias_j = rise(begin, end, CURVE_ALIAS_J);
    double possible_j = greater(mean_w, most_w - mean_w) * known_s;
    return lesser(both(random_j, bias_j), possible_j) +
           fabs(end->at[CURVE_DISPUTED_J] - begin->at[CURVE_DISPUTED_J]);
}
