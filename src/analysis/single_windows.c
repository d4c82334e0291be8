#include "analysis/single_windows.h"

#include "base/clock.h"

#include <stdlib.h>

/* 10 MB. Then the older half is forgotten. */
#define MAX_KEPT_SHARES 250000

static bool wants_shares(const struct aggregator *aggregator)
{
    return aggregator->options->rows.take || aggregator->options->keeps_shares;
}

bool single_windows_expect(struct aggregator *aggregator, const struct queued_mark *queued)
{
    struct single_windows *windows = &aggregator->single_windows;
    if (!wants_shares(aggregator))
        return true;
    if (queued->name_index == windows->names.count && !LIST_ADD(&windows->names))
        return false;
    struct name_shares *name = &windows->names.items[queued->name_index];
    const struct mark *mark = &queued->mark;
    if (mark->type != MARK_END)
        name->has_overlapped |= name->open_count > 0 || mark->begin_ns < name->newest_end_ns;
    if (mark->type == MARK_BIN)
        name->newest_bin_ns = later_ns(name->newest_bin_ns, mark->end_ns);
    else
        name->open_count += mark->type == MARK_BEGIN ? 1 : -1;
    if (mark->type != MARK_BEGIN)
        name->newest_end_ns = later_ns(name->newest_end_ns, mark->end_ns);
    return true;
}

static struct window_energy energy_of(const struct channel_totals *totals, const struct mark *mark)
{
    return (struct window_energy){channel_set_intersection(totals->in_total, totals->known),
                                  totals->total.energy_j * mark_busy_share(mark)};
}

static void measure(struct channel_totals *totals, struct aggregator *aggregator,
                    const struct mark *mark)
{
    if (aggregator->newest_ns >= aggregator->next_check_ns) {
        find_under_reporting(totals, aggregator);
        aggregator->under_reporting = totals->under_reporting;
        aggregator->next_check_ns = aggregator->newest_ns + NS_PER_S;
    }
    totals->under_reporting = aggregator->under_reporting;
    channel_totals_for_interval(totals, aggregator, &mark->channels, mark->begin_ns, mark->end_ns);
}

static void send_row(const struct aggregator *aggregator, const struct mark *mark,
                     const struct channel_totals *totals, struct window_share share)
{
    struct window_row row = {
        .mark = mark,
        .begin_unix_s = aggregator->origin.undated
                            ? NAN
                            : ns_to_s(mark->begin_ns + aggregator->origin.unix_offset_ns),
        .unix_offset_ns = aggregator->origin.unix_offset_ns,
        .host = aggregator->origin.host,
        .total = totals->total,
        .share_j = share.share_j,
        .concurrency = share.concurrency,
        .estimated = totals->scope == SCOPE_ESTIMATE,
        .complete = totals->complete,
    };
    double busy_share = mark_busy_share(mark);
    row.total.duration_s *= busy_share;
    row.total.energy_j *= busy_share;
    row.total.uncertainty_j *= busy_share;
    aggregator->options->rows.take(aggregator->options->rows.self, &row);
}

static bool keep_share(struct single_windows *windows, struct kept_share kept)
{
    if (windows->kept.count == MAX_KEPT_SHARES) {
        windows->forgotten_ns = windows->kept.items[MAX_KEPT_SHARES / 2].time.end_ns;
        LIST_DROP_FIRST(&windows->kept, MAX_KEPT_SHARES / 2);
    }
    if (!LIST_ADD(&windows->kept))
        return false;
    struct kept_share *place = &windows->kept.items[windows->kept.count - 1];
    for (; place > windows->kept.items && place[-1].time.end_ns > kept.time.end_ns; place--)
        *place = place[-1];
    *place = kept;
    return true;
}

bool single_windows_settle(struct aggregator *aggregator, const struct queued_mark *queued)
{
    struct single_windows *windows = &aggregator->single_windows;
    if (!wants_shares(aggregator))
        return true;
    const struct mark *mark = &queued->mark;
    struct name_shares *name = &windows->names.items[queued->name_index];
    if (mark->type == MARK_BEGIN)
        return overlaps_begin(&name->overlaps, mark, &aggregator->timelines);
    name->settled_end_ns = later_ns(name->settled_end_ns, mark->end_ns);
    bool is_lone = overlaps_is_lone(&name->overlaps, mark);
    bool has_rows = aggregator->options->rows.take;
    struct channel_totals totals;
    struct window_energy energy = {.energy_j = NAN};
    if (has_rows || !is_lone) {
        measure(&totals, aggregator, mark);
        energy = energy_of(&totals, mark);
    }
    struct window_share share =
        overlaps_end(&name->overlaps, mark, &energy, &aggregator->timelines);
    if (has_rows)
        send_row(aggregator, mark, &totals, share);
    return is_lone || !aggregator->options->keeps_shares ||
           keep_share(windows, (struct kept_share){
                                   queued->name_index, {mark->begin_ns, mark->end_ns}, share});
}

static const struct kept_share *find_kept(const struct single_windows *windows, size_t name_index,
                                          const struct mark *mark)
{
    size_t low = 0;
    for (size_t high = windows->kept.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (windows->kept.items[middle].time.end_ns < mark->end_ns)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < windows->kept.count && windows->kept.items[low].time.end_ns == mark->end_ns; low++)
        if (windows->kept.items[low].name_index == name_index &&
            windows->kept.items[low].time.begin_ns == mark->begin_ns)
            return &windows->kept.items[low];
    return NULL;
}

struct window_share single_window_share(struct aggregator *aggregator, const struct mark *mark,
                                        const struct channel_totals *totals)
{
    const struct single_windows *windows = &aggregator->single_windows;
    int index = names_find(&aggregator->window_names, mark->name);
    if (!aggregator->options->keeps_shares || index < 0)
        return UNKNOWN_SHARE;
    const struct name_shares *name = &windows->names.items[index];
    struct window_energy energy = energy_of(totals, mark);
    struct window_share whole = {energy.energy_j, 1};
    if (!name->has_overlapped)
        return whole;
    const struct kept_share *kept = find_kept(windows, (size_t)index, mark);
    if (kept)
        return kept->share;
    /* It may be in a bin, whose windows' times are not known. */
    if (mark->end_ns <= windows->forgotten_ns || mark->begin_ns <= name->newest_bin_ns)
        return UNKNOWN_SHARE;
    if (mark->end_ns <= name->settled_end_ns)
        return whole;
    mark_queue_sort(&aggregator->queue);
    return overlaps_preview(&name->overlaps, mark, &energy, &aggregator->timelines,
                            &aggregator->queue, (size_t)index);
}

void single_windows_free(struct single_windows *windows)
{
    for (size_t i = 0; i < windows->names.count; i++)
        overlaps_free(&windows->names.items[i].overlaps);
    free(windows->names.items);
    free(windows->kept.items);
}
