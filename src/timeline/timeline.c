#include "timeline/timeline.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "timeline/power_check.h"
#include "timeline/readings.h"

#include <math.h>
#include <stdlib.h>

#define FINAL_WITHIN_S 3.0
/* A load that is busy half the time draws up to twice its mean. */
#define UNRATED_HEADROOM 2

struct timeline {
    struct channel channel;
    bool started;
    int64_t first_ns, newest_ns;
    struct power_check power_check;
    struct estimator estimator;
    struct history curve;
    struct status status;
    double highest_w;
    double last_energy_read_s;
    double step_s; /* a fading mean of the time between those reads */
    bool out_of_memory;

    /* A copy of the estimator, finished at tail_until_s. Its rows continue the curve. */
    struct estimator tail;
    double tail_until_s; /* NaN when a reading has made it stale */
};

static double seconds(const struct timeline *timeline, int64_t time_ns)
{
    return ns_to_s(time_ns - timeline->first_ns);
}

static bool gives_energy(const struct timeline *timeline)
{
    return timeline->channel.quantities & ENERGY_QUANTITIES;
}

static double final_s(const struct timeline *timeline)
{
    return timeline->estimator.row.at[ROW_TIME_S];
}

static void keep_new_rows(struct timeline *timeline)
{
    struct estimator *estimator = &timeline->estimator;
    for (size_t i = 0; i < estimator->rows.count; i++) {
        const double *row = estimator->rows.items[i].at;
        timeline->out_of_memory |= !history_push(&timeline->curve, row);
        timeline->highest_w = greater(timeline->highest_w, row[ROW_PEAK]);
    }
    estimator->rows.count = 0;
}

static void refresh_tail(struct timeline *timeline, double until_s)
{
    until_s = greater(until_s, timeline->estimator.newest_s);
    /* Holding the last reading depends on how far it must reach, so a tail is not reused beyond. */
    if (until_s == timeline->tail_until_s)
        return;
    estimator_copy(&timeline->tail, &timeline->estimator);
    estimator_finish(&timeline->tail, until_s);
    timeline->tail_until_s = until_s;
}

double timeline_most_w(const struct timeline *timeline)
{
    double rated_w = greater(timeline->channel.rated_power_w, timeline->power_check.limit_w);
    return greater(rated_w, (rated_w > 0 ? 1 : UNRATED_HEADROOM) * timeline->highest_w);
}

/* The tail must be fresh if time_s is not final. */
static struct curve_point point_at(const struct timeline *timeline, double time_s)
{
    double most_w = timeline_most_w(timeline);
    if (time_s <= final_s(timeline))
        return curve_at(history_find(&timeline->curve, time_s), time_s, most_w);
    struct bracket bracket = {timeline->estimator.row.at, timeline->estimator.row.at, false};
    for (size_t i = 0; i < timeline->tail.rows.count; i++) {
        bracket.after = timeline->tail.rows.items[i].at;
        if (bracket.after[ROW_TIME_S] > time_s)
            break;
        bracket.before = bracket.after;
    }
    return curve_at(bracket, time_s, most_w);
}

static double peak_w(const struct timeline *timeline, double begin_s, double end_s)
{
    double peak = history_peak(&timeline->curve, begin_s, end_s);
    double row_begin_s = final_s(timeline);
    for (size_t i = 0; row_begin_s < end_s && i < timeline->tail.rows.count; i++) {
        const double *row = timeline->tail.rows.items[i].at;
        if (row[ROW_TIME_S] > begin_s)
            peak = greater(peak, row[ROW_PEAK]);
        row_begin_s = row[ROW_TIME_S];
    }
    return peak;
}

