/* What the readings say about one stretch. */
#include "timeline/stretch.h"

#include "base/extremes.h"

#include <math.h>

static bool has_instant_at(const struct fold *fold, double time_s)
{
    return trace_survey(&fold->instant, time_s - 1e-3, time_s).covered_s > 0;
}

double counter_stale_j(const struct fold *fold, struct counter_reading reading)
{
    double period_s = fold->channel->counter_period_s;
    const struct trace *trace =
        has_instant_at(fold, reading.time_s) ? &fold->instant : &fold->power;
    struct survey last = trace_survey(trace, reading.time_s - period_s, reading.time_s);
    /* The average as it was read knows nothing of what came after, unlike the shifted one. */
    if (trace_is_smeared(trace) && !isnan(reading.power_w))
        return period_s * reading.power_w;
    if (last.covered_s > 0)
        return period_s * last.energy_j / last.covered_s;
    return isnan(fold->mean_power_w) ? 0 : period_s * fold->mean_power_w;
}

bool shape_is_blurred_at(const struct fold *fold, double time_s, double band_j)
{
    return !has_instant_at(fold, time_s) && trace_smear_j(&fold->power, time_s) > band_j / 4;
}

/* The counter's rise, across a wrap. NaN where it may have wrapped more than once. */
static double counter_rise_j(const struct fold *fold, struct counter_reading reading)
{
    const struct channel *channel = fold->channel;
    double rise_j = reading.value_j - fold->last.value_j;
    double length_s = reading.time_s - fold->last.time_s;
    if (channel->counter_range_j == 0)
        return rise_j;
    if (length_s > 2 * greater(channel->max_step_s, 1) &&
        length_s * greater(channel->rated_power_w, 2 * fold->mean_power_w) >
            channel->counter_range_j)
        return NAN;
    return rise_j < 0 ? rise_j + channel->counter_range_j : rise_j;
}

/* Over less than a whole number of its windows, an average hides how the power was spread. */
static double hidden_s(const struct trace *trace, double length_s)
{
    if (!trace_is_smeared(trace))
        return 0;
    double window_s = trace->timing.window_s;
    double odd_s = length_s < window_s / 2 ? length_s : fabs(remainder(length_s, window_s));
    return odd_s > 0.1 * window_s || length_s < window_s / 2 ? odd_s : 0;
}

struct evidence gather_evidence(const struct fold *fold, struct counter_reading reading)
{
    const struct channel *channel = fold->channel;
    const struct trace *trace = &fold->power;
    double length_s = fold->shape.length_s;
    struct survey power = trace_survey(trace, fold_done_s(fold), reading.time_s);
    double mean_w =
        power.covered_s >= COMPARABLE_SHARE * length_s ? power.energy_j / power.covered_s : NAN;
    double between_s = greater(trace->timing.period_s, power.step_s);
    double observed = trace_observed_share(trace, power.step_s);
    double unsure_s = length_s - power.covered_s + hidden_s(trace, length_s);
    double brief_s = isnan(mean_w) ? greater(3 * channel->counter_period_s, 0.25)
                                   : 1.5 * channel->counter_period_s + 0.01;
    bool dense = length_s > 4 * between_s;
    /* Consecutive long averages overlap, so what one reading mistimes the next makes up. */
    bool overlaps = trace_is_smeared(trace) && between_s < trace->timing.window_s / 4;
    double mistimed_j = overlaps ? 0 : power.change_w * between_s / 2;
    return (struct evidence){
        .length_s = length_s,
        .counter_j = counter_rise_j(fold, reading),
        .possible_j = channel_ceiling_w(channel) * (length_s + channel->counter_period_s + 0.1),
        .power_j = mean_w * length_s,
        .stale_j = counter_stale_j(fold, reading),
        .smear_j = trace_smear_j(trace, reading.time_s),
        .burst_j = trace_burst_smear_j(trace, reading.time_s),
        .sharp_j = shape_is_sharp(&fold->shape) ? fold->shape.energy_j : NAN,
        .doubt_j = mistimed_j + unsure_s * mean_w + (1 - observed) * length_s * power.range_w,
        .hidden_j = hidden_s(trace, length_s) * greater(channel->rated_power_w, 4 * mean_w),
        .skipped_j = !trace_is_smeared(trace) && power.step_s > trace->timing.period_s
                         ? channel->rated_power_w * trace->timing.period_s
                         : 0,
        .too_brief = greater(brief_s, SHORTEST_TRIAL_S) > length_s,
        .sees_all = observed >= SEES_ALL_SHARE,
        .dense = dense,
        .steady = dense && STEADY_RANGE * mean_w > power.range_w,
    };
}
