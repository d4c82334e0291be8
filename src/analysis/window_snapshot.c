#include "analysis/window_snapshot.h"

#include "base/clock.h"

#include <stdlib.h>

/* A name's totals are large, so they are worked out only when they are asked for. */
static bool work_out_totals(const struct window_snapshot *snapshot, size_t name_index,
                            struct window_totals *windows)
{
    const struct aggregator *aggregator = snapshot->aggregator;
    if (!window_totals_copy(windows, &aggregator->window_totals.items[name_index]))
        return false;
    for (size_t i = snapshot->waiting[name_index].first; i < aggregator->queue.heap.count;
         i = snapshot->next_waiting[i])
        if (!window_totals_apply(windows, &mark_queue_at(&aggregator->queue, i)->mark,
                                 &aggregator->timelines))
            return false;
    window_totals_close(windows, snapshot->end_ns, &aggregator->timelines);
    return true;
}

static void link_waiting_marks(struct window_snapshot *snapshot)
{
    const struct aggregator *aggregator = snapshot->aggregator;
    for (size_t i = 0; i < aggregator->window_totals.count; i++) {
        const struct window_totals *windows = &aggregator->window_totals.items[i];
        snapshot->waiting[i].first = aggregator->queue.heap.count;
        for (unsigned j = 0; j < windows->channels.count; j++)
            channel_set_put(&snapshot->waiting[i].channels, j, windows->channels.items[j].used);
    }
    struct channel_set all = channel_set_first(aggregator->timelines.count);
    for (size_t i = aggregator->queue.heap.count; i-- > 0;) {
        const struct queued_mark *queued = mark_queue_at(&aggregator->queue, i);
        struct waiting_marks *waiting = &snapshot->waiting[queued->name_index];
        snapshot->next_waiting[i] = waiting->first;
        waiting->first = i;
        waiting->channels = channel_set_union(waiting->channels,
                                              channel_set_intersection(queued->mark.channels, all));
    }
}

static bool lay_out_waiting_marks(struct window_snapshot *snapshot)
{
    const struct aggregator *aggregator = snapshot->aggregator;
    for (size_t i = 0; i < aggregator->queue.heap.count; i++) {
        const struct queued_mark *queued = mark_queue_at(&aggregator->queue, i);
        int slot = aggregator->window_totals.items[queued->name_index].slot;
        if (!window_layout_apply(&snapshot->layout, queued, slot, &aggregator->timelines))
            return false;
    }
    return true;
}

static bool solve_fits(struct window_snapshot *snapshot)
{
    const struct window_totals *slotted[SLOT_COUNT] = {0};
    for (size_t i = 0; i < snapshot->aggregator->window_totals.count; i++) {
        int slot = snapshot->aggregator->window_totals.items[i].slot;
        if (slot == OUTSIDE_SLOT)
            continue;
        if (!work_out_totals(snapshot, i, &snapshot->slotted[slot]))
            return false;
        slotted[slot] = &snapshot->slotted[slot];
    }
    window_layout_close(&snapshot->layout, snapshot->end_ns);
    snapshot->fits = calloc(snapshot->layout.channels.count + 1, sizeof *snapshot->fits);
    for (unsigned i = 0; snapshot->fits && i < snapshot->layout.channels.count; i++)
        if (!window_fit_solve(&snapshot->fits[i], snapshot->layout.channels.items[i].phases, i,
                              slotted, &snapshot->layout.channels.items[i].pauses.tally))
            return false;
    return snapshot->fits;
}

bool window_snapshot_take(struct window_snapshot *snapshot, struct aggregator *aggregator,
                          int64_t end_ns)
{
    *snapshot = (struct window_snapshot){aggregator, .end_ns = end_ns};
    snapshot->waiting = calloc(aggregator->window_totals.count + 1, sizeof *snapshot->waiting);
    snapshot->next_waiting =
        calloc(aggregator->queue.heap.count + 1, sizeof *snapshot->next_waiting);
    if (!snapshot->waiting || !snapshot->next_waiting ||
        !window_layout_copy(&snapshot->layout, &aggregator->layout))
        return false;
    mark_queue_sort(&aggregator->queue);
    link_waiting_marks(snapshot);
    return lay_out_waiting_marks(snapshot) && solve_fits(snapshot);
}

void window_snapshot_free(struct window_snapshot *snapshot)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        window_totals_free(&snapshot->slotted[slot]);
    free(snapshot->waiting);
    free(snapshot->next_waiting);
    free(snapshot->fits);
    window_layout_free(&snapshot->layout);
}

bool window_snapshot_totals(const struct window_snapshot *snapshot, size_t name_index,
                            struct window_totals *windows, enum window_method *methods)
{
    int slot = snapshot->aggregator->window_totals.items[name_index].slot;
    if (!(slot == OUTSIDE_SLOT ? work_out_totals(snapshot, name_index, windows)
                               : window_totals_copy(windows, &snapshot->slotted[slot])))
        return false;
    for (size_t i = 0; i < windows->channels.count; i++) {
        struct tally *tally = &windows->channels.items[i].tally;
        struct tally fitted = *tally;
        bool by_fit = windows->slot != OUTSIDE_SLOT && i < snapshot->layout.channels.count &&
                      window_fit_apply(&snapshot->fits[i], windows->slot,
                                       windows->count >= FEWEST_WINDOWS, &fitted);
        /* The shares of overlapping windows are on the curve, and must add up to their name's. */
        if (by_fit || window_totals_concurrency(windows) == 1)
            *tally = fitted;
        methods[i] =
            window_settle_method(windows, tally, by_fit,
                                 timeline_resolution_s(snapshot->aggregator->timelines.items[i]));
    }
    return true;
}

int window_snapshot_parent(const struct window_snapshot *snapshot, size_t name_index)
{
    int parent = snapshot->layout.nesting.names.items[name_index].parent;
    if (parent == NO_NAME)
        return NO_NAME;
    /* Two monitors can mark different devices at the same time. */
    struct channel_set beyond = channel_set_difference(snapshot->waiting[name_index].channels,
                                                       snapshot->waiting[parent].channels);
    return channel_set_is_empty(beyond) ? parent : NO_NAME;
}

static void add_time(struct tally *tally, struct timeline *timeline, int64_t begin_ns,
                     int64_t end_ns)
{
    if (begin_ns >= end_ns)
        return;
    struct tally more = timeline_measure(timeline, begin_ns, end_ns);
    tally_add(tally, &more, 1);
}

struct tally window_snapshot_outside(const struct window_snapshot *snapshot, unsigned channel,
                                     struct interval time)
{
    struct timeline *timeline = snapshot->aggregator->timelines.items[channel];
    struct tally tally = {0};
    if (channel < snapshot->layout.channels.count &&
        snapshot->layout.channels.items[channel].pauses.started) {
        const struct pauses *pauses = &snapshot->layout.channels.items[channel].pauses;
        tally = pauses->tally;
        window_fit_apply(&snapshot->fits[channel], OUTSIDE_SLOT, true, &tally);
        add_time(&tally, timeline, time.begin_ns, earlier_ns(pauses->first_ns, time.end_ns));
        time.begin_ns = later_ns(time.begin_ns, later_ns(pauses->first_ns, pauses->busy.until_ns));
    }
    add_time(&tally, timeline, time.begin_ns, time.end_ns);
    return tally;
}
