#include "analysis/aggregator.h"

#include "analysis/phases/equations.h"
#include "analysis/single_windows.h"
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

static void settle_marks(struct aggregator *aggregator, int64_t until_ns)
{
    for (const struct queued_mark *first; (first = mark_queue_first(&aggregator->queue));) {
        if (mark_time_ns(&first->mark) > until_ns &&
            aggregator->queue.heap.count < MAX_WAITING_MARKS)
            break;
        struct window_totals *windows = &aggregator->window_totals.items[first->name_index];
        aggregator->out_of_memory |=
            !window_totals_apply(windows, &first->mark, &aggregator->timelines) ||
            !window_layout_apply(&aggregator->layout, first, windows->slot,
                                 &aggregator->timelines) ||
            !single_windows_settle(aggregator, first);
        mark_queue_drop_first(&aggregator->queue);
    }
}

/* Up to when marks can be measured for good. */
static int64_t settled_ns(struct aggregator *aggregator, int64_t due_ns)
{
    int64_t until_ns = due_ns;
    for (unsigned i = 0; i < aggregator->timelines.count; i++) {
        struct aggregator_channel *channel = &aggregator->channels.items[i];
        int64_t final_ns = timeline_final_ns(aggregator->timelines.items[i]);
        if (final_ns >= due_ns)
            continue;
        if (final_ns != channel->stalled_at_ns || channel->stalled_since_ns == 0) {
            channel->stalled_at_ns = final_ns;
            channel->stalled_since_ns = aggregator->newest_ns;
        }
        double patience_s = fmax(STALL_PATIENCE_S, aggregator->tree.channels[i]->max_step_s);
        if (ns_to_s(aggregator->newest_ns - channel->stalled_since_ns) < patience_s)
            until_ns = earlier_ns(until_ns, final_ns);
    }
    return until_ns;
}

static int find_name(struct aggregator *aggregator, const char *name)
{
    int index = names_find(&aggregator->window_names, name);
    if (index >= 0)
        return index;
    if (aggregator->window_totals.count >= MAX_WINDOW_NAMES) {
        name = OTHER_WINDOWS;
        notes_add(&aggregator->notes, NOTE_TOO_MANY_NAMES,
                  "Windows have more than %d names, so the later ones are added up as \"%s\". Use "
                  "one name for windows of one kind.",
                  MAX_WINDOW_NAMES, name);
    }
    index = names_add(&aggregator->window_names, name);
    if (index >= (int)aggregator->window_totals.count && !LIST_ADD(&aggregator->window_totals))
        return -1;
    return index;
}

static bool take_mark(struct aggregator *aggregator, const struct mark *mark)
{
    int index = find_name(aggregator, mark->name);
    if (index < 0 ||
        !window_layout_follow(&aggregator->layout, &aggregator->timelines, mark->begin_ns))
        return false;
    if (mark->type == MARK_BEGIN)
        window_layout_admit(&aggregator->layout, &aggregator->window_totals.items[index]);
    struct queued_mark queued = {*mark, (size_t)index,
                                 mark->parent ? names_find(&aggregator->window_names, mark->parent)
                                              : NO_NAME};
    queued.mark.name = aggregator->window_names.strings.items[index];
    queued.mark.parent = mark->parent ? names_intern(&aggregator->parents, mark->parent) : NULL;
    if (mark->parent && !queued.mark.parent)
        return false;
    for (unsigned i = 0; i < mark->work.count; i++) {
        queued.mark.work.items[i].unit = names_intern(&aggregator->units, mark->work.items[i].unit);
        if (!queued.mark.work.items[i].unit)
            return false;
    }
    if (!single_windows_expect(aggregator, &queued))
        return false;
    if (aggregator->queue.heap.count >= MAX_WAITING_MARKS)
        settle_marks(aggregator, INT64_MIN);
    return mark_queue_push(&aggregator->queue, &queued);
}

/* Use is not in a hurry, so it simply waits as long as a stalled curve may need. */
static int64_t long_settled_ns(const struct aggregator *aggregator)
{
    return aggregator->newest_ns - MARK_WAIT_NS - s_to_ns(STALL_PATIENCE_S);
}

