#include "ledger/state.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A mark waits this long for the curve to become final and for earlier marks to arrive. */
#define MARK_WAIT_NS (3 * NS_PER_S)
/* It waits this much longer for a curve that has stalled, since the counter may bridge the gap. */
#define STALL_PATIENCE_S 30.0
/* With no readings to move time on, it waits at most this many marks. */
#define MAX_WAITING_MARKS 500000

static void send_row(struct ledger *ledger, const struct mark *mark)
{
    if (ledger->newest_ns >= ledger->next_check_ns) {
        ledger->reading_low = find_reading_low(ledger);
        ledger->next_check_ns = ledger->newest_ns + NS_PER_S;
    }
    struct sheet sheet;
    sheet.reading_low = ledger->reading_low;
    sheet_for_span(&sheet, ledger, &mark->channels, mark->begin_ns, mark->end_ns);
    struct window_row row = {
        .mark = mark,
        .begin_unix_s =
            ledger->origin.undated ? NAN : ns_to_s(mark->begin_ns + ledger->origin.unix_offset_ns),
        .host = ledger->origin.host,
        .total = sheet.total,
        .estimated = sheet.scope == SCOPE_ESTIMATE,
        .complete = sheet.complete,
    };
    double share = mark_busy_share(mark);
    row.total.duration_s *= share;
    row.total.energy_j *= share;
    row.total.uncertainty_j *= share;
    ledger->rows.take(ledger->rows.self, &row);
}

static void settle_marks(struct ledger *ledger, int64_t until_ns)
{
    for (const struct queued_mark *first; (first = mark_queue_first(&ledger->queue));) {
        if (mark_time_ns(&first->mark) > until_ns && ledger->queue.heap.count < MAX_WAITING_MARKS)
            break;
        struct account *account = &ledger->accounts.items[first->account_index];
        ledger->out_of_memory |= !account_apply(account, &first->mark, &ledger->timelines);
        if (ledger->rows.take && first->mark.type != MARK_BEGIN)
            send_row(ledger, &first->mark);
        mark_queue_drop_first(&ledger->queue);
    }
}

/* Up to when marks can be measured for good. */
static int64_t settled_ns(struct ledger *ledger, int64_t due_ns)
{
    int64_t until_ns = due_ns;
    for (unsigned i = 0; i < ledger->timelines.count; i++) {
        struct ledger_channel *channel = &ledger->channels.items[i];
        int64_t final_ns = timeline_final_ns(ledger->timelines.items[i]);
        if (final_ns >= due_ns)
            continue;
        if (final_ns != channel->stalled_at_ns || channel->stalled_since_ns == 0) {
            channel->stalled_at_ns = final_ns;
            channel->stalled_since_ns = ledger->newest_ns;
        }
        double patience_s = fmax(STALL_PATIENCE_S, ledger->hardware.channels[i]->max_step_s);
        if (ns_to_s(ledger->newest_ns - channel->stalled_since_ns) < patience_s)
            until_ns = earlier_ns(until_ns, final_ns);
    }
    return until_ns;
}

static int account_index(struct ledger *ledger, const char *name)
{
    int index = names_find(&ledger->window_names, name);
    if (index >= 0)
        return index;
    if (ledger->accounts.count >= MAX_WINDOW_NAMES) {
        name = OTHER_WINDOWS;
        notes_add(&ledger->notes, "too_many_names",
                  "Windows have more than %d names, so the later ones are added up as \"%s\". Use "
                  "one name for windows of one kind.",
                  MAX_WINDOW_NAMES, name);
    }
    index = names_add(&ledger->window_names, name);
    if (index >= (int)ledger->accounts.count && !LIST_ADD(&ledger->accounts))
        return -1;
    return index;
}

static bool take_mark(struct ledger *ledger, const struct mark *mark)
{
    int index = account_index(ledger, mark->name);
    if (index < 0)
        return false;
    struct queued_mark queued = {*mark, (size_t)index};
    queued.mark.name = ledger->window_names.strings.items[index];
    for (unsigned i = 0; i < mark->work.count; i++) {
        queued.mark.work.items[i].unit = names_intern(&ledger->units, mark->work.items[i].unit);
        if (!queued.mark.work.items[i].unit)
            return false;
    }
    if (ledger->queue.heap.count >= MAX_WAITING_MARKS)
        settle_marks(ledger, INT64_MIN);
    return mark_queue_push(&ledger->queue, &queued);
}

static void take_sample(struct ledger *ledger, int index, const struct sample *sample)
{
    timeline_add(ledger->timelines.items[index], sample);
    struct sample *latest = &ledger->channels.items[index].latest;
    latest->time_ns = sample->time_ns;
    for (unsigned rest = sample->present; rest; rest &= rest - 1)
        sample_set(latest, __builtin_ctz(rest), sample->values[__builtin_ctz(rest)]);
    if (sample->time_ns > ledger->newest_ns)
        ledger->newest_ns = sample->time_ns;
    const struct queued_mark *first = mark_queue_first(&ledger->queue);
    int64_t due_ns = ledger->newest_ns - MARK_WAIT_NS;
    if (first && mark_time_ns(&first->mark) <= due_ns)
        settle_marks(ledger, settled_ns(ledger, due_ns));
}

