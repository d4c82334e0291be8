#include "analysis/summarise_windows.h"

#include <math.h>
#include <stdlib.h>

/* How many names of windows get a note of one kind. */
#define MAX_NAMED 5

struct note_counts {
    size_t unended, binned, brief, incomplete;
};

static struct window_summary *window_named(struct summary *summary, const char *name)
{
    int index = names_add(&summary->window_names, name);
    if (index < 0)
        return NULL;
    if ((size_t)index < summary->windows.count)
        return &summary->windows.items[index];
    struct window_summary *window = LIST_ADD(&summary->windows);
    if (window) {
        window->name = summary->window_names.strings.items[index];
        window->total = (struct total){NAN, NAN, NAN, NAN};
    }
    return window;
}

static bool add_window(struct summary *summary, const struct aggregator *aggregator,
                       const struct window_totals *windows, const struct placement *placement,
                       struct note_counts *noted)
{
    struct window_summary *window = window_named(summary, windows->name);
    if (!window)
        return false;
    struct channel_totals totals;
    totals.under_reporting = placement->under_reporting;
    channel_totals_for_windows(&totals, aggregator, windows);
    /* Its windows were measured during a gap, which the counter bridged only later. */
    if (!totals.complete && summary->complete && windows->duration_s > 0 &&
        noted->incomplete++ < MAX_NAMED)
        notes_add(&summary->notes, NOTE_WINDOWS_INCOMPLETE,
                  "Windows \"%s\" leave out time for which a device could not be read, so their "
                  "true energy is higher. Their coverage says how much.",
                  windows->name);
    window->count += windows->count;
    total_add(&window->total, NULL, windows->duration_s);
    for (unsigned i = 0; i < aggregator->tree.count; i++) {
        if (!channel_set_has(&totals.listed, i))
            continue;
        struct window_channel *channel = LIST_ADD(&window->channels);
        if (!channel)
            return false;
        *channel = (struct window_channel){
            placement->indices[i],
            channel_set_has(&totals.in_total, i) && channel_set_has(&placement->countable, i),
            totals.figures[i],
        };
        if (channel->in_total)
            total_add(&window->total, &channel->figures, windows->duration_s);
    }
    for (size_t i = 0; i < windows->work.count; i++) {
        struct work work = windows->work.items[i];
        work.unit = names_intern(&summary->units, work.unit);
        if (!work.unit || !work_list_add(&window->work, work))
            return false;
    }
    return true;
}

static double coarsest_resolution_s(const struct aggregator *aggregator)
{
    double resolution_s = 0;
    for (unsigned i = 0; i < aggregator->timelines.count; i++)
        resolution_s = fmax(resolution_s, timeline_resolution_s(aggregator->timelines.items[i]));
    return resolution_s;
}

static void explain_windows(struct summary *summary, const struct aggregator *aggregator,
                            const struct window_totals *windows, bool unended, double resolution_s,
                            struct note_counts *noted)
{
    if (unended && aggregator->stopped && noted->unended++ < MAX_NAMED)
        notes_add(&summary->notes, NOTE_WINDOW_UNENDED,
                  "A window \"%s\" was never ended, so it is counted up to the end of the run.",
                  windows->name);
    if (windows->binned && noted->binned++ < MAX_NAMED)
        notes_add(&summary->notes, NOTE_WINDOWS_BINNED,
                  "Windows \"%s\" came faster than one thread can keep (%d a second of a name, %d "
                  "in all), so some were added up in bins. Counts and work are exact; each bin's "
                  "energy is shared out by time.",
                  windows->name, MAX_WINDOWS_PER_S, MAX_THREAD_WINDOWS_PER_S);
    /* Where they fill the run, how their energy is shared among them does not change the total. */
    bool brief =
        fmax(windows->summed_s, windows->duration_s) < (double)windows->count * resolution_s;
    if (brief && windows->duration_s < 0.9 * summary->total.duration_s &&
        noted->brief++ < MAX_NAMED)
        notes_add(&summary->notes, NOTE_WINDOWS_BRIEF,
                  "Windows \"%s\" are shorter than the %.0f ms that the sensor resolves, so they "
                  "get the mean power around them. It cannot tell them from their neighbours.",
                  windows->name, 1000 * resolution_s);
}

/* Copies the totals that waiting marks touch, and applies those marks to the copies. */
static bool apply_waiting_marks(struct aggregator *aggregator, struct window_totals *copies,
                                bool *copied)
{
    mark_queue_sort(&aggregator->queue);
    for (size_t i = 0; i < aggregator->queue.heap.count; i++) {
        const struct queued_mark *queued = mark_queue_at(&aggregator->queue, i);
        size_t index = queued->name_index;
        if (!copied[index] &&
            !window_totals_copy(&copies[index], &aggregator->window_totals.items[index]))
            return false;
        copied[index] = true;
        if (!window_totals_apply(&copies[index], &queued->mark, &aggregator->timelines))
            return false;
    }
    return true;
}

bool summarise_windows(struct summary *summary, struct aggregator *aggregator, int64_t end_ns,
                       const struct placement *placement)
{
    size_t count = aggregator->window_totals.count;
    struct window_totals *copies = calloc(count + 1, sizeof *copies);
    bool *copied = calloc(count + 1, sizeof *copied);
    bool added = copies && copied && apply_waiting_marks(aggregator, copies, copied);
    struct note_counts noted = {0};
    double resolution_s = coarsest_resolution_s(aggregator);
    for (size_t i = 0; copies && i < count; i++) {
        added = added &&
                (copied[i] || window_totals_copy(&copies[i], &aggregator->window_totals.items[i]));
        if (added) {
            bool unended = copies[i].busy.open_count > 0;
            window_totals_close(&copies[i], end_ns, &aggregator->timelines);
            added = add_window(summary, aggregator, &copies[i], placement, &noted);
            explain_windows(summary, aggregator, &copies[i], unended, resolution_s, &noted);
        }
        window_totals_free(&copies[i]);
    }
    free(copies);
    free(copied);
    return added;
}

bool summarise_one_window(struct summary *summary, struct aggregator *aggregator,
                          const struct mark *mark, const struct placement *placement)
{
    struct window_totals windows = {0};
    bool added = window_totals_apply(&windows, mark, &aggregator->timelines) &&
                 add_window(summary, aggregator, &windows, placement, &(struct note_counts){0});
    window_totals_free(&windows);
    return added;
}
