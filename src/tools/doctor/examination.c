#include "tools/doctor/examination.h"

#include "base/clock.h"
#include "base/number.h"
#include "timeline/power_check.h"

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

/* Takes the readings that can be true. Times are since the first. False when memory runs out. */
static bool trace_power(const struct probe *probe, struct trace *trace, double *limit_w,
                        struct examination *examination)
{
    const struct channel *channel = &probe->entry->sensor->channel;
    struct power_check check = {0};
    struct findings findings = {0};
    *trace = (struct trace){channel->power, channel->power_lag_s,
                            .max_step_s = GENTLE_STEP_S + probe->entry->sensor->min_step_s};
    bool stored = true;
    double sum_w = 0;
    double count = 0;
    for (size_t i = 0; i < probe->readings.count; i++) {
        const struct sample *sample = &probe->readings.items[i].sample;
        double time_s = ns_to_s(sample->time_ns - probe->readings.items[0].sample.time_ns);
        if (!(power_check_sample(&check, channel, time_s, sample, &findings) & BIT(POWER_W)))
            continue;
        stored = stored && trace_add(trace, time_s, sample->values[POWER_W]);
        sum_w += greater(0, sample->values[POWER_W]);
        count += !isnan(sample->values[POWER_W]);
    }
    trace_finish(trace, trace->last_read_s + RAPID_STEP_S);
    *limit_w = check.limit_w > 0 ? check.limit_w : channel->rated_power_w;
    examination->mean_power_w = count > 0 ? sum_w / count : NAN;
    examination->impossible_readings = (size_t)findings.impossible_readings;
    examination->impossible_w = findings.impossible_w;
    return stored;
}

static void compare_step(struct comparison *comparison, struct counter_check *check,
                         const struct counter_context *context, struct counter_reading from,
                         struct counter_reading to)
{
    struct counter_verdict verdict = counter_check_judge(check, context, from, to);
    struct survey power = trace_survey(context->power, from.time_s, to.time_s);
    double length_s = to.time_s - from.time_s;
    /* Where power failed meanwhile, neither side counts this step. */
    if (verdict.state == COUNTER_JUMPED || (power.covered_s == 0 && !isnan(context->recent_w)))
        return;
    const struct comparison_sums *all = &check->sums[LAST_MINUTES];
    comparison->length_s += length_s;
    comparison->state_s[verdict.state] += length_s;
    comparison->counter_j += verdict.counter_j;
    comparison->power_j += power.covered_s > 0 ? power.energy_j / power.covered_s * length_s : NAN;
    comparison->tolerance = all->tolerance_j / all->power_j;
}

/* Any two readings can show a jump. The rest is judged a second at a time, as in a run. */
static void compare_counter(const struct probe *probe, const struct counter_context *context,
                            struct examination *examination)
{
    struct counter_check checks[2] = {0};
    struct counter_reading last = {.time_s = NAN};
    struct counter_reading from = last;
    enum phase from_phase = PHASE_BEFORE;
    for (size_t i = 0; i < probe->readings.count; i++) {
        const struct probe_reading *read = &probe->readings.items[i];
        struct counter_reading to = {
            ns_to_s(read->sample.time_ns - probe->readings.items[0].sample.time_ns),
            .value_j = sample_value(&read->sample, COUNTER_J)};
        if (isnan(to.value_j))
            continue;
        double stale_s = context->channel->counter_period_s;
        struct survey stale = trace_survey(context->power, to.time_s - stale_s, to.time_s);
        to.stale_j = stale.covered_s > 0 ? stale.energy_j / stale.covered_s * stale_s : 0;
        if (!isnan(last.time_s))
            examination->counter_jumps +=
                counter_check_judge(&(struct counter_check){0}, context, last, to).state ==
                COUNTER_JUMPED;
        last = to;
        if (read->phase == from_phase && to.time_s - from.time_s < 0.9 * GENTLE_STEP_S)
            continue;
        bool rapid = from_phase == PHASE_RAPID;
        if (!isnan(from.time_s))
            compare_step(rapid ? &examination->rapid : &examination->gentle, &checks[rapid],
                         context, from, to);
        from = to;
        from_phase = read->phase;
    }
}

static bool compare_counter_with_power(const struct probe *probe, struct examination *examination)
{
    const struct behaviour *counter = &examination->behaviours[COUNTER_J];
    struct channel channel = probe->entry->sensor->channel;
    channel.counter_period_s =
        fmax(channel.counter_period_s, counter->period_s) + fmax(counter->slowest_read_s, 0);
    struct trace power;
    struct counter_context context = {.channel = &channel, .power = &power};
    bool stored = trace_power(probe, &power, &context.limit_w, examination);
    context.recent_w = examination->mean_power_w;
    if (stored)
        compare_counter(probe, &context, examination);
    free(power.readings.items);

    double counter_j = examination->gentle.counter_j + examination->rapid.counter_j;
    if (isnan(examination->mean_power_w) && counter_j > 0)
        examination->mean_power_w =
            counter_j / (examination->gentle.length_s + examination->rapid.length_s);
    return stored;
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
    return compare_counter_with_power(probe, examination);
}
