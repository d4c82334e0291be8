#include "analysis/power_intervals.h"

#include "analysis/overshoot.h"
#include "base/clock.h"

#include <stdlib.h>

/* An interval that is mostly a gap has no power. The readings at its edges do not stand for it. */
#define LEAST_COVERAGE 0.5
/*
 * Readings go on after the measured time while a server's tokens are read or a clock is restored,
 * and STOP follows them. So these many rounds wait: a quarter of what a timeline keeps unthinned.
 */
#define WAITING_ROUNDS 500
/* Overshoot is spread over these many: 2 to 3 s by default, so an edge has a level beside it. */
#define ROUNDS_AT_ONCE 32

/* The part of that time for which the channel counts. */
static struct interval counted_time(const struct aggregator *aggregator, unsigned index,
                                    struct interval time)
{
    const struct sharing *sharing = &aggregator->channels.items[index].sharing;
    if (sharing->counted_until_ns[OVERLAP_IN_TOTAL] != 0)
        time.begin_ns = later_ns(time.begin_ns, sharing->counted_until_ns[OVERLAP_IN_TOTAL]);
    if (aggregator->stopped)
        time.end_ns = earlier_ns(time.end_ns, aggregator->stop_ns);
    return interval_intersection(time, aggregator->timelines.active[index]);
}

static struct held_power power_of(const struct tally *tally, const struct figures *figures,
                                  const struct channel *channel)
{
    const double *sums = tally->curve;
    /* A filtered reading misses the extremes, which the counter alone then shows. */
    bool is_read =
        channel->power_lag_s == 0 && sums[CURVE_POWER_S] >= LEAST_COVERAGE * figures->duration_s;
    return (struct held_power){figures->duration_s,
                               figures->coverage >= LEAST_COVERAGE ? figures->mean_power_w : NAN,
                               is_read ? sums[CURVE_POWER_J] / sums[CURVE_POWER_S] : NAN};
}

/* Those between count + 1 edges. */
static void send_intervals(const struct aggregator *aggregator, unsigned index,
                           const int64_t *edges_ns, size_t count)
{
    const struct channel *channel = aggregator->tree.channels[index];
    struct interval times[ROUNDS_AT_ONCE];
    struct figures figures[ROUNDS_AT_ONCE];
    struct held_power powers[ROUNDS_AT_ONCE];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        times[kept] =
            counted_time(aggregator, index, (struct interval){edges_ns[i], edges_ns[i + 1]});
        if (times[kept].begin_ns >= times[kept].end_ns)
            continue;
        struct tally tally = timelines_measure(&aggregator->timelines, index, times[kept]);
        figures[kept] = tally_figures(&tally, channel);
        powers[kept] = power_of(&tally, &figures[kept], channel);
        kept++;
    }
    spread_overshoot(powers, kept);
    int64_t offset_ns = aggregator->origin.unix_offset_ns;
    for (size_t i = 0; i < kept; i++) {
        struct power_interval interval = {
            .host = aggregator->origin.host,
            .channel = channel,
            .unix_time = {times[i].begin_ns + offset_ns, times[i].end_ns + offset_ns},
            .power_w = powers[i].power_w,
            .figures = &figures[i],
        };
        aggregator->options->power.take(aggregator->options->power.self, &interval);
    }
}

/* With INT64_MAX, it sends all that is left. */
static void send_until(struct power_intervals *intervals, const struct aggregator *aggregator,
                       unsigned index, int64_t until_ns)
{
    size_t *done_count = &intervals->channels.items[index].done_count;
    for (size_t first;
         (first = *done_count - intervals->dropped_count) + 1 < intervals->edges_ns.count;) {
        const int64_t *edges_ns = intervals->edges_ns.items + first;
        size_t left = intervals->edges_ns.count - first - 1;
        size_t count = left < ROUNDS_AT_ONCE ? left : ROUNDS_AT_ONCE;
        if (edges_ns[count] > until_ns)
            return;
        send_intervals(aggregator, index, edges_ns, count);
        *done_count += count;
    }
}

static int64_t last_edge_ns(const struct power_intervals *intervals)
{
    return intervals->edges_ns.items[intervals->edges_ns.count - 1];
}

static bool add_edge(struct power_intervals *intervals, int64_t edge_ns)
{
    if (intervals->edges_ns.count == intervals->edges_ns.capacity) {
        size_t done_count = SIZE_MAX;
        for (size_t i = 0; i < intervals->channels.count; i++)
            if (intervals->channels.items[i].done_count < done_count)
                done_count = intervals->channels.items[i].done_count;
        size_t spare_count = done_count - intervals->dropped_count;
        /* Dropping fewer would soon have to be done again. */
        if (spare_count > intervals->edges_ns.count / 2) {
            LIST_DROP_FIRST(&intervals->edges_ns, spare_count);
            intervals->dropped_count = done_count;
        }
    }
    return LIST_APPEND(&intervals->edges_ns, edge_ns);
}

static bool catch_up(struct power_intervals *intervals, const struct aggregator *aggregator)
{
    while (intervals->channels.count < aggregator->timelines.count)
        if (!LIST_APPEND(&intervals->channels,
                         (struct interval_cursor){intervals->dropped_count, INT64_MIN}))
            return false;
    return intervals->edges_ns.count > 0 || LIST_APPEND(&intervals->edges_ns, aggregator->start_ns);
}

bool power_intervals_take(struct power_intervals *intervals, const struct aggregator *aggregator,
                          unsigned channel_index, int64_t sample_ns)
{
    if (!aggregator->started || channel_index >= aggregator->timelines.count)
        return true;
    if (!catch_up(intervals, aggregator))
        return false;
    /* A round is over when some channel is read for the second time in it. */
    int64_t *previous_ns = &intervals->channels.items[channel_index].sample_ns;
    bool ends_round = *previous_ns >= last_edge_ns(intervals) && sample_ns > *previous_ns;
    *previous_ns = later_ns(*previous_ns, sample_ns);
    if (ends_round && !add_edge(intervals, sample_ns))
        return false;
    size_t count = intervals->edges_ns.count;
    if (count > WAITING_ROUNDS)
        send_until(intervals, aggregator, channel_index,
                   earlier_ns(timeline_final_ns(aggregator->timelines.items[channel_index]),
                              intervals->edges_ns.items[count - WAITING_ROUNDS]));
    return true;
}

bool power_intervals_finish(struct power_intervals *intervals, const struct aggregator *aggregator)
{
    bool is_whole = aggregator->started && aggregator->stopped;
    bool finished = !is_whole || (catch_up(intervals, aggregator) &&
                                  LIST_APPEND(&intervals->edges_ns, aggregator->stop_ns));
    for (unsigned i = 0; is_whole && finished && i < aggregator->timelines.count; i++)
        send_until(intervals, aggregator, i, INT64_MAX);
    power_intervals_free(intervals);
    return finished;
}

void power_intervals_free(struct power_intervals *intervals)
{
    free(intervals->edges_ns.items);
    free(intervals->channels.items);
    *intervals = (struct power_intervals){0};
}
