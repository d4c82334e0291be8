#include "timeline/curve.h"

#include "base/extremes.h"

#include <math.h>

/* An error spread evenly over a band is within this share of its width 19 times in 20, per end. */
#define BAND_SHARE 0.6

void curve_extend(struct curve_row *row, const struct shape *shape, size_t piece_index,
                  const struct provenance *provenance)
{
    const struct piece *piece = &shape->pieces.items[piece_index];
    double share =
        shape->energy_j > 0 ? piece->energy_j / shape->energy_j : piece->length_s / shape->length_s;
    double *at = row->at;
    at[ROW_TIME_S] = piece->end_s;
    at[ROW_PEAK] = piece->peak_w;
    at[CURVE_ENERGY_J] += piece->energy_j;
    at[CURVE_KNOWN_S] += piece->known ? piece->length_s : 0;
    at[CURVE_ANCHORED_S] += provenance->by_counter && piece->known ? piece->length_s : 0;
    if (!isnan(provenance->counter_j)) {
        at[CURVE_COUNTER_J] += share * provenance->counter_j;
        at[CURVE_COUNTER_S] += piece->length_s;
    }
    if (piece->read) {
        at[CURVE_POWER_J] += piece->read_j;
        at[CURVE_POWER_S] += piece->length_s;
    }

    /* With a reference, what the sensor did not see shows in the correction. */
    double bias_j =
        fabs(piece->energy_j - piece->read_j) + (provenance->anchored ? 0 : piece->unseen_j);
    at[provenance->anchored ? CURVE_TIED_VARIANCE_J2 : CURVE_LOOSE_VARIANCE_J2] +=
        piece->variance_j2;
    at[provenance->anchored ? CURVE_TIED_BIAS_J : CURVE_LOOSE_BIAS_J] += bias_j;
    at[CURVE_DISPUTED_J] += share * provenance->disputed_j;

    at[CURVE_RANGE_W] = piece->range_w;
    at[CURVE_EDGE_J] = at[CURVE_LIMIT_J] = piece->range_w * piece->blur_s / 2;
    if (provenance->anchored) {
        double to_end_s = shape->pieces.items[shape->pieces.count - 1].end_s - piece->end_s;
        double to_reading_s = lesser(to_end_s, shape->length_s - to_end_s);
        double adrift_j = 2 * sqrt(shape->variance_j2 * to_reading_s / shape->length_s);
        at[CURVE_LIMIT_J] = BAND_SHARE * provenance->band_j + adrift_j +
                            lesser(at[CURVE_EDGE_J], piece->range_w * to_reading_s);
    }
}

struct curve_row curve_at(struct bracket bracket, double time_s, double thinned_range_w)
{
    struct curve_row row;
    bracket_blend(bracket, time_s, CURVE_WIDTH, row.at);
    double range_w = bracket.thinned ? thinned_range_w : bracket.after[CURVE_RANGE_W];
    double to_row_s =
        greater(lesser(time_s - bracket.before[ROW_TIME_S], bracket.after[ROW_TIME_S] - time_s), 0);
    double between_rows_j = range_w * to_row_s / (bracket.thinned ? 1 : 2);
    row.at[ROW_TIME_S] = time_s;
    row.at[CURVE_RANGE_W] = range_w;
    row.at[CURVE_EDGE_J] += between_rows_j;
    row.at[CURVE_LIMIT_J] += between_rows_j;
    return row;
}

static double rise(const struct curve_row *begin, const struct curve_row *end, int column)
{
    return greater(end->at[column] - begin->at[column], 0);
}

static double both(const struct curve_row *begin, const struct curve_row *end, int column)
{
    return begin->at[column] + end->at[column];
}

/* How wrong the counter lets the energy between two rows be, beyond what is disputed anyway. */
static double counter_limit_j(const struct curve_row *begin, const struct curve_row *end,
                              double disputed_j)
{
    double limit_j = both(begin, end, CURVE_LIMIT_J);
    if (rise(begin, end, CURVE_POWER_S) == 0)
        return limit_j;
    double raised_j = rise(begin, end, CURVE_ENERGY_J) - rise(begin, end, CURVE_POWER_J);
    /* A curve that had to be raised lies at the bottom of the band, not in its middle. */
    if (raised_j > 0)
        return lesser(limit_j + raised_j, limit_j / BAND_SHARE);
    /* It may have lost what it took off power's figure, and as much again that power missed. */
    return limit_j + 2 * greater(-raised_j - disputed_j, 0);
}

double curve_uncertainty_j(const struct curve_row *begin, const struct curve_row *end)
{
    double edges_j = lesser(both(begin, end, CURVE_EDGE_J),
                            both(begin, end, CURVE_RANGE_W) * rise(begin, end, ROW_TIME_S));
    double tied_j = hypot(edges_j, 2 * sqrt(rise(begin, end, CURVE_TIED_VARIANCE_J2))) +
                    rise(begin, end, CURVE_TIED_BIAS_J);
    double disputed_j = fabs(end->at[CURVE_DISPUTED_J] - begin->at[CURVE_DISPUTED_J]);
    double limit_j = counter_limit_j(begin, end, disputed_j);
    return hypot(lesser(tied_j, limit_j), 2 * sqrt(rise(begin, end, CURVE_LOOSE_VARIANCE_J2))) +
           rise(begin, end, CURVE_LOOSE_BIAS_J) + disputed_j;
}