/* A sensor reports late, so whatever happened just before its last reading may be missing. */
static double unreported_j(const struct timeline *timeline, const struct curve_point *begin,
                           const struct curve_point *end)
{
    const struct channel *channel = &timeline->channel;
    double reported_s = timeline->last_energy_read_s - channel_period_s(channel);
    if (end->at[ROW_TIME_S] <= reported_s)
        return 0;
    struct curve_point from =
        reported_s > begin->at[ROW_TIME_S] ? point_at(timeline, reported_s) : *begin;
    double unreported_s = end->at[CURVE_KNOWN_S] - from.at[CURVE_KNOWN_S];
    double assumed_j = end->at[CURVE_ENERGY_J] - from.at[CURVE_ENERGY_J];
    return greater(assumed_j, channel->rated_power_w * unreported_s - assumed_j);
}

static double uncertainty_j(const struct timeline *timeline, const struct curve_point *begin,
                            const struct curve_point *end)
{
    double share = channel_flat_uncertainty(&timeline->channel);
    return curve_uncertainty_j(begin, end, timeline_most_w(timeline)) +
           unreported_j(timeline, begin, end) +
           share * (end->at[CURVE_ENERGY_J] - begin->at[CURVE_ENERGY_J]);
}

/* Finds the points at both ends. False if there is no curve. */
static bool find_ends(struct timeline *timeline, int64_t begin_ns, int64_t end_ns,
                      struct curve_point *begin, struct curve_point *end)
{
    if (!timeline->started || timeline->out_of_memory)
        return false;
    double end_s = seconds(timeline, end_ns);
    if (end_s > final_s(timeline))
        refresh_tail(timeline, end_s);
    *begin = point_at(timeline, seconds(timeline, begin_ns));
    *end = point_at(timeline, end_s);
    return true;
}

struct timeline *timeline_new(const struct channel *channel)
{
    struct timeline *timeline = calloc(1, sizeof *timeline);
    if (!timeline)
        return NULL;
    timeline->channel = *channel;
    timeline->curve.width = CURVE_WIDTH;
    timeline->tail_until_s = NAN;
    estimator_init(&timeline->estimator, &timeline->channel);
    status_init(&timeline->status, channel->max_step_s);
    timeline->out_of_memory = !history_push(&timeline->curve, timeline->estimator.row.at);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    estimator_free(&timeline->estimator);
    estimator_free(&timeline->tail);
    history_free(&timeline->curve);
    status_free(&timeline->status);
    free(timeline);
}

bool timeline_update(struct timeline *timeline, const struct channel *later)
{
    struct channel *channel = &timeline->channel;
    bool replaced = channel_update(channel, later);
    if (replaced && !timeline->started)
        estimator_init(&timeline->estimator, channel);
    estimator_set_max_step(&timeline->estimator, channel->max_step_s);
    status_set_max_step(&timeline->status, channel->max_step_s);
    timeline->tail_until_s = NAN;
    return replaced;
}

unsigned timeline_add(struct timeline *timeline, const struct sample *sample)
{
    if (!timeline->started)
        timeline->first_ns = sample->time_ns;
    else if (sample->time_ns < timeline->newest_ns)
        return 0;
    timeline->started = true;
    timeline->newest_ns = sample->time_ns;
    timeline->tail_until_s = NAN;

    double time_s = seconds(timeline, sample->time_ns);
    unsigned kept = power_check_sample(&timeline->power_check, &timeline->channel, time_s, sample,
                                       &timeline->estimator.findings);
    if (kept) {
        double step_s = lesser(time_s - timeline->last_energy_read_s, timeline->channel.max_step_s);
        timeline->step_s += (step_s - timeline->step_s) / 8;
        timeline->last_energy_read_s = time_s;
    }
    if (kept & BIT(POWER_W))
        timeline->highest_w = greater(timeline->highest_w, sample->values[POWER_W]);
    timeline->estimator.limit_w = timeline->power_check.limit_w;
    estimator_add(&timeline->estimator, time_s, kept, sample->values);
    keep_new_rows(timeline);
    if (sample->present & STATUS_QUANTITIES)
        timeline->out_of_memory |= !status_add(&timeline->status, time_s, sample);
    return kept;
}

