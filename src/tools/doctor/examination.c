#include "tools/doctor/examination.h"

#include "base/clock.h"
#include "base/number.h"
#include "timeline/screen.h"

#include <math.h>
#include <stdlib.h>

#define MIN_CHANGES 3 /* to speak of a period */

/* An update may repeat a value, which doubles an interval, so only the short ones are averaged. */
static double typical_interval_s(double *intervals_s, size_t count)
{
    double short_s = quantile(intervals_s, count, 0.25);
    double sum_s = 0;
    double summed = 0;
    for (size_t i = 0; i < count && intervals_s[i] < 1.5 * short_s + RAPID_STEP_S / 2; i++) {
        if (intervals_s[i] > short_s / 2) {
            sum_s += intervals_s[i];
            summed++;
        }
    }
    return count + 1 >= MIN_CHANGES ? sum_s / summed : NAN;
}

static void time_reads(const struct probe *probe, enum quantity quantity, double *scratch,
                       struct behaviour *behaviour)
{
    for (size_t i = 0; i < probe->readings.count; i++) {
        const struct probe_reading *reading = &probe->readings.items[i];
        bool given = !isnan(sample_value(&reading->sample, quantity));
        if (!sample_has(&reading->sample, quantity) || (!given && !reading->failed))
            continue;
        scratch[behaviour->reads++] = reading->took_s;
        behaviour->failures += !given;
    }
    behaviour->read_s = quantile(scratch, behaviour->reads, 0.5);
    behaviour->slowest_read_s = quantile(scratch, behaviour->reads, 1);
}

static void time_changes(const struct probe *probe, enum quantity quantity, double *scratch,
                         struct behaviour *behaviour)
{
    double last = NAN;
    double changed_s = NAN;
    size_t count = 0;
    for (size_t i = 0; i < probe->readings.count; i++) {
        const struct probe_reading *reading = &probe->readings.items[i];
        double value = sample_value(&reading->sample, quantity);
        if (isnan(value))
            continue;
        bool changed = !isnan(last) && value != last;
        behaviour->changed |= changed;
        last = value;
        if (!changed || (quantity != POWER_W && reading->phase != PHASE_RAPID))
            continue;
        double time_s = ns_to_s(reading->sample.time_ns);
        if (!isnan(changed_s))
            scratch[count++] = time_s - changed_s;
        changed_s = time_s;
    }
    behaviour->period_s = typical_interval_s(scratch, count);
}

/* The power readings since the last counter reading. */
struct power_sum {
    double sum_w, count;
};

struct walk {
    const struct channel *channel;
    struct power_sum recent, all;
    double lowest_w, highest_w;
    const struct probe_reading *last_counter;
};

static void take_power(struct walk *walk, const struct sample *sample,
                       struct examination *examination)
{
    for (enum quantity quantity = POWER_W; quantity <= INSTANT_POWER_W; quantity++) {
        double power_w = sample_value(sample, quantity);
        if (isnan(power_w))
            continue;
        if (power_is_impossible(walk->channel, power_w)) {
            examination->impossible_readings++;
            examination->impossible_w = power_w;
            continue;
        }
        walk->lowest_w = fmin(walk->lowest_w, power_w);
        walk->highest_w = fmax(walk->highest_w, power_w);
        if (quantity == POWER_W) {
            walk->recent = (struct power_sum){walk->recent.sum_w + power_w, walk->recent.count + 1};
            walk->all = (struct power_sum){walk->all.sum_w + power_w, walk->all.count + 1};
        }
    }
}

static void take_counter(struct walk *walk, const struct probe_reading *reading,
                         struct examination *examination)
{
    const struct probe_reading *last = walk->last_counter;
    const struct channel *channel = walk->channel;
    double mean_w = walk->recent.count > 0 ? walk->recent.sum_w / walk->recent.count : NAN;
    walk->recent = (struct power_sum){0};
    walk->last_counter = reading;
    if (!last)
        return;
    double length_s = ns_to_s(reading->sample.time_ns - last->sample.time_ns);
    double rise_j = reading->sample.values[COUNTER_J] - last->sample.values[COUNTER_J];
    bool wrapped = rise_j < 0 && channel->counter_range_j > 0;
    rise_j += wrapped ? channel->counter_range_j : 0;
    if (rise_j < 0 || rise_j > channel_ceiling_w(channel) * (length_s + GENTLE_STEP_S)) {
        examination->counter_jumps++;
        return;
    }
    if (isnan(mean_w) && walk->all.count > 0)
        return; /* power failed meanwhile, so neither side counts this step */
    struct comparison *comparison = &examination->phases[last->phase];
    comparison->length_s += length_s;
    comparison->counter_j += rise_j;
    comparison->power_j += mean_w * length_s;
}

static void compare_counter_with_power(const struct probe *probe, struct examination *examination)
{
    const struct channel *channel = &probe->entry->sensor->channel;
    struct walk walk = {.channel = channel, .lowest_w = INFINITY};
    for (size_t i = 0; i < probe->readings.count; i++) {
        const struct probe_reading *reading = &probe->readings.items[i];
        take_power(&walk, &reading->sample, examination);
        if (!isnan(sample_value(&reading->sample, COUNTER_J)))
            take_counter(&walk, reading, examination);
    }

    const struct behaviour *counter = &examination->behaviours[COUNTER_J];
    double stale_s = fmax(channel->counter_period_s, counter->period_s) +
                     fmax(counter->slowest_read_s, RAPID_STEP_S);
    double lag_s = (channel->power.period_s + channel->power.window_s) / 2;
    double tolerance_j = stale_s * walk.highest_w + lag_s * fmax(walk.highest_w - walk.lowest_w, 0);
    double length_s = 0;
    double counter_j = 0;
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        examination->phases[phase].tolerance_j = tolerance_j;
        length_s += examination->phases[phase].length_s;
        counter_j += examination->phases[phase].counter_j;
    }
    examination->mean_power_w = walk.all.count > 0 ? walk.all.sum_w / walk.all.count
                                : counter_j > 0    ? counter_j / length_s
                                                   : NAN;
}

static unsigned find_missing_status(const struct probe *probe)
{
    unsigned asked = 0;
    unsigned given = 0;
    for (size_t i = 0; i < probe->readings.count; i++) {
        const struct sample *sample = &probe->readings.items[i].sample;
        asked |= sample->present;
        for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
            given |= isnan(sample_value(sample, quantity)) ? 0 : BIT(quantity);
    }
    return asked & ~given & STATUS_QUANTITIES;
}

bool examine(const struct probe *probe, struct examination *examination)
{
    double *scratch = calloc(probe->readings.count + 1, sizeof *scratch);
    if (!scratch)
        return false;
    *examination = (struct examination){.missing_status = find_missing_status(probe)};
    for (enum quantity quantity = POWER_W; quantity <= COUNTER_J; quantity++) {
        time_reads(probe, quantity, scratch, &examination->behaviours[quantity]);
        time_changes(probe, quantity, scratch, &examination->behaviours[quantity]);
    }
    free(scratch);
    compare_counter_with_power(probe, examination);
    return true;
}