static bool take_use(struct aggregator *aggregator, int index, const struct use *use)
{
    for (unsigned i = 0; i < aggregator->timelines.count; i++) {
        enum kind kind = aggregator->tree.channels[i]->kind;
        bool applies = index == NO_CHANNEL ? kind == KIND_CPU || kind == KIND_MEMORY
                                           : kind == KIND_GPU && i == (unsigned)index;
        if (applies &&
            !use_history_add(&aggregator->channels.items[i].use, use,
                             aggregator->timelines.items[i], long_settled_ns(aggregator)))
            return false;
    }
    return true;
}

/* A device was idle only while all the ranks that have it were. */
static void take_idle(struct aggregator *aggregator, int index, struct interval idle)
{
    for (unsigned i = 0; i < aggregator->timelines.count; i++) {
        struct aggregator_channel *channel = &aggregator->channels.items[i];
        if ((index != NO_CHANNEL && i != (unsigned)index) || channel->idle_state == IDLE_MEASURED)
            continue;
        channel->idle_time = channel->idle_state == IDLE_NONE
                                 ? idle
                                 : interval_intersection(channel->idle_time, idle);
        channel->idle_state = IDLE_WAITING;
    }
}

static void measure_idle_if_due(struct aggregator *aggregator, int index)
{
    struct aggregator_channel *channel = &aggregator->channels.items[index];
    if (channel->idle_state != IDLE_WAITING ||
        channel->idle_time.end_ns > long_settled_ns(aggregator))
        return;
    channel->idle =
        measure_idle_draw(aggregator->timelines.items[index], &channel->use, channel->idle_time);
    channel->idle_state = IDLE_MEASURED;
}

static void take_sample(struct aggregator *aggregator, int index, const struct sample *sample)
{
    unsigned believed = timeline_add(aggregator->timelines.items[index], sample);
    struct sample *latest = &aggregator->channels.items[index].latest;
    latest->time_ns = sample->time_ns;
    FOR_EACH_QUANTITY (quantity, sample->present)
        sample_set(latest, quantity, sample->values[quantity]);
    if (sample->time_ns > aggregator->newest_ns)
        aggregator->newest_ns = sample->time_ns;
    measure_idle_if_due(aggregator, index);
    const struct queued_mark *first = mark_queue_first(&aggregator->queue);
    int64_t due_ns = aggregator->newest_ns - MARK_WAIT_NS;
    if (first && mark_time_ns(&first->mark) <= due_ns)
        settle_marks(aggregator, settled_ns(aggregator, due_ns));
    if ((size_t)index < aggregator->layout.channels.count) {
        struct phases *phases = aggregator->layout.channels.items[index].phases;
        first = mark_queue_first(&aggregator->queue);
        phases_add_sample(phases, sample, believed);
        phases_advance(phases, first ? earlier_ns(due_ns, mark_time_ns(&first->mark)) : due_ns);
    }
}

static bool take_channel(struct aggregator *aggregator, const struct channel *channel)
{
    if (aggregator->timelines.count == MAX_CHANNELS)
        return true;
    struct timeline *timeline = timeline_new(channel);
    if (!timeline || !LIST_ADD(&aggregator->channels)) {
        timeline_free(timeline);
        return false;
    }
    aggregator->timelines.active[aggregator->timelines.count] =
        (struct interval){INT64_MIN, INT64_MAX};
    aggregator->timelines.items[aggregator->timelines.count++] = timeline;
    aggregator->tree.channels[aggregator->tree.count++] = timeline_channel(timeline);
    channel_tree_link(&aggregator->tree);
    return true;
}

static void take_update(struct aggregator *aggregator, int index, const struct channel *channel)
{
    if (timeline_update(aggregator->timelines.items[index], channel))
        notes_free(&aggregator->channels.items[index].notes);
    channel_tree_link(&aggregator->tree);
}

static void take_overlap(struct aggregator_channel *channel, struct sharing sharing)
{
    for (enum overlap i = 0; i < OVERLAP_COUNT; i++)
        sharing.counted_until_ns[i] =
            later_ns(sharing.counted_until_ns[i], channel->sharing.counted_until_ns[i]);
    channel->sharing = sharing;
}

