#include "analysis/summarise.h"

#include <math.h>
#include <stdlib.h>

/* How many names of one kind of trouble get a note each. */
#define MAX_NAMED 5

struct trouble {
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
                       const struct account *account, const struct placement *placement,
                       struct trouble *trouble)
{
    struct window_summary *window = window_named(summary, account->name);
    if (!window)
        return false;
    struct sheet sheet;
    sheet.reading_low = placement->reading_low;
    sheet_for_account(&sheet, aggregator, account);
    /* Its windows were measured during a gap, which the counter bridged only later. */
    if (!sheet.complete && summary->complete && account->duration_s > 0 &&
        trouble->incomplete++ < MAX_NAMED)
        notes_add(&summary->notes, NOTE_WINDOWS_INCOMPLETE,
                  "Windows \"%s\" leave out time for which a device could not be read, so their "
                  "true energy is higher. Their coverage says how much.",
                  account->name);
    window->count += account->count;
    total_add(&window->total, NULL, account->duration_s);
    for (unsigned i = 0; i < aggregator->hardware.count; i++) {
        if (!channel_set_has(&sheet.listed, i))
            continue;
        struct window_channel *channel = LIST_ADD(&window->channels);
        if (!channel)
            return false;
        *channel = (struct window_channel){
            placement->indices[i],
            channel_set_has(&sheet.in_total, i) && channel_set_has(&placement->countable, i),
            sheet.figures[i],
        };
        if (channel->in_total)
            total_add(&window->total, &channel->figures, account->duration_s);
    }
    for (size_t i = 0; i < account->work.count; i++) {
        struct work work = account->work.items[i];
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

static void explain_account(struct summary *summary, const struct aggregator *aggregator,
                            const struct account *account, bool unended, double resolution_s,
                            struct trouble *trouble)
{
    if (unended && aggregator->stopped && trouble->unended++ < MAX_NAMED)
        notes_add(&summary->notes, NOTE_WINDOW_UNENDED,
                  "A window \"%s\" was never ended, so it is counted up to the end of the run.",
                  account->name);
    if (account->binned && trouble->binned++ < MAX_NAMED)
        notes_add(&summary->notes, NOTE_WINDOWS_BINNED,
                  "Windows \"%s\" came faster than one thread can keep (%d a second of a name, %d "
                  "in all), so some were added up in bins. Counts and work are exact; each bin's "
                  "energy is shared out by time.",
                  account->name, MAX_WINDOWS_PER_S, MAX_THREAD_WINDOWS_PER_S);
    /* Where they fill the run, how their energy is shared among them does not change the total. */
    bool brief =
        fmax(account->summed_s, account->duration_s) < (double)account->count * resolution_s;
    if (brief && account->duration_s < 0.9 * summary->total.duration_s &&
        trouble->brief++ < MAX_NAMED)
        notes_add(&summary->notes, NOTE_WINDOWS_BRIEF,
                  "Windows \"%s\" are shorter than the %.0f ms that the sensor resolves, so they "
                  "get the mean power around them. It cannot tell them from their neighbours.",
                  account->name, 1000 * resolution_s);
}

/* Copies the accounts that waiting marks touch, and applies those marks to the copies. */
static bool apply_waiting_marks(struct aggregator *aggregator, struct account *copies, bool *copied)
{
    mark_queue_sort(&aggregator->queue);
    for (size_t i = 0; i < aggregator->queue.heap.count; i++) {
        const struct queued_mark *queued = mark_queue_at(&aggregator->queue, i);
        size_t index = queued->account_index;
        if (!copied[index] && !account_copy(&copies[index], &aggregator->accounts.items[index]))
            return false;
        copied[index] = true;
        if (!account_apply(&copies[index], &queued->mark, &aggregator->timelines))
            return false;
    }
    return true;
}

static bool add_windows(struct summary *summary, struct aggregator *aggregator, int64_t end_ns,
                        const struct placement *placement)
{
    size_t count = aggregator->accounts.count;
    struct account *copies = calloc(count + 1, sizeof *copies);
    bool *copied = calloc(count + 1, sizeof *copied);
    bool added = copies && copied && apply_waiting_marks(aggregator, copies, copied);
    struct trouble trouble = {0};
    double resolution_s = coarsest_resolution_s(aggregator);
    for (size_t i = 0; copies && i < count; i++) {
        added = added && (copied[i] || account_copy(&copies[i], &aggregator->accounts.items[i]));
        if (added) {
            bool unended = copies[i].busy.open_count > 0;
            account_close(&copies[i], end_ns, &aggregator->timelines);
            added = add_window(summary, aggregator, &copies[i], placement, &trouble);
            explain_account(summary, aggregator, &copies[i], unended, resolution_s, &trouble);
        }
        account_free(&copies[i]);
    }
    free(copies);
    free(copied);
    return added;
}

bool aggregator_summarise(struct aggregator *aggregator, int64_t now_ns, struct summary *summary)
{
    int64_t end_ns = aggregator->stopped ? aggregator->stop_ns : now_ns;
    int64_t begin_ns =
        aggregator->started && aggregator->start_ns < end_ns ? aggregator->start_ns : end_ns;
    struct channel_set all = channel_set_first(aggregator->timelines.count);
    struct sheet sheet;
    struct placement placement;
    sheet.reading_low = find_reading_low(aggregator);
    sheet_for_span(&sheet, aggregator, &all, begin_ns, end_ns);
    return summarise_host(summary, aggregator, &sheet, begin_ns, &placement) &&
           add_windows(summary, aggregator, end_ns, &placement);
}

bool aggregator_summarise_window(struct aggregator *aggregator, const struct mark *mark,
                                 struct summary *summary)
{
    struct sheet sheet;
    struct placement placement;
    sheet.reading_low = find_reading_low(aggregator);
    sheet_for_span(&sheet, aggregator, &mark->channels, mark->begin_ns, mark->end_ns);
    if (!summarise_host(summary, aggregator, &sheet, mark->begin_ns, &placement))
        return false;
    if (!mark->name)
        return true;
    struct account account = {0};
    bool added = account_apply(&account, mark, &aggregator->timelines) &&
                 add_window(summary, aggregator, &account, &placement, &(struct trouble){0});
    account_free(&account);
    return added;
}
