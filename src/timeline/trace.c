#include "timeline/trace.h"

/* An equal value is the same reading, until the sensor must have updated. */
#define REPEAT_PERIODS 1.4
#define SHORTEST_REPEAT_S 0.02
/* A fading mean is over at least this many readings. */
#define FEWEST_READINGS 10
/* Noise carries on in one direction a third of the time, and an alias nearly always. */
#define ALIAS_TREND_SHARE 0.6
/* The real A100's alias is off by this many typical changes, and this share of its range. */
#define ALIAS_CHANGES 25
#define ALIAS_RANGE_SHARE 0.72
/* Real sensors are no plain means. This covers the K40m, which is furthest from one. */
#define MISSTATED_WINDOW_SHARE 0.42

static double age_s(const struct trace *trace)
{
    return (trace->timing.period_s + trace->timing.window_s) / 2;
}

static struct held_reading *last_reading(const struct trace *trace)
{
    return &trace->readings.items[trace->readings.count - 1];
}

static bool hold(struct trace *trace, double begin_s, double power_w, double step_s)
{
    trace->open =
        LIST_APPEND(&trace->readings, (struct held_reading){begin_s, begin_s, power_w, step_s});
    return trace->open;
}

/* No later reading describes the end of a trace, so its last one is held, unshifted. */
static void release(struct trace *trace, double end_s)
{
    last_reading(trace)->end_s = end_s;
    trace->open = false;
}

static void fade_in(struct fading_mean *mean, double value, double share)
{
    mean->weight += lesser(share, 1.0 / FEWEST_READINGS) * (1 - mean->weight);
    mean->value += (value - mean->value) * lesser(share, 1.0 / FEWEST_READINGS) / mean->weight;
}

static void follow_changes(struct trace *trace, double power_w, double length_s)
{
    const struct held_reading *last = last_reading(trace);
    if (trace->readings.count < 2)
        return;
    double bent_w = bend_w(last->power_w - last[-1].power_w, power_w - last->power_w);
    double turned_w = positive_part(-bent_w);
    fade_in(&trace->scatter_w2, turned_w * turned_w, length_s / MEMORY_S);
    fade_in(&trace->trend_share, bent_w > 0, length_s / INTERVAL_S);
    fade_in(&trace->trend_w, positive_part(bent_w), length_s / INTERVAL_S);
}

static bool follow_on(struct trace *trace, double boundary_s, double power_w, double step_s)
{
    struct held_reading *last = last_reading(trace);
    double length_s = boundary_s - last->begin_s;
    last->step_s = greater(last->step_s, step_s);
    if (length_s <= 0) {
        last->power_w = power_w;
        return true;
    }
    if (power_w == last->power_w &&
        (length_s < REPEAT_PERIODS * trace->timing.period_s || length_s < SHORTEST_REPEAT_S))
        return true;
    last->end_s = boundary_s;
    follow_changes(trace, power_w, length_s);
    return hold(trace, boundary_s, power_w, step_s);
}

/* The first reading after a gap is as late as any, so it speaks for the gap's last moments. */
static double gap_end_s(const struct trace *trace, double time_s)
{
    double step_s = time_s - trace->last_read_s;
    double end_s = step_s > trace->max_step_s ? time_s : time_s - step_s / 2;
    if (trace->readings.count == 0)
        return end_s;
    return greater(lesser(end_s, time_s - age_s(trace)), last_reading(trace)->end_s);
}

bool trace_add(struct trace *trace, double time_s, double power_w)
{
    trace_expire(trace, time_s);
    double step_s = time_s - trace->last_read_s;
    double midway_s = time_s - step_s / 2;
    bool stored = true;
    if (isnan(power_w)) {
        if (trace->open)
            release(trace, midway_s);
    } else if (trace->open) {
        stored = follow_on(trace, midway_s - age_s(trace), power_w, step_s);
    } else if (trace->started) {
        stored = hold(trace, gap_end_s(trace, time_s), power_w, 0);
    } else {
        stored = hold(trace, time_s - greater(age_s(trace), trace->lead_s), power_w, 0);
    }
    if (trace->open && time_s - age_s(trace) > last_reading(trace)->end_s)
        last_reading(trace)->end_s = time_s - age_s(trace);
    trace->started = true;
    trace->last_read_s = time_s;
    return stored;
}

