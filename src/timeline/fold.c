#include "timeline/fold.h"

#include "base/extremes.h"
#include "timeline/stretch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The curve begins this long before the first reading, which also speaks for that time. */
#define LEAD_S 0.5
#define PLAIN_STRETCH_S 0.9
/* A counter is read about once a second. After this long, power carries on without it. */
#define COUNTER_OVERDUE_S 2.5
#define MAX_WAITING_CELLS 10000
/* How long a counter with no power beside it may stand still before that counts as a gap. */
#define COUNTER_PATIENCE_S 1.0
/* Counter readings this close together are polling, of which one a second is used. */
#define POLLING_STEP_S 0.1
#define POLLED_STRETCH_S 1.0

static bool power_is_flowing(const struct fold *fold)
{
    return fold->power.open || fold->instant.open;
}

static void queue_counter(struct fold *fold, struct counter_reading reading)
{
    fold->out_of_memory |= !LIST_APPEND(&fold->waiting, reading);
    fold->held.time_s = NAN;
}

/* Over a few milliseconds, power cannot tell a lossy or stuck counter from one that is only stale.
 */
static bool is_too_soon(struct fold *fold, double time_s)
{
    bool quick = time_s - fold->counter_read_s < POLLING_STEP_S;
    bool polled = quick && fold->counter_was_quick;
    fold->counter_read_s = time_s;
    fold->counter_was_quick = quick;
    size_t waiting = fold->waiting.count;
    double used_s = waiting > 0 ? fold->waiting.items[waiting - 1].time_s : fold->last.time_s;
    return polled && fold->channel->max_step_s > 0 && power_is_flowing(fold) &&
           time_s - used_s < POLLED_STRETCH_S;
}

static void add_counter(struct fold *fold, double time_s, double value_j)
{
    fold->counter_failing = isnan(value_j);
    if (fold->counter_failing)
        return;
    fold->findings.counter_moved |= fold->findings.counter_was_read && value_j != fold->newest_j;
    fold->findings.counter_was_read = true;
    fold->newest_j = value_j;
    struct counter_reading reading = {time_s, value_j, fold->newest_power_w};
    double patience_s = greater(COUNTER_PATIENCE_S, 3 * fold->channel->counter_period_s);
    bool is_repeat = fold->counting && fold->waiting.count == 0 && !power_is_flowing(fold) &&
                     value_j == fold->last.value_j && time_s - fold->last.time_s < patience_s;
    if (is_too_soon(fold, time_s) || is_repeat)
        fold->held = reading;
    else
        queue_counter(fold, reading);
}

static void end_counter_stretches(struct fold *fold, double settled_s)
{
    size_t ended = 0;
    while (ended < fold->waiting.count && fold->waiting.items[ended].time_s <= settled_s)
        stretch_end_at_counter(fold, fold->waiting.items[ended++]);
    if (ended == 0)
        return;
    fold->waiting.count -= ended;
    memmove(fold->waiting.items, fold->waiting.items + ended,
            fold->waiting.count * sizeof *fold->waiting.items);
}

static void advance(struct fold *fold)
{
    double settled_s = lesser(trace_settled_s(&fold->power, fold->newest_s),
                              trace_settled_s(&fold->instant, fold->newest_s));
    end_counter_stretches(fold, settled_s);
    /* While nothing can be read the stretch stays open, so that the counter can bridge it. */
    if (fold->waiting.count > 0 || !power_is_flowing(fold) ||
        settled_s - fold_done_s(fold) < PLAIN_STRETCH_S)
        return;
    bool overdue = fold->newest_s - greater(fold->last.time_s, fold->resumed_s) > COUNTER_OVERDUE_S;
    if (!fold->counting || overdue || fold->power.cells.count > MAX_WAITING_CELLS)
        stretch_end_without_counter(fold, settled_s, false);
}

void fold_init(struct fold *fold, const struct channel *channel)
{
    *fold = (struct fold){
        .channel = channel,
        .power.timing = channel->power,
        .instant.timing = channel->instant,
        .held.time_s = NAN,
        .counter_read_s = NAN,
        .newest_power_w = NAN,
        .mean_power_w = NAN,
    };
    fold->row.at[ROW_TIME_S] = -LEAD_S;
    fold_set_max_step(fold, channel->max_step_s);
}

void fold_set_max_step(struct fold *fold, double max_step_s)
{
    fold->power.max_step_s = fold->instant.max_step_s = max_step_s > 0 ? max_step_s : INFINITY;
    fold->power.lead_s = lesser(fold->power.max_step_s / 2, LEAD_S);
}

void fold_free(struct fold *fold)
{
    free(fold->power.cells.items);
    free(fold->instant.cells.items);
    free(fold->waiting.items);
    free(fold->shape.pieces.items);
    free(fold->rows.items);
}

void fold_copy(struct fold *copy, const struct fold *fold)
{
    struct fold own = *copy;
    *copy = *fold;
    copy->power.cells = own.power.cells;
    copy->instant.cells = own.instant.cells;
    copy->waiting = own.waiting;
    copy->shape = own.shape;
    copy->rows = own.rows;
    copy->rows.count = copy->power.cells.count = copy->instant.cells.count = copy->waiting.count =
        0;
    for (size_t i = 0; i < fold->power.cells.count; i++)
        copy->out_of_memory |= !LIST_APPEND(&copy->power.cells, fold->power.cells.items[i]);
    for (size_t i = 0; i < fold->instant.cells.count; i++)
        copy->out_of_memory |= !LIST_APPEND(&copy->instant.cells, fold->instant.cells.items[i]);
    for (size_t i = 0; i < fold->waiting.count; i++)
        copy->out_of_memory |= !LIST_APPEND(&copy->waiting, fold->waiting.items[i]);
}

void fold_add(struct fold *fold, double time_s, unsigned quantities, const double *values)
{
    fold->newest_s = time_s;
    trace_expire(&fold->power, time_s);
    trace_expire(&fold->instant, time_s);
    if (!power_is_flowing(fold))
        fold->resumed_s = time_s;
    if (quantities & BIT(POWER_W)) {
        fold->newest_power_w = values[POWER_W];
        fold->out_of_memory |= !trace_add(&fold->power, time_s, values[POWER_W]);
    }
    if (quantities & BIT(INSTANT_POWER_W))
        fold->out_of_memory |= !trace_add(&fold->instant, time_s, values[INSTANT_POWER_W]);
    if (quantities & BIT(COUNTER_J))
        add_counter(fold, time_s, values[COUNTER_J]);
    advance(fold);
}

void fold_finish(struct fold *fold, double until_s)
{
    until_s = greater(until_s, fold->newest_s);
    trace_finish(&fold->power, until_s);
    /* Instant reads may have been stopped on purpose, and then the usual reading knows better. */
    bool instant_is_behind =
        fold->power.started && fold->instant.last_read_s < fold->power.last_read_s;
    trace_finish(&fold->instant, instant_is_behind ? fold->instant.last_read_s : until_s);
    if (!isnan(fold->held.time_s))
        queue_counter(fold, fold->held);
    end_counter_stretches(fold, INFINITY);
    if (fold->check.last_verdict == COUNTER_SUSPECT)
        fold->findings.verdict_s[COUNTER_SUSPECT] += fold->shape.length_s;
    if (until_s > fold_done_s(fold))
        stretch_end_without_counter(fold, until_s, true);
}
