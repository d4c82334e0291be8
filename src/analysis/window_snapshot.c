#include "analysis/window_snapshot.h"

#include "base/clock.h"

#include <stdlib.h>

static const struct window_totals *current(const struct window_snapshot *snapshot, size_t index)
{
    const struct window_totals *changed = snapshot->changed[index];
    return changed ? changed : &snapshot->aggregator->window_totals.items[index];
}

/* NULL when memory runs out. */
static struct window_totals *to_change(struct window_snapshot *snapshot, size_t index)
{
    if (snapshot->changed[index])
        return snapshot->changed[index];
    const struct window_totals *original = current(snapshot, index);
    struct window_totals *copy = snapshot->changed[index] = malloc(sizeof *copy);
    return copy && window_totals_copy(copy, original) ? copy : NULL;
}

static bool apply_waiting_marks(struct window_snapshot *snapshot, struct aggregator *aggregator)
{
    mark_queue_sort(&aggregator->queue);
    for (size_t i = 0; i < aggregator->queue.heap.count; i++) {
        const struct queued_mark *queued = mark_queue_at(&aggregator->queue, i);
        struct window_totals *windows = to_change(snapshot, queued->name_index);
        if (!windows || !window_totals_apply(windows, &queued->mark, &aggregator->timelines) ||
            !window_layout_apply(&snapshot->layout, queued, windows->slot, &aggregator->timelines))
            return false;
    }
    return true;
}

static bool solve_fits(struct window_snapshot *snapshot)
{
    const struct window_totals *slotted[SLOT_COUNT] = {0};
    for (size_t i = 0; i < snapshot->aggregator->window_totals.count; i++) {
        if (current(snapshot, i)->slot == OUTSIDE_SLOT)
            continue;
        struct window_totals *windows = to_change(snapshot, i);
        if (!windows)
            return false;
        window_totals_close(windows, snapshot->end_ns, &snapshot->aggregator->timelines);
        slotted[windows->slot] = windows;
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
    snapshot->changed = (struct window_totals **)calloc(aggregator->window_totals.count + 1,
                                                        sizeof *snapshot->changed);
    return window_layout_copy(&snapshot->layout, &aggregator->layout) && snapshot->changed &&
           apply_waiting_marks(snapshot, aggregator) && solve_fits(snapshot);
}

void window_snapshot_free(struct window_snapshot *snapshot)
{
    for (size_t i = 0; snapshot->changed && i < snapshot->aggregator->window_totals.count; i++) {
        if (snapshot->changed[i])
            window_totals_free(snapshot->changed[i]);
        free(snapshot->changed[i]);
    }
    free((void *)snapshot->changed);
    free(snapshot->fits);
    window_layout_free(&snapshot->layout);
}

bool window_snapshot_totals(const struct window_snapshot *snapshot, size_t name_index,
                            struct window_totals *windows, enum window_method *methods)
{
    if (!window_totals_copy(windows, current(snapshot, name_index)))
        return false;
    window_totals_close(windows, snapshot->end_ns, &snapshot->aggregator->timelines);
    for (size_t i = 0; i < windows->channels.count; i++) {
        struct tally *tally = &windows->channels.items[i].tally;
        bool by_fit = windows->slot != OUTSIDE_SLOT && i < snapshot->layout.channels.count &&
                      window_fit_apply(&snapshot->fits[i], windows->slot,
                                       windows->count >= FEWEST_WINDOWS, tally);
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
    const struct window_totals *inner = current(snapshot, name_index);
    const struct window_totals *outer = current(snapshot, (size_t)parent);
    for (size_t i = 0; i < inner->channels.count; i++)
        if (inner->channels.items[i].used &&
            !(i < outer->channels.count && outer->channels.items[i].used))
            return NO_NAME;
    return parent;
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