void trace_expire(struct trace *trace, double now_s)
{
    if (trace->open && now_s - trace->last_read_s > trace->max_step_s)
        release(trace, trace->last_read_s);
}

void trace_finish(struct trace *trace, double until_s)
{
    trace_expire(trace, until_s);
    if (trace->open)
        release(trace, greater(until_s, trace->last_read_s));
}

void trace_forget(struct trace *trace, double before_s)
{
    size_t old = trace_index_after(trace, before_s);
    if (old > 1)
        LIST_DROP_FIRST(&trace->readings, old - 1); /* the next one's slope needs its neighbour */
}

double trace_settled_s(const struct trace *trace, double now_s)
{
    if (!trace->open)
        return now_s;
    /* A reading's slope and variance depend on the one after it. */
    return trace_is_smeared(trace) ? last_reading(trace)->end_s : last_reading(trace)->begin_s;
}

size_t trace_index_after(const struct trace *trace, double time_s)
{
    size_t low = 0;
    size_t high = trace->readings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (trace->readings.items[middle].end_s > time_s)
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
    for (size_t i = trace_index_after(trace, begin_s); i < trace->readings.count; i++) {
        const struct held_reading *held = &trace->readings.items[i];
        if (held->begin_s >= end_s)
            break;
        double length_s = lesser(held->end_s, end_s) - greater(held->begin_s, begin_s);
        survey.covered_s += length_s;
        survey.energy_j += length_s * held->power_w;
        survey.step_s = greater(survey.step_s, held->step_s);
        if (i > 0 && held->begin_s >= begin_s)
            survey.rise_w += held->power_w - held[-1].power_w;
        if (i > 0 && trace_is_smeared(trace))
            survey.steepest_w_per_s =
                greater(survey.steepest_w_per_s, fabs(held->power_w - held[-1].power_w) /
                                                     greater(trace->timing.period_s, held->step_s));
        low_w = lesser(low_w, held->power_w);
        high_w = greater(high_w, held->power_w);
    }
    survey.range_w = greater(high_w - low_w, 0);
    return survey;
}

double trace_variance_j2(const struct trace *trace, size_t index)
{
    const struct held_reading *held = &trace->readings.items[index];
    double before_w = index > 0 ? held->power_w - held[-1].power_w : 0;
    double after_w = index + 1 < trace->readings.count ? held[1].power_w - held->power_w : 0;
    double between_s = greater(trace->timing.period_s, held->step_s);
    double unseen_share = trace_unseen_share(trace, held->step_s);
    double unseen_s = unseen_share * between_s;
    double misstated_s = MISSTATED_WINDOW_SHARE * trace->timing.window_s;
    double timing_s2 =
        (held->step_s * held->step_s + unseen_s * unseen_s + misstated_s * misstated_s) / 12;
    double turned_w = positive_part(-bend_w(before_w, after_w));
    double scatter_w2 = (turned_w * turned_w + trace->scatter_w2.value) / 2;
    return (before_w * before_w + after_w * after_w) / 2 * timing_s2 +
           scatter_w2 * unseen_s * unseen_share * (held->end_s - held->begin_s);
}

double trace_alias_w(const struct trace *trace, double begin_s, double end_s)
{
    if (trace->trend_share.value <= ALIAS_TREND_SHARE)
        return 0;
    struct survey survey = trace_survey(trace, begin_s - INTERVAL_S, end_s);
    return trace_unseen_share(trace, survey.step_s) *
           lesser(ALIAS_CHANGES * trace->trend_w.value, ALIAS_RANGE_SHARE * survey.range_w);
}

double trace_smear_j(const struct trace *trace, double time_s)
{
    if (!trace_is_smeared(trace) || trace->readings.count == 0)
        return 0;
    /* A step of R shows as a slope of R / W and moves R W / 8. A burst moves up to half itself. */
    double window_s = trace->timing.window_s;
    /* What came before the first reading shows as it leaves the average. */
    double from_s = greater(time_s - window_s, trace->readings.items[0].begin_s);
    struct survey survey =
        trace_survey(trace, from_s, from_s + window_s + trace->timing.period_s / 2);
    return lesser(survey.steepest_w_per_s * window_s / 8, survey.range_w / 2) * window_s;
}