static bool take_origin(struct aggregator *aggregator, const struct origin *origin)
{
    free(aggregator->origin.provenance.labels);
    aggregator->origin = *origin;
    aggregator->origin.command = NULL;
    if (!provenance_copy(&aggregator->origin.provenance, &origin->provenance))
        return false;
    size_t count = 0;
    while (origin->command && origin->command[count])
        count++;
    return command_line_add(&aggregator->command, origin->command, count);
}

void aggregator_take(struct aggregator *aggregator, const struct event *event)
{
    bool has_channel = (unsigned)event->channel_index < aggregator->timelines.count;
    switch (event->type) {
    case EVENT_ORIGIN:
        aggregator->out_of_memory |= !take_origin(aggregator, event->origin);
        break;
    case EVENT_CHANNEL:
        aggregator->out_of_memory |= !take_channel(aggregator, event->channel);
        break;
    case EVENT_UPDATE:
        if (has_channel)
            take_update(aggregator, event->channel_index, event->channel);
        break;
    case EVENT_START:
        aggregator->started = true;
        aggregator->start_ns = event->time_ns;
        break;
    case EVENT_SAMPLE:
        if (has_channel)
            take_sample(aggregator, event->channel_index, event->sample);
        break;
    case EVENT_USE:
        aggregator->out_of_memory |= !take_use(aggregator, event->channel_index, event->use);
        break;
    case EVENT_IDLE:
        take_idle(aggregator, event->channel_index, event->interval);
        break;
    case EVENT_WORK:
    case EVENT_TRIAL:
    case EVENT_TUNING:
    case EVENT_RUN_END:
        break; /* they are the whole run's, and no host's */
    case EVENT_MARK:
        aggregator->out_of_memory |= !take_mark(aggregator, event->mark);
        break;
    case EVENT_NOTE:
        notes_add_named(has_channel ? &aggregator->channels.items[event->channel_index].notes
                                    : &aggregator->notes,
                        event->note.code, event->note.text);
        break;
    case EVENT_ACTIVE_INTERVAL:
        if (has_channel)
            aggregator->timelines.active[event->channel_index] = event->interval;
        break;
    case EVENT_OVERLAP:
        if (has_channel)
            take_overlap(&aggregator->channels.items[event->channel_index], *event->sharing);
        break;
    case EVENT_STOP:
        aggregator->stopped = true;
        aggregator->stop_ns = event->time_ns;
        aggregator->outcome = event->outcome;
        break;
    }
}

struct aggregator *aggregator_new(const struct analysis_options *options)
{
    struct aggregator *aggregator = calloc(1, sizeof *aggregator);
    if (aggregator) {
        aggregator->newest_ns = aggregator->next_check_ns = INT64_MIN / 2;
        aggregator->outcome.exit_code = -1;
        aggregator->options = options;
        aggregator->layout = window_layout_new();
    }
    return aggregator;
}

void aggregator_free(struct aggregator *aggregator)
{
    if (!aggregator)
        return;
    for (unsigned i = 0; i < aggregator->timelines.count; i++) {
        timeline_free(aggregator->timelines.items[i]);
        notes_free(&aggregator->channels.items[i].notes);
        use_history_free(&aggregator->channels.items[i].use);
    }
    for (size_t i = 0; i < aggregator->window_totals.count; i++)
        window_totals_free(&aggregator->window_totals.items[i]);
    command_line_free(&aggregator->command);
    free(aggregator->origin.provenance.labels);
    free(aggregator->channels.items);
    free(aggregator->window_totals.items);
    notes_free(&aggregator->notes);
    names_free(&aggregator->window_names);
    names_free(&aggregator->units);
    names_free(&aggregator->parents);
    window_layout_free(&aggregator->layout);
    single_windows_free(&aggregator->single_windows);
    mark_queue_free(&aggregator->queue);
    free(aggregator);
}

void aggregator_finish(struct aggregator *aggregator)
{
    settle_marks(aggregator, INT64_MAX);
    aggregator->finished = true;
}
