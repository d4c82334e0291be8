#include "analysis/read_range.h"

#include "base/extremes.h"

/* One update more or less in a span of this many moves its power by a fifth. */
#define UPDATES_PER_SPAN 5
/* A log may not say how often its counter moves. NVIDIA's, the slowest, takes this long. */
#define SHORTEST_SPAN_S 0.1
/* Samples that are due every span come a little early or late. */
#define JITTER_SHARE 0.1
/* Over less time, a difference of the curve's running sums is mostly rounding. */
#define ROUNDING_S 1e-5

static void include(struct read_range *range, double power_w)
{
    range->low_w = range->has_low ? lesser(range->low_w, power_w) : power_w;
    range->high_w = greater(range->high_w, power_w);
    range->has_low = true;
}

void read_range_add(struct read_range *range, const struct tally *step,
                    const struct channel *channel, double sample_step_s)
{
    const double *sums = step->curve;
    range->high_w = greater(range->high_w, sums[ROW_PEAK]);
    if (sums[CURVE_POWER_S] > ROUNDING_S)
        include(range, sums[CURVE_POWER_J] / sums[CURVE_POWER_S]);

    /* The counter is the reading where power is missing, or is filtered and misses its extremes. */
    if (channel->power_lag_s == 0 && sums[CURVE_KNOWN_S] - sums[CURVE_POWER_S] < ROUNDING_S)
        return;
    range->counted_j += sums[CURVE_ENERGY_J];
    range->counted_s += sums[CURVE_KNOWN_S];
    double span_s = greater(UPDATES_PER_SPAN * channel->counter_period_s, SHORTEST_SPAN_S);
    /* Where samples are a span apart, however brief a step is, it has the power of a whole one. */
    if (range->counted_s > ROUNDING_S &&
        greater(range->counted_s, sample_step_s) > (1 - JITTER_SHARE) * span_s) {
        include(range, range->counted_j / range->counted_s);
        range->counted_j = range->counted_s = 0;
    }
}

bool read_range_finish(struct read_range *range)
{
    if (!range->has_low && range->counted_s > 0)
        include(range, range->counted_j / range->counted_s);
    return range->has_low;
}
