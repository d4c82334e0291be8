#include "timeline/readings.h"

#include "timeline/interval.h"

/* A counter is read about once a second. After this long, power carries on without it. */
#define COUNTER_OVERDUE_S 2.5

static bool power_is_flowing(const struct estimator *estimator)
{
    return estimator->power.open || estimator->instant.open;
}

static void queue_counter(struct estimator *estimator, struct counter_reading reading)
{
    estimator->out_of_memory |= !LIST_APPEND(&estimator->waiting, reading);
    estimator->held.time_s = NAN;
}

/* Over a few milliseconds, a stuck counter looks only stale, so of polls one a second is used. */
static bool is_too_soon(const struct estimator *estimator, double time_s)
{
    bool polled = time_s - estimator->counter_read_s < INTERVAL_S / 10;
    size_t waiting = estimator->waiting.count;
    double used_s =
        waiting > 0 ? estimator->waiting.items[waiting - 1].time_s : estimator->last.time_s;
    return polled && estimator->channel->max_step_s > 0 &&
           !channel_counter_is_fresh(estimator->channel) && power_is_flowing(estimator) &&
           time_s - used_s < INTERVAL_S;
}

/* A counter may repeat itself for one read, a second or three updates, and then catch up. */
static bool is_stale_repeat(const struct estimator *estimator, struct counter_reading reading)
{
    double patience_s = greater(INTERVAL_S, 3 * estimator->channel->counter_period_s);
    if (!estimator->findings.counter_was_read || reading.value_j != estimator->newest_j)
        return false;
    return !estimator->counter_repeated || reading.time_s - estimator->moved_s < patience_s;
}

static void add_counter(struct estimator *estimator, double time_s, double value_j)
{
    struct findings *findings = &estimator->findings;
    estimator->counter_failing = isnan(value_j);
    if (estimator->counter_failing)
        return;
    struct counter_reading reading = {time_s, .value_j = value_j};
    if (is_too_soon(estimator, time_s) || is_stale_repeat(estimator, reading))
        estimator->held = reading;
    else
        queue_counter(estimator, reading);
    bool moved = findings->counter_was_read && value_j != estimator->newest_j;
    estimator->moved_s = moved || !findings->counter_was_read ? time_s : estimator->moved_s;
    estimator->counter_repeated =
        time_s - estimator->moved_s > estimator->channel->counter_period_s;
    findings->counter_moved |= moved;
    findings->counter_was_read = true;
    estimator->counter_read_s = time_s;
    estimator->newest_j = value_j;
}

static void end_counter_intervals(struct estimator *estimator, double settled_s)
{
    size_t ended = 0;
    while (ended < estimator->waiting.count && estimator->waiting.items[ended].time_s <= settled_s)
        interval_end_at_counter(estimator, estimator->waiting.items[ended++]);
    if (ended > 0)
        LIST_DROP_FIRST(&estimator->waiting, ended);
}

static void advance(struct estimator *estimator)
{
    double settled_s = lesser(trace_settled_s(&estimator->power, estimator->newest_s),
                              trace_settled_s(&estimator->instant, estimator->newest_s));
    if (estimator->waiting.count > 0)
        end_counter_intervals(estimator, settled_s);
    /* While nothing can be read the interval stays open, so that the counter can bridge it. */
    if (estimator->waiting.count > 0 || !power_is_flowing(estimator) ||
        settled_s - estimator_done_s(estimator) < 0.9 * INTERVAL_S)
        return;
    bool overdue = estimator->newest_s - greater(estimator->counter_read_s, estimator->resumed_s) >
                   COUNTER_OVERDUE_S;
    if (!estimator->counting || overdue)
        interval_end_without_counter(estimator, settled_s, false);
}

void estimator_add(struct estimator *estimator, double time_s, unsigned quantities,
                   const double *values)
{
    estimator->newest_s = time_s;
    trace_expire(&estimator->power, time_s);
    trace_expire(&estimator->instant, time_s);
    if (!power_is_flowing(estimator))
        estimator->resumed_s = time_s;
    if (quantities & BIT(POWER_W))
        estimator->out_of_memory |= !trace_add(&estimator->power, time_s, values[POWER_W]);
    if (quantities & BIT(INSTANT_POWER_W))
        estimator->out_of_memory |=
            !trace_add(&estimator->instant, time_s, values[INSTANT_POWER_W]);
    if (quantities & BIT(COUNTER_J))
        add_counter(estimator, time_s, values[COUNTER_J]);
    advance(estimator);
}

void estimator_finish(struct estimator *estimator, double until_s)
{
    until_s = greater(until_s, estimator->newest_s);
    trace_finish(&estimator->power, until_s);
    /* Instant reads may have been stopped on purpose, and then the usual reading knows better. */
    bool instant_is_behind =
        estimator->power.started && estimator->instant.last_read_s < estimator->power.last_read_s;
    trace_finish(&estimator->instant, instant_is_behind ? estimator->instant.last_read_s : until_s);
    bool is_stale = estimator->counter_repeated && estimator->findings.counter_moved &&
                    estimator->power.started;
    if (!isnan(estimator->held.time_s) && !is_stale)
        queue_counter(estimator, estimator->held);
    end_counter_intervals(estimator, INFINITY);
    if (until_s > estimator_done_s(estimator))
        interval_end_without_counter(estimator, until_s, true);
}