static bool take_channel(struct ledger *ledger, const struct channel *channel)
{
    if (ledger->timelines.count == MAX_CHANNELS)
        return true;
    struct timeline *timeline = timeline_new(channel);
    if (!timeline || !LIST_ADD(&ledger->channels)) {
        timeline_free(timeline);
        return false;
    }
    ledger->channels.items[ledger->timelines.count].tenure = (struct tenure){INT64_MIN, INT64_MAX};
    ledger->timelines.items[ledger->timelines.count++] = timeline;
    ledger->hardware.channels[ledger->hardware.count++] = timeline_channel(timeline);
    hardware_link(&ledger->hardware);
    return true;
}

static void take_update(struct ledger *ledger, int index, const struct channel *channel)
{
    if (timeline_update(ledger->timelines.items[index], channel))
        notes_free(&ledger->channels.items[index].notes);
    hardware_link(&ledger->hardware);
}

static bool take_origin(struct ledger *ledger, const struct origin *origin)
{
    ledger->origin = *origin;
    ledger->origin.command = NULL;
    for (char *const *word = origin->command; word && *word; word++) {
        char **copy = LIST_ADD(&ledger->command);
        if (!copy)
            return false;
        *copy = strdup(*word);
        if (!*copy)
            return false;
    }
    return true;
}

static void take_event(void *self, const struct event *event)
{
    struct ledger *ledger = self;
    bool has_channel = (unsigned)event->channel_index < ledger->timelines.count;
    switch (event->type) {
    case EVENT_ORIGIN:
        ledger->out_of_memory |= !take_origin(ledger, event->origin);
        break;
    case EVENT_CHANNEL:
        ledger->out_of_memory |= !take_channel(ledger, event->channel);
        break;
    case EVENT_UPDATE:
        if (has_channel)
            take_update(ledger, event->channel_index, event->channel);
        break;
    case EVENT_START:
        ledger->started = true;
        ledger->start_ns = event->time_ns;
        break;
    case EVENT_SAMPLE:
        if (has_channel)
            take_sample(ledger, event->channel_index, event->sample);
        break;
    case EVENT_MARK:
        ledger->out_of_memory |= !take_mark(ledger, event->mark);
        break;
    case EVENT_NOTE:
        notes_add(has_channel ? &ledger->channels.items[event->channel_index].notes
                              : &ledger->notes,
                  event->note.code, "%s", event->note.text);
        break;
    case EVENT_TENURE:
        if (has_channel)
            ledger->channels.items[event->channel_index].tenure = event->tenure;
        break;
    case EVENT_STOP:
        ledger->stopped = true;
        ledger->stop_ns = event->time_ns;
        ledger->outcome = event->outcome;
        break;
    }
}

struct ledger *ledger_new(void)
{
    struct ledger *ledger = calloc(1, sizeof *ledger);
    if (ledger) {
        ledger->newest_ns = ledger->next_check_ns = INT64_MIN / 2;
        ledger->outcome.exit_code = -1;
    }
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    if (!ledger)
        return;
    for (size_t i = 0; i < ledger->command.count; i++)
        free(ledger->command.items[i]);
    for (unsigned i = 0; i < ledger->timelines.count; i++) {
        timeline_free(ledger->timelines.items[i]);
        notes_free(&ledger->channels.items[i].notes);
    }
    for (size_t i = 0; i < ledger->accounts.count; i++)
        account_free(&ledger->accounts.items[i]);
    free(ledger->command.items);
    free(ledger->channels.items);
    free(ledger->accounts.items);
    notes_free(&ledger->notes);
    names_free(&ledger->window_names);
    names_free(&ledger->units);
    mark_queue_free(&ledger->queue);
    free(ledger);
}

struct sink ledger_sink(struct ledger *ledger)
{
    return (struct sink){take_event, ledger};
}

void ledger_send_rows(struct ledger *ledger, struct row_sink rows)
{
    ledger->rows = rows;
}

void ledger_finish(struct ledger *ledger)
{
    settle_marks(ledger, INT64_MAX);
    ledger->finished = true;
}

bool ledger_is_final(const struct ledger *ledger, int64_t time_ns)
{
    for (unsigned i = 0; i < ledger->timelines.count && !ledger->finished; i++)
        if (!timeline_is_final(ledger->timelines.items[i], time_ns))
            return false;
    return true;
}

struct advice ledger_advice(const struct ledger *ledger, int channel_index)
{
    const struct timeline *timeline = ledger->timelines.items[channel_index];
    return (struct advice){timeline_counter_is_useless(timeline),
                           timeline_counter_is_disturbed(timeline)};
}

struct sample ledger_latest(const struct ledger *ledger, int channel_index)
{
    return ledger->channels.items[channel_index].latest;
}
