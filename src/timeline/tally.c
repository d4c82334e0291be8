#include "timeline/tally.h"

#include "base/extremes.h"

#include <math.h>

/* Below this, a gap is only rounding. */
#define NEGLIGIBLE_SHARE 1e-6

static double mean(const double *sums, int column)
{
    return sums[column + 1] > 0 ? sums[column] / sums[column + 1] : NAN;
}

static enum method method_of(const struct tally *tally, const struct channel *channel)
{
    double anchored = tally->curve[CURVE_ANCHORED_S] / tally->curve[CURVE_KNOWN_S];
    if (channel->estimated)
        return METHOD_ESTIMATE;
    if (anchored > 1 - NEGLIGIBLE_SHARE)
        return METHOD_COUNTER;
    return anchored < NEGLIGIBLE_SHARE ? METHOD_POWER : METHOD_MIXED;
}

void tally_add(struct tally *tally, const struct tally *more, double share)
{
    double peak_w = greater(tally->curve[ROW_PEAK], more->curve[ROW_PEAK]);
    for (int i = 0; i < CURVE_FIGURES_END; i++)
        tally->curve[i] += share * more->curve[i];
    for (int i = 0; i < STATUS_WIDTH; i++)
        tally->status[i] += share * more->status[i];
    tally->curve[ROW_PEAK] = peak_w;
    tally->uncertainty_j += share * more->uncertainty_j;
}

struct figures tally_figures(const struct tally *tally, const struct channel *channel)
{
    const double *curve = tally->curve;
    const double *status = tally->status;
    struct figures figures = {
        .duration_s = curve[ROW_TIME_S],
        .energy_j = NAN,
        .uncertainty_j = NAN,
        .counter_j =
            curve[CURVE_COUNTER_S] > 0 && !channel->estimated ? curve[CURVE_COUNTER_J] : NAN,
        .integrated_power_j = curve[CURVE_POWER_S] > 0 ? curve[CURVE_POWER_J] : NAN,
        .mean_power_w = NAN,
        .peak_power_w = NAN,
        .throttle_known_s = status[STATUS_THROTTLE_S],
        .throttled_s = status[STATUS_THROTTLE_S] > 0 ? status[STATUS_THROTTLED] : NAN,
    };
    FOR_EACH_QUANTITY (quantity, AVERAGED_QUANTITIES)
        figures.means[quantity] = mean(status, status_column(quantity));
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++) {
        bool known = (channel->throttle_reasons & BIT(reason)) && status[STATUS_THROTTLE_S] > 0;
        double share = status[STATUS_FIRST_REASON + reason] / status[STATUS_THROTTLE_S];
        figures.throttle[reason] = known ? confined(share, 0, 1) : NAN;
    }
    if (curve[CURVE_KNOWN_S] <= NEGLIGIBLE_SHARE * lesser(figures.duration_s, 1000))
        return figures;

    double coverage = curve[CURVE_KNOWN_S] / figures.duration_s;
    figures.coverage = coverage > 1 - NEGLIGIBLE_SHARE ? 1 : coverage;
    figures.method = method_of(tally, channel);
    figures.energy_j = curve[CURVE_ENERGY_J];
    figures.uncertainty_j = tally->uncertainty_j;
    figures.mean_power_w = figures.energy_j / curve[CURVE_KNOWN_S];
    figures.peak_power_w = greater(curve[ROW_PEAK], figures.mean_power_w);
    return figures;
}