struct tally timeline_measure(struct timeline *timeline, int64_t begin_ns, int64_t end_ns)
{
    struct tally tally = {0};
    struct curve_point begin;
    struct curve_point end;
    if (find_ends(timeline, begin_ns, end_ns, &begin, &end)) {
        for (int i = ROW_FIRST_SUM; i < CURVE_FIGURES_END; i++)
            tally.curve[i] = greater(end.at[i] - begin.at[i], 0);
        tally.curve[ROW_PEAK] = peak_w(timeline, begin.at[ROW_TIME_S], end.at[ROW_TIME_S]);
        tally.uncertainty_j = uncertainty_j(timeline, &begin, &end);
        struct status_row first = status_at(&timeline->status, begin.at[ROW_TIME_S]);
        struct status_row last = status_at(&timeline->status, end.at[ROW_TIME_S]);
        for (int i = ROW_FIRST_SUM; i < STATUS_WIDTH; i++)
            tally.status[i] = last.at[i] - first.at[i];
    }
    tally.curve[ROW_TIME_S] = ns_to_s(end_ns - begin_ns);
    return tally;
}

double timeline_uncertainty_j(struct timeline *timeline, int64_t begin_ns, int64_t end_ns)
{
    struct curve_point begin;
    struct curve_point end;
    if (!find_ends(timeline, begin_ns, end_ns, &begin, &end))
        return 0;
    return uncertainty_j(timeline, &begin, &end);
}

int64_t timeline_final_ns(const struct timeline *timeline)
{
    return timeline->started && gives_energy(timeline)
               ? timeline->first_ns + s_to_ns(final_s(timeline))
               : INT64_MAX;
}

bool timeline_is_final(const struct timeline *timeline, int64_t time_ns)
{
    if (!timeline->started || !gives_energy(timeline))
        return !gives_energy(timeline);
    double time_s = seconds(timeline, time_ns);
    /* A device that cannot be read holds its interval open, but must not hold up the others. */
    return time_s <= final_s(timeline) || time_s + FINAL_WITHIN_S <= timeline->estimator.newest_s;
}

const struct channel *timeline_channel(const struct timeline *timeline)
{
    return &timeline->channel;
}

const struct findings *timeline_findings(struct timeline *timeline)
{
    if (isnan(timeline->tail_until_s))
        refresh_tail(timeline, timeline->estimator.newest_s);
    return &timeline->tail.findings;
}

double timeline_resolution_s(const struct timeline *timeline)
{
    const struct channel *channel = &timeline->channel;
    const struct estimator *estimator = &timeline->estimator;
    bool counter_is_sharper = channel->max_step_s == 0 || (channel_counter_is_fresh(channel) &&
                                                           estimator->findings.counter_moved);
    bool only_average = estimator->instant.readings.count == 0 && !counter_is_sharper;
    /* Reads come a little late, and a window of one step is not brief. */
    return greater(greater(channel_period_s(channel), 0.75 * timeline->step_s),
                   only_average ? channel->power.window_s + channel->power_lag_s : 0);
}

bool timeline_has_no_meter(const struct timeline *timeline)
{
    return findings_show_no_meter(&timeline->estimator.findings, &timeline->channel);
}

bool timeline_counter_is_useless(const struct timeline *timeline)
{
    const struct estimator *estimator = &timeline->estimator;
    return !(timeline->channel.quantities & BIT(COUNTER_J)) || estimator->counter_failing ||
           estimator->check.state == COUNTER_STUCK;
}

bool timeline_counter_is_disturbed(const struct timeline *timeline)
{
    return timeline->estimator.findings.counter_disturbed;
}

bool timeline_ran_out_of_memory(const struct timeline *timeline)
{
    return timeline->out_of_memory || timeline->estimator.out_of_memory ||
           timeline->tail.out_of_memory;
}
